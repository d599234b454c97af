//! The user's terminal, while we have it.

use std::io;
use std::sync::{Mutex, PoisonError};

use rekindle_os::{self as os, TtyModes};
use rekindle_terminal::Mirror;
use rustix::event::{PollFd, PollFlags};
use rustix::io::Errno;
use rustix::process::{Signal, getpid, kill_process};
use rustix::stdio::{stdin, stdout};
use rustix::termios::{QueueSelector, tcflush};

/// The terminal's original state. A panic on any thread must be able to restore it.
static FOUND: Mutex<Option<TtyModes>> = Mutex::new(None);

/// Dropping it gives the terminal back as it was.
pub struct Outer(());

impl Outer {
    pub fn take() -> io::Result<Self> {
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            // The terminal is restored first, or the message would vanish with the alternate
            // screen.
            give_back();
            report(panic);
            eprintln!("Your panes are still running; `rekindle` shows them again.");
            std::process::exit(101);
        }));
        let outer = Self(());
        enter().map(|()| outer)
    }

    /// Gives the terminal back, and stops the process until the shell's `fg`.
    pub(super) fn suspend(&self) -> io::Result<()> {
        give_back();
        kill_process(getpid(), Signal::STOP)?;
        enter()
    }

    pub(super) fn write(&self, text: &str) -> io::Result<()> {
        write(text)
    }
}

impl Drop for Outer {
    fn drop(&mut self) {
        give_back();
    }
}

fn enter() -> io::Result<()> {
    let modes = TtyModes::save()?;
    modes.make_raw()?;
    *FOUND.lock().unwrap_or_else(PoisonError::into_inner) = Some(modes);
    write(Mirror::ENTER)
}

fn give_back() {
    if let Some(_restored_when_dropped) =
        FOUND.lock().unwrap_or_else(PoisonError::into_inner).take()
    {
        _ = write(Mirror::LEAVE);
        // Mouse reports that are still on their way would be typed at the shell.
        _ = tcflush(stdin(), QueueSelector::IFlush);
    }
}

/// Unbuffered, so that a frame is one write.
fn write(text: &str) -> io::Result<()> {
    let mut rest = text.as_bytes();
    while !rest.is_empty() {
        match rustix::io::write(stdout(), rest) {
            Ok(written) => rest = &rest[written..],
            Err(Errno::AGAIN | Errno::INTR) => {
                os::poll(&mut [PollFd::from_borrowed_fd(stdout(), PollFlags::OUT)], None)?
            }
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}
