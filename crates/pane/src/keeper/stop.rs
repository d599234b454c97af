//! Ends panes from outside, as a shutdown would.

use std::io;
use std::time::{Duration, Instant};

use rekindle_model::{Pane, ProcessId};
use rekindle_os::process::{self, Signal};

use super::EXIT_TIMEOUT;
use crate::store::StateDir;

/// Returns once the panes' processes are gone.
pub fn stop(panes: &[Pane]) -> io::Result<()> {
    let keepers: Vec<_> = panes.iter().filter_map(|pane| pane.processes.keeper.as_ref()).collect();
    end(&keepers, Signal::TERM, EXIT_TIMEOUT + Duration::from_secs(2))?;
    // Whatever is left has outlived its keeper.
    let orphans: Vec<_> = panes.iter().flat_map(Pane::programs).collect();
    end(&orphans, Signal::HUP, Duration::from_secs(1))
}

/// [`stop`] for every pane, with no server to say which there are.
pub fn stop_all(state: &StateDir) -> io::Result<()> {
    let panes: Vec<_> = state
        .panes()?
        .into_iter()
        .filter_map(|pane| state.pane(pane).journal().replay().ok())
        .collect();
    stop(&panes)
}

fn end(processes: &[&ProcessId], signal: Signal, patience: Duration) -> io::Result<()> {
    processes.iter().for_each(|process| process::signal(process, signal));
    let deadline = Instant::now() + patience;
    for process in processes {
        if !process::wait_for_end(process, deadline)? {
            process::signal(process, Signal::KILL);
            process::wait_for_end(process, Instant::now() + Duration::from_secs(1))?;
        }
    }
    Ok(())
}
