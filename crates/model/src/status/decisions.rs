//! Open permission requests and questions.
//!
//! A hook, a status report and the screen may each tell of the same one, in any order. The hook's
//! words come first, because an answer may go back through that very hook.
//!
//! A hook may also tell of a request that is then settled with no word to the user. Such a decision
//! is tentative, and nobody hears of it until something shows that the user is really asked.

use rekindle_agents::request::{AccountId, Subject};
use rekindle_agents::screen::Sighting;
use rekindle_agents::{Attention, Cue, HookPayload, Meaning};
use rekindle_terminal::{BlockKind, Report};
use serde::{Deserialize, Serialize};

use super::Change;
use crate::text::one_line;
use crate::{DecisionId, ProcessId};

/// Beyond this many, the oldest is taken to have been answered unseen.
const MOST_OPEN: usize = 32;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Decision {
    pub id: DecisionId,
    pub is_permission: bool,
    pub attention: Attention,
    pub prompt: String,
    /// A question's options.
    pub options: Vec<String>,
    /// The shell command that it is about.
    pub command: Option<String>,
    /// The name of the file that it is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) file: Option<String>,
    /// Where the whole of it is kept, as its hook told of it and as the screen shows it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hook_account: Option<AccountId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub screen_account: Option<AccountId>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) is_tentative: bool,
    /// The hook that waits to pass an answer on.
    pub waiter: Option<ProcessId>,
    pub(super) hook: Option<Hooked>,
    pub(super) report: Option<Reported>,
    /// The dialog's words, once it has been seen on the screen.
    pub(super) shown: Option<String>,
    /// It stands for an agent that has not become ready, and so ends with that agent's first hook.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) is_stall: bool,
    /// A turn that ends while it is open will be taken again, and is no news.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) voids_turn: bool,
    /// It asks what to do about a limit.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_about_limit: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Hooked {
    pub(super) by_subagent: bool,
    /// The agent's id for the request. If there is one, only a hook with that id closes it.
    pub(super) request: Option<String>,
    pub(super) call: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Reported {
    /// Empty for the program as a whole.
    pub(super) part: String,
    message: Option<String>,
}

impl Decision {
    /// What a dialog about it may quote.
    pub fn subject(&self) -> Option<Subject<'_>> {
        self.command.as_deref().or(self.file.as_deref()).map(Subject).filter(Subject::has_letters)
    }

    /// Whether its dialog has been seen on the screen.
    pub fn is_shown(&self) -> bool {
        self.shown.is_some()
    }

    /// It is one of the agent's own, and no tool or part waits for it.
    pub(crate) fn is_menu(&self) -> bool {
        !self.is_permission && self.hook.is_none() && !self.is_of_a_part()
    }

    fn is_quoted_in(&self, words: &str) -> bool {
        self.subject().is_some_and(|subject| subject.is_in(words, true))
    }

    /// A hook that waits says for itself when others have had their time to settle its request.
    fn confirm_unless_awaited(&mut self) {
        self.is_tentative &= self.waiter.is_some();
    }

    /// Nothing but its hook has told of it, so nothing but a hook will tell of its end.
    pub(super) fn is_only_hooked(&self, by_subagent: bool) -> bool {
        self.report.is_none() && self.hook.as_ref().is_some_and(|it| it.by_subagent == by_subagent)
    }

    /// Nothing but the screen has told of it, so nothing but the screen can tell of its end.
    pub(super) fn is_only_shown(&self) -> bool {
        self.hook.is_none() && self.report.is_none()
    }

    /// A part of the program asked, such as a subagent, and only that part can say it is over.
    pub(super) fn is_of_a_part(&self) -> bool {
        let by_subagent = self.hook.as_ref().is_some_and(|hook| hook.by_subagent);
        self.report.as_ref().map_or(by_subagent, |report| !report.part.is_empty())
    }

    pub(super) fn request(&self) -> Option<&str> {
        self.hook.as_ref()?.request.as_deref()
    }

    fn has_own_words(&self) -> bool {
        self.hook.is_some() || self.report.as_ref().is_some_and(|it| it.message.is_some())
    }

    fn set_kind(&mut self, is_permission: bool) {
        self.is_permission = is_permission;
        self.attention =
            if is_permission { Attention::PermissionRequired } else { Attention::InputRequired };
    }
}

/// Oldest first, which is the order in which agents show them. The tentative ones come last.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Decisions {
    pub(super) open: Vec<Decision>,
    raised: u32,
    /// The last one to close had not been reported. Its report may be on its way.
    pub(super) report_due: bool,
}

