//! A hook that waits for its request's answer. That comes through the journal, as does the news
//! that the request is over, so no fault of a server can grant anything or leave the hook behind.

use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use rekindle_agents::Choice;
use rekindle_model::{Pane, ProcessId, Record};
use rekindle_os::{self as os, Trigger, Watcher, process};
use rustix::event::{PollFd, PollFlags};
use rustix::stdio::stdout;

use crate::store::{Journal, Position};

/// How long an agent takes to act on a request that has been settled, and to show that it has.
const SETTLING: Duration = Duration::from_millis(300);
/// A user's hook that runs for longer than this may be waiting for a person too.
const SLOWEST_OTHER_HOOK: Duration = Duration::from_secs(10);

pub(super) struct Waiter {
    pub(super) process: ProcessId,
    writes: Watcher,
    pane: Pane,
    position: Position,
}

impl Waiter {
    /// Call this before the request is recorded, so that no later record is missed.
    pub(super) fn new(journal: &Journal) -> io::Result<Self> {
        let writes = Watcher::new()?;
        writes.add(journal.directory(), Trigger::Writes)?;
        let (pane, position) = journal.replay_to_end()?;
        Ok(Self { process: process::own_id()?, writes, pane, position })
    }

    /// Says that the request stands, once the agent and the hooks that it started beside this one have
    /// had their time to settle it. `program` is what our own hooks run.
    pub(super) fn outlast_others(&self, journal: &Journal, program: &Path) {
        let (deadline, program) = (Instant::now() + SLOWEST_OTHER_HOOK, program.to_string_lossy());
        let mut others = process::started_beside(self.process.pid);
        others.retain(|it| {
            !process::command_line(it.pid).iter().any(|word| word.contains(&*program))
        });
        others.iter().for_each(|other| _ = process::wait_for_end(other, deadline));
        std::thread::sleep(SETTLING);
        _ = journal.append(&Record::Unsettled { waiter: self.process.clone() });
    }

    /// `None` once the request has ended in some other way, or nobody reads our reply any more.
    pub(super) fn wait(mut self, journal: &Journal) -> Option<Choice> {
        loop {
            self.writes.drain(|_| {});
            let (records, next) = journal.read(self.position).ok()?;
            for record in records {
                match record {
                    Record::Answered { waiter, choice } if waiter == self.process => {
                        return Some(choice);
                    }
                    other => _ = self.pane.apply(other),
                }
            }
            if std::mem::replace(&mut self.position, next).segment != next.segment {
                continue;
            }
            let mut decisions = self.pane.status.possible_decisions().iter();
            decisions.find(|decision| decision.waiter.as_ref() == Some(&self.process))?;
            let mut fds = [
                PollFd::new(&self.writes, PollFlags::IN),
                PollFd::from_borrowed_fd(stdout(), PollFlags::empty()),
            ];
            os::poll(&mut fds, None).ok().filter(|()| fds[1].revents().is_empty())?;
        }
    }
}
