//! Waits on several descriptors at once.

use std::io;
use std::time::Instant;

use rustix::event::{PollFd, Timespec};

/// Waits until one of `fds` is ready, a signal arrives or the deadline passes.
pub fn poll(fds: &mut [PollFd<'_>], deadline: Option<Instant>) -> io::Result<()> {
    let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
    let timeout = left.and_then(|left| Timespec::try_from(left).ok());
    match rustix::event::poll(fds, timeout.as_ref()) {
        Ok(_) | Err(rustix::io::Errno::INTR) => Ok(()),
        Err(error) => Err(error.into()),
    }
}
