//! Signals processes and waits for them, with no risk of reaching one that has reused a pid.

use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ExitStatus};
use std::time::Instant;

use rekindle_model::{Exit, ProcessId};
use rustix::event::{PollFd, PollFlags};
use rustix::process::{Pid, PidfdFlags, Signal, pidfd_open, pidfd_send_signal};

use super::is_alive;

/// A descriptor that becomes readable when the process ends; `None` if it has.
pub fn handle(process: &ProcessId) -> io::Result<Option<OwnedFd>> {
    let Some(pid) = Pid::from_raw(process.pid.max(0)) else { return Ok(None) };
    // The identity is checked after opening, since the pid may have been reused just before.
    let opened = pidfd_open(pid, PidfdFlags::empty());
    if is_alive(process) { Ok(Some(opened?)) } else { Ok(None) }
}

/// Like [`handle`], for a child that has not been waited for.
pub fn handle_of_child(child: &Child) -> io::Result<OwnedFd> {
    Ok(pidfd_open(Pid::from_child(child), PidfdFlags::empty())?)
}

/// Sends a signal, unless the process has ended. A stopped process stays stopped.
pub fn nudge(process: &ProcessId, signal: Signal) {
    if let Ok(Some(handle)) = handle(process) {
        _ = pidfd_send_signal(&handle, signal);
    }
}

/// Like [`nudge`], but a stopped process is woken to act on it.
pub fn signal(process: &ProcessId, signal: Signal) {
    nudge(process, signal);
    nudge(process, Signal::CONT);
}

/// Like [`signal`], for the group that our child `leader` leads.
pub fn signal_group(leader: Pid, signal: Signal) {
    _ = rustix::process::kill_process_group(leader, signal);
    _ = rustix::process::kill_process_group(leader, Signal::CONT);
}

/// Whether the process has ended by the deadline.
pub fn wait_for_end(process: &ProcessId, deadline: Instant) -> io::Result<bool> {
    let Some(handle) = handle(process)? else { return Ok(true) };
    while is_alive(process) && Instant::now() < deadline {
        crate::poll(&mut [PollFd::new(&handle, PollFlags::IN)], Some(deadline))?;
    }
    Ok(!is_alive(process))
}

pub fn exit_of(status: ExitStatus) -> Exit {
    status.code().map_or_else(|| Exit::Signal(status.signal().unwrap_or_default()), Exit::Code)
}
