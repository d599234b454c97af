//! What a starting server does about a database that is damaged, or that lacks panes.
//!
//! A pane's directory is made after the database has its number, and removed after the database has
//! let it go. So a number that the database has yet to give out shows that it has lost something.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rekindle_model::{Attention, Layout, Notice, NoticeKind, Pane, Placement};
use rekindle_pane::store::{Position, StateDir};
use rekindle_protocol::Error;
use tokio::time::{sleep, timeout};

use crate::background::log;
use crate::db::{self, Db, DbResult, Durability};
use crate::server::Shared;
use crate::store::State;

/// Changes come in bursts, and one copy is made after each.
const QUIET: Duration = Duration::from_secs(1);
const LONGEST_BURST: Duration = Duration::from_secs(30);

/// Exists from the first step of a recovery until it has been reported, and says what was wrong. So a
/// server that is killed halfway leaves the rest to the next.
struct Account(PathBuf);

impl Account {
    fn of(files: &StateDir) -> Self {
        Self(files.0.join("recovering"))
    }

    fn add(&self, words: &str) -> io::Result<()> {
        let mut file = File::options().append(true).create(true).open(&self.0)?;
        writeln!(file, "{words}")?;
        file.sync_all()?;
        self.0.parent().map_or(Ok(()), |directory| File::open(directory)?.sync_all())
    }

    fn read(&self) -> Option<String> {
        Some(Vec::from_iter(fs::read_to_string(&self.0).ok()?.lines()).join("; "))
    }
}

pub(crate) fn load(files: &StateDir) -> Result<State, Error> {
    let (database, account) = (files.0.join("rekindle.db"), Account::of(files));
    let unusable = |cause| Error::failed("recover the panes", cause);
    let present = files.panes().map_err(unusable)?;
    let mut state = open(files, &database, &account).map_err(|cause| cause.at_start(&database))?;
    let (known, unknown): (Vec<_>, Vec<_>) =
        present.iter().partition(|&&id| state.layout.has_given_out(id));
    if !unknown.is_empty() && account.read().is_none() {
        account.add("it lacked some panes").map_err(unusable)?;
    }
    if account.read().is_some() {
        let closed = Vec::from_iter(state.ids().into_iter().filter(|it| !present.contains(it)));
        closed.into_iter().try_for_each(|id| state.remove(id))?;
    }
    // The last server died while it closed these.
    known
        .into_iter()
        .filter(|id| state.entry(*id).is_err())
        .for_each(|id| _ = files.pane(id).remove());
    for id in unknown {
        match files.pane(id).journal().last_checkpoint() {
            Ok((pane, position)) => readmit(&mut state, pane, position)?,
            Err(cause) => {
                let words =
                    format!("{id} could not be read, and is now panes/{id}.damaged ({cause})");
                account.add(&words).and_then(|()| files.pane(id).set_aside()).map_err(unusable)?;
                let mut layout = Layout::clone(&state.layout);
                layout.retire(id);
                state.rearrange(layout, |_| Ok(()))?;
            }
        }
    }
    Ok(state)
}

/// The database, or else its good copy, or else a new one.
fn open(files: &StateDir, database: &Path, account: &Account) -> DbResult<State> {
    let mut fallbacks = [false, true].into_iter();
    loop {
        match (Db::open(database).and_then(|db| State::load(db, files.clone())), fallbacks.next()) {
            (Err(cause), Some(is_copy)) if cause.is_damage() => {
                let (aside, what) =
                    (db::place_aside(database), if is_copy { "its copy" } else { "it" });
                account.add(&format!("{what} is now {} ({cause})", aside.display()))?;
                db::fall_back(database, &aside, is_copy)?;
            }
            (state, _) => return state,
        }
    }
}

fn readmit(state: &mut State, mut pane: Pane, position: Position) -> Result<(), Error> {
    let mut layout = Layout::clone(&state.layout);
    layout.readmit(pane.id, placement(state, &pane));
    pane.place.workspace = layout.workspace_of(pane.id).map_or(pane.place.workspace, |it| it.id);
    pane.place.name.take_if(|name| state.find(name).is_ok());
    state.add(pane, position, layout)
}

fn placement(state: &State, pane: &Pane) -> Placement {
    let (workspaces, directory) = (&state.layout.workspaces, pane.launch.cwd.clone());
    let own = workspaces.iter().find(|it| it.directory == directory);
    match own.or_else(|| workspaces.iter().find(|it| it.id == pane.place.workspace)) {
        Some(workspace) => Placement::Tab(workspace.id),
        None => Placement::Workspace {
            name: directory.file_name().unwrap_or_default().display().to_string(),
            directory,
        },
    }
}

/// Before anything acts on the events and notifications that the journals now give again.
pub(crate) fn report(state: &mut State) -> Result<(), Error> {
    let account = Account::of(&state.files);
    let Some(how) = account.read() else { return Ok(()) };
    tracing::error!("the database was damaged: {how}");
    state.ids().into_iter().for_each(|id| log(state.fold_new_records(id)));
    state.commit(Durability::Copied, |db| db.forget_what_was_done())?;
    for id in state.ids() {
        state.find_out(id, |findings| (findings.queue, findings.drafts) = Default::default())?;
    }
    let body = format!("Panes were recovered, but not queued prompts; {how}");
    let notice =
        Notice::new(NoticeKind::Message, Attention::Warning, "The database was damaged", &body);
    state.notify(None, &notice)?;
    fs::remove_file(account.0).map_err(|cause| Error::failed("finish the recovery", cause))
}

/// Keeps the last good copy current with all that no journal could give back.
pub(crate) async fn keep_copying(server: Shared) {
    let outdated = &server.store.copy_outdated;
    // The last server may have ended before its copy was due.
    if server.world().panes().next().is_some() {
        outdated.notify_one();
    }
    loop {
        outdated.notified().await;
        let burst = async { while timeout(QUIET, outdated.notified()).await.is_ok() {} };
        _ = timeout(LONGEST_BURST, burst).await;
        let copied = server.store.run(|state| Ok(state.db.back_up()?)).await;
        // A burst of changes is over, and what it used is free.
        rekindle_os::release_memory();
        if let Err(cause) = copied {
            tracing::error!("cannot copy the database: {cause}");
            sleep(LONGEST_BURST).await;
            outdated.notify_one();
        }
    }
}
