//! Taking up a turn that was cut short, has failed or has met a limit: with what, and when.

use crate::typing::{Needs, Prompt, Sender};
use crate::{CONTINUE, Pane};

/// What an agent is told, to take up a turn that has failed.
pub const CONTINUE_AFTER_FAILURE: &str =
    "Your last turn was stopped by an error or a usage limit. Continue where you left off.";
/// Starts the key of a queued prompt that takes a turn up.
pub(crate) const KEY: &str = "rekindle-continue-";
/// The seconds between two panes that go on by themselves. All at once, they would meet a rate limit.
const APART: i64 = 5;

/// What is next for a pane's unfinished turn. Its time is in seconds since 1970.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Due {
    /// Its limit resets then.
    Reset(i64),
    GoOn(i64),
}

impl Due {
    pub fn of(pane: &Pane) -> Option<Self> {
        let standing = pane.limit().filter(|it| !it.has_reset && pane.has_unfinished_turn());
        let reset = standing.and_then(|it| it.setback.until.as_ref()).map(|it| Self::Reset(it.at));
        let plan = pane.goes_on_at().map(Self::GoOn);
        plan.into_iter().chain(reset).min_by_key(|it| it.at())
    }

    pub fn at(self) -> i64 {
        let (Self::Reset(at) | Self::GoOn(at)) = self;
        at
    }
}

/// Spreads out the panes that are due together, as after one reset, a reboot or a suspend.
#[derive(Debug, Default)]
pub struct Stagger {
    next: i64,
}

impl Stagger {
    /// The time at which a pane that is due `now` may go on.
    pub fn slot(&mut self, now: i64) -> i64 {
        let slot = self.next.max(now);
        self.next = slot + APART;
        slot
    }
}

/// `forgotten` is the turn's prompt, if the agent does not show that to its model again.
pub fn words(pane: &Pane, forgotten: Option<&str>) -> String {
    match forgotten {
        _ if pane.is_interrupted() && pane.limit().is_none() => CONTINUE.to_owned(),
        Some(prompt) if prompt.starts_with(CONTINUE_AFTER_FAILURE) => prompt.to_owned(),
        Some(prompt) => format!("{CONTINUE_AFTER_FAILURE} Its prompt was:\n\n{prompt}"),
        None => CONTINUE_AFTER_FAILURE.to_owned(),
    }
}

/// The prompt that takes up `turn` at the time `at`. Its key is the same after a crash, so it is given
/// once.
pub fn queued(words: String, turn: u64, at: i64) -> Prompt {
    Prompt {
        needs: Needs::UnfinishedTurn,
        ..Prompt::new(format!("{KEY}{turn}-{at}"), words, Sender::Queue)
    }
}
