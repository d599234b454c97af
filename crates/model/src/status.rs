//! Turns and decisions, from two sources that overlap.
//!
//! A program's status reports and its hooks describe the same turn, arrive in either order, and
//! may each be missing. Where both speak, the report decides when and the hook adds the words.

use rekindle_agents::{HookPayload, Meaning, Start};
use rekindle_terminal::{BlockKind, Report, State};
use serde::{Deserialize, Serialize};

use crate::Attention;
use crate::text::one_line;

/// Stands in for a report's id, for a dialog that only the screen shows. No real id has a space.
const SCREEN: &str = "the screen";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Lifecycle {
    #[default]
    Unknown,
    Idle,
    Working,
    Blocked,
    Done,
    Failed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Done,
    Failed,
    Interrupted,
}

/// An open permission request or question.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Decision {
    pub number: u64,
    pub attention: Attention,
    pub prompt: String,
    /// The id of the report that raised it; empty for the program as a whole.
    reported_by: Option<String>,
    by_subagent: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
struct Turn {
    /// A report said `working`, so a report will say how it ends.
    reported: bool,
    /// A hook vouches that the model took part. Slash commands also report `working`.
    hooked: bool,
    /// The final words, from a hook that came ahead of the report.
    answer: Option<String>,
}

/// What this launch's program has been seen to say.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
struct Sources {
    reports: bool,
    prompt_hooks: bool,
    /// A report has ended the last turn, and its hook may be yet to come.
    hook_due: bool,
}