impl Decisions {
    pub(super) fn confirmed(&self) -> &[Decision] {
        &self.open[..self.open.partition_point(|it| !it.is_tentative)]
    }

    pub(super) fn hooked(
        &mut self,
        cue: &Cue,
        payload: &HookPayload,
        waiter: Option<ProcessId>,
        is_only_source: bool,
    ) -> Vec<Change> {
        let is_permission = cue.meaning == Meaning::AsksPermission;
        let subject: Vec<_> = payload.tool.iter().chain(&payload.text).cloned().collect();
        let words = match &cue.message {
            None if !is_permission => payload.text.clone(),
            // On one line with no sign of it, a second command could pass for part of a comment.
            None => (!subject.is_empty()).then(|| {
                let subject = subject.join(": ").trim_end().replace(['\n', '\r'], " ↵ ");
                format!("approve {subject}{}", if payload.is_text_cut() { "…" } else { "" })
            }),
            given => given.clone(),
        };
        let hook = Hooked {
            by_subagent: payload.is_from_subagent(),
            request: payload.request.clone(),
            call: payload.call,
        };
        // Where nothing else would ever end the last request, the next one does.
        let is_untold =
            |it: &Decision| it.shown.is_none() && it.waiter.is_none() && it.request().is_none();
        let mut changes =
            self.close(|it| is_only_source && it.is_only_hooked(false) && is_untold(it));
        let index = self.open.iter().position(|decision| decision.hook.is_none());
        // Without a hook that waits, only a report or the screen could confirm it.
        let can_be_confirmed = waiter.is_some() || !is_only_source;
        changes.extend(self.tell(index, |decision| {
            decision.is_tentative = payload.is_tentative && can_be_confirmed && index.is_none();
            (decision.hook_account, decision.file) = (payload.account, payload.file.clone());
            decision.set_kind(is_permission);
            decision.attention = cue.attention.unwrap_or(decision.attention);
            decision.prompt = words.as_deref().map_or(decision.prompt.clone(), one_line);
            decision.options.clone_from(&payload.options);
            decision.command = payload.text.clone().filter(|_| payload.is_command);
            (decision.hook, decision.waiter) = (Some(hook), waiter);
        }));
        changes
    }

    /// A program reports one dialog at a time.
    pub(super) fn reported(&mut self, report: &Report) -> Vec<Change> {
        if std::mem::take(&mut self.report_due) && self.open.is_empty() {
            return Vec::new();
        }
        let message = report.message.as_deref().map(one_line);
        let mut changes = self.close(|decision| {
            let last = decision.report.as_ref().and_then(|it| it.message.as_ref());
            last.zip(message.as_ref()).is_some_and(|(last, new)| last != new)
        });
        let find = |fits: &dyn Fn(&Decision) -> bool| self.open.iter().position(fits);
        let index = find(&|it| it.report.is_some())
            .or(find(&|it| Some(&it.prompt) == message.as_ref()))
            .or(self.asked_in(message.as_deref().unwrap_or_default()));
        changes.extend(self.tell(index, |decision| {
            decision.confirm_unless_awaited();
            let is_repeat = decision.report.as_ref().is_some_and(|it| it.message == message);
            if decision.hook.is_none() {
                let is_shown_so = decision.is_shown() && decision.is_permission;
                decision.set_kind(is_shown_so || report.kind == Some(BlockKind::Permission));
                let news = message.clone().filter(|_| !is_repeat);
                decision.prompt = news.unwrap_or(decision.prompt.clone());
            }
            let message = message.or(decision.report.take().and_then(|it| it.message));
            decision.report =
                Some(Reported { part: report.id.clone().unwrap_or_default(), message });
        }));
        changes
    }

    pub(super) fn shown(&mut self, sighting: &Sighting) -> Vec<Change> {
        let words = sighting.question.as_deref().map(one_line).unwrap_or_default();
        // Its words also change as the user moves about in it, so that alone ends no request.
        let has_successor = self.open.len() > 1;
        let mut changes = self.close(|it| {
            it.shown.as_ref().is_some_and(|shown| *shown != words)
                && it.request().is_none()
                && (has_successor || it.is_only_shown())
        });
        changes.extend(self.tell(self.asked_in(&words), |decision| {
            decision.confirm_unless_awaited();
            decision.screen_account = sighting.account;
            // A report may not say what kind of dialog it tells of.
            let knows_kind = sighting.attention.is_some() && decision.hook.is_none();
            if decision.is_only_shown() || knows_kind {
                decision.set_kind(sighting.attention == Some(Attention::PermissionRequired));
                decision.attention = sighting.attention.unwrap_or(decision.attention);
            }
            let says_more = sighting.overrules_report && decision.hook.is_none();
            if (says_more || !decision.has_own_words()) && !words.is_empty() {
                decision.prompt.clone_from(&words);
            }
            if decision.options.is_empty() && decision.waiter.is_none() {
                decision.options.clone_from(&sighting.options);
            }
            decision.is_stall = sighting.is_stall && decision.is_only_shown();
            decision.voids_turn = sighting.voids_turn;
            decision.is_about_limit = sighting.is_about_limit;
            decision.shown = Some(words);
        }));
        changes
    }

