//! Journals what a keeper sees, at a bounded rate.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::time::{Duration, Instant};

use rekindle_model::{PaneId, Record};
use rekindle_terminal::Size;

use super::Spec;
use crate::store::Journal;

/// A program may put this many records in the journal each second. Of the rest, only its last
/// status is kept.
const RECORDS_PER_WINDOW: u32 = 100;
const WINDOW: Duration = Duration::from_secs(1);
/// This many records wait for a disk that takes no more. Past that, the oldest are dropped.
const MOST_UNWRITTEN: usize = 1000;
const RETRY: Duration = Duration::from_secs(2);

pub(super) struct Reporter {
    journal: Journal,
    pane: PaneId,
    size: Size,
    job: Option<String>,
    /// The start of the current window, and how many records it has had.
    window: (Instant, u32),
    deferred: Option<Record>,
    unwritten: VecDeque<Record>,
    retry: Option<Instant>,
    has_complained: bool,
}

impl Reporter {
    pub(super) fn new(journal: Journal, spec: &Spec) -> Self {
        Self {
            journal,
            pane: spec.pane,
            size: spec.size,
            job: None,
            window: (Instant::now(), 0),
            deferred: None,
            unwritten: VecDeque::new(),
            retry: None,
            has_complained: false,
        }
    }

    /// A record that cannot be written is tried again later, since a full disk must not end the
    /// pane.
    pub(super) fn record(&mut self, record: Record) {
        if self.unwritten.len() == MOST_UNWRITTEN {
            self.unwritten.pop_front();
        }
        self.unwritten.push_back(record);
        self.write();
    }

    fn write(&mut self) {
        self.retry = None;
        while let Some(record) = self.unwritten.front() {
            if let Err(cause) = self.journal.append(record) {
                self.retry = Some(Instant::now() + RETRY);
                return self.complain("write the journal", &cause);
            }
            self.unwritten.pop_front();
        }
    }

    pub(super) fn complain(&mut self, action: &str, cause: &io::Error) {
        if !std::mem::replace(&mut self.has_complained, true) {
            _ = writeln!(io::stderr(), "keeper of {}: cannot {action}: {cause}", self.pane);
        }
    }

    /// Records what the program said, within the rate limit.
    pub(super) fn said(&mut self, records: impl IntoIterator<Item = Record>) {
        for record in records {
            self.keep_time(Instant::now());
            self.window.1 += 1;
            if self.window.1 <= RECORDS_PER_WINDOW {
                self.record(record);
            } else if matches!(record, Record::Status { .. }) {
                self.deferred = Some(record);
            }
        }
    }

    pub(super) fn settled(&mut self, size: Size, job: Option<String>) {
        if std::mem::replace(&mut self.job, job.clone()) != job {
            self.record(Record::Foreground { job });
        }
        self.resized(size);
    }

    pub(super) fn resized(&mut self, size: Size) {
        if std::mem::replace(&mut self.size, size) != size {
            self.record(Record::Resized { size });
        }
    }

    pub(super) fn due(&self) -> Option<Instant> {
        let deferred = self.deferred.as_ref().map(|_| self.window.0 + WINDOW);
        deferred.into_iter().chain(self.retry).min()
    }

    pub(super) fn keep_time(&mut self, now: Instant) {
        if self.retry.is_some_and(|due| now >= due) {
            self.write();
        }
        if now >= self.window.0 + WINDOW {
            self.window = (now, 0);
            if let Some(record) = self.deferred.take() {
                self.record(record);
            }
        }
    }
}
