//! An agent or a command, running as the terminal's foreground job.

use std::io::{self, Write};
use std::process::Command;
use std::time::{Duration, Instant};

use rekindle_model::{Exit, ProcessId};
use rekindle_os::{self as os, Signals, TtyModes, process};
use rekindle_terminal::AGENT_ENDED;
use rustix::event::{PollFd, PollFlags};
use rustix::process::{Pid, Signal, WaitOptions, getpid, waitpid};

/// How long an agent gets to end after a hang-up. It is less than the keeper gives us.
const EXIT_TIMEOUT: Duration = Duration::from_secs(3);

pub(super) struct Job {
    pub(super) process: ProcessId,
    leader: Pid,
    terminal: TerminalGuard,
}

/// Dropping this takes the terminal back from the job, and restores its modes.
struct TerminalGuard {
    _modes: TtyModes,
}

impl Drop for TerminalGuard {
    fn drop(&mut self) {
        _ = rustix::termios::tcsetpgrp(io::stdin(), getpid());
    }
}

impl Job {
    pub(super) fn start(mut command: Command) -> io::Result<Self> {
        let terminal = TerminalGuard { _modes: TtyModes::save()? };
        let child = os::in_foreground(&mut command).spawn()?;
        Ok(Self {
            process: process::identify(child.id() as i32)?,
            leader: Pid::from_child(&child),
            terminal,
        })
    }

    /// How the agent ended, and whether we had been told to end by then.
    pub(super) fn wait(self, signals: &Signals) -> io::Result<(Exit, bool)> {
        let (mut hung_up, mut deadline) = (false, None);
        let exit = loop {
            signals.drain();
            if let Some(exit) = self.try_wait()? {
                break exit;
            }
            if signals.told_to_end() && !std::mem::replace(&mut hung_up, true) {
                process::signal_group(self.leader, Signal::HUP);
                deadline = Some(Instant::now() + EXIT_TIMEOUT);
            }
            if deadline.take_if(|deadline| *deadline <= Instant::now()).is_some() {
                process::signal_group(self.leader, Signal::KILL);
            }
            os::poll(&mut [PollFd::new(signals, PollFlags::IN)], deadline)?;
        };
        process::signal_group(self.leader, Signal::HUP);
        if exit != Exit::SUCCESS && !hung_up {
            self.end_remaining_processes()?;
        }
        drop(self.terminal);
        _ = write!(io::stdout(), "{AGENT_ENDED}").and_then(|()| io::stdout().flush());
        Ok((exit, signals.told_to_end()))
    }

    /// If only a wrapper was killed, the agent proper is still on the terminal, and in its
    /// conversation.
    fn end_remaining_processes(&self) -> io::Result<()> {
        let deadline = Instant::now() + EXIT_TIMEOUT;
        for remaining in process::sharing_input(self.leader) {
            if !process::wait_for_end(&remaining, deadline)? {
                process::signal(&remaining, Signal::KILL);
            }
        }
        Ok(())
    }

    fn try_wait(&self) -> io::Result<Option<Exit>> {
        let Some((_, status)) =
            waitpid(Some(self.leader), WaitOptions::NOHANG | WaitOptions::UNTRACED)?
        else {
            return Ok(None);
        };
        // After Ctrl-Z there is no shell to type `fg` in.
        if status.stopping_signal().is_some_and(|signal| signal != Signal::STOP.as_raw()) {
            process::signal_group(self.leader, Signal::CONT);
        }
        Ok(status.exit_status().map(Exit::Code).or(status.terminating_signal().map(Exit::Signal)))
    }
}