    /// The decision that a dialog with these words is about. Where they do not tell, it is the oldest
    /// that is confirmed, or else the newest, since a request that is settled has no dialog.
    fn asked_in(&self, words: &str) -> Option<usize> {
        let mut quoted = (0..self.open.len()).filter(|&at| self.open[at].is_quoted_in(words));
        let only_quoted = quoted.next().filter(|_| quoted.next().is_none());
        let oldest = self.confirmed().first().map(|_| 0);
        let awaited = self.open.iter().position(|it| it.waiter.is_some());
        only_quoted.or(oldest).or(awaited).or(self.open.len().checked_sub(1))
    }

    /// The request of this hook has outlasted whatever else could have settled it.
    pub(super) fn unsettled(&mut self, waiter: &ProcessId) -> Vec<Change> {
        let index = self.open.iter().position(|it| it.waiter.as_ref() == Some(waiter));
        index.map_or(Vec::new(), |index| self.tell(Some(index), |it| it.is_tentative = false))
    }

    pub(super) fn close(&mut self, is_over: impl Fn(&Decision) -> bool) -> Vec<Change> {
        let closed: Vec<_> = self.open.extract_if(.., |it| is_over(it)).collect();
        self.report_due |= closed.iter().any(|it| it.hook.is_some() && it.report.is_none());
        closed.into_iter().map(|it| Change::Answered(it.id)).collect()
    }

    pub(super) fn close_first(&mut self, is_over: impl Fn(&Decision) -> bool) -> Vec<Change> {
        let first = self.open.iter().find(|decision| is_over(decision)).map(|it| it.id);
        self.close(|decision| Some(decision.id) == first)
    }

    /// Adds what a source knows to the decision at `index`, or to a new one.
    fn tell(&mut self, index: Option<usize>, add: impl FnOnce(&mut Decision)) -> Vec<Change> {
        if let Some(known) = index.and_then(|index| self.open.get_mut(index)) {
            let (before, was_tentative) = (known.prompt.clone(), known.is_tentative);
            add(known);
            let change = match (was_tentative, known.is_tentative) {
                (_, true) => None,
                (true, false) => Some(Change::Asked(known.clone())),
                (false, false) => (known.prompt != before).then(|| Change::Reworded(known.clone())),
            };
            self.open.sort_by_key(|it| it.is_tentative);
            return Vec::from_iter(change);
        }
        let is_full = self.open.len() >= MOST_OPEN;
        let mut changes = self.close_first(|_| is_full);
        self.raised += 1;
        let mut new = Decision { id: DecisionId::new(self.raised), ..Decision::default() };
        add(&mut new);
        if new.prompt.is_empty() {
            let need = if new.is_permission { "needs permission" } else { "needs an answer" };
            let part = new.report.as_ref().map(|it| it.part.as_str()).filter(|it| !it.is_empty());
            new.prompt = part.map_or(need.to_owned(), |part| format!("{need} ({part})"));
        }
        changes.extend((!new.is_tentative).then(|| Change::Asked(new.clone())));
        self.open.push(new);
        self.open.sort_by_key(|it| it.is_tentative);
        changes
    }
}

#[cfg(test)]
mod tests {
    use rekindle_terminal::State;

    use super::*;

    #[test]
    fn a_dialog_rewords_its_report_only_where_its_rule_says_so() {
        let message = Some("Running".to_owned());
        let report = Report { state: State::Blocked, kind: None, id: None, message };
        for (overrules_report, expected) in [(false, "Running"), (true, "Run make?")] {
            let (mut decisions, question) = (Decisions::default(), Some("Run make?".to_owned()));
            decisions.reported(&report);
            decisions.shown(&Sighting { question, overrules_report, ..Sighting::default() });
            decisions.reported(&report);
            assert_eq!(decisions.open[0].prompt, expected);
        }
    }
}
