//! What a worktree has that is not committed.

use rekindle_protocol::methods::Diff;
use rekindle_protocol::{Code, Error};

use super::Worktree;
use crate::{Detail, Listing, Result, WorkingTree, nul_ended, some_of};

impl Worktree {
    /// The changes since the task left its base. The worktree's own index is not touched.
    pub fn diff(&self, detail: Detail) -> Result<Diff> {
        let base = self.base_of_diff()?;
        let Listing { files, patch } = self.working_tree()?.survey()?.diff(Some(&base), detail)?;
        Ok(Diff { task: self.task.name().to_owned(), base, files, patch })
    }

    /// The commit after which its changes are its own.
    pub fn base_of_diff(&self) -> Result<String> {
        self.require()?;
        self.fork_point()
    }

    fn working_tree(&self) -> Result<WorkingTree> {
        Ok(WorkingTree::of(&self.interruptible())?.hiding(&self.task.assignment.files))
    }

    /// The files that a commit would take, but for those that were copied in.
    pub(super) fn uncommitted(&self) -> Result<Vec<String>> {
        let status =
            ["status", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=none"];
        let entries = self.interruptible().list(&status)?;
        let files = entries.iter().filter_map(|entry| entry.split_at_checked(3));
        let is_work = |&(state, file): &(&str, &str)| state != "?? " || !self.was_copied(file);
        Ok(files.filter(is_work).map(|(_, file)| file.to_owned()).collect())
    }

    /// The files with a conflict that is yet to be resolved.
    pub(super) fn unresolved(&self) -> Result<Vec<String>> {
        let stages = self.here.list(&["ls-files", "-z", "--unmerged"])?;
        let mut files =
            Vec::from_iter(stages.iter().filter_map(|it| Some(it.split_once('\t')?.1.to_owned())));
        files.dedup();
        Ok(files)
    }

    pub(super) fn in_conflict(&self) -> Error {
        self.conflict(format!("{} is in the middle of a conflict", self.task.name()))
    }

    /// Commits what is left over if there is a message for it, and otherwise refuses to go on.
    pub(super) fn wrap_up(&self, message: Option<&str>) -> Result<()> {
        self.require()?;
        let (name, files) = (self.task.name(), self.uncommitted()?);
        if let Some(nested) = files.iter().find(|file| file.ends_with('/')) {
            let message = format!("{nested} is a repository of its own, which no commit takes");
            return Err(Error::new(
                Code::UnsavedWork,
                message,
                "move it out, or have git ignore it",
            ));
        }
        match message {
            _ if files.is_empty() => Ok(()),
            _ if !self.unresolved()?.is_empty() => Err(self.in_conflict()),
            Some(message) => {
                let (git, new) = (self.interruptible(), nul_ended(self.untracked()?));
                git.fed(new).run(&["update-index", "--add", "--replace", "-z", "--stdin"])?;
                git.fed(message).run(&["commit", "--quiet", "--all", "--file", "-"]).map(drop)
            }
            None => Err(Error::new(
                Code::UnsavedWork,
                format!("{name} has uncommitted changes: {}", some_of(&files)),
                "have the agent commit them, or add `--commit MESSAGE`",
            )),
        }
    }

    /// Copied files stay out, since they tend to hold secrets. So do repositories within.
    fn untracked(&self) -> Result<Vec<String>> {
        let mut files = self.here.list(&["ls-files", "-z", "--others", "--exclude-standard"])?;
        files.retain(|file| !self.was_copied(file) && !file.ends_with('/'));
        Ok(files)
    }

    fn was_copied(&self, file: &str) -> bool {
        self.task.assignment.files.iter().any(|copied| copied == file)
    }
}
