//! When to give up waiting for an agent's first sign that it is ready. It may be at a dialog that no
//! hook tells of and no rule knows.

use std::time::{Duration, Instant};

/// An agent that is loading draws, or keeps a processor busy, more often than this.
const STILL: Duration = Duration::from_secs(10);
const BUSY_RECHECK: Duration = Duration::from_secs(3);
/// After this long, even a spinner is no excuse.
const LONGEST: Duration = Duration::from_secs(120);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) enum StartUp {
    #[default]
    NoAgent,
    Awaited {
        limit: Instant,
        next_look: Instant,
    },
    /// It was found waiting, with these words on its screen.
    Stalled(String),
    Over,
}

/// What the agent is found doing when a look is due.
pub(super) enum Finding {
    Ready,
    Loading(String),
    Waiting(String),
}

impl StartUp {
    pub(super) fn begin(&mut self, now: Instant) {
        if *self == Self::NoAgent {
            *self = Self::Awaited { limit: now + LONGEST, next_look: now + STILL };
        }
    }

    pub(super) fn output(&mut self, now: Instant) {
        if let Self::Awaited { next_look, .. } = self {
            *next_look = now + STILL;
        }
    }

    /// A key may have answered one dialog, and another may follow.
    pub(super) fn input(&mut self, now: Instant) {
        if matches!(self, Self::Awaited { .. } | Self::Stalled(_)) {
            *self = Self::NoAgent;
            self.begin(now);
        }
    }

    pub(super) fn due(&self) -> Option<Instant> {
        let Self::Awaited { limit, next_look } = *self else { return None };
        Some(limit.min(next_look))
    }

    pub(super) fn found(&mut self, finding: Finding, now: Instant) {
        let Self::Awaited { limit, .. } = *self else { return };
        *self = match finding {
            Finding::Ready => Self::Over,
            Finding::Loading(_) if now < limit => {
                Self::Awaited { limit, next_look: now + BUSY_RECHECK }
            }
            Finding::Loading(words) | Finding::Waiting(words) => Self::Stalled(words),
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_still_agent_has_stalled_and_a_busy_one_only_at_the_limit() {
        let (mut start_up, start) = (StartUp::default(), Instant::now());
        start_up.begin(start);
        start_up.output(start + STILL / 2);
        assert_eq!(start_up.due(), Some(start + STILL / 2 + STILL));
        let mut still = start_up.clone();
        still.found(Finding::Waiting("Go on?".into()), start + 2 * STILL);
        assert_eq!((&still, still.due()), (&StartUp::Stalled("Go on?".into()), None));
        still.input(start + LONGEST);
        assert_eq!(still.due(), Some(start + LONGEST + STILL));

        let mut now = start;
        while let Some(due) = start_up.due() {
            now = due;
            start_up.found(Finding::Loading("Signing in".into()), now);
        }
        assert_eq!((start_up, now), (StartUp::Stalled("Signing in".into()), start + LONGEST));
    }

    #[test]
    fn an_agent_that_has_been_ready_is_not_waited_for_again() {
        let (mut start_up, now) = (StartUp::default(), Instant::now());
        start_up.begin(now);
        start_up.found(Finding::Ready, now);
        start_up.input(now);
        start_up.begin(now);
        assert_eq!(start_up.due(), None);
    }
}
