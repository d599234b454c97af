//! A task: an agent with a prompt, in a git worktree of its own.

use std::collections::BTreeMap;
use std::path::Path;

use rekindle_agents::Brief;
use serde::{Deserialize, Serialize};

use crate::{Launch, PaneId};

const LONGEST_NAME: usize = 64;

/// It outlasts its pane, and ends only with `task rm`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Task {
    /// The repository's main checkout.
    pub repository: String,
    pub branch: String,
    /// The full name of the ref that it started from, or else that commit.
    pub base: String,
    /// The commit that it started from.
    pub start: String,
    /// The branch to merge into.
    pub target: Option<String>,
    /// Its directory is the worktree.
    pub launch: Launch,
    pub assignment: Assignment,
    /// A checksum of each file to copy, as it was when the task was made.
    pub originals: BTreeMap<String, u32>,
}

/// What a launcher must know of its pane's task. No launch changes it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Assignment {
    pub name: String,
    pub brief: Brief,
    /// The checkout that `files` are copied from.
    pub source: String,
    /// Files that git does not bring, relative to the worktree.
    pub files: Vec<String>,
}

impl Task {
    pub fn name(&self) -> &str {
        &self.assignment.name
    }

    pub fn worktree(&self) -> &str {
        &self.launch.cwd
    }

    /// Whether the directory is in its worktree.
    pub fn holds(&self, directory: &str) -> bool {
        Path::new(directory).starts_with(self.worktree())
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
