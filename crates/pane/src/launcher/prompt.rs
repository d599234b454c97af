//! Says why a pane waits, and reads the key that ends the wait.

use std::io::{self, Write};
use std::time::Instant;

use rekindle_model::relaunch::{Event, Key};
use rekindle_model::text;
use rekindle_os::{self as os, Signals, TtyModes};
use rustix::event::{PollFd, PollFlags};
use rustix::stdio::stdin;
use rustix::termios::{QueueSelector, tcflush};

pub(super) struct Prompt<'a> {
    signals: &'a Signals,
    keys: Vec<Key>,
    _modes: Option<TtyModes>,
}

impl<'a> Prompt<'a> {
    /// Failing to show it means that the terminal is gone, which [`Self::answer`] will report.
    pub(super) fn show(reason: &str, choices: Vec<(Key, &str)>, signals: &'a Signals) -> Self {
        let modes = TtyModes::save().ok().inspect(|modes| _ = modes.make_raw());
        // What was typed for the agent must not answer for the user.
        _ = tcflush(stdin(), QueueSelector::IFlush);
        let offers: Vec<_> =
            choices.iter().map(|&(key, does)| format!("{}: {does}", spelling(key).0)).collect();
        let (reason, offers) = (text::printable(reason), offers.join(" · "));
        _ = write!(io::stdout(), "\r\n\x1b[1m{reason}\x1b[m\r\n{offers}\r\n\r\n");
        Self { signals, keys: choices.into_iter().map(|(key, _)| key).collect(), _modes: modes }
    }

    pub(super) fn answer(&self, deadline: Option<Instant>) -> Event {
        loop {
            self.signals.drain();
            if self.signals.told_to_end() {
                return Event::ToldToEnd;
            }
            if deadline.is_some_and(|deadline| deadline <= Instant::now()) {
                return Event::TimeUp;
            }
            let mut fds = [
                PollFd::from_borrowed_fd(stdin(), PollFlags::IN),
                PollFd::new(self.signals, PollFlags::IN),
            ];
            if os::poll(&mut fds, deadline).is_ok() && fds[0].revents().is_empty() {
                continue;
            }
            let mut byte = [0];
            match rustix::io::read(stdin(), &mut byte) {
                Ok(1) => {}
                Err(rustix::io::Errno::INTR | rustix::io::Errno::AGAIN) => continue,
                // In raw mode, only a hang-up ends the input.
                _ => return Event::ToldToEnd,
            }
            if let Some(&key) = self.keys.iter().find(|&&key| spelling(key).1.contains(&byte[0])) {
                return Event::Pressed(key);
            }
        }
    }
}

/// Whether the text ends as a prompt does.
pub(crate) fn is_offer(text: &str) -> bool {
    [" · Ctrl-C: stop", " · Ctrl-D: end the pane"].iter().any(|last| text.ends_with(last))
}

/// A key's name, and the bytes that stand for it.
fn spelling(key: Key) -> (&'static str, &'static [u8]) {
    match key {
        Key::Enter => ("Enter", b"\r\n"),
        Key::Fresh => ("Ctrl-N", b"\x0e"),
        Key::Stop => ("Ctrl-C", b"\x03"),
        Key::EndOfInput => ("Ctrl-D", b"\x04"),
    }
}
