use std::io::{self, Read};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use libc::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGWINCH};
use rustix::process::Signal;

/// Asks a keeper or a server to make its socket again. The runtime directory goes at logout.
pub const LISTEN_AGAIN: Signal = Signal::USR1;

/// Signals as a descriptor that can be polled.
pub struct Signals {
    wake: UnixStream,
    told_to_end: Arc<AtomicBool>,
}

impl Signals {
    /// For a process that a terminal's keys must not end: the keeper and the launcher.
    pub(crate) fn for_parent() -> io::Result<Self> {
        // SAFETY: ignoring a signal runs no code. This one would stop us as we take the terminal back.
        unsafe { libc::signal(libc::SIGTTOU, libc::SIG_IGN) };
        Self::watch(&[SIGTERM, SIGHUP], &[SIGCHLD, SIGINT, SIGQUIT, LISTEN_AGAIN.as_raw()])
    }

    /// For a client that has taken over a terminal, and must put it back.
    pub fn for_viewer() -> io::Result<Self> {
        Self::watch(&[SIGTERM, SIGHUP, SIGINT, SIGQUIT], &[SIGWINCH])
    }

    fn watch(ending: &[i32], waking: &[i32]) -> io::Result<Self> {
        let (wake, ring) = UnixStream::pair()?;
        wake.set_nonblocking(true)?;
        let told_to_end = Arc::default();
        for &signal in ending {
            signal_hook::flag::register(signal, Arc::clone(&told_to_end))?;
        }
        for &signal in ending.iter().chain(waking) {
            signal_hook::low_level::pipe::register(signal, ring.try_clone()?)?;
        }
        Ok(Self { wake, told_to_end })
    }

    pub fn told_to_end(&self) -> bool {
        self.told_to_end.load(Ordering::SeqCst)
    }

    /// Makes the descriptor wait again. Call it before looking at what the signals were about.
    pub fn drain(&self) {
        while (&self.wake).read(&mut [0; 64]).is_ok_and(|read| read > 0) {}
    }
}

impl AsFd for Signals {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.wake.as_fd()
    }
}
