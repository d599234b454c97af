//! Says why a pane waits, and reads the key that ends the wait.

use std::io::{self, Write};
use std::time::Instant;

use rekindle_model::plan::Wish;
use rekindle_model::{Hold, HoldKind, text};
use rustix::event::{PollFd, PollFlags};
use rustix::stdio::stdin;
use rustix::termios::{QueueSelector, tcflush};

use crate::os::{self, Signals, TtyModes};

pub(crate) const LAST_OFFER: &str = "Ctrl-D: end the pane";
const CTRL_D: u8 = 4;
const CTRL_N: u8 = 14;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Answer {
    Run(Wish),
    EndPane,
    Shutdown,
}

pub(super) struct Prompt<'a> {
    signals: &'a Signals,
    on_enter: Wish,
    offers_fresh: bool,
    _modes: Option<TtyModes>,
}

impl<'a> Prompt<'a> {
    /// Failing to show it means that the terminal is gone, which [`Self::answer`] will report.
    pub(super) fn show(hold: &Hold, next: Wish, is_agent: bool, signals: &'a Signals) -> Self {
        let modes = TtyModes::save().ok().inspect(|modes| _ = modes.make_raw());
        // What was typed for the agent must not answer for the user.
        _ = tcflush(stdin(), QueueSelector::IFlush);
        let (enter, on_enter) = match hold.kind {
            HoldKind::Quit => ("relaunch fresh", Wish::Fresh),
            HoldKind::Ask if !is_agent => ("run again", Wish::Fresh),
            HoldKind::Failed => ("try again", next),
            _ if next == Wish::Fresh => ("try again", next),
            HoldKind::Ask | HoldKind::Unsure | HoldKind::Crash => ("resume", next),
        };
        let offers_fresh = on_enter != Wish::Fresh;
        let fresh = if offers_fresh { " · Ctrl-N: start fresh" } else { "" };
        let reason = text::printable(&hold.reason);
        _ = write!(
            io::stdout(),
            "\r\n\x1b[1m{reason}\x1b[m\r\nEnter: {enter}{fresh} · {LAST_OFFER}\r\n"
        );
        Self { signals, on_enter, offers_fresh, _modes: modes }
    }

    /// `None` if the deadline comes first.
    pub(super) fn answer(&self, deadline: Option<Instant>) -> Option<Answer> {
        loop {
            self.signals.drain();
            if self.signals.told_to_end() {
                return Some(Answer::Shutdown);
            }
            if deadline.is_some_and(|deadline| deadline <= Instant::now()) {
                return None;
            }
            let mut fds = [
                PollFd::from_borrowed_fd(stdin(), PollFlags::IN),
                PollFd::new(self.signals, PollFlags::IN),
            ];
            if os::poll(&mut fds, deadline).is_ok() && fds[0].revents().is_empty() {
                continue;
            }
            let mut key = [0];
            match (rustix::io::read(stdin(), &mut key), key) {
                (Ok(1), [b'\r' | b'\n']) => return Some(Answer::Run(self.on_enter.clone())),
                (Ok(1), [CTRL_N]) if self.offers_fresh => return Some(Answer::Run(Wish::Fresh)),
                (Ok(1), [CTRL_D]) => return Some(Answer::EndPane),
                (Ok(1), _) | (Err(rustix::io::Errno::INTR | rustix::io::Errno::AGAIN), _) => {}
                // In raw mode, only a hang-up ends the input.
                _ => return Some(Answer::Shutdown),
            }
        }
    }
}
