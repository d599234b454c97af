//! Follows a program's status, and fills in from its screen what an agent leaves unsaid.

use std::time::{Duration, Instant};

use rekindle_agents::{screen, secret};
use rekindle_model::Record;
use rekindle_terminal::{Line, Report, Screen, State};

use super::saving::DIVIDER;
use crate::launcher::LAST_OFFER;

/// An agent at work redraws more often than this.
const STILLNESS: Duration = Duration::from_millis(900);
/// Esc and Ctrl-C, in each encoding.
const INTERRUPTS: [&[u8]; 5] = [b"\x1b", b"\x03", b"\x1b[27u", b"\x1b[99;5u", b"\x1b[27;5;99~"];
/// Drawing for longer than this after one of those keys means that it interrupted nothing.
const LONGEST_REACTION: Duration = Duration::from_secs(2);
/// An agent draws an error just after it has reported one.
const ERROR_SHOWS: Duration = Duration::from_millis(200);

#[derive(Default)]
pub(super) struct Observer {
    is_agent: bool,
    /// The last report of any kind, and the last state of the program as a whole.
    last_report: Option<Report>,
    state: Option<State>,
    /// The id of a part that waits for an answer, such as a subagent.
    blocked_part: Option<String>,
    /// An error that came with no message, held back until the screen shows one.
    unexplained: Option<(Instant, Report)>,
    /// What the screen asked when it last settled.
    dialog: Option<String>,
    /// When an interrupting key was typed, and when the program last drew after it.
    interrupt: Option<(Instant, Instant)>,
}

impl Observer {
    pub(super) fn new(is_agent: bool) -> Self {
        Self { is_agent, ..Self::default() }
    }

    pub(super) fn is_working(&self) -> bool {
        self.state == Some(State::Working)
    }

    pub(super) fn is_blocked(&self) -> bool {
        self.state == Some(State::Blocked) || self.blocked_part.is_some()
    }

    pub(super) fn report(&mut self, mut report: Report, now: Instant) -> Vec<Record> {
        if self.last_report.replace(report.clone()).as_ref() == Some(&report) {
            return Vec::new();
        }
        let mut reports: Vec<_> =
            self.unexplained.take().map(|(_, earlier)| earlier).into_iter().collect();
        match (&report.id, report.state) {
            (None, state @ (State::Idle | State::Clear)) => {
                (self.state, self.blocked_part) = (Some(state), None)
            }
            (None, state) => self.state = Some(state),
            (Some(id), State::Blocked) => self.blocked_part = Some(id.clone()),
            (Some(id), _) => _ = self.blocked_part.take_if(|part| Report::is_under(part, id)),
        }
        report.message = report.message.as_deref().map(secret::redact_text);
        if self.is_agent && report.state == State::Error && report.message.is_none() {
            self.unexplained = Some((now + ERROR_SHOWS, report));
        } else {
            reports.push(report);
        }
        reports.into_iter().map(|report| Record::Status { report }).collect()
    }

    pub(super) fn agent_ended(&mut self) {
        *self = Self::new(self.is_agent);
    }

    /// Looks for a dialog, for as long as the agent has reported nothing.
    pub(super) fn settled(&mut self, screen: impl FnOnce() -> Screen) -> Option<Record> {
        if !self.is_agent || self.last_report.is_some() {
            return None;
        }
        // What an earlier launch drew may still be there, above one of our own lines.
        let is_ours =
            |line: &Line| line.text().starts_with(DIVIDER) || line.text().ends_with(LAST_OFFER);
        let question = screen::dialog(screen().lines.rsplit(is_ours).next()?);
        (std::mem::replace(&mut self.dialog, question.clone()) != question)
            .then_some(Record::Dialog { question })
    }

    pub(super) fn input(&mut self, bytes: &[u8], now: Instant) {
        if self.is_agent && self.state.is_none() && INTERRUPTS.contains(&bytes) {
            self.interrupt = Some((now, now));
        }
    }

    pub(super) fn output(&mut self, now: Instant) {
        self.interrupt = self
            .interrupt
            .map(|(typed, _)| (typed, now))
            .filter(|&(typed, _)| now < typed + LONGEST_REACTION);
    }

    pub(super) fn due(&self) -> Option<Instant> {
        let explained = self.unexplained.as_ref().map(|&(due, _)| due);
        explained.into_iter().chain(self.interrupt.map(|(_, drawn)| drawn + STILLNESS)).min()
    }

    pub(super) fn keep_time(
        &mut self,
        now: Instant,
        screen: impl FnOnce() -> Screen,
    ) -> Option<Record> {
        if let Some((_, report)) = self.unexplained.take_if(|(due, _)| now >= *due) {
            let message = screen::error(&screen().lines);
            return Some(Record::Status { report: Report { message, ..report } });
        }
        self.interrupt
            .take_if(|(_, drawn)| now >= *drawn + STILLNESS)
            .map(|_| Record::StillAfterEscape)
    }
}
