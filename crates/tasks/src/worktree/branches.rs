//! Follows a task's branches, which its agent or its user may rename, merge or delete at any time.

use rekindle_model::{Squash, Task};
use rekindle_protocol::methods::REPOSITORY_BASE;

use super::Worktree;
use crate::Result;

/// Where the work of a task that is being removed has gone.
#[derive(Clone)]
pub struct Fate {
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
            && let Some(new) = self.new_name_of(&old)?.or(self.heir_of_base()?)
        {
            task.move_from(&old, &new);
        }
        Ok(task)
    }

    /// For a branch that is gone. `git branch --move` takes the reflog along, and says so in it.
    fn new_name_of(&self, branch: &str) -> Result<Option<String>> {
        if self.main.commit_of(branch)?.is_some() {
            return Ok(None);
        }
        let entry = format!("--grep-reflog=Branch: renamed refs/heads/{branch} to ");
        let search = ["log", "-z", "--walk-reflogs", "--branches", "--fixed-strings", &entry];
        let form = ["--no-show-signature", "--date=unix", "--format=%gD"];
        let found = self.main.list(&[&search[..], &form].concat())?;
        let renames = found.iter().filter_map(|it| {
            let (name, time) = it.strip_suffix('}')?.rsplit_once("@{")?;
            Some((time.parse::<i64>().ok()?, name.strip_prefix("refs/heads/").unwrap_or(name)))
        });
        // An earlier branch may have had the same name.
        Ok(renames.filter(|it| it.0 >= self.task.made).max().map(|it| it.1.to_owned()))
    }

    /// The repository's own branch, if the base was merged into that before it was deleted.
    fn heir_of_base(&self) -> Result<Option<String>> {
        let own = self.main.ask(&["symbolic-ref", "--quiet", REPOSITORY_BASE])?;
        let Some(own) = own.as_deref().and_then(|it| it.strip_prefix("refs/heads/")) else {
            return Ok(None);
        };
        let has_it =
            self.main.tip_of(own)?.is_some_and(|tip| self.adds_nothing(&self.task.start, &[tip]));
        Ok((has_it && own != self.task.branch).then(|| own.to_owned()))
    }

    /// `None` unless its target has all that its branch has.
    pub fn fate(&self) -> Option<Fate> {
        let (target, head) = (self.task.target.clone()?, self.branch_tip()?);
        let commit = self.main.tip_of(&target).ok()??;
        self.adds_nothing(&head, std::slice::from_ref(&commit))
            .then_some(Fate { target, squash: Squash { head, commit } })
    }

    /// For a task that rests on the one with this fate: how much of it the new target has.
    pub fn share_of(&self, Fate { squash, .. }: &Fate) -> Option<Squash> {
        let head = self.main.ask(&["merge-base", &squash.head, &self.branch_tip()?]).ok()??;
        Some(Squash { head, commit: squash.commit.clone() })
    }
}
