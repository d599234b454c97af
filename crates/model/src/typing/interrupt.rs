//! Stops an agent's turn, with the keys that its user would press.
//!
//! The first press may only leave a mode of the agent's editor, so the keys are pressed until the
//! turn ends. They are never pressed outside a turn, where they may rewind the conversation or quit.

use std::time::{Duration, Instant};

use rekindle_agents::composer::InputBox;

use super::{Input, Look, REACTION};
use crate::{Lifecycle, Pane};

/// An agent may report a turn a moment before it can stop one. Its hook comes once it can.
const HOOK_COMES: Duration = Duration::from_secs(2);
/// Two presses of Esc with no pause between them would be read as one key.
const BETWEEN_KEYS: Duration = Duration::from_millis(150);
/// This is longer than any agent's time for a double press.
const BETWEEN_ROUNDS: Duration = Duration::from_millis(1500);
const GENTLE_ROUNDS: usize = 2;
const MOST_ROUNDS: usize = 4;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    /// Until the pane or its screen changes, or until this time.
    Wait(Instant),
    Type(Input),
    Finish(Result<(), Failure>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    NotWorking,
    NotStopped,
}

pub struct Interrupter {
    /// How many keys make one round.
    keys: usize,
    stage: Stage,
    since: Instant,
}

enum Stage {
    Asked,
    /// The editor was in a mode that hides the turn, such as a side chat.
    LeftMode,
    Pressed {
        turn: u64,
        presses: usize,
    },
}

impl Interrupter {
    pub fn new(keys: usize, now: Instant) -> Self {
        Self { keys: keys.max(1), stage: Stage::Asked, since: now }
    }

    pub fn step(&mut self, pane: &Pane, look: &Look, now: Instant) -> Step {
        let (status, since) = (&pane.status, self.since);
        let is_working = pane.is_agent_running() && status.lifecycle() == Lifecycle::Working;
        // A request that opens meanwhile does not end the turn.
        let asks = status.is_in_turn() && status.lifecycle() == Lifecycle::Blocked;
        let is_hidden = matches!(&look.input, InputBox::Mode(mode) if mode.hides_turn);
        let (stage, input) = match self.stage {
            Stage::Pressed { turn, .. } if !(is_working || asks) || status.turns != turn => {
                return Step::Finish(Ok(()));
            }
            Stage::Pressed { turn, presses } => {
                let (round, key) = (presses / self.keys, presses % self.keys);
                let due = since + if key == 0 { BETWEEN_ROUNDS } else { BETWEEN_KEYS };
                // An agent that has stopped drawing has either stopped, or not read the keys yet.
                let goes_on =
                    (status.has_reports() || look.shows_work) && look.drawn > since + REACTION;
                match key {
                    _ if now < due => return Step::Wait(due),
                    0 if !(goes_on || asks) => return Step::Finish(Ok(())),
                    0 if round == MOST_ROUNDS => return Step::Finish(Err(Failure::NotStopped)),
                    0 if round >= GENTLE_ROUNDS => {
                        (Stage::Pressed { turn, presses: presses + 1 }, Input::InterruptHarder)
                    }
                    _ => (Stage::Pressed { turn, presses: presses + 1 }, Input::Interrupt(key)),
                }
            }
            _ if status.awaits_hook() && now < since + HOOK_COMES => {
                return Step::Wait(since + HOOK_COMES);
            }
            _ if is_working => {
                (Stage::Pressed { turn: status.turns, presses: 1 }, Input::Interrupt(0))
            }
            Stage::Asked if is_hidden => (Stage::LeftMode, Input::LeaveMode),
            Stage::LeftMode if now < since + REACTION => return Step::Wait(since + REACTION),
            Stage::Asked | Stage::LeftMode => return Step::Finish(Err(Failure::NotWorking)),
        };
        (self.stage, self.since) = (stage, now);
        Step::Type(input)
    }
}
