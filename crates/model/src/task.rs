//! A task: an agent with a prompt, in a git worktree of its own.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rekindle_agents::Brief;
use serde::{Deserialize, Serialize};

use crate::Escaped;
use crate::{Launch, PaneId};

const LONGEST_NAME: usize = 64;
/// Only the last one into each branch matters.
const MOST_SQUASHES: usize = 32;

/// It outlasts its pane, and ends only with `task rm`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Task {
    /// The repository's main checkout.
    #[serde(with = "Escaped")]
    pub repository: PathBuf,
    pub branch: String,
    /// The full name of the ref that it started from, or else that commit.
    pub base: String,
    /// The commit that it started from.
    pub start: String,
    /// The branch was there before the task. `start` is then where it had left the base.
    #[serde(default)]
    pub taken_up: Option<TakenUp>,
    /// The branch to merge into.
    pub target: Option<String>,
    /// Its directory is the worktree.
    pub launch: Launch,
    pub assignment: Assignment,
    /// A checksum of each file to copy, as it was when the task was made.
    pub originals: BTreeMap<String, u32>,
    /// When it was made, in seconds since 1970. It is 0 for a task of the first release.
    #[serde(default)]
    pub made: i64,
    /// The branch or commit that its worktree was last seen to have, if that was not `branch`.
    #[serde(default)]
    pub turned_to: Option<String>,
    /// Oldest first.
    #[serde(default)]
    pub squashes: Vec<Squash>,
    /// It is stored before the work begins, so that the next server can see to it after a crash.
    #[serde(default)]
    pub unfinished: Option<Unfinished>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TakenUp {
    /// The commit that the branch was at.
    pub tip: String,
    /// Only this remote had the branch, so the local one is the task's own.
    pub remote: Option<String>,
}

/// A merge that git's history does not show: `commit` has the changes up to the task's `head`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Squash {
    pub head: String,
    pub commit: String,
}

/// Why a task's worktree may lack files.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Unfinished {
    Making,
    /// The worktree was gone, and is being checked out again.
    Remaking,
    /// The worktree is on its way into the removal of this id, or back out of it.
    Moving(String),
}

/// What a launcher must know of its pane's task. No launch changes it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Assignment {
    pub name: String,
    pub brief: Brief,
    /// The checkout that `files` are copied from.
    #[serde(with = "Escaped")]
    pub source: PathBuf,
    /// Files that git does not bring, relative to the worktree.
    pub files: Vec<String>,
}

impl Task {
    pub fn name(&self) -> &str {
        &self.assignment.name
    }

    pub fn worktree(&self) -> &Path {
        &self.launch.cwd
    }

    /// Whether the directory is in its worktree.
    pub fn holds(&self, directory: &Path) -> bool {
        directory.starts_with(self.worktree())
    }

    /// Whether it started from this branch of its repository, or is to be merged into it.
    pub fn rests_on(&self, branch: &str) -> bool {
        self.target.as_deref() == Some(branch) || self.base == format!("refs/heads/{branch}")
    }

    /// For a branch that it rests on, which has been renamed or merged into another.
    pub fn move_from(&mut self, old: &str, new: &str) {
        if self.base == format!("refs/heads/{old}") {
            self.base = format!("refs/heads/{new}");
        }
        if self.target.as_deref() == Some(old) {
            self.target = Some(new.to_owned());
        }
    }

    /// Notes what its worktree has checked out.
    pub fn saw(&mut self, checked_out: &str) {
        self.turned_to = (checked_out != self.branch).then(|| checked_out.to_owned());
    }

    pub fn add_squash(&mut self, squash: Squash) {
        self.squashes.drain(..self.squashes.len().saturating_sub(MOST_SQUASHES - 1));
        self.squashes.push(squash);
    }

    /// A name is also that of a branch, a directory and a pane, and is typed often.
    pub fn is_name(name: &str) -> bool {
        let is_part = |part: &str| {
            part.starts_with(char::is_alphanumeric)
                && part.chars().all(|it| it.is_alphanumeric() || "-_.".contains(it))
                && !(part.contains("..") || part.ends_with('.') || part.ends_with(".lock"))
        };
        let is_reserved = name == "HEAD" || name.parse::<PaneId>().is_ok();
        name.chars().count() <= LONGEST_NAME && name.split('/').all(is_part) && !is_reserved
    }

    /// The nearest thing to `text` that is a name.
    pub fn name_like(text: &str) -> Option<String> {
        let words = text.split(|it: char| !it.is_alphanumeric()).filter(|word| !word.is_empty());
        Some(words.collect::<Vec<_>>().join("-")).filter(|name| Self::is_name(name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_safe_as_a_branch_a_directory_and_a_pane() {
        for good in ["fix", "fix/login-2", "v1.2_x", "naïve"] {
            assert!(Task::is_name(good), "{good}");
        }
        for bad in ["", "a b", "-f", "a/-b", "../up", "a..b", "a/", "x.lock", "HEAD", "p7", "a\n"] {
            assert!(!Task::is_name(bad), "{bad:?}");
        }
        assert_eq!(Task::name_like("--fix the bug!").as_deref(), Some("fix-the-bug"));
    }
}
