//! Which calls with no result are still under way. A transcript cannot say that by itself, since
//! an agent that is killed writes nothing.

use rekindle_protocol::methods::{Message, MessageKind, Role};

/// The turn that an agent is in. Its times are in seconds since 1970, where they are known.
#[derive(Clone, Copy, Debug, Default)]
pub struct OpenTurn {
    pub began: Option<i64>,
    pub previous_ended: Option<i64>,
}

impl OpenTurn {
    /// Times count first, because a prompt may be typed in the middle of a turn, and a turn may
    /// begin long before its prompt is saved.
    fn holds(self, time: Option<i64>, is_after_last_prompt: bool) -> bool {
        let is_earlier = time.zip(self.previous_ended).is_some_and(|(time, end)| time < end);
        let is_within = time.zip(self.began).is_some_and(|(time, start)| time > start);
        !is_earlier && (is_within || is_after_last_prompt)
    }
}

/// Leaves a call under way only if it belongs to `turn`. `is_last` says that no message follows these.
pub fn end_calls_outside(turn: Option<OpenTurn>, messages: &mut [Message], is_last: bool) {
    let mut is_after_last_prompt = is_last;
    for message in messages.iter_mut().rev() {
        is_after_last_prompt &=
            message.role != Role::User && message.kind != MessageKind::Interruption;
        if let Some(tool) = &mut message.tool {
            tool.under_way &= turn.is_some_and(|it| it.holds(message.time, is_after_last_prompt));
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;
    use crate::{message, tool};

    const TURN: OpenTurn = OpenTurn { previous_ended: Some(10), began: Some(20) };

    fn is_under_way(turn: Option<OpenTurn>, time: Option<i64>, next: Option<Message>) -> bool {
        let call = Message { time, ..tool::call("id", "name", &Value::Null, None) };
        let mut messages = Vec::from_iter([call].into_iter().chain(next));
        end_calls_outside(turn, &mut messages, true);
        messages[0].tool.as_ref().unwrap().under_way
    }

    #[test]
    fn a_call_is_under_way_only_in_its_own_turn() {
        let prompt = || message::user("prompt", "next");
        assert!(!is_under_way(None, Some(21), None));
        assert!(!is_under_way(Some(TURN), Some(9), None), "the new prompt is yet to be saved");
        assert!(is_under_way(Some(TURN), Some(21), prompt()), "a prompt came during the turn");
        for unclear in [None, Some(10), Some(20)] {
            assert!(is_under_way(Some(TURN), unclear, None));
            assert!(!is_under_way(Some(TURN), unclear, prompt()));
            assert!(!is_under_way(Some(TURN), unclear, Some(message::interruption("id"))));
        }
    }
}
