//! Follows a task's branches, which its agent or its user may rename, merge or delete at any time.

use rekindle_model::{Squash, Task};

use super::Worktree;
use crate::Result;

/// Where the work of a task that is being removed has gone.
#[derive(Clone)]
pub struct MergedInto {
    pub target: String,
    squash: Squash,
}

impl Worktree {
    /// The task, with the names that git has for its branches now.
    pub fn follow(&self) -> Result<Task> {
        let mut task = self.task.clone();
        if let Some(listed) = self.listed()?.filter(|_| self.exists()) {
            task.saw(&listed.branch.unwrap_or(listed.head));
        }
        if let Some(renamed) = self.new_name_of(&task.branch)? {
            task.branch = renamed;
        }
        if let Some(turned_to) = task.turned_to.take() {
            task.saw(&self.new_name_of(&turned_to)?.unwrap_or(turned_to));
        }
        if let Some(old) = task.target.clone()
            && self.main.tip_of(&old)?.is_none()
            && let Some(new) = self.new_name_of(&old)?.or(self.branch_that_merged(&old)?)
        {
            task.move_from(&old, &new);
        }
        Ok(task)
    }

    /// What a missing branch was renamed to. `git branch --move` records that in the reflog.
    fn new_name_of(&self, branch: &str) -> Result<Option<String>> {
        if self.main.commit_of(branch)?.is_some() {
            return Ok(None);
        }
        self.last_with_entry(&format!("Branch: renamed refs/heads/{branch} to "))
    }

    /// The branch that the user merged this one into, before they deleted it.
    fn branch_that_merged(&self, branch: &str) -> Result<Option<String>> {
        let heir = self.last_with_entry(&format!("merge {branch}: "))?;
        // Another task may have taken it in, only to be up to date.
        Ok(heir.filter(|heir| self.main.current_branch().is_ok_and(|it| it.as_ref() == Some(heir))))
    }

    /// The branch that last had these words in its reflog, since the task was made. An earlier
    /// branch may have had the same name.
    fn last_with_entry(&self, words: &str) -> Result<Option<String>> {
        let entry = format!("--grep-reflog={words}");
        let search = ["log", "-z", "--walk-reflogs", "--branches", "--fixed-strings", &entry];
        let form = ["--no-show-signature", "--date=unix", "--format=%gD"];
        let found = self.main.list(&[&search[..], &form].concat())?;
        let entries = found.iter().filter_map(|it| {
            let (name, time) = it.strip_suffix('}')?.rsplit_once("@{")?;
            Some((time.parse::<i64>().ok()?, name.strip_prefix("refs/heads/").unwrap_or(name)))
        });
        Ok(entries.filter(|it| it.0 >= self.task.made).max().map(|it| it.1.to_owned()))
    }

    /// `None` unless its target has all that its branch has.
    pub fn merged(&self) -> Option<MergedInto> {
        let (target, head) = (self.task.target.clone()?, self.branch_tip()?);
        let commit = self.main.tip_of(&target).ok()??;
        self.adds_nothing(&head, std::slice::from_ref(&commit))
            .then_some(MergedInto { target, squash: Squash { head, commit } })
    }

    /// How much of this task was merged along with the task that it is based on.
    pub fn share_of(&self, MergedInto { squash, .. }: &MergedInto) -> Option<Squash> {
        let head = self.main.ask(&["merge-base", &squash.head, &self.branch_tip()?]).ok()??;
        Some(Squash { head, commit: squash.commit.clone() })
    }
}
