//! Turns, from sources that overlap.
//!
//! A program's status reports and its hooks describe the same turn, arrive in either order, and
//! may each be missing. Where both speak, the report decides when and the hook adds the words. The
//! screen counts only where they are silent.

mod decisions;
mod sources;

use std::collections::BTreeMap;

use rekindle_agents::{Attention, Lifecycle};
use serde::{Deserialize, Serialize};

pub use self::decisions::Decision;
use self::decisions::Decisions;
use crate::DecisionId;
use crate::text::{error_message, one_line};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Done,
    Failed,
    Interrupted,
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

const MOST_ENDED: usize = 4;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ended {
    pub turn: u64,
    pub outcome: Outcome,
    pub message: Option<String>,
}

/// How far one launch has got.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Progress {
    #[default]
    Started,
    /// It has put a question before any turn, such as whether to trust its folder.
    Asked,
    Working,
    /// It has finished a turn.
    Finished,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
struct Turn {
    /// A report said `working`, so a report will say how it ends.
    reported: bool,
    /// A hook vouches that the model took part. Slash commands also report `working`.
    hooked: bool,
    /// A side chat has had a prompt in it.
    is_aside: bool,
    /// The screen has shown it, so an idle screen is not one from before it.
    shown: bool,
    /// It has gone on for longer than a slash command would.
    is_long: bool,
    /// A hook has said that it is done, ahead of the report.
    finished: bool,
    /// Its last words so far.
    words: Option<String>,
    /// What a manifest wants for its end.
    attention: Option<Attention>,
}

/// What this launch's program has been seen to say.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
struct Sources {
    reports: bool,
    prompt_hooks: bool,
    /// The screen has shown a state that a rule knows.
    screen: bool,
    /// A report has ended the last turn, and its hook may be yet to come.
    hook_due: bool,
    /// A hook has fired since the terminal last showed the program at rest.
    hook_heard: bool,
    /// Hooks used to tell of turns, and the last one had none.
    hooks_lost: bool,
}

/// What a change of status means for the user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Change {
    Asked(Decision),
    /// A better source has told of an open decision.
    Reworded(Decision),
    Answered(DecisionId),
    Ended(Outcome, String, Option<Attention>),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Status {
    activity: Lifecycle,
    pub message: Option<String>,
    /// How many turns have begun in this pane.
    pub turns: u64,
    /// The last few turns to end, newest first. The next may end before a waiter has asked.
    pub ended: Vec<Ended>,
    /// The agent was launched with a prompt, and has yet to take it up.
    pub prompt_is_due: bool,
    pub progress: Progress,
    decisions: Decisions,
    open: Option<Turn>,
    /// What the last turn's hook said that it left running.
    left_running: Vec<String>,
    /// The parts that report themselves at work, by id.
    busy_parts: BTreeMap<String, String>,
    sources: Sources,
}

impl Status {
    pub fn lifecycle(&self) -> Lifecycle {
        if self.decisions().is_empty() { self.activity } else { Lifecycle::Blocked }
    }

    pub fn decisions(&self) -> &[Decision] {
        &self.decisions.open
    }

    /// The work that goes on apart from the turn.
    pub fn background(&self) -> Vec<String> {
        let parts = self.busy_parts.values().filter(|_| self.open.is_none());
        if self.left_running.is_empty() {
            parts.cloned().collect()
        } else {
            self.left_running.clone()
        }
    }

    pub fn last_ended(&self) -> Option<(u64, Outcome)> {
        self.ended.first().map(|it| (it.turn, it.outcome))
    }

    pub fn has_reports(&self) -> bool {
        self.sources.reports
    }

    /// Whether turns can be told without hooks.
    pub fn is_observable(&self) -> bool {
        self.sources.reports || self.sources.screen
    }

    /// A report has begun a turn, and no hook has confirmed it yet.
    pub fn awaits_hook(&self) -> bool {
        self.open.as_ref().is_some_and(|turn| turn.reported && !turn.hooked && !turn.is_long)
    }

    /// Whatever reports next is another program than the last.
    pub(crate) fn expect_no_hooks(&mut self) {
        self.sources.prompt_hooks = false;
    }

    pub(crate) fn has_lost_hooks(&self) -> bool {
        self.sources.hooks_lost
    }

    pub(crate) fn is_in_turn(&self) -> bool {
        self.open.is_some()
    }

    /// A side chat's turn is nothing to take up again.
    pub(crate) fn is_in_own_turn(&self) -> bool {
        self.open.as_ref().is_some_and(|turn| turn.hooked || !turn.is_aside)
    }

    pub(crate) fn is_in_hooked_turn(&self) -> bool {
        self.open.as_ref().is_some_and(|turn| turn.hooked && !turn.finished)
    }

    pub(crate) fn note_question(&mut self) {
        if !self.decisions().is_empty() {
            self.progress = self.progress.max(Progress::Asked);
        }
    }

    /// For a turn whose hook has said that it is done, when no report may follow.
    pub(crate) fn end_if_finished(&mut self) -> Option<Change> {
        self.open.as_ref().filter(|turn| turn.finished)?;
        self.end(Outcome::Done, None)
    }

    /// The program has ended, or another is starting.
    pub(crate) fn reset(&mut self, activity: Lifecycle) {
        if self.open.is_some() {
            self.remember(Outcome::Interrupted, None);
        }
        let Self { turns, ended, mut decisions, sources, .. } = std::mem::take(self);
        decisions.open.clear();
        // Its last reports may be read after its end. That no hook comes with them shows them old.
        let sources = Sources { prompt_hooks: sources.prompt_hooks, ..Sources::default() };
        *self = Self { activity, turns, ended, decisions, sources, ..Self::default() };
    }

    /// The turn had ended, but the agent will not recall it.
    pub(crate) fn lose(&mut self, turn: u64) {
        for ended in self.ended.iter_mut().filter(|it| it.turn == turn) {
            (ended.outcome, ended.message) = (Outcome::Interrupted, None);
        }
    }

    fn remember(&mut self, outcome: Outcome, message: Option<String>) {
        self.ended.insert(0, Ended { turn: self.turns, outcome, message });
        self.ended.truncate(MOST_ENDED);
    }

    fn begin(&mut self) -> &mut Turn {
        if self.open.is_none() {
            self.turns += 1;
            (self.message, self.prompt_is_due) = (None, false);
        }
        (self.activity, self.progress) = (Lifecycle::Working, self.progress.max(Progress::Working));
        self.open.get_or_insert_default()
    }

    fn end(&mut self, outcome: Outcome, message: Option<&str>) -> Option<Change> {
        let turn = self.open.take()?;
        let words = turn.words.as_deref().filter(|_| outcome == Outcome::Done);
        let failure = message.filter(|_| outcome == Outcome::Failed).map(error_message);
        let message =
            failure.as_deref().or(message).or(words).map(one_line).filter(|text| !text.is_empty());
        (self.activity, self.message) = (outcome.lifecycle(), message.clone());
        self.remember(outcome, message.clone());
        if outcome == Outcome::Done {
            self.progress = Progress::Finished;
        }
        if turn.is_long && self.sources.prompt_hooks && !(turn.hooked || self.sources.hook_heard) {
            (self.sources.prompt_hooks, self.sources.hooks_lost) = (false, true);
        }
        let is_news =
            outcome != Outcome::Interrupted && (turn.hooked || !self.sources.prompt_hooks);
        is_news.then(|| Change::Ended(outcome, message.unwrap_or_default(), turn.attention))
    }
}
