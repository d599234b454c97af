//! Everything that is particular to the operating system.

pub mod clock;
pub mod directory;
pub mod process;
mod pty;
mod relay;
mod signals;
mod spawn;
mod tty;
mod watch;

use std::ffi::OsStr;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::Instant;

pub use pty::Pty;
use rekindle_agents::environment::Environment;
use rekindle_model::text;
pub use relay::{Relay, end_like};
use rustix::event::{PollFd, Timespec};
use rustix::fs::inotify::{self, CreateFlags, WatchFlags};
pub use signals::{LISTEN_AGAIN, LOOK_AGAIN, Signals};
pub use spawn::{command, detach, set_environment, tie_to_us};
pub use spawn::{in_foreground, in_place};
pub use tty::has_terminal;
pub use tty::{TtyModes, terminal_size};
use uzers::os::unix::UserExt;
pub use watch::FileWatch;

const PLAIN_SHELL: &str = "/bin/sh";

/// This process's environment.
pub fn environment() -> Environment {
    std::env::vars_os().map(|(name, value)| (text::from_os(name), text::from_os(value))).collect()
}

/// The path by which this process was started, whatever it was told to call itself.
pub fn invoked_path() -> String {
    text::from_os(OsStr::from_bytes(rustix::param::linux_execfn().to_bytes()))
}

/// Hexadecimal digits that cannot be guessed.
pub fn nonce() -> io::Result<String> {
    Ok(std::fs::read_to_string("/proc/sys/kernel/random/uuid")?.trim().replace('-', ""))
}

/// A descriptor that is readable once a file in `directory` has been written to.
pub fn watch_writes(directory: &Path) -> io::Result<OwnedFd> {
    let watcher = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK)?;
    inotify::add_watch(&watcher, directory, WatchFlags::MODIFY)?;
    Ok(watcher)
}

/// `$SHELL`, or else the account's shell: systemd may not set the variable, and cron sets it to
/// `/bin/sh` for everybody.
pub fn login_shell() -> String {
    let from_account = || {
        let shell = text::from_os(uzers::get_user_by_uid(uzers::get_current_uid())?.shell());
        Some(shell)
            .filter(|it| !it.is_empty() && !it.ends_with("/nologin") && !it.ends_with("/false"))
    };
    let chosen = std::env::var_os("SHELL").map(text::from_os);
    let chosen = chosen.filter(|shell| !shell.is_empty() && shell != PLAIN_SHELL);
    chosen.or_else(from_account).unwrap_or_else(|| PLAIN_SHELL.to_owned())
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

/// The allocator would give each thread a heap of its own.
pub fn share_heap() {
    #[cfg(target_env = "gnu")]
    // SAFETY: `mallopt` has no preconditions, and this setting is a valid one.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
}

/// Returns freed memory to the system; the allocator would keep it.
pub fn release_memory() {
    #[cfg(target_env = "gnu")]
    // SAFETY: `malloc_trim` has no preconditions, and touches only free memory.
    unsafe {
        libc::malloc_trim(0);
    }
    release_stack();
}

/// The pages that deeper calls have used.
#[inline(never)]
fn release_stack() {
    if rustix::thread::gettid() != rustix::process::getpid() {
        return;
    }
    // Less than the gap that the kernel leaves below a stack, so nothing else is mapped there.
    const DEPTH: usize = 128 << 10;
    let page = rustix::param::page_size();
    // A page is left for this frame and for the call.
    let end = (&raw const page).addr() / page * page - page;
    // SAFETY: no frame is that far below this one, and the pages come back zeroed when one is.
    unsafe {
        libc::madvise(std::ptr::without_provenance_mut(end - DEPTH), DEPTH, libc::MADV_DONTNEED)
    };
}
