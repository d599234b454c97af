//! A child for which this process stands in before a shell: it stops when the child stops, passes
//! signals on, and can end as the child did. Both are in the shell's job, so keys reach both.

use std::io;
use std::mem::MaybeUninit;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::OnceLock;

use libc::{
    SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGTTIN, SIGTTOU, SIGUSR1, SIGUSR2,
};
use rekindle_model::{Exit, ProcessId};
use rustix::process::{Pid, Resource, Rlimit, WaitOptions, setrlimit, waitpid};

use super::{LOOK_AGAIN, process};

const RELAYED: [i32; 10] =
    [SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGTTIN, SIGTTOU, SIGUSR1, SIGUSR2];

pub struct Relay {
    pub process: ProcessId,
    child: Pid,
}

impl Relay {
    /// Signals are blocked rather than handled, so the child inherits what the shell chose for them.
    pub fn start(mut command: Command) -> io::Result<Self> {
        let before = block_relayed();
        let unblock = move || {
            mask(libc::SIG_SETMASK, &before);
            Ok(())
        };
        // SAFETY: between fork and exec, `unblock` makes one system call.
        let child = unsafe { command.pre_exec(unblock) }.spawn()?;
        Ok(Self { process: process::identify(child.id() as i32)?, child: Pid::from_child(&child) })
    }

    /// Waits for [`LOOK_AGAIN`] between two children, and returns `false` if told to end first. No
    /// signal that follows the call of `announce` is missed.
    pub fn await_nudge(announce: impl FnOnce()) -> bool {
        block_relayed();
        announce();
        loop {
            // SAFETY: the set is initialised, and the call takes a null pointer for the details.
            match unsafe { libc::sigwaitinfo(&set_of(&RELAYED), std::ptr::null_mut()) } {
                SIGHUP | SIGTERM => return false,
                signal if signal == LOOK_AGAIN.as_raw() => return true,
                _ => {}
            }
        }
    }

    /// How the child ended, and whether we were told to end before that.
    pub fn wait(&self) -> io::Result<(Exit, bool)> {
        let mut told_to_end = false;
        loop {
            let status = waitpid(Some(self.child), WaitOptions::NOHANG | WaitOptions::UNTRACED)?;
            let Some((_, status)) = status else {
                told_to_end |= matches!(self.pass_on_next(), SIGHUP | SIGTERM);
                continue;
            };
            if let Some(signal) = status.stopping_signal() {
                raise_with_default_action(signal);
                self.send(libc::SIGCONT);
            } else {
                let killed = || Exit::Signal(status.terminating_signal().unwrap_or_default());
                let exit = status.exit_status().map_or_else(killed, Exit::Code);
                return Ok((exit, told_to_end || is_pending(SIGHUP) || is_pending(SIGTERM)));
            }
        }
    }

    /// Waits for a signal. One from the terminal or from inside the job has reached the child too.
    fn pass_on_next(&self) -> i32 {
        let mut info = MaybeUninit::<libc::siginfo_t>::zeroed();
        // SAFETY: both pointers are valid, and all zeros is a valid `siginfo_t` if the call fails.
        // The sender is read only for a signal that a process sent, which has one.
        let (signal, sender) = unsafe {
            let signal = libc::sigwaitinfo(&set_of(&RELAYED), info.as_mut_ptr());
            let info = info.assume_init();
            (signal, (signal > 0 && info.si_code <= 0).then(|| info.si_pid()))
        };
        let group = |pid| process::stat(pid).map(|stat| stat.group);
        if sender.is_some_and(|sender| group(sender) != group(self.process.pid)) {
            self.send(signal);
        }
        signal
    }

    fn send(&self, signal: i32) {
        // SAFETY: the child has not been waited for, so the pid is still its own.
        unsafe { libc::kill(self.process.pid, signal) };
    }
}

/// Returns the mask that this process began with, so that no child inherits what was blocked here.
fn block_relayed() -> libc::sigset_t {
    static AT_START: OnceLock<libc::sigset_t> = OnceLock::new();
    let before = mask(libc::SIG_BLOCK, &set_of(&RELAYED));
    *AT_START.get_or_init(|| before)
}

/// Ends this process so that its parent sees `exit`.
pub fn end_like(exit: Exit) -> ! {
    if let Exit::Signal(signal) = exit {
        // The child has left its own core, if any.
        _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
        raise_with_default_action(signal);
    }
    std::process::exit(exit.shell_status())
}

/// Takes a signal's default action. Returns once a stopped process is continued.
fn raise_with_default_action(signal: i32) {
    // SAFETY: the default action is valid for any signal, or refused without harm.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
    let before = mask(libc::SIG_UNBLOCK, &set_of(&[signal]));
    mask(libc::SIG_SETMASK, &before);
}

fn is_pending(signal: i32) -> bool {
    let mut pending = set_of(&[]);
    // SAFETY: the set is initialised, and is ours to write.
    unsafe { libc::sigpending(&mut pending) == 0 && libc::sigismember(&pending, signal) == 1 }
}

/// Returns the mask from before.
fn mask(how: i32, set: &libc::sigset_t) -> libc::sigset_t {
    let mut before = *set;
    // SAFETY: both sets are initialised.
    unsafe { libc::sigprocmask(how, set, &mut before) };
    before
}

fn set_of(signals: &[i32]) -> libc::sigset_t {
    let mut set = MaybeUninit::uninit();
    // SAFETY: `sigemptyset` initialises the set before anything else touches it.
    unsafe {
        libc::sigemptyset(set.as_mut_ptr());
        signals.iter().for_each(|&signal| _ = libc::sigaddset(set.as_mut_ptr(), signal));
        set.assume_init()
    }
}
