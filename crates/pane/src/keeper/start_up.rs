//! When to give up waiting for an agent's first sign that it is ready. It may be at a dialog that no
//! hook tells of and no rule knows.

use std::time::{Duration, Instant};

use rekindle_agents::composer::InputBox;
use rekindle_agents::{Kind, Lifecycle, screen};
use rekindle_model::Record;
use rekindle_os::process;
use rekindle_terminal::{Line, Switches};

use super::{Keeper, own_lines};

/// An agent that is loading draws, or keeps a processor busy, more often than this.
const STILL: Duration = Duration::from_secs(15);
const BUSY_RECHECK: Duration = Duration::from_secs(3);
/// After this long, even a spinner or a blank screen is reported.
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
    /// It has said that it is ready, but these words are in place of its input box.
    Covered(String),
    Over,
}

/// What the agent is found doing when a look is due.
pub(super) enum Finding {
    Ready,
    Loading(String),
    Waiting(String),
    Covered(String),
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
        if matches!(self, Self::Awaited { .. } | Self::Stalled(_) | Self::Covered(_)) {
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
            Finding::Covered(words) => Self::Covered(words),
        };
    }
}

impl Keeper {
    pub(super) fn check_start_up(&mut self, now: Instant) {
        if self.observer.is_start_up_due(now) {
            let finding = self.find_starting().unwrap_or(Finding::Ready);
            self.observer.found_starting(finding, now);
        }
    }

    /// `None` if the agent has shown that it is ready, or if nothing would show that.
    fn find_starting(&mut self) -> Option<Finding> {
        let (pane, screen) = (self.tracker.pane()?, self.terminal.screen());
        let (agent, adapter) = pane.agent.as_ref().zip(self.observer.agent())?;
        let words = screen::stalled_at(own_lines(&screen));
        // Some agents call their first hook, and then ask their user to sign in.
        if agent.heard_hook() || !pane.status.is_starting_up() {
            let is_covered =
                pane.status.is_yet_to_work() && adapter.input_box(&screen).is_covered();
            return is_covered.then_some(Finding::Covered(words));
        }
        let is_loading = process::family(agent.process.as_ref()?.pid).iter().any(|it| it.is_busy)
            || adapter.is_loading(&screen)
            || own_lines(&screen).iter().all(Line::is_blank)
            || self.is_agent_in_background();
        let owes_sign =
            (agent.is_armed() && agent.profile.announces_itself) || adapter.shows(Lifecycle::Idle);
        // A box of a shape that we do not know still has a cursor, and takes a paste.
        let takes_text =
            screen.cursor.visible && screen.modes.switches.contains(Switches::BRACKETED_PASTE);
        match adapter.input_box(&screen) {
            InputBox::Unknown if !owes_sign && adapter.kind == Kind::Generic => None,
            _ if is_loading => Some(Finding::Loading(words)),
            input if input.is_covered() => Some(Finding::Waiting(words)),
            InputBox::Unknown if !takes_text => Some(Finding::Waiting(words)),
            _ if owes_sign => Some(Finding::Waiting(words)),
            _ => {
                self.reporter.record(Record::LooksReady);
                None
            }
        }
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
