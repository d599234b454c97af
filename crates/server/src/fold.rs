//! Follows the journals, and acts on what they say.

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use rekindle_model::plan::Stored;
use rekindle_model::{Effect, PaneId, Record};
use rekindle_pane::evidence::AgentHome;
use rekindle_pane::os::process::{self, Signal};
use rekindle_pane::store::Claim;
use rekindle_protocol::view::Topic;
use rekindle_protocol::{Code, Error};
use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;
use tokio::sync::watch;

use crate::background::{blocking, in_background, log, register};
use crate::server::Shared;
use crate::{api, supervise};

/// An agent may write its transcript a moment after it reports the turn's end.
const TRANSCRIPT_DELAY: Duration = Duration::from_secs(2);

/// Every hook replays the journal from its checkpoint, so that is kept within this many bytes.
const LONGEST_REPLAY: u64 = 16 << 10;

/// How often what could not be written is tried again.
pub(crate) const RETRY: Duration = Duration::from_secs(2);

/// Tells which journals have grown.
pub(crate) struct Watcher {
    inotify: AsyncFd<OwnedFd>,
    panes: Mutex<HashMap<i32, PaneId>>,
    /// Those that could not be folded, as when the disk is full.
    owed: watch::Sender<BTreeSet<PaneId>>,
}

impl Watcher {
    pub(crate) fn new() -> io::Result<Self> {
        let inotify = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK)?;
        Ok(Self {
            inotify: register(inotify, Interest::READABLE)?,
            panes: Mutex::default(),
            owed: watch::Sender::default(),
        })
    }

    /// The watch ends when the directory is removed.
    fn watch(&self, pane: PaneId, journal: &Path) -> io::Result<()> {
        let watch = inotify::add_watch(&self.inotify, journal, WatchFlags::MODIFY)?;
        self.panes.lock().unwrap_or_else(PoisonError::into_inner).insert(watch, pane);
        Ok(())
    }

    fn take_grown(&self) -> BTreeSet<PaneId> {
        let mut panes = self.panes.lock().unwrap_or_else(PoisonError::into_inner);
        let mut buffer = [MaybeUninit::uninit(); 4096];
        let mut events = inotify::Reader::new(&self.inotify, &mut buffer);
        let mut grown = BTreeSet::new();
        while let Ok(event) = events.next() {
            if event.events().contains(ReadFlags::QUEUE_OVERFLOW) {
                grown.extend(panes.values());
            } else if event.events().contains(ReadFlags::IGNORED) {
                panes.remove(&event.wd());
            } else {
                grown.extend(panes.get(&event.wd()));
            }
        }
        grown
    }
}

/// Makes the pane's directory if it has none, and follows its journal from now on.
pub(crate) fn follow(server: &Shared, id: PaneId) -> Result<(), Error> {
    let directory = server.files.pane(id);
    let watched =
        directory.create().and_then(|()| server.watcher.watch(id, directory.journal().directory()));
    watched.map_err(|cause| Error::failed(format!("follow the journal of {id}"), cause))
}

pub(crate) async fn keep_up(server: Shared) {
    while let Ok(mut ready) = server.watcher.inotify.readable().await {
        ready.clear_ready();
        catch_up_all(&server);
        tokio::task::yield_now().await;
    }
}

pub(crate) async fn keep_retrying(server: Shared) {
    let mut owed = server.watcher.owed.subscribe();
    while owed.wait_for(|it| !it.is_empty()).await.is_ok() {
        tokio::time::sleep(RETRY).await;
        let panes = server.watcher.owed.send_replace(BTreeSet::new());
        panes.into_iter().for_each(|id| _ = catch_up(&server, id));
    }
}

/// Also run before each request, so that a caller sees what its own hook has just written.
pub(crate) fn catch_up_all(server: &Shared) {
    server.watcher.take_grown().into_iter().for_each(|id| log(catch_up(server, id)));
}

/// The server's own facts go through the journal too, so that the launcher knows them.
pub(crate) fn record(server: &Shared, id: PaneId, record: &Record) -> Result<(), Error> {
    server.state().slot(id)?;
    server
        .files
        .pane(id)
        .journal()
        .append(record)
        .map_err(|cause| Error::failed("write the journal", cause))?;
    catch_up(server, id)
}

