//! The methods about tasks. A `task` is a name, or the id of its pane. `env` is the environment
//! for `git`, `gh` and the agent; without it, the server's own, or for the agent the login shell's.

use std::collections::BTreeMap;
use std::path::PathBuf;

use rekindle_agents::environment::Environment;
pub use rekindle_diff::{DiffLine, FileChange, LineKind};
use rekindle_model::Escaped;
use rekindle_model::{Hint, Remedy};
use rekindle_model::{Host, Lifecycle, PaneId};
use rekindle_terminal::Size;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Badge, PullRequestView, Standing};
use crate::view::Process;
use crate::{Qualify, Routing};

/// Git's name for what the repository's main checkout has, from any of its worktrees.
pub const REPOSITORY_BASE: &str = "main-worktree/HEAD";

method! {
    /// Replies once the set-up has ended and the agent runs. If either fails, nothing is left.
    "task.new", NewTask {
        pub name: String,
        /// A directory in the repository.
        #[serde(with = "Escaped")]
        pub cwd: PathBuf,
        /// An agent's name, or its program.
        pub agent: String,
        #[serde(default)]
        pub flags: Vec<String>,
        pub prompt: Option<String>,
        pub role: Option<String>,
        /// Without it, what `cwd` has checked out. `main-worktree/HEAD` is what the repository has.
        pub base: Option<String>,
        /// A branch to take up, which exists here or on a remote. Without it, one called `name` is made.
        pub branch: Option<String>,
        /// Also starts the agent of this same task, if that has stayed after its set-up failed.
        #[serde(default)]
        pub no_setup: bool,
        #[serde(default)]
        pub focus: bool,
        pub size: Option<Size>,
        pub env: Option<Environment>,
        /// The caller's own name for this request, which its pane gets. Sent again, it makes no second task.
        pub key: Option<String>,
    } -> TaskView,
    access: Control,
    local: [env],
    route: |it| Routing::change(&mut it.cwd).resend_if(it.key.is_some()),
}

