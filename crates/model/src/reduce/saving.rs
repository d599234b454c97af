//! Turns that have ended, and are announced only once their conversation is on disk.

use serde::{Deserialize, Serialize};

use crate::{Agent, Attention, Effect, Notice, NoticeKind, Pane, ProcessId, Subject};

const NO_TRANSCRIPT: &str =
    "the agent saved no transcript, so this conversation will not survive a reboot";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct UnsavedTurn {
    pub number: u64,
    pub conversation: String,
    /// The process that gave an answer, which it may have yet to write to its transcript.
    pub answered_by: Option<ProcessId>,
    /// A manifest may want none.
    notice: Option<Notice>,
}

/// What the archive found when it saved the unsaved turns of one conversation.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Saved {
    /// The number of the last of them.
    pub turn: u64,
    /// From this turn on, the agent ended or the power failed before they reached the disk.
    pub lost_from: Option<u64>,
    /// The id of the last answer in the transcript.
    pub answer: Option<String>,
    /// The start of that answer, for an agent that tells it in no other way.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub words: Option<String>,
}

impl Pane {
    /// A turn outside any known conversation has nothing to save, and is announced at once.
    pub(super) fn hold_back(&mut self, notice: Option<Notice>, has_answer: bool) -> Vec<Effect> {
        let agent = self.agent.as_ref();
        let Some(conversation) = agent.and_then(Agent::conversation_id) else {
            return Vec::from_iter(notice.map(Effect::Notify));
        };
        // No answer can be seen in a transcript of an unknown format, or in one that is not kept.
        let is_readable = agent.is_some_and(|it| it.profile.has_chat())
            && self.news.warning.as_deref() != Some(NO_TRANSCRIPT);
        self.unsaved.push(UnsavedTurn {
            number: self.status.turns,
            conversation: conversation.to_owned(),
            answered_by: self.agent_process().filter(|_| has_answer && is_readable).cloned(),
            notice,
        });
        Vec::new()
    }

    pub(super) fn saved(&mut self, saved: Saved) -> Vec<Effect> {
        let Saved { turn: last, lost_from, answer, mut words } = saved;
        let turns: Vec<_> = self.unsaved.extract_if(.., |turn| turn.number <= last).collect();
        let (mut notices, mut lost) = (Vec::new(), Vec::new());
        for UnsavedTurn { number, conversation, mut notice, answered_by } in turns {
            if lost_from.is_some_and(|first| number >= first) {
                lost.push(Effect::TurnEnded(self.status.lose(number)));
                notices.push(self.loss_notice(notice));
                continue;
            }
            if let Some(words) = words.take_if(|_| number == last && answered_by.is_some()) {
                notice.iter_mut().for_each(|it| it.body.clone_from(&words));
                self.status.reword(number, words);
            }
            let current = self.conversation_id();
            let is_latest = number == self.status.turns && current == Some(&conversation);
            let agent = self.agent.as_mut();
            if let Some(conversation) = agent.and_then(|it| it.conversation_mut(&conversation)) {
                let words = notice.as_ref().map(|it| it.body.clone());
                conversation.result = words.filter(|words| is_latest && !words.is_empty());
                conversation.announced = answer.clone().or(conversation.announced.take());
            }
            notices.extend(notice);
        }
        // The next turn may have begun while these were being saved.
        let is_past = self.turn_under_way().is_some_and(|turn| turn > last);
        let superseded = is_past.then_some(Effect::Superseded(Subject::Turn));
        notices.into_iter().map(Effect::Notify).chain(superseded).chain(lost).collect()
    }

    pub(super) fn transcript_missing(&mut self, id: &str) {
        if self.conversation_id() == Some(id) {
            self.warn(NO_TRANSCRIPT.to_owned());
        }
    }

    pub(super) fn saving_failed(&mut self, cause: &str) {
        self.warn(format!("a power cut could lose turns, because they cannot be saved: {cause}"));
    }

    fn loss_notice(&self, withheld: Option<Notice>) -> Notice {
        let words = withheld.map(|it| format!(" Its answer was: {}", it.body)).unwrap_or_default();
        let body =
            format!("It was cut off before it had saved the turn, and will not recall it.{words}");
        let title = format!("{} lost a turn", self.label());
        Notice::new(NoticeKind::Message, Attention::Warning, &title, &body)
    }
}