pub(crate) fn catch_up(server: &Shared, id: PaneId) -> Result<(), Error> {
    let effects = fold_new_records(server, id).inspect_err(|error| {
        server
            .watcher
            .owed
            .send_if_modified(|owed| error.code != Code::UnknownPane && owed.insert(id));
    })?;
    act(server, id, effects);
    Ok(())
}

pub(crate) fn fold_new_records(server: &Shared, id: PaneId) -> Result<Vec<Effect>, Error> {
    let journal = server.files.pane(id).journal();
    let mut state = server.state();
    let (start, mut effects) = (state.slot(id)?.position, Vec::new());
    loop {
        let position = state.slot(id)?.position;
        let (records, next) = journal
            .read_synced(position)
            .map_err(|cause| Error::failed("read the journal", cause))?;
        if next != position {
            effects.extend(state.fold(id, records, next)?);
        }
        if next.segment == position.segment {
            break;
        }
    }
    let slot = state.slot(id)?;
    if slot.position.segment != start.segment {
        // If this fails, the old segments go with the next one.
        let forget = |()| Ok(journal.forget_before(&slot.pane, slot.position)?);
        log(state.db.back_up().and_then(forget).map_err(Error::from));
    } else if slot.position.offset.abs_diff(slot.checkpointed.offset) > LONGEST_REPLAY {
        _ = journal.checkpoint(&slot.pane, slot.position);
        state.slots.entry(id).and_modify(|slot| slot.checkpointed = slot.position);
    }
    Ok(effects)
}

pub(crate) fn act(server: &Shared, id: PaneId, effects: Vec<Effect>) {
    for effect in effects {
        match effect {
            Effect::WatchKeeper(keeper) => {
                in_background(supervise::watch_keeper(server.clone(), id, keeper))
            }
            Effect::Trace(note) => server.files.trace(Topic::Routing, Some(id), note),
            Effect::CheckTranscript => in_background(check_transcript(server.clone(), id)),
            Effect::EndAgent => log(end_agent(server, id)),
            Effect::Continue => in_background(api::continue_unasked(server.clone(), id)),
            Effect::Claim { agent, conversation } => {
                log(claim(server, id, &Claim::new(&server.files, &agent, &conversation)))
            }
            Effect::Notify(_) | Effect::Reword(_) | Effect::Answered(_) | Effect::Seen => {}
        }
    }
}

/// We start no conversation twice, but a user can, from inside an agent or with `--continue`.
fn claim(server: &Shared, id: PaneId, claim: &Claim<'_>) -> Result<(), Error> {
    match claim.running_outside(id) {
        Some(pane) => record(server, id, &Record::AlsoRunning { pane }),
        None => claim.give_to(id).map_err(|cause| Error::failed("claim the conversation", cause)),
    }
}

async fn check_transcript(server: Shared, id: PaneId) -> Result<(), Error> {
    tokio::time::sleep(TRANSCRIPT_DELAY).await;
    let pane = server.pane(id)?;
    let launch = pane.agent_launch();
    let Some((agent, conversation)) =
        pane.agent.and_then(|it| Some((it.profile, it.conversation?)))
    else {
        return Ok(());
    };
    if !conversation.has_past || !launch.is_agent() {
        return Ok(());
    }
    let (adapter, missing) = (server.agents().of(&agent), conversation.id.clone());
    let stored = blocking(move || AgentHome::of(&adapter, &launch).find(&conversation)).await?;
    if stored == Stored::Missing {
        record(&server, id, &Record::TranscriptMissing { conversation: missing })?;
    }
    Ok(())
}

/// The launcher finds the reason in the journal, and holds the pane.
fn end_agent(server: &Shared, id: PaneId) -> Result<(), Error> {
    let agent = server.pane(id)?.agent.filter(|agent| agent.strayed_to().is_some());
    if let Some(process) = agent.and_then(|agent| agent.process) {
        process::signal(&process, Signal::HUP);
    }
    Ok(())
}
