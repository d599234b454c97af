//! Reads off an agent's screen that it is retrying, and off its failures that it has met a limit.

use std::time::{Duration, Instant};

use jiff::Zoned;
use rekindle_agents::setback::Setback;
use rekindle_agents::{Adapter, Lifecycle};
use rekindle_model::Record;
use rekindle_terminal::{Line, State};

/// The time between looks at a changing screen.
const LOOK_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct RetryWatch {
    /// The words of the retry that was last recorded, and whether it waits for a limit.
    recorded: Option<(String, bool)>,
    next_look: Option<Instant>,
}

impl RetryWatch {
    pub(super) fn output(&mut self, agent: &Adapter, may_work: bool, now: Instant) {
        let is_wanted = may_work || self.recorded.is_some();
        if self.next_look.is_none() && is_wanted && agent.shows_retries() {
            self.next_look = Some(now + LOOK_INTERVAL);
        }
    }

    pub(super) fn due(&self) -> Option<Instant> {
        self.next_look
    }

    pub(super) fn is_due(&mut self, now: Instant) -> bool {
        self.next_look.take_if(|due| now >= *due).is_some()
    }

    pub(super) fn look(&mut self, agent: &Adapter, lines: &[Line]) -> Option<Record> {
        let retry = agent.retry_on_screen(lines, Zoned::now);
        let seen = retry.as_ref().map(|it| (it.words.clone(), it.until.is_some()));
        // Near the end of its wait for a limit, an agent's pause looks like any other.
        let is_known = match (&seen, &self.recorded) {
            (Some((words, waits)), Some((known, waited))) => words == known && waits <= waited,
            (seen, recorded) => seen == recorded,
        };
        if is_known {
            return None;
        }
        self.recorded = seen;
        Some(Record::Retrying { retry })
    }
}

/// Puts before each failure or dialog that tells of a limit a record of that limit.
pub(super) fn with_limits(agent: Option<&Adapter>, records: Vec<Record>) -> Vec<Record> {
    let limit_in = |record: &Record| match record {
        Record::Status { report } if report.state == State::Error && report.id.is_none() => {
            agent?.limit_in(report.message.as_ref()?, &Zoned::now())
        }
        Record::Sighted { sighting, .. } if sighting.is_about_limit => {
            Some(Setback::of_limit(sighting.question.as_ref()?, &Zoned::now()))
        }
        Record::Sighted { sighting, .. } if sighting.lifecycle == Lifecycle::Failed => {
            agent?.limit_in(sighting.question.as_ref()?, &Zoned::now())
        }
        _ => None,
    };
    let told = |record| [limit_in(&record).map(|limit| Record::LimitTold { limit }), Some(record)];
    records.into_iter().flat_map(told).flatten().collect()
}
