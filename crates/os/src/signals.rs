//! Signals as a descriptor that can be polled.

use std::io::{self, Read};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use libc::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGWINCH};
use rustix::process::Signal;

/// Asks a keeper or a server to make its socket again. The runtime directory goes at logout.
pub const LISTEN_AGAIN: Signal = Signal::USR1;

/// Tells a keeper that its pane's agent, or what is known of agents, has changed. From the keeper, it
/// tells the launcher of a sleeping agent to start that again.
pub const LOOK_AGAIN: Signal = Signal::USR2;

/// Its descriptor becomes readable when one of its signals arrives.
pub struct Signals {
    wake: UnixStream,
    told_to_end: Arc<AtomicBool>,
    nudged: Arc<AtomicBool>,
}

impl Signals {
    /// The signals of a keeper or a launcher, which a terminal's keys must not end.
    pub fn for_parent() -> io::Result<Self> {
        // SAFETY: ignoring a signal runs no code. This one would stop us as we take the terminal back.
        unsafe { libc::signal(libc::SIGTTOU, libc::SIG_IGN) };
        let waking = [SIGCHLD, SIGINT, SIGQUIT, LISTEN_AGAIN.as_raw()];
        Self::watch(&[SIGTERM, SIGHUP], &[LOOK_AGAIN.as_raw()], &waking)
    }

    /// The signals of a client that has taken over a terminal, and must put it back.
    pub fn for_viewer() -> io::Result<Self> {
        let ending = [
            SIGTERM,
            SIGHUP,
            SIGINT,
            SIGQUIT,
            libc::SIGUSR1,
            libc::SIGUSR2,
            libc::SIGALRM,
            libc::SIGABRT,
        ];
        Self::watch(&ending, &[libc::SIGTSTP], &[SIGWINCH, libc::SIGCONT])
    }

    fn watch(ending: &[i32], nudging: &[i32], waking: &[i32]) -> io::Result<Self> {
        let (wake, ring) = UnixStream::pair()?;
        wake.set_nonblocking(true)?;
        let (told_to_end, nudged) = (Arc::default(), Arc::default());
        for (signals, flag) in [(ending, &told_to_end), (nudging, &nudged)] {
            for &signal in signals {
                signal_hook::flag::register(signal, Arc::clone(flag))?;
            }
        }
        for &signal in ending.iter().chain(nudging).chain(waking) {
            signal_hook::low_level::pipe::register(signal, ring.try_clone()?)?;
        }
        Ok(Self { wake, told_to_end, nudged })
    }

    pub fn told_to_end(&self) -> bool {
        self.told_to_end.load(Ordering::SeqCst)
    }

    /// Whether [`LOOK_AGAIN`], or for a viewer `SIGTSTP`, has come since this was last asked.
    pub fn take_nudge(&self) -> bool {
        self.nudged.swap(false, Ordering::SeqCst)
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
