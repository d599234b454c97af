//! The work that keeps a task from being removed.

use std::fs;

use rekindle_model::Task;
use rekindle_protocol::methods::RemoveTask;
use rekindle_protocol::{Code, Error};

use super::Worktree;
use crate::git::Listed;
use crate::{Result, checksum, some_of};

impl Worktree {
    /// What a removal would cost, in words. It is empty if that is nothing.
    pub fn unsaved(&self, with_branch: bool) -> Vec<String> {
        let unknown =
            |error: Error| format!("work that cannot be checked, since {}", error.message);
        self.look_for_work(with_branch).unwrap_or_else(|error| vec![unknown(error)])
    }

    /// Refuses a locked worktree, and one with such work unless `force` is set.
    pub fn require_removable(
        &self,
        RemoveTask { force, delete_branch, .. }: &RemoveTask,
    ) -> Result<()> {
        let name = self.task.name();
        if self.listed().ok().flatten().is_some_and(|listed| listed.is_locked)
            && !self.was_never_whole()
        {
            let hint = format!("`git worktree unlock {}` releases it", self.top().display());
            return Err(Error::new(Code::Git, format!("the worktree of {name} is locked"), hint));
        }
        let unsaved = if *force { Vec::new() } else { self.unsaved(*delete_branch) };
        if unsaved.is_empty() {
            return Ok(());
        }
        let branch = if *delete_branch { "deletes the branch too" } else { "keeps the branch" };
        let hint = format!("merge or save what you need; `--force` goes on, and {branch}");
        Err(Error::new(Code::UnsavedWork, format!("{name} has {}", unsaved.join("; and ")), hint))
    }

    /// Puts commits that are on no branch on a new one, and returns its name.
    pub fn rescue(&self) -> Result<Option<String>> {
        let detached = self.listed().ok().flatten().filter(|listed| listed.branch.is_none());
        let Some(Listed { head, .. }) = detached else { return Ok(None) };
        if !self.main.run(&["for-each-ref", "--count=1", "--contains", &head])?.is_empty() {
            return Ok(None);
        }
        let branch = format!("{}-{head:.7}", self.task.branch);
        self.main.run(&["branch", "--", &branch, &head]).map(|_| Some(branch))
    }

    pub fn delete_branch(&self) -> Result<()> {
        self.main.run(&["branch", "--delete", "--force", "--", &self.task.branch]).map(drop)
    }

    /// Git locks a worktree while it first checks it out, and a reboot leaves that lock.
    fn was_never_whole(&self) -> bool {
        self.git_directory().is_some_and(|own| !own.join("index").exists())
    }

    fn look_for_work(&self, with_branch: bool) -> Result<Vec<String>> {
        let mut kinds = Vec::new();
        if self.exists() {
            kinds.push(("uncommitted changes in", self.uncommitted()?));
            kinds.push(("its own version of", self.edited_copies()));
            kinds.push((
                "commits that no remote has in the submodule",
                self.submodules_with_own_commits()?,
            ));
        } else if let Ok(entries) = fs::read_dir(self.top()) {
            let names = entries.flatten().map(|entry| entry.file_name().display().to_string());
            kinds.push(("files that git no longer knows:", names.collect()));
        }
        kinds.push(("unmerged commits:", self.unmerged()?));
        if with_branch {
            kinds.push(("commits from its base that no other branch has:", self.inherited()?));
        }
        kinds.retain(|(_, names)| !names.is_empty());
        Ok(kinds.iter().map(|(kind, names)| format!("{kind} {}", some_of(names))).collect())
    }

    /// The commits from the task's base that only its own branch still has, as when the base was
    /// deleted.
    fn inherited(&self) -> Result<Vec<String>> {
        let Task { start, branch, .. } = &self.task;
        if self.adds_nothing(start, &self.current_bases()?) {
            return Ok(Vec::new());
        }
        self.log(&[
            start,
            "--not",
            &format!("--exclude={branch}"),
            "--branches",
            "--tags",
            "--remotes",
        ])
    }

    /// The copied files that were edited in the worktree. Git usually ignores them.
    fn edited_copies(&self) -> Vec<String> {
        let Task { assignment, originals, .. } = &self.task;
        let is_edited = |file: &&String| {
            let theirs = [originals.get(*file).copied(), checksum(&assignment.source, file)];
            checksum(self.top(), file).is_some_and(|own| !theirs.contains(&Some(own)))
        };
        assignment.files.iter().filter(is_edited).cloned().collect()
    }
}
