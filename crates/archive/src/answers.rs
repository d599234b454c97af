//! Whether a transcript has the answers of the turns that have ended. An agent may write them only
//! after its last hook.

use rekindle_chat::Wanted;
use rekindle_protocol::methods::{Message, MessageKind, Role};

use crate::{Copies, Source};

#[derive(Clone, Debug, Default)]
pub struct Expected {
    /// How many turns have ended with an answer.
    pub answers: usize,
    /// The id of the answer before those, if it is known.
    pub after: Option<String>,
    /// Another turn has begun since, so the transcript need not end with an answer.
    pub has_gone_on: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Answers {
    /// How many of the expected ones are not there. They are the last.
    pub missing: usize,
    /// The id of the last one that is.
    pub last: Option<String>,
    /// Its text, if none is missing.
    pub words: Option<String>,
}

impl Expected {
    pub fn look_in(&self, source: &Source, copies: &Copies) -> Answers {
        if self.answers == 0 || source.adapter.format().is_none() {
            return Answers::default();
        }
        let wanted = Wanted { count: 2 * self.answers + 1, ..Wanted::default() };
        let page = copies.fullest(source).and_then(|it| it.page(&wanted).ok()).unwrap_or_default();
        self.find_among(&page.messages, page.more.is_some())
    }

    /// `messages` are the transcript's last.
    fn find_among(&self, messages: &[Message], has_earlier: bool) -> Answers {
        let known = messages.iter().rposition(|it| Some(&it.id) == self.after.as_ref());
        let new = &messages[known.map_or(0, |at| at + 1)..];
        let is_answer = |it: &&Message| (it.role, it.kind) == (Role::Assistant, MessageKind::Text);
        let found = match new.iter().filter(is_answer).count() {
            _ if known.is_none() && has_earlier => self.answers,
            count => count.min(self.answers),
        };
        // Words before a tool call are no answer, and neither is one from before the last prompt.
        let end = new.iter().rfind(|it| it.role != Role::System);
        let is_open = !self.has_gone_on && end.filter(is_answer).is_none();
        let (missing, last) =
            ((self.answers - found).max(usize::from(is_open)), new.iter().rfind(is_answer));
        Answers {
            missing,
            last: last.map(|it| it.id.clone()),
            words: last.filter(|_| missing == 0).map(|it| it.text.clone()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each message is its id, whose first letter is that of its role.
    fn missing(transcript: &str, answers: usize, after: Option<&str>, has_gone_on: bool) -> usize {
        let message = |id: &str| {
            let (role, kind) = match &id[..1] {
                "u" => (Role::User, MessageKind::Text),
                "a" => (Role::Assistant, MessageKind::Text),
                "t" => (Role::Tool, MessageKind::Tool),
                _ => (Role::System, MessageKind::Compaction),
            };
            let (id, text) = (id.to_owned(), "the same words".to_owned());
            Message { id, role, kind, text, time: None, tool: None, tokens: None }
        };
        let messages: Vec<_> = transcript.split_whitespace().map(message).collect();
        let expected = Expected { answers, after: after.map(str::to_owned), has_gone_on };
        expected.find_among(&messages, false).missing
    }

    #[test]
    fn a_turn_is_there_once_the_transcript_ends_with_a_new_answer() {
        for (transcript, absent) in [
            ("", 1),
            ("u1 a1", 1),
            ("u1 a1 u2", 1),
            ("u1 a1 u2 a2 t2", 1),
            ("u1 a1 u2 a2", 0),
            ("u1 a1 u2 t2 a2 s2", 0),
        ] {
            assert_eq!(missing(transcript, 1, Some("a1"), false), absent, "{transcript}");
        }
        assert_eq!(missing("u0 a0 u1", 1, None, false), 1);
    }

    #[test]
    fn turns_that_ended_while_no_server_ran_are_counted() {
        assert_eq!(missing("a1 u2 a2 u3 a3", 2, Some("a1"), false), 0);
        assert_eq!(missing("a1 u2 a2", 2, Some("a1"), false), 1);
        assert_eq!(missing("a1 u2", 2, Some("a1"), false), 2);
        assert_eq!(missing("a1 u2 a2 u3 t3", 1, Some("a1"), true), 0);
    }
}
