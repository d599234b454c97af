//! Turns, from sources that overlap.
//!
//! A program's status reports and its hooks describe the same turn, arrive in either order, and
//! may each be missing. Where both speak, the report decides when and the hook adds the words. The
//! screen counts only where they are silent.

mod calls;
mod decisions;
mod sources;
mod stored;

use std::collections::BTreeMap;

use rekindle_agents::request::AccountId;
use rekindle_agents::{Attention, Lifecycle};
use serde::{Deserialize, Serialize};

use self::calls::Calls;
pub use self::decisions::Decision;
use self::decisions::Decisions;
use self::stored::StoredStatus;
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

/// The prompt on an agent's command line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LaunchPrompt {
    /// There was none, or its turn has begun.
    #[default]
    None,
    Due,
    /// The agent has been idle for so long that it may never take it up.
    Late,
}

/// The most reliable source of status that the terminal has given. Hooks are counted apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Terminal {
    #[default]
    Nothing,
    /// Its screen has shown a state that a rule knows.
    Screen,
    Reports,
}

/// What hooks have said of a turn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum TurnHook {
    #[default]
    Nothing,
    /// Only a side chat has had a prompt in it.
    Aside,
    /// The model takes part. A report cannot tell that, since slash commands also report `working`.
    Prompted,
    /// It is done, and the report of that is yet to come.
    Finished,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Turn {
    /// The source that showed the turn's start, and so will show its end.
    seen: Terminal,
    hook: TurnHook,
    /// It has gone on for longer than a slash command would.
    is_long: bool,
    /// Its last words so far.
    words: Option<String>,
    /// The attention that a manifest gives to the turn's end.
    attention: Option<Attention>,
}

impl Turn {
    fn is_hooked(&self) -> bool {
        self.hook >= TurnHook::Prompted
    }

    fn saw(&mut self, seen: Terminal) {
        self.seen = self.seen.max(seen);
    }

    fn heard(&mut self, hook: TurnHook) {
        self.hook = self.hook.max(hook);
    }
}

/// Whether hooks tell of the program's turns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum TurnHooks {
    #[default]
    Unheard,
    Firing,
    /// Hooks used to fire, but the last turn had none.
    Lost,
}

/// Where hooks stand since the terminal last showed the program at rest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum LastHook {
    #[default]
    Silent,
    /// A report has ended the last turn, and that turn's hook may be yet to come.
    Due,
    Heard,
}

/// What this launch's program has been seen to say.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Sources {
    terminal: Terminal,
    hooks: TurnHooks,
    last_hook: LastHook,
}

