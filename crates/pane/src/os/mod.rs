//! Everything that is particular to the operating system.

pub mod process;
mod pty;
mod signals;
mod spawn;
mod tty;

use std::io;
use std::time::Instant;

pub(crate) use pty::Pty;
use rekindle_agents::environment::Environment;
use rekindle_model::text;
use rustix::event::{PollFd, Timespec};
pub use signals::{LISTEN_AGAIN, Signals};
pub use spawn::{command, detach};
pub(crate) use spawn::{in_foreground, in_place};
pub use tty::{TtyModes, terminal_size};

/// This process's environment.
pub fn environment() -> Environment {
    std::env::vars_os().map(|(name, value)| (text::from_os(name), text::from_os(value))).collect()
}

/// `$SHELL`, or else the account's shell: a service manager may not set the variable.
pub fn login_shell() -> String {
    let from_account = || {
        let (accounts, user) = (
            std::fs::read_to_string("/etc/passwd").ok()?,
            rustix::process::getuid().as_raw().to_string(),
        );
        let account = accounts.lines().find(|account| account.split(':').nth(2) == Some(&user))?;
        account.split(':').nth(6).map(str::to_owned)
    };
    let chosen = std::env::var_os("SHELL").map(text::from_os).filter(|shell| !shell.is_empty());
    chosen.or_else(from_account).unwrap_or_else(|| "/bin/sh".to_owned())
}

/// Waits until one of `fds` is ready, a signal arrives or the deadline passes.
pub fn poll(fds: &mut [PollFd<'_>], deadline: Option<Instant>) -> io::Result<()> {
    let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
    let timeout = left.and_then(|left| Timespec::try_from(left).ok());
    match rustix::event::poll(fds, timeout.as_ref()) {
        Ok(_) | Err(rustix::io::Errno::INTR) => Ok(()),
        Err(error) => Err(error.into()),
    }
}

/// Returns freed memory to the system; the allocator would keep it.
pub(crate) fn release_memory() {
    #[cfg(target_env = "gnu")]
    // SAFETY: `malloc_trim` has no preconditions, and touches only free memory.
    unsafe {
        libc::malloc_trim(0);
    }
}
