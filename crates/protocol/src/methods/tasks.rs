//! The methods about tasks. A `task` is a name, or the id of its pane. `env` is the environment
//! for `git`, `gh` and the agent; without it, the login shell's, or for a mere look the server's own.

use std::path::PathBuf;

use rekindle_agents::environment::Environment;
pub use rekindle_diff::{DiffLine, FileChange, LineKind};
use rekindle_model::{Escaped, Host, PaneId};
use rekindle_terminal::Size;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{PullRequestView, TaskView};
use crate::{Error, Qualify, Routing};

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
        /// Run no git. The server looks at a task after each turn and each commit, and sends
        /// `tasks.updated` if it has changed, so this lacks only the edits since then.
        #[serde(default)]
        pub cached: bool,
        pub env: Option<Environment>,
    } -> Vec<TaskView>,
    access: View,
    local: [env],
}

method! {
    /// Asks git about this one now. If `gh` then has news of it, `tasks.updated` follows.
    "task.show", ShowTask { pub task: String, pub env: Option<Environment> } -> TaskView,
    access: View,
    local: [env],
    route: |it| Routing::read(&mut it.task),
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
    access: Control,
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
    access: Control,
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
    /// Merges its base into it. A conflict changes nothing.
    "task.sync", SyncTask {
        pub task: String,
        /// Commit what is uncommitted first, with this message. Otherwise that stays as it is.
        pub commit: Option<String>,
        /// Go on though an agent is in the middle of a turn in the worktree.
        #[serde(default)]
        pub force: bool,
        pub env: Option<Environment>,
    } -> Synced,
    access: Control,
    local: [env],
    route: |it| Routing::change(&mut it.task),
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Synced {
    pub base: String,
    /// How many it has gained.
    pub commits: usize,
    pub warnings: Vec<String>,
}

impl Qualify for Synced {}

method! {
    /// Asks `gh` about its pull request now.
    "task.checks", TaskChecks { pub task: String, pub env: Option<Environment> } -> PullRequestView,
    access: View,
    local: [env],
    route: |it| Routing::read(&mut it.task),
}

method! {
    /// Queues a prompt that tells its agent of a problem, and asks for a fix.
    "task.fix", FixTask {
        pub task: String,
        pub problem: TaskProblem,
        /// Only reply with the prompt.
        #[serde(default)]
        pub dry_run: bool,
        /// As for `pane.queue`.
        pub key: Option<String>,
        pub sender: Option<String>,
        pub env: Option<Environment>,
    } -> Fixing,
    access: Control,
    local: [env],
    sender: sender,
    route: |it| Routing::change(&mut it.task).resend_if(it.key.is_some()),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TaskProblem {
    /// The conflict that it is in, or would have with its base.
    #[default]
    Conflict,
    /// The checks of its pull request that have failed, with the ends of their logs.
    Checks,
    /// The reviews and comments of its pull request.
    Comments,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Fixing {
    /// `None` in a dry run.
    pub pane: Option<PaneId>,
    pub prompt: String,
}

impl Qualify for Fixing {
    fn qualify(&mut self, host: Host) {
        self.pane.qualify(host);
    }
}

method! {
    /// Gives it a pane again, with its last conversation. Where there is none, it is `task.reset`.
    "task.reopen", ReopenTask { pub task: String, pub env: Option<Environment> } -> TaskView,
    access: Control,
    local: [env],
    route: |it| Routing::change(&mut it.task),
}

method! {
    /// A fresh conversation. A pane or a worktree that is gone is made again; no file is changed.
    "task.reset", ResetTask { pub task: String, pub env: Option<Environment> } -> TaskView,
    access: Control,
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
    access: Control,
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

method! {
    /// Removes each task of this machine that is merged, unless an agent is at work in it or
    /// `task.remove` would refuse.
    "task.remove_merged", RemoveMergedTasks {
        /// The names that the user has agreed to. Without it, all.
        pub only: Option<Vec<String>>,
        #[serde(default)]
        pub delete_branch: bool,
        pub env: Option<Environment>,
    } -> RemovedTasks,
    access: Control,
    local: [env],
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct RemovedTasks {
    pub removed: Vec<Removed>,
    /// Why each of the other merged tasks stays.
    pub refusals: Vec<Error>,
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
    access: View,
}

method! {
    /// Undoes a removal. `task` is its id, or a name that only one has. No agent is started.
    "task.restore", RestoreTask { pub task: String, pub env: Option<Environment> } -> TaskView,
    access: Control,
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