/// What a change of status means for the user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Change {
    Asked(Attention, String),
    Answered,
    Ended(Outcome, String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Status {
    activity: Lifecycle,
    pub message: Option<String>,
    pub decision: Option<Decision>,
    /// How many turns have begun in this pane.
    pub turns: u64,
    /// The number of the last turn to end, and how it did.
    pub last_ended: Option<(u64, Outcome)>,
    /// The agent was launched with a prompt, and has yet to take it up.
    pub prompt_is_due: bool,
    decisions: u64,
    open: Option<Turn>,
    sources: Sources,
}

impl Status {
    pub fn lifecycle(&self) -> Lifecycle {
        if self.decision.is_some() { Lifecycle::Blocked } else { self.activity }
    }

    pub fn has_reports(&self) -> bool {
        self.sources.reports
    }

    /// The program has ended, or another is starting.
    pub(crate) fn reset(&mut self, activity: Lifecycle) {
        if self.open.is_some() {
            self.last_ended = Some((self.turns, Outcome::Interrupted));
        }
        let Self { turns, last_ended, decisions, .. } = *self;
        *self = Self { activity, turns, last_ended, decisions, ..Self::default() };
    }

    pub(crate) fn report(&mut self, report: &Report) -> Vec<Change> {
        self.sources.reports = true;
        let (part, message) = (report.id.as_deref().unwrap_or_default(), report.message.as_deref());
        match report.state {
            State::Blocked => {
                let permission = report.kind == Some(BlockKind::Permission);
                let attention = if permission {
                    Attention::PermissionRequired
                } else {
                    Attention::InputRequired
                };
                self.ask(attention, message, Some(part), false)
            }
            _ if !part.is_empty() => self.answer_if(|decision| decision.is_under(part)),
            State::Working => {
                self.begin().reported = true;
                self.message = message.map(one_line);
                // A hook's request can overtake the report from before it.
                self.answer_if(|decision| {
                    decision.reported_by.is_some() && !decision.is_of_a_part()
                })
            }
            State::Done => self.report_end(Outcome::Done, message),
            State::Error => self.report_end(Outcome::Failed, message),
            State::Idle | State::Clear => {
                let answered = self.open.as_ref().is_some_and(|turn| turn.answer.is_some());
                let changes = self
                    .report_end(if answered { Outcome::Done } else { Outcome::Interrupted }, None);
                self.activity =
                    if report.state == State::Idle { Lifecycle::Idle } else { Lifecycle::Unknown };
                changes
            }
        }
    }

    pub(crate) fn hook(&mut self, meaning: Meaning, payload: &HookPayload) -> Vec<Change> {
        let (text, subagent) = (payload.text.as_deref(), payload.from_subagent);
        match meaning {
            Meaning::AsksPermission => {
                let subject: Vec<_> = payload.tool.as_deref().into_iter().chain(text).collect();
                self.ask(
                    Attention::PermissionRequired,
                    Some(&format!("approve {}", subject.join(": "))),
                    None,
                    subagent,
                )
            }
            Meaning::AsksQuestion => self.ask(Attention::InputRequired, text, None, subagent),
            Meaning::ToolEnded => {
                self.answer_if(|it| it.reported_by.is_none() && it.by_subagent == subagent)
            }
            _ if subagent => Vec::new(),
            Meaning::Started(start) if !self.sources.reports => {
                if self.activity == Lifecycle::Unknown
                    || (start != Start::Existing && self.open.is_none())
                {
                    (self.activity, self.message) = (Lifecycle::Idle, None);
                }
                Vec::new()
            }
            Meaning::Prompted => {
                (self.sources.prompt_hooks, self.sources.hook_due) = (true, false);
                self.begin().hooked = true;
                self.answer_if(Decision::is_from_own_hook)
            }
            Meaning::Finished => self.hook_end(Outcome::Done, payload),
            Meaning::Failed => self.hook_end(Outcome::Failed, payload),
            Meaning::Interrupted => self.hook_end(Outcome::Interrupted, payload),
            _ => Vec::new(),
        }
    }

    /// The screen is the least trusted source: it counts only until another has spoken.
    pub(crate) fn dialog(&mut self, question: Option<&str>) -> Vec<Change> {
        match question {
            Some(_) if self.activity != Lifecycle::Unknown || self.sources.reports => Vec::new(),
            Some(_) => self.ask(Attention::InputRequired, question, Some(SCREEN), false),
            None => self.answer_if(|decision| decision.is_under(SCREEN)),
        }
    }

    /// Some versions say nothing when the user interrupts them. A working agent keeps drawing.
    pub(crate) fn still_after_escape(&mut self) -> Vec<Change> {
        if self.sources.reports || (self.open.is_none() && self.decision.is_none()) {
            return Vec::new();
        }
        let mut changes = self.answer_if(|_| true);
        changes.extend(self.end(Outcome::Interrupted, None));
        changes
    }

    fn begin(&mut self) -> &mut Turn {
        if self.open.is_none() {
            self.turns += 1;
            (self.message, self.prompt_is_due) = (None, false);
        }
        self.activity = Lifecycle::Working;
        self.open.get_or_insert_default()
    }

    fn report_end(&mut self, outcome: Outcome, message: Option<&str>) -> Vec<Change> {
        let mut changes =
            self.answer_if(|decision| outcome == Outcome::Interrupted || !decision.is_of_a_part());
        match &self.open {
            Some(turn) => self.sources.hook_due = turn.hooked && turn.answer.is_none(),
            // A program may report `done` without having reported `working`.
            None if outcome != Outcome::Interrupted && self.activity != outcome.lifecycle() => {
                _ = self.begin()
            }
            None => {}
        }
        changes.extend(self.end(outcome, message));
        changes
    }

    fn hook_end(&mut self, outcome: Outcome, payload: &HookPayload) -> Vec<Change> {
        let text = payload.text.as_deref();
        if std::mem::take(&mut self.sources.hook_due) {
            self.message = self.message.take().or(text.map(one_line));
            return Vec::new();
        }
        let mut changes = self.answer_if(Decision::is_from_own_hook);
        if outcome != Outcome::Interrupted {
            let turn = self.begin();
            turn.hooked = true;
            // The agent may yet go on, with a queued prompt or at another hook's request. But its
            // report would also wait for background work, which is no part of the turn.
            if outcome == Outcome::Done && turn.reported && !payload.background_work {
                turn.answer = Some(text.unwrap_or_default().to_owned());
                return changes;
            }
        }
        changes.extend(self.end(outcome, text.filter(|_| outcome != Outcome::Interrupted)));
        changes
    }

    fn end(&mut self, outcome: Outcome, message: Option<&str>) -> Option<Change> {
        let turn = self.open.take()?;
        let message =
            message.or(turn.answer.as_deref()).map(one_line).filter(|text| !text.is_empty());
        (self.activity, self.message) = (outcome.lifecycle(), message.clone());
        self.last_ended = Some((self.turns, outcome));
        let is_news =
            outcome != Outcome::Interrupted && (turn.hooked || !self.sources.prompt_hooks);
        is_news.then(|| Change::Ended(outcome, message.unwrap_or_default()))
    }

    fn ask(
        &mut self,
        attention: Attention,
        prompt: Option<&str>,
        part: Option<&str>,
        by_subagent: bool,
    ) -> Vec<Change> {
        let (prompt, reported_by) = (prompt.map(one_line), part.map(str::to_owned));
        let is_next = |open: &Decision| {
            open.reported_by.is_some()
                && part.is_some()
                && prompt.as_ref().is_some_and(|new| *new != open.prompt)
        };
        let mut changes = self.answer_if(is_next);
        if let Some(open) = &mut self.decision {
            // The other source has already told of it. A report's words come first.
            if let Some(prompt) = prompt
                .filter(|_| part.is_some() || open.prompt == default_prompt(open.attention, None))
            {
                open.prompt = prompt;
            }
            open.reported_by = reported_by.or(open.reported_by.take());
            return changes;
        }
        self.decisions += 1;
        let prompt = prompt.unwrap_or_else(|| default_prompt(attention, part));
        changes.push(Change::Asked(attention, prompt.clone()));
        self.decision =
            Some(Decision { number: self.decisions, attention, prompt, reported_by, by_subagent });
        changes
    }

    fn answer_if(&mut self, is_over: impl FnOnce(&Decision) -> bool) -> Vec<Change> {
        self.decision
            .take_if(|decision| is_over(decision))
            .map(|_| Change::Answered)
            .into_iter()
            .collect()
    }
}

impl Outcome {
    fn lifecycle(self) -> Lifecycle {
        match self {
            Self::Done => Lifecycle::Done,
            Self::Failed => Lifecycle::Failed,
            Self::Interrupted => Lifecycle::Idle,
        }
    }
}

impl Decision {
    fn is_from_own_hook(&self) -> bool {
        self.reported_by.is_none() && !self.by_subagent
    }

    /// A part of the program asked, such as a subagent, and only that part can say it is over.
    fn is_of_a_part(&self) -> bool {
        self.reported_by.as_deref().is_some_and(|id| !id.is_empty() && id != SCREEN)
    }

    fn is_under(&self, part: &str) -> bool {
        self.reported_by.as_deref().is_some_and(|id| Report::is_under(id, part))
    }
}

fn default_prompt(attention: Attention, part: Option<&str>) -> String {
    let need = if attention == Attention::PermissionRequired {
        "needs permission"
    } else {
        "needs an answer"
    };
    part.filter(|part| !part.is_empty())
        .map_or_else(|| need.to_owned(), |part| format!("{need} ({part})"))
}