method! {
    /// By name.
    "task.list", ListTasks {
        /// Also those of the other machines that answer.
        #[serde(default)]
        pub hosts: bool,
        pub env: Option<Environment>,
    } -> Vec<TaskView>,
    access: View,
    local: [env],
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct TaskView {
    pub name: String,
    /// `None` once it has been closed.
    pub pane: Option<PaneId>,
    pub process: Option<Process>,
    pub lifecycle: Option<Lifecycle>,
    /// The agent's program and flags.
    pub argv: Vec<String>,
    #[serde(with = "Escaped")]
    pub repository: PathBuf,
    #[serde(with = "Escaped")]
    pub worktree: PathBuf,
    pub branch: String,
    pub base: String,
    /// The branch that it merges into.
    pub target: Option<String>,
    /// `None` if git cannot tell, and then there is a warning.
    pub standing: Option<Standing>,
    /// As `gh` last told of it.
    pub pull_request: Option<PullRequestView>,
    /// How to show where it stands, the most important first. A script should read `standing`.
    #[serde(default)]
    pub badges: Vec<Badge>,
    pub warnings: Vec<String>,
    /// The next step for each warning that has one, by that warning's index.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub remedies: BTreeMap<usize, Remedy>,
}

impl TaskView {
    pub fn warn(&mut self, warnings: impl IntoIterator<Item: Into<Hint>>) {
        for Hint { advice, remedy } in warnings.into_iter().map(Into::into) {
            self.remedies.extend(remedy.map(|remedy| (self.warnings.len(), remedy)));
            self.warnings.push(advice);
        }
    }

    /// Each warning, with its remedy in a client's own words.
    pub fn warnings_with(&self, word: impl Fn(&Remedy) -> String) -> Vec<String> {
        let worded = |(at, it): (_, &String)| Remedy::append(self.remedies.get(&at), it, &word);
        self.warnings.iter().enumerate().map(worded).collect()
    }
}

impl Qualify for TaskView {
    fn qualify(&mut self, host: Host) {
        self.remedies.values_mut().for_each(|remedy| remedy.qualify(host));
        self.name.qualify(host);
        self.pane.qualify(host);
        self.repository.qualify(host);
        self.worktree.qualify(host);
    }

    fn is_second_hand(&self) -> bool {
        self.worktree.is_relative()
    }
}

method! {
    /// Against where it left its base, with uncommitted and untracked files.
    "task.diff", DiffTask {
        pub task: String,
        /// Leave the patch out.
        #[serde(default)]
        pub stat: bool,
        /// Give each file its `lines`, in place of the patch.
        #[serde(default)]
        pub lines: bool,
        pub env: Option<Environment>,
    } -> Diff,
    access: View,
    local: [env],
    route: |it| Routing::read(&mut it.task),
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Diff {
    /// Its name.
    pub task: String,
    pub base: String,
    pub files: Vec<FileChange>,
    pub patch: Option<String>,
}

impl Qualify for Diff {
    fn qualify(&mut self, host: Host) {
        self.task.qualify(host);
    }
}

method! {
    "task.merge", MergeTask {
        pub task: String,
        pub into: Option<String>,
        /// Commit what is uncommitted first, with this message.
        pub commit: Option<String>,
        #[serde(default)]
        pub squash: bool,
        /// For the merge's own commit.
        pub message: Option<String>,
        /// Go on though an agent is in the middle of a turn in the worktree.
        #[serde(default)]
        pub force: bool,
        pub env: Option<Environment>,
    } -> Merged,
    access: Socket,
    local: [env],
    route: |it| Routing::change(&mut it.task),
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Merged {
    pub target: String,
    /// Where the target is now. `None` if it had everything already.
    pub commit: Option<String>,
    #[serde(default)]
    pub warnings: Vec<String>,
}

impl Qualify for Merged {}

method! {
    "task.pr", OpenPullRequest {
        pub task: String,
        pub commit: Option<String>,
        pub remote: Option<String>,
        pub title: Option<String>,
        pub body: Option<String>,
        #[serde(default)]
        pub draft: bool,
        /// Go on though an agent is in the middle of a turn in the worktree.
        #[serde(default)]
        pub force: bool,
        pub env: Option<Environment>,
    } -> PullRequest,
    access: Socket,
    local: [env],
    route: |it| Routing::change(&mut it.task),
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct PullRequest {
    pub url: String,
    pub branch: String,
    pub remote: String,
}

impl Qualify for PullRequest {}

method! {
    /// A fresh conversation. A pane or a worktree that is gone is made again; no file is changed.
    "task.reset", ResetTask { pub task: String, pub env: Option<Environment> } -> TaskView,
    access: Socket,
    local: [env],
    route: |it| Routing::change(&mut it.task),
}

method! {
    /// What only the worktree had is kept for a while, for `task.restore`.
    "task.remove", RemoveTask {
        pub task: String,
        /// Go on despite work that is uncommitted or unmerged, or too large to keep.
        #[serde(default)]
        pub force: bool,
        #[serde(default)]
        pub delete_branch: bool,
        pub env: Option<Environment>,
    } -> Removed,
    access: Socket,
    local: [env],
    route: |it| Routing::change(&mut it.task),
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Removed {
    pub name: String,
    pub branch: String,
    /// Where the branch is, or was.
    pub commit: Option<String>,
    pub branch_deleted: bool,
    /// `None` only from an earlier release, which kept nothing.
    #[serde(default)]
    pub kept: Option<KeptTask>,
    pub warnings: Vec<String>,
}

impl Qualify for Removed {
    fn qualify(&mut self, host: Host) {
        self.name.qualify(host);
        self.kept.qualify(host);
    }
}

/// A task that has been removed, and can be restored.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct KeptTask {
    /// It tells apart those of one name.
    pub id: String,
    pub name: String,
    #[serde(with = "Escaped")]
    pub repository: PathBuf,
    /// Where the files that only its worktree had are now.
    #[serde(with = "Escaped")]
    pub directory: PathBuf,
    /// The first few of them, in words. It is empty if there are none.
    pub files: String,
    pub bytes: u64,
    /// When it is deleted, in seconds since 1970.
    pub until: i64,
}

impl Qualify for KeptTask {
    fn qualify(&mut self, host: Host) {
        self.id.qualify(host);
        self.name.qualify(host);
        self.repository.qualify(host);
        self.directory.qualify(host);
    }
}

method! {
    /// The last to be removed comes first.
    "task.list_removed", ListRemovedTasks {} -> Vec<KeptTask>,
    access: Socket,
}

method! {
    /// Undoes a removal. `task` is its id, or a name that only one has. No agent is started.
    "task.restore", RestoreTask { pub task: String, pub env: Option<Environment> } -> TaskView,
    access: Socket,
    local: [env],
    route: |it| Routing::change(&mut it.task),
}

method! {
    /// Deletes all that is kept of a removed task, named as for `task.restore`.
    "task.purge", PurgeTask { pub task: String, pub env: Option<Environment> } -> (),
    access: Socket,
    local: [env],
    route: |it| Routing::change(&mut it.task),
}

method! {
    /// Tells of a repository's set-up command, and can trust it.
    "task.trust", TrustSetup {
        #[serde(with = "Escaped")]
        pub cwd: PathBuf,
        /// The command as the user saw it. It is trusted if the file still has it.
        pub command: Option<String>,
        #[serde(default)]
        pub revoke: bool,
        pub env: Option<Environment>,
    } -> Setup,
    access: Control,
    local: [env],
    route: |it| Routing::change(&mut it.cwd),
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Setup {
    #[serde(with = "Escaped")]
    pub repository: PathBuf,
    pub command: Option<String>,
    pub trusted: bool,
}

impl Qualify for Setup {
    fn qualify(&mut self, host: Host) {
        self.repository.qualify(host);
    }
}
