//! Runs the config's `[[on]]` entries. Each follows the events at its own pace, one at a time.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use rekindle_config::On;
use rekindle_model::PaneId;
use rekindle_protocol::Error;
use rekindle_protocol::view::{Event, PANE_CLOSED, PaneView, Topic};
use serde::{Deserialize, Serialize};
use tokio::task::AbortHandle;

use crate::background::log;
use crate::command;
use crate::db::{Db, Durability, Writer};
use crate::server::Shared;
use crate::store::State;

const USUAL_TIMEOUT: Duration = Duration::from_secs(30);

/// By the entry as JSON, so one that is edited is a new one.
#[derive(Default)]
pub(crate) struct Reactions(Mutex<BTreeMap<String, AbortHandle>>);

/// It is saved after each run, so a server that dies during one runs it again.
#[derive(Clone, Serialize, Deserialize)]
struct Progress {
    cursor: i64,
    /// The panes that are in the entry's `state`.
    inside: BTreeSet<PaneId>,
}

pub(crate) async fn follow_config(server: &Shared) {
    let config = server.config();
    let wanted: BTreeMap<_, _> =
        config.on.iter().cloned().map(|it| (serde_json::json!(it).to_string(), it)).collect();
    let running = || server.reactions.0.lock().unwrap_or_else(PoisonError::into_inner);
    running().extract_if(.., |key, _| !wanted.contains_key(key)).for_each(|(_, task)| task.abort());
    // A file with a mistake may hide entries that will be back.
    if config.problems.is_empty() {
        let keys = Vec::from_iter(wanted.keys().cloned());
        let keep = move |db: &Writer<'_>| db.keep_reactions(&Vec::from_iter(&keys));
        log(server.store.commit(Durability::Replayable, keep).await);
    }
    for (key, rule) in wanted {
        if !running().contains_key(&key) {
            let (name, entry) = (key.clone(), rule.clone());
            let progress =
                server.store.run(move |state| Progress::load(state, &name, &entry)).await;
            let (server, name) = (server.clone(), key.clone());
            let task = tokio::spawn(async move {
                log(async { react(&server, &name, &rule, progress?).await }.await)
            });
            running().insert(key, task.abort_handle());
        }
    }
}

async fn react(server: &Shared, key: &str, rule: &On, mut progress: Progress) -> Result<(), Error> {
    let mut changes = server.store.changes();
    loop {
        let Ok(events) = server.store.events_after(&mut progress.cursor.clone()).await else {
            note(server, rule, None, "it fell behind, and some events were skipped");
            progress.cursor = *server.store.read(Db::cursors).await?.start();
            continue;
        };
        if events.is_empty() {
            _ = changes.changed().await;
        }
        for event in events {
            let was_inside = progress.inside.len();
            let is_due = progress.take(rule, &event) && is_about(server, rule, &event);
            if is_due {
                run(server, rule, &event).await;
            }
            if is_due || was_inside != progress.inside.len() || progress.cursor % 1000 == 0 {
                let (key, progress) = (key.to_owned(), progress.clone());
                log(server
                    .store
                    .commit(Durability::Replayable, move |db| db.save_reaction(&key, &progress))
                    .await);
            }
        }
    }
}

impl Progress {
    /// A new entry starts from now.
    fn load(state: &mut State, key: &str, rule: &On) -> Result<Self, Error> {
        if let Some(progress) = state.db.reaction(key)? {
            return Ok(progress);
        }
        let panes = state.all_views().into_iter();
        let inside = panes
            .filter(|it| rule.state.is_some_and(|state| state.describes(it)))
            .map(|it| it.id)
            .collect();
        let progress = Self { cursor: *state.db.cursors()?.end(), inside };
        state.commit(Durability::Replayable, |db| db.save_reaction(key, &progress))?;
        Ok(progress)
    }

    /// Returns whether it has the entry's type, state and kind.
    fn take(&mut self, rule: &On, event: &Event) -> bool {
        self.cursor = event.cursor.parse().unwrap_or(self.cursor + 1);
        let enters = rule.state.is_none_or(|state| match &event.state {
            Some(pane) if state.describes(pane) && event.kind != PANE_CLOSED => {
                self.inside.insert(pane.id)
            }
            Some(pane) => {
                self.inside.remove(&pane.id);
                false
            }
            None => false,
        });
        let kind = event.notification.as_ref().map(|it| it.notice.kind);
        enters && rule.event.covers(&event.kind) && rule.kind.is_none_or(|it| Some(it) == kind)
    }
}

fn is_about(server: &Shared, rule: &On, event: &Event) -> bool {
    rule.pane.as_ref().is_none_or(|wanted| {
        let Some(id) = event.pane.map(String::from) else { return false };
        let view = event.state.clone().or_else(|| server.world().view_anywhere(&id).ok());
        id == *wanted || view.as_ref().and_then(PaneView::full_name).as_ref() == Some(wanted)
    })
}

async fn run(server: &Shared, rule: &On, event: &Event) {
    let pane = event.pane.map(String::from).unwrap_or_default();
    let variables = [
        ("REKINDLE_EVENT".to_owned(), event.kind.clone()),
        ("REKINDLE_EVENT_PANE".to_owned(), pane),
    ];
    let patience = rule.timeout.map_or(USUAL_TIMEOUT, |it| it.0);
    let json = format!("{}\n", serde_json::json!(event));
    if let Err(cause) = command::run(&rule.command.argv(), variables, &json, patience).await {
        note(server, rule, event.pane, &format!("it failed for event {}: {cause}", event.cursor));
    }
}

/// The command itself may hold a secret.
fn note(server: &Shared, rule: &On, pane: Option<PaneId>, what: &str) {
    let number = server.config().on.iter().position(|it| it == rule).map_or(0, |index| index + 1);
    let line = format!("[[on]] entry {number}: {what}");
    tracing::warn!("{line}");
    server.files.trace(Topic::Delivery, pane, line);
}
