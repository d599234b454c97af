//! A launcher's part in its agent's sleep. It waits, with the environment that the agent had.

use std::time::Instant;

use rekindle_model::relaunch::Event;
use rekindle_model::{PaneId, Record};
use rekindle_os::{self as os, process};
use rustix::event::{PollFd, PollFlags};

use super::Launcher;
use crate::keeper;
use crate::store::StateDir;

impl Launcher {
    pub(super) fn sleep(&self) -> std::io::Result<Event> {
        self.signals.take_nudge();
        announce(&self.state, self.pane);
        loop {
            self.signals.drain();
            if self.signals.told_to_end() {
                return Ok(Event::ToldToEnd);
            } else if self.signals.take_nudge() {
                return Ok(Event::Woken);
            }
            os::poll(&mut [PollFd::new(&self.signals, PollFlags::IN)], None)?;
        }
    }
}

/// Tells the keeper that this launcher can be woken, once none of the agent's processes is left.
pub(super) fn announce(state: &StateDir, pane: PaneId) {
    let journal = state.pane(pane).journal();
    let (Ok(pane), Ok(launcher)) = (journal.replay(), process::own_id()) else { return };
    let deadline = Instant::now() + 2 * keeper::FALLING_TIMEOUT;
    for process in pane.sleep.iter().flat_map(|sleep| &sleep.ending) {
        _ = process::wait_for_end(process, deadline);
    }
    // Without the record nothing would wake the agent, and no event tells when a disk has room again.
    while journal.append(&Record::AwaitsWake { launcher: launcher.clone() }).is_err()
        && pane.processes.keeper.as_ref().is_some_and(process::is_alive)
    {
        std::thread::sleep(rekindle_model::supervision::RETRY);
    }
    keeper::nudge(&pane);
    drop(pane);
    os::release_memory();
}
