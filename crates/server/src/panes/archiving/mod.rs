//! Keeps each pane's conversation in the archive, and tells the pane when its turns are there.

mod metering;
mod pass;

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Duration;

use rekindle_archive::Archive;
use rekindle_model::supervision::RETRY;
use rekindle_model::{Pane, Record, Saved};
use rekindle_protocol::Error;
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep, sleep_until, timeout};

use self::metering::Metering;
use self::pass::{Outcome, Pass};
use super::Owner;
use crate::server::Shared;
use crate::store::World;

/// How long after its turn's end an agent may take to write the answer.
const LATE_ANSWER: Duration = Duration::from_secs(2);
/// A transcript that is not there yet cannot be watched.
const RECHECK_PAUSE: Duration = Duration::from_millis(20);
/// What is written apart from a turn's start and end is copied at most this often.
const BETWEEN_COPIES: Duration = Duration::from_secs(1);
/// A disk that is slower than this holds up no request.
const LONGEST_HOLD_UP: Duration = Duration::from_millis(500);

/// Runs until the pane is closed.
pub(super) async fn follow(owner: &Owner) -> Result<(), Error> {
    let (server, id) = (&owner.server, owner.id);
    let (mut files, mut awaited) = (Vec::<PathBuf>::new(), None::<(u64, Instant)>);
    let mut metering = Metering::start(server, id);
    loop {
        // The watch is set before the look, so that no write can fall between the two.
        let written = server.transcripts.watch(&files);
        let pane = server.pane(id)?;
        let last = pane.unsaved.last().map(|turn| turn.number);
        awaited = last.map(|turn| {
            awaited.filter(|it| it.0 == turn).unwrap_or((turn, Instant::now() + LATE_ANSWER))
        });
        let may_wait = awaited.is_some_and(|(_, deadline)| Instant::now() < deadline);
        let (outcome, now_written) = look(server, &pane, may_wait).await;
        let is_watched = std::mem::replace(&mut files, now_written) == files;
        if matches!(outcome, Outcome::Kept(_)) {
            metering.ask();
        }
        let is_early = match outcome {
            Outcome::Early => true,
            Outcome::Kept(records) if records.is_empty() => false,
            Outcome::Partial => continue,
            Outcome::Kept(records) => {
                // Whoever hears that a turn is over may count on its tokens being shown.
                metering.until_current().await;
                let write = server
                    .store
                    .run(move |state| records.iter().try_for_each(|it| state.record(id, it)));
                if write.await.is_err() {
                    sleep(RETRY).await;
                }
                continue;
            }
        };
        let change = async {
            match written {
                _ if !is_watched => {}
                Some(written) => written.notified().await,
                None if is_early => sleep(RECHECK_PAUSE).await,
                None => std::future::pending().await,
            }
            if !is_early {
                sleep(BETWEEN_COPIES).await;
            }
        };
        let progress = pane.progress_of_transcript();
        tokio::select! {
            due = server.until(id, |now| (now.progress_of_transcript() != progress).then_some(())) => due?,
            () = change => {}
            () = sleep_until(awaited.map_or_else(Instant::now, |it| it.1)), if is_early => {}
        }
    }
}

async fn look(server: &Shared, pane: &Pane, may_wait: bool) -> (Outcome, Vec<PathBuf>) {
    let looked = match Pass::of(pane, &server.agents()) {
        Some(pass) => with_archive(server, move |archive| pass.run(archive, may_wait)).await.ok(),
        None => None,
    };
    // The turn of a conversation that is forgotten or unreadable must not wait for ever.
    looked.unwrap_or_else(|| {
        let oldest = pane.unsaved.first().map(|it| it.number);
        let saved = oldest.map(|turn| Record::Saved(Saved { turn, ..Saved::default() }));
        (Outcome::Kept(Vec::from_iter(saved)), Vec::new())
    })
}

/// Runs before each request, so that a script sees the end of the turn that its hook has just
/// reported. An answer that an agent has yet to write is not waited for.
pub(crate) async fn await_saves(server: &Shared) {
    let due = |pane: &Pane| {
        let turn = pane.unsaved.last().filter(|it| it.answered_by.is_none())?;
        Some((pane.id, turn.number))
    };
    let turns = Vec::from_iter(server.world().panes().filter_map(due));
    let saved = async {
        for (id, turn) in turns {
            _ = server.until(id, |pane| (!pane.is_saving(turn)).then_some(())).await;
        }
    };
    _ = timeout(LONGEST_HOLD_UP, saved).await;
}

/// Deletes the copies of the conversations that no pane, open or closed, knows any more.
pub(crate) async fn sweep_archive(server: Shared) -> Result<(), Error> {
    let read = server.store.run(|state| Ok((state.db.closed_panes()?, World::clone(state))));
    let (closed, world) = read.await?;
    let mut known = HashSet::new();
    for agent in closed.iter().chain(world.panes()).flat_map(Pane::agents) {
        known.extend(agent.conversations().map(|it| (agent.profile.id.clone(), it.id.clone())));
    }
    let is_known = move |agent: &str, id: &str| known.contains(&(agent.to_owned(), id.to_owned()));
    let swept = with_archive(&server, move |archive| archive.retain(is_known)).await?;
    swept.map_err(|cause| Error::failed("delete old copies of conversations", cause))
}

/// Runs `work` on the archive's thread.
pub(crate) async fn with_archive<T: Send + 'static>(
    server: &Shared,
    work: impl FnOnce(&Archive) -> T + Send + 'static,
) -> Result<T, Error> {
    let (sender, result) = oneshot::channel();
    server.archivist.give(move |archive| _ = sender.send(work(archive)));
    result.await.map_err(|cause| Error::failed("use the archive", cause))
}
