//! What a starting server does about a database that is damaged, or that lacks panes.
//!
//! A pane's directory is made after the database has its number, and removed after the database has
//! let it go. So a number that the database has yet to give out shows that it has lost something.

use std::path::Path;
use std::time::Duration;

use rekindle_agents::base_name;
use rekindle_model::{Attention, Notice, NoticeKind, Pane, PaneId, Placement};
use rekindle_pane::store::StateDir;
use rekindle_protocol::Error;

use crate::background::log;
use crate::db::{self, Db, DbResult, Durability};
use crate::fold;
use crate::server::Shared;
use crate::state::State;

/// Changes come in bursts, and one copy is made after each.
const QUIET: Duration = Duration::from_secs(1);

/// What went wrong, for the user.
pub(crate) struct Loss(String);

pub(crate) fn load(files: &StateDir) -> Result<(State, Option<Loss>), Error> {
    let database = files.0.join("rekindle.db");
    let (mut state, mut loss) = open(&database).map_err(|cause| cause.at_start(&database))?;
    let present = files.panes();
    if loss.is_some() {
        let closed = Vec::from_iter(state.slots.keys().filter(|it| !present.contains(it)).copied());
        closed.into_iter().try_for_each(|id| state.remove(id))?;
    }
    for id in present {
        if !state.layout.has_given_out(id) {
            loss.get_or_insert(Loss("it lacked some panes".to_owned()));
            readmit(&mut state, files, id)?;
        } else if !state.slots.contains_key(&id) {
            // The last server died while it closed this one.
            _ = files.pane(id).remove();
        }
    }
    Ok((state, loss))
}

/// The database, or else its good copy, or else a new one.
fn open(database: &Path) -> DbResult<(State, Option<Loss>)> {
    let (mut loss, mut fallbacks) = (None, [false, true].into_iter());
    loop {
        match (Db::open(database).and_then(State::load), fallbacks.next()) {
            (Err(cause), Some(is_copy)) if cause.is_damage() => {
                let aside = db::fall_back(database, is_copy)?;
                loss.get_or_insert(Loss(format!("it is now {} ({cause})", aside.display())));
            }
            (state, _) => return Ok((state?, loss)),
        }
    }
}

fn readmit(state: &mut State, files: &StateDir, id: PaneId) -> Result<(), Error> {
    let Ok((mut pane, position)) = files.pane(id).journal().last_checkpoint() else {
        state.layout.retire(id);
        let kept = files.pane(id).set_aside();
        return kept.map_err(|cause| Error::failed(format!("set the files of {id} aside"), cause));
    };
    let mut layout = state.layout.clone();
    layout.readmit(id, placement(state, &pane));
    pane.workspace = layout.workspace_of(id).map_or(pane.workspace, |it| it.id);
    pane.name.take_if(|name| state.find(name).is_ok());
    state.add(pane, position, layout)
}

fn placement(state: &State, pane: &Pane) -> Placement {
    let (workspaces, directory) = (&state.layout.workspaces, pane.launch.cwd.clone());
    let own = workspaces.iter().find(|it| it.directory == directory);
    match own.or_else(|| workspaces.iter().find(|it| it.id == pane.workspace)) {
        Some(workspace) => Placement::Tab(workspace.id),
        None => Placement::Workspace { name: base_name(&directory).to_owned(), directory },
    }
}

/// Before anything acts on the events and notifications that the journals now give again.
pub(crate) fn report(server: &Shared, Loss(how): Loss) -> Result<(), Error> {
    tracing::error!("the database was damaged: {how}");
    let panes = Vec::from_iter(server.state().slots.keys().copied());
    panes.into_iter().for_each(|id| log(fold::fold_new_records(server, id)));
    let mut state = server.state();
    state.slots.values_mut().for_each(|slot| slot.findings.queue.clear());
    state.commit(Durability::Copied, |db| db.forget_what_was_done())?;
    let body =
        format!("The panes were recovered, but not queued prompts or the latest layout; {how}");
    let notice =
        Notice::new(NoticeKind::Message, Attention::Warning, "The database was damaged", &body);
    state.notify(None, &notice).map(drop)
}

/// Keeps the last good copy current with all that no journal could give back.
pub(crate) async fn keep_copying(server: Shared) {
    let outdated = server.state().copy_outdated.clone();
    loop {
        outdated.notified().await;
        while tokio::time::timeout(QUIET, outdated.notified()).await.is_ok() {}
        log(server.state().db.back_up().map_err(Error::from));
    }
}
