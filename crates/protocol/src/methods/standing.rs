//! Where a task's work stands: against its base, and in its pull request.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Qualify;
use crate::view::Tone;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Standing {
    /// Those that are not merged.
    pub commits: usize,
    /// Files with changes that are not committed.
    pub changed: usize,
    /// Lines, as `task.diff` counts them.
    #[serde(default)]
    pub added: u64,
    #[serde(default)]
    pub removed: u64,
    /// The commits of its base that it lacks.
    #[serde(default)]
    pub behind: usize,
    /// The files in which its commits would conflict with its base.
    #[serde(default)]
    pub conflicts: usize,
    /// A merge, a rebase or the like has stopped halfway in its worktree.
    #[serde(default)]
    pub in_conflict: bool,
    /// It has made commits, its base has them all, and nothing is uncommitted.
    #[serde(default)]
    pub merged: bool,
    /// Its repository has a remote, to which a pull request could go.
    #[serde(default)]
    pub has_remote: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PullRequestView {
    pub url: String,
    pub number: u64,
    pub state: PullRequestState,
    /// Those that have failed come first.
    pub checks: Vec<CheckView>,
    /// A reviewer has asked for changes.
    pub changes_requested: bool,
    /// How many reviews and comments it has.
    pub comments: usize,
}

impl PullRequestView {
    pub fn is_open(&self) -> bool {
        matches!(self.state, PullRequestState::Open | PullRequestState::Draft)
    }

    pub fn count(&self, state: CheckState) -> usize {
        self.checks.iter().filter(|check| check.state == state).count()
    }
}

impl Qualify for PullRequestView {}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PullRequestState {
    #[default]
    Open,
    Draft,
    Merged,
    Closed,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct CheckView {
    pub name: String,
    pub state: CheckState,
    pub url: Option<String>,
}

impl CheckState {
    pub fn tone(self) -> Tone {
        match self {
            Self::Failed => Tone::Failed,
            Self::Pending => Tone::Working,
            Self::Passed => Tone::Done,
            Self::Skipped => Tone::Quiet,
        }
    }
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum CheckState {
    Failed,
    Pending,
    Passed,
    Skipped,
}
