//! Finds the notifications that a record has made untrue, by comparing the pane before and after it.

use crate::{Agent, DecisionId, Effect, Hold, Pane, Phase, Subject};

/// What a pane's notifications may be about.
pub(super) struct Situation {
    decisions: Vec<DecisionId>,
    turn: Option<u64>,
    is_unfinished: bool,
    hold: Option<Hold>,
}

impl Pane {
    /// An agent also reports work that is no turn, so one that has hooks must confirm it.
    pub(super) fn turn_under_way(&self) -> Option<u64> {
        let is_armed = self.agent.as_ref().is_some_and(Agent::is_armed);
        let is_in_turn = self.status.is_in_hooked_turn() || (self.status.is_in_turn() && !is_armed);
        is_in_turn.then_some(self.status.turns)
    }

    pub(super) fn situation(&self) -> Situation {
        // A guest's hold outlasts a reboot of its shell, with no second notification.
        let guest_hold = self.agent.as_ref().and_then(Agent::hold);
        let hold = if let Phase::Held(hold) = &self.phase { Some(hold) } else { guest_hold };
        Situation {
            decisions: self.status.decisions().iter().map(|it| it.id).collect(),
            turn: self.turn_under_way(),
            is_unfinished: self.has_unfinished_turn(),
            hold: hold.cloned(),
        }
    }

    /// Adds to a record's own `effects` those that end earlier notifications.
    pub(super) fn supersede(&self, before: &Situation, effects: Vec<Effect>) -> Vec<Effect> {
        let now = self.situation();
        let closed = before.decisions.iter().filter(|it| !now.decisions.contains(it));
        let dropped = closed.map(|&it| Effect::Answered(it)).filter(|it| !effects.contains(it));
        let subjects = [
            (now.turn.is_some() && now.turn != before.turn, Subject::Turn),
            (before.is_unfinished && !now.is_unfinished, Subject::Interruption),
            (before.hold.is_some() && now.hold != before.hold, Subject::Hold),
        ];
        let over = subjects.into_iter().filter_map(|(is_over, it)| is_over.then_some(it));
        let mut all = Vec::from_iter(dropped.chain(over.map(Effect::Superseded)));
        for effect in effects {
            if let Effect::Notify(notice) = &effect {
                all.extend(notice.subject().map(Effect::Superseded));
            }
            all.push(effect);
        }
        all
    }
}
