//! Keeps each pane's conversation in the archive, and tells the pane when its turns are there.

mod pass;

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Duration;

use rekindle_archive::Archive;
use rekindle_model::{Pane, PaneId, Record, Saved};
use rekindle_protocol::Error;
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep, sleep_until, timeout};

use self::pass::{Outcome, Pass};
use crate::fold;
use crate::server::Shared;

/// How long after its turn's end an agent may take to write the answer.
const LATE_ANSWER: Duration = Duration::from_secs(2);
/// A transcript that is not there yet cannot be watched.
const LOOK_AGAIN: Duration = Duration::from_millis(20);
/// What is written apart from a turn's start and end is copied at most this often.
const BETWEEN_COPIES: Duration = Duration::from_secs(1);
/// A disk that is slower than this holds up no request.
const LONGEST_HOLD_UP: Duration = Duration::from_millis(500);

/// Runs until the pane is closed.
pub(crate) async fn follow(server: Shared, id: PaneId) -> Result<(), Error> {
    let mut due = server.state().slot(id)?.archive_due.subscribe();
    let (mut files, mut awaited) = (Vec::<PathBuf>::new(), None::<(u64, Instant)>);
    loop {
        due.mark_unchanged();
        // The watch is set before the look, so that no write can fall between the two.
        let written = server.transcripts.watch(&files);
        let pane = server.pane(id)?;
        let last = pane.unsaved.last().map(|turn| turn.number);
        awaited = last.map(|turn| {
            awaited.filter(|it| it.0 == turn).unwrap_or((turn, Instant::now() + LATE_ANSWER))
        });
        let may_wait = awaited.is_some_and(|(_, deadline)| Instant::now() < deadline);
        let (outcome, now_written) = look(&server, &pane, may_wait).await;
        let is_watched = std::mem::replace(&mut files, now_written) == files;
        let is_early = match outcome {
            Outcome::Early => true,
            Outcome::Kept(records) if records.is_empty() => false,
            Outcome::Partial => continue,
            Outcome::Kept(records) => {
                if records.iter().try_for_each(|it| fold::record(&server, id, it)).is_err() {
                    sleep(fold::RETRY).await;
                }
                continue;
            }
        };
        let change = async {
            match written {
                _ if !is_watched => {}
                Some(written) => written.notified().await,
                None if is_early => sleep(LOOK_AGAIN).await,
                None => std::future::pending().await,
            }
            if !is_early {
                sleep(BETWEEN_COPIES).await;
            }
        };
        tokio::select! {
            _ = due.changed() => {}
            () = change => {}
            () = sleep_until(awaited.map_or_else(Instant::now, |it| it.1)), if is_early => {}
        }
    }
}

async fn look(server: &Shared, pane: &Pane, may_wait: bool) -> (Outcome, Vec<PathBuf>) {
    let looked = match Pass::of(pane, &server.agents()) {
        Some(pass) => on_its_thread(server, move |archive| pass.run(archive, may_wait)).await.ok(),
        None => None,
    };
    // The turn of a conversation that is forgotten or unreadable must not wait for ever.
    looked.unwrap_or_else(|| {
        let oldest = pane.unsaved.first().map(|it| it.number);
        let saved = oldest.map(|turn| Record::Saved(Saved { turn, lost_from: None, answer: None }));
        (Outcome::Kept(Vec::from_iter(saved)), Vec::new())
    })
}

/// Runs before each request, so that a script sees the end of the turn that its hook has just
/// reported. An answer that an agent has yet to write is not waited for.
pub(crate) async fn catch_up(server: &Shared) {
    let due = |pane: &Pane| {
        let turn = pane.unsaved.last().filter(|it| it.answered_by.is_none())?;
        Some((pane.id, turn.number))
    };
    let turns = Vec::from_iter(server.state().slots.values().filter_map(|slot| due(&slot.pane)));
    let saved = async {
        for (id, turn) in turns {
            _ = server.until(id, |pane| (!pane.is_saving(turn)).then_some(())).await;
        }
    };
    _ = timeout(LONGEST_HOLD_UP, saved).await;
}

/// Deletes the copies of the conversations that no pane, open or closed, knows any more.
pub(crate) async fn sweep(server: Shared) -> Result<(), Error> {
    let mut panes = server.state().db.closed_panes()?;
    panes.extend(server.state().slots.values().map(|slot| slot.pane.clone()));
    let mut known = HashSet::new();
    for agent in panes.iter().flat_map(Pane::agents) {
        known.extend(agent.conversations().map(|it| (agent.profile.id.clone(), it.id.clone())));
    }
    let is_known = move |agent: &str, id: &str| known.contains(&(agent.to_owned(), id.to_owned()));
    let swept = on_its_thread(&server, move |archive| archive.retain(is_known)).await?;
    swept.map_err(|cause| Error::failed("delete old copies of conversations", cause))
}

pub(crate) async fn on_its_thread<T: Send + 'static>(
    server: &Shared,
    work: impl FnOnce(&Archive) -> T + Send + 'static,
) -> Result<T, Error> {
    let (sender, result) = oneshot::channel();
    server.archivist.give(move |archive| _ = sender.send(work(archive)));
    result.await.map_err(|cause| Error::failed("use the archive", cause))
}
