//! Journals what a keeper sees, at a bounded rate.

use std::cell::Cell;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use rekindle_model::text::{from_os, one_line};
use rekindle_model::{PaneId, Record};
use rekindle_terminal::{Report, Size, State};

use super::Spec;
use crate::store::Journal;

/// A program may put this many records in the journal each second. Of the rest, only its last
/// status is kept.
const RECORDS_PER_SECOND: u32 = 100;
/// An agent at work redraws more often than this.
const STILLNESS: Duration = Duration::from_millis(900);
/// Esc and Ctrl-C, in each encoding.
const INTERRUPTS: [&[u8]; 5] = [b"\x1b", b"\x03", b"\x1b[27u", b"\x1b[99;5u", b"\x1b[27;5;99~"];
/// Drawing for longer than this after one of those keys means that it interrupted nothing.
const LONGEST_REACTION: Duration = Duration::from_secs(2);

pub(super) struct Reporter {
    journal: Journal,
    pane: PaneId,
    size: Size,
    cwd: String,
    /// The last report of any kind, and the last state of the program as a whole.
    last_report: Option<Report>,
    state: Option<State>,
    /// The start of the current second, and how many records it has had.
    window: (Instant, u32),
    deferred: Option<Record>,
    /// When an interrupting key was typed, and when the program last drew after it.
    interrupt: Option<(Instant, Instant)>,
    has_complained: Cell<bool>,
}

impl Reporter {
    pub(super) fn new(journal: Journal, spec: &Spec) -> Self {
        Self {
            journal,
            pane: spec.pane,
            size: spec.size,
            cwd: spec.cwd.clone(),
            last_report: None,
            state: None,
            window: (Instant::now(), 0),
            deferred: None,
            interrupt: None,
            has_complained: Cell::new(false),
        }
    }

    /// A full disk must not end the pane.
    pub(super) fn record(&self, record: Record) {
        if let Err(cause) = self.journal.append(&record) {
            self.complain("write the journal", &cause);
        }
    }

    pub(super) fn complain(&self, action: &str, cause: &io::Error) {
        if !self.has_complained.replace(true) {
            _ = writeln!(io::stderr(), "keeper of {}: cannot {action}: {cause}", self.pane);
        }
    }

    /// Records something that the program said, if it has not said too much.
    pub(super) fn said(&mut self, record: Record) {
        self.keep_time(Instant::now());
        self.window.1 += 1;
        if self.window.1 <= RECORDS_PER_SECOND {
            self.record(record);
        } else if matches!(record, Record::Status { .. }) {
            self.deferred = Some(record);
        }
    }

    pub(super) fn status(&mut self, report: Report) {
        if report.id.is_none() {
            self.state = Some(report.state);
        }
        if self.last_report.replace(report.clone()).as_ref() != Some(&report) {
            self.said(Record::Status { report });
        }
    }

    pub(super) fn message(&mut self, title: &str, body: &str) {
        self.said(Record::Message { title: one_line(title), body: one_line(body) });
    }

    pub(super) fn agent_ended(&mut self, last_words: &str) {
        (self.state, self.last_report, self.deferred) = (None, None, None);
        self.said(Record::LastWords { text: one_line(last_words) });
    }

    pub(super) fn is_working(&self) -> bool {
        self.state == Some(State::Working)
    }

    pub(super) fn is_blocked(&self) -> bool {
        let part = self.last_report.as_ref().map(|report| report.state);
        [self.state, part].contains(&Some(State::Blocked))
    }

    pub(super) fn settled(&mut self, size: Size, directory: Option<PathBuf>) {
        if std::mem::replace(&mut self.size, size) != size {
            self.record(Record::Resized { size });
        }
        if let Some(cwd) = directory.map(from_os).filter(|cwd| *cwd != self.cwd) {
            self.cwd.clone_from(&cwd);
            self.record(Record::Moved { cwd });
        }
    }

    pub(super) fn input(&mut self, bytes: &[u8], now: Instant) {
        if self.state.is_none() && INTERRUPTS.contains(&bytes) {
            self.interrupt = Some((now, now));
        }
    }

    pub(super) fn output(&mut self, now: Instant) {
        self.interrupt = self
            .interrupt
            .filter(|&(typed, _)| now < typed + LONGEST_REACTION)
            .map(|(typed, _)| (typed, now));
    }

    pub(super) fn due(&self) -> Option<Instant> {
        let next_window = self.deferred.as_ref().map(|_| self.window.0 + Duration::from_secs(1));
        next_window.into_iter().chain(self.interrupt.map(|(_, drawn)| drawn + STILLNESS)).min()
    }

    pub(super) fn keep_time(&mut self, now: Instant) {
        if now >= self.window.0 + Duration::from_secs(1) {
            self.window = (now, 0);
            if let Some(record) = self.deferred.take() {
                self.record(record);
            }
        }
        if self.interrupt.take_if(|(_, drawn)| now >= *drawn + STILLNESS).is_some() {
            self.record(Record::StillAfterEscape);
        }
    }
}
