//! Reading what an agent has changed, commenting on it, and taking it back. Here a `pane` may also be
//! the name of a task whose pane is closed.

use std::path::PathBuf;

pub use rekindle_diff::Comment;
use rekindle_model::{Escaped, Host, PaneId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{DiffLine, FileChange};
use crate::{Qualify, Routing};

/// How many lines one `diff.paint` takes.
pub const MOST_PAINTED: usize = 400;

method! {
    /// The changes in the pane's checkout, with untracked files: a task's since it left its base, and
    /// any other's since the last commit. With `turn` or `last_turn`, the changes of that turn alone.
    "pane.diff", DiffPane {
        pub pane: String,
        pub turn: Option<u64>,
        #[serde(default)]
        pub last_turn: bool,
        /// Leave the patch out.
        #[serde(default)]
        pub stat: bool,
        /// Give each file its `lines`, in place of the patch.
        #[serde(default)]
        pub lines: bool,
        /// In a large checkout, reply sooner with a `partial` diff. Ask for a change since that to get the rest.
        #[serde(default)]
        pub preview: bool,
        /// The `version` of an earlier reply. The reply then waits until there is another.
        pub changed_since: Option<String>,
        pub timeout_ms: Option<u64>,
    } -> PaneDiff,
    access: View,
    route: |it| Routing::read(&mut it.pane).wait_if(it.changed_since.is_some()).timeout(it.timeout_ms),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct PaneDiff {
    /// The task in whose worktree the changes are.
    pub task: Option<String>,
    /// The pane whose agent would get comments, if there is one.
    pub addressee: Option<PaneId>,
    /// The top of the checkout. The files' paths start there.
    #[serde(with = "Escaped")]
    pub checkout: PathBuf,
    /// `None` for the whole checkout.
    pub turn: Option<u64>,
    /// What is compared, in a few words.
    pub scope: String,
    /// The turns that are kept, oldest first.
    pub turns: Vec<TurnView>,
    /// Why the diff may hold more or less than the agent's own work.
    pub warnings: Vec<String>,
    pub files: Vec<FileChange>,
    pub patch: Option<String>,
    /// It has only the first few files that git tracks.
    pub partial: bool,
    pub version: String,
}

impl Qualify for PaneDiff {
    fn qualify(&mut self, host: Host) {
        self.task.qualify(host);
        self.addressee.qualify(host);
        self.checkout.qualify(host);
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct TurnView {
    pub number: u64,
    /// How many files it has changed. `None` while it is under way, or if it has no checkpoint.
    pub files: Option<usize>,
    pub undone: bool,
    /// The same in words, such as `turn 3, 2 files, undone`.
    pub label: String,
}

method! {
    /// Takes back a turn's changes to files, and leaves later ones. A conflict changes nothing. Without
    /// `turn`, it is the last that has not been undone, or for a `redo` the last that was.
    "pane.undo", Undo {
        pub pane: String,
        pub turn: Option<u64>,
        /// Put back what an undo has taken.
        #[serde(default)]
        pub redo: bool,
        /// Go on though the turn's diff may also hold edits from before it.
        #[serde(default)]
        pub force: bool,
    } -> Undone,
    access: Control,
    route: |it| Routing::change(&mut it.pane),
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Undone {
    /// Whose turn it was. For a shell in a task's worktree, that is the task's pane.
    pub pane: PaneId,
    pub turn: u64,
    /// The files that have been changed now.
    pub files: Vec<String>,
    pub warnings: Vec<String>,
}

impl Qualify for Undone {
    fn qualify(&mut self, host: Host) {
        self.pane.qualify(host);
    }
}

method! {
    /// Cuts up to 400 lines of a file's diff into pieces, by their syntax and by the words that have changed.
    "diff.paint", Paint {
        /// Only its name is used, to tell the language.
        pub path: String,
        pub lines: Vec<DiffLine>,
    } -> Vec<Vec<Piece>>,
    access: View,
}

/// A line's pieces, joined, are its text without the sign.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Piece {
    pub text: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub token: Option<Token>,
    /// The line that this one replaces, or is replaced by, differs here.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub changed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Token {
    Comment,
    String,
    Constant,
    Keyword,
    Name,
}

method! {
    /// The unsent comments and the marks, which all clients share. A task's outlast its pane.
    "review.read", ReadReview {
        pub pane: String,
        /// As for `pane.diff`.
        pub changed_since: Option<u64>,
        pub timeout_ms: Option<u64>,
    } -> Review,
    access: View,
    route: |it| Routing::read(&mut it.pane).wait_if(it.changed_since.is_some()).timeout(it.timeout_ms),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Review {
    pub comments: Vec<Comment>,
    /// The `digest` of each file that has been read. A file that changes has another, and is unread again.
    pub read: Vec<String>,
    /// It grows with each change.
    pub version: u64,
}

impl Qualify for Review {}

method! {
    "review.edit", EditReview {
        pub pane: String,
        /// Adds or replaces it. With no text, it is deleted.
        pub comment: Option<Comment>,
        /// Marks the file with this digest as read.
        pub read: Option<String>,
        /// Takes that mark away.
        pub unread: Option<String>,
    } -> Review,
    access: Control,
    route: |it| Routing::read(&mut it.pane).resend_if(true),
}

method! {
    /// Queues all the comments as one prompt, as `pane.queue` would, and takes them out of the review.
    "review.send", SendReview { pub pane: String, pub sender: Option<String> } -> Review,
    access: Control,
    sender: sender,
    route: |it| Routing::change(&mut it.pane),
}