/// Puts `state` back to its default if it is `from`, and returns whether it was.
fn leave<T: Default + PartialEq>(state: &mut T, from: T) -> bool {
    let was = *state == from;
    if was {
        *state = T::default();
    }
    was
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
#[serde(from = "StoredStatus", into = "StoredStatus")]
pub struct Status {
    activity: Lifecycle,
    pub message: Option<String>,
    /// How many turns have begun in this pane.
    pub turns: u64,
    /// The last turn to end. The server keeps those before it in a table.
    pub last: Option<Ended>,
    pub launch_prompt: LaunchPrompt,
    pub progress: Progress,
    decisions: Decisions,
    calls: Calls,
    open: Option<Turn>,
    /// What the last turn's hook said that it left running.
    left_running: Vec<String>,
    /// What the agent is to do at a later time, for as long as it runs.
    pub(crate) scheduled: Vec<String>,
    /// The parts that report themselves at work, by id.
    busy_parts: BTreeMap<String, String>,
    sources: Sources,
}

impl Status {
    pub fn lifecycle(&self) -> Lifecycle {
        if self.decisions().is_empty() { self.activity } else { Lifecycle::Blocked }
    }

    pub fn decisions(&self) -> &[Decision] {
        self.decisions.confirmed()
    }

    /// Those, and the requests that may yet be settled with no word to the user.
    pub fn possible_decisions(&self) -> &[Decision] {
        &self.decisions.open
    }

    /// The calls that have started, one of which a dialog may be about.
    pub fn started_calls(&self) -> impl Iterator<Item = AccountId> {
        self.calls.accounts()
    }

    /// All the accounts that are still needed.
    pub fn accounts(&self) -> impl Iterator<Item = AccountId> {
        let of_decisions =
            self.decisions.open.iter().flat_map(|it| [it.hook_account, it.screen_account]);
        of_decisions.flatten().chain(self.started_calls())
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
        self.last.as_ref().map(|it| (it.turn, it.outcome))
    }

    pub fn has_reports(&self) -> bool {
        self.sources.terminal == Terminal::Reports
    }

    /// An agent reports `idle` a moment before it takes up the prompt that it was launched with.
    pub fn awaits_launch_prompt(&self) -> bool {
        self.launch_prompt == LaunchPrompt::Due && self.lifecycle() == Lifecycle::Idle
    }

    /// Nothing has shown the program at rest or at work. It may be at a dialog.
    pub fn is_starting_up(&self) -> bool {
        self.activity == Lifecycle::Unknown && self.is_yet_to_work()
    }

    pub fn is_yet_to_work(&self) -> bool {
        self.progress < Progress::Working
    }

    /// Whether turns can be told without hooks.
    pub fn is_observable(&self) -> bool {
        self.sources.terminal != Terminal::Nothing
    }

    /// A report has begun a turn, and no hook has confirmed it yet.
    pub fn awaits_hook(&self) -> bool {
        let is_unconfirmed = |turn: &Turn| !turn.is_hooked() && !turn.is_long;
        self.open
            .as_ref()
            .is_some_and(|turn| turn.seen == Terminal::Reports && is_unconfirmed(turn))
    }

    /// Forgets which sources have been heard, because the next report will be another program's.
    pub(crate) fn expect_no_hooks(&mut self) {
        leave(&mut self.sources.hooks, TurnHooks::Firing);
    }

    pub(crate) fn has_lost_hooks(&self) -> bool {
        self.sources.hooks == TurnHooks::Lost
    }

    pub(crate) fn is_in_turn(&self) -> bool {
        self.open.is_some()
    }

    /// A side chat's turn is nothing to take up again.
    pub(crate) fn is_in_own_turn(&self) -> bool {
        self.open.as_ref().is_some_and(|turn| turn.hook != TurnHook::Aside)
    }

    pub(crate) fn is_in_hooked_turn(&self) -> bool {
        self.open.as_ref().is_some_and(|turn| turn.hook == TurnHook::Prompted)
    }

    pub(crate) fn note_question(&mut self) {
        if !self.decisions().is_empty() {
            self.progress = self.progress.max(Progress::Asked);
        }
    }

    /// For a turn whose hook has said that it is done, when no report may follow.
    pub(crate) fn end_if_finished(&mut self) -> Option<Change> {
        self.open.as_ref().filter(|turn| turn.hook == TurnHook::Finished)?;
        self.end(Outcome::Done, None)
    }

    /// The program has ended, or another is starting.
    pub(crate) fn reset(&mut self, activity: Lifecycle) {
        if self.open.is_some() {
            self.remember(Outcome::Interrupted, None);
        }
        let Self { turns, last, mut decisions, sources, .. } = std::mem::take(self);
        decisions.open.clear();
        // A program's last reports may be read after its end. While hooks are still expected, those
        // reports make no notification, because no hook confirms them.
        let mut sources = Sources { hooks: sources.hooks, ..Sources::default() };
        leave(&mut sources.hooks, TurnHooks::Lost);
        *self = Self { activity, turns, last, decisions, sources, ..Self::default() };
    }

    /// The turn had ended, but the agent will not recall it.
    pub(crate) fn lose(&mut self, turn: u64) -> Ended {
        let lost = Ended { turn, outcome: Outcome::Interrupted, message: None };
        self.last =
            self.last.take().map(|last| if last.turn == turn { lost.clone() } else { last });
        lost
    }

    /// Gives a turn its answer, if no other has begun since.
    pub(crate) fn reword(&mut self, turn: u64, answer: String) {
        if let Some(last) = self.last.as_mut().filter(|it| it.turn == turn && turn == self.turns) {
            (last.message, self.message) = (Some(answer.clone()), Some(answer));
        }
    }

    fn remember(&mut self, outcome: Outcome, message: Option<String>) {
        self.last = Some(Ended { turn: self.turns, outcome, message });
    }

    fn begin(&mut self) -> &mut Turn {
        if self.open.is_none() {
            self.turns += 1;
            (self.message, self.launch_prompt) = (None, LaunchPrompt::None);
        }
        (self.activity, self.progress) = (Lifecycle::Working, self.progress.max(Progress::Working));
        self.open.get_or_insert_default()
    }

    fn end(&mut self, outcome: Outcome, message: Option<&str>) -> Option<Change> {
        self.calls.end_all_of(None);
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
        let had_hook = turn.is_hooked() || self.sources.last_hook == LastHook::Heard;
        if turn.is_long && !had_hook && self.sources.hooks == TurnHooks::Firing {
            self.sources.hooks = TurnHooks::Lost;
        }
        let is_real = turn.is_hooked() || self.sources.hooks != TurnHooks::Firing;
        let is_news = outcome != Outcome::Interrupted && is_real;
        is_news.then(|| Change::Ended(outcome, message.unwrap_or_default(), turn.attention))
    }
}
