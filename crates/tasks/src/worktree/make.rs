//! Checks a worktree out, in steps, so that filters find their keys and a hook cannot undo it.

use std::fs;

use rekindle_model::Task;
use rekindle_protocol::{Code, Error, Remedy};

use super::{Worktree, submodules};
use crate::Result;
use crate::removal::{self, delete};

/// What git itself keeps in a git directory, by how the names start. The rest is other tools'.
const GITS_OWN: &str = "branches common config description fsmonitor gc. gitdir hooks index info lfs \
    locked logs lost-found modules objects packed-refs rebase- refs reftable remotes rr-cache \
    sequencer shallow sharedindex worktrees";

impl Worktree {
    /// Makes the worktree and its branch, and returns warnings. After a failure, call
    /// [`Self::unmake`].
    pub fn make(&self) -> Result<Vec<String>> {
        let Task { branch, taken_up, .. } = &self.task;
        if let Some(start) = self.start_of_own_branch() {
            // A hook may hang on the new branch, so this is done before the repository is locked.
            let asked = self.main.while_asked(self.asker.as_ref());
            asked.run(&["branch", "--no-track", "--", branch, start])?;
        }
        // `--track` would refuse in a clone that fetches only one branch.
        if let Some(remote) = taken_up.as_ref().and_then(|it| it.remote.as_ref()) {
            let _alone = self.lock_repository()?;
            for (key, value) in [("remote", remote), ("merge", &format!("refs/heads/{branch}"))] {
                self.main.run(&["config", "--", &format!("branch.{branch}.{key}"), value])?;
            }
        }
        self.register(branch)?;
        self.fill()
    }

    /// Refuses if something is in the place of a worktree that is to be made again.
    pub fn require_vacancy(&self) -> Result<()> {
        if fs::remove_dir(self.top()).is_err() & self.top().exists() {
            return Err(self.missing());
        }
        Ok(())
    }

    /// Remakes a worktree that was deleted by hand. If git still has its own part, that is used
    /// again: it may hold staged changes and submodules' commits. Returns what to tell the user.
    pub fn make_again(&self) -> Result<Vec<String>> {
        match self.git_directory() {
            Some(own) => {
                // A checkout that was cut off has left it.
                _ = fs::remove_file(own.join("index.lock"));
                self.link_to(&own).map_err(|cause| Error::failed("make the worktree", cause))?
            }
            None => self.register(&self.last_checked_out()?)?,
        }
        let warnings = self.fill()?;
        let from = self.here.current_branch()?.map(|branch| format!("branch {branch}"));
        let from = from.map_or_else(|| self.head(), Ok)?;
        Ok([vec![format!("the worktree was gone, and has been made again from {from}")], warnings]
            .concat())
    }

    /// Takes back a checkout that has not ended. The git directory stays, for the next try.
    pub fn unfill(&self) -> Result<()> {
        delete(self.top()).map_err(|cause| Error::failed("remove the worktree", cause))
    }

    /// Takes back a task that never started. A branch that it did not make stays, and so does one
    /// that has moved, which holds work.
    pub fn unmake(&self) {
        self.git_directory().iter().for_each(|own| _ = delete(own));
        _ = self.unfill();
        self.top().parent().map(fs::remove_dir);
        if self.branch_tip().is_some_and(|tip| Some(&tip) == self.start_of_own_branch()) {
            let delete = ["branch", "--delete", "--force", "--", &self.task.branch];
            _ = self.main.run_without_hooks(&delete);
        }
    }

    /// Where the task makes its branch. `None` if it takes up one that the repository has.
    fn start_of_own_branch(&self) -> Option<&String> {
        match &self.task.taken_up {
            Some(taken_up) => taken_up.remote.as_ref().map(|_| &taken_up.tip),
            None => Some(&self.task.start),
        }
    }

    fn last_checked_out(&self) -> Result<String> {
        let Task { turned_to, branch, .. } = &self.task;
        for name in turned_to.iter().chain([branch]) {
            if self.main.commit_of(name)?.is_some() {
                return Ok(name.clone());
            }
        }
        let hint = Remedy::command(format!("task rm {}", self.task.name()), "forgets the task")
            .after(format!("`git branch {branch} COMMIT` puts it back"));
        let message = format!("the worktree is gone, and so is its branch {branch}");
        Err(Error::new(Code::WorktreeMissing, message, hint))
    }

    /// Git gives a worktree the sparse patterns of the checkout that it is added from.
    fn register(&self, branch_or_commit: &str) -> Result<()> {
        let source = self.main.at(&self.task.assignment.source);
        let from = if source.directory().is_dir() { &source } else { &self.main };
        let _alone = self.lock_repository()?;
        let top = self.here.word();
        let add = ["worktree", "add", "--quiet", "--no-checkout", &top, branch_or_commit];
        from.while_asked(self.asker.as_ref()).run_without_hooks(&add).map(drop)
    }

    fn fill(&self) -> Result<Vec<String>> {
        let git = self.interruptible();
        self.lend_to_filters()?;
        if self.exists() {
            git.run(&["checkout-index", "--all", "--force", "--index"])?;
        } else {
            git.run(&["reset", "--quiet", "--hard", "--no-recurse-submodules"])?;
        }
        let mut warnings = submodules::bring(&git, &git.at(&self.task.assignment.source));
        warnings.extend(self.run_checkout_hook()?);
        self.sync().map(|()| warnings)
    }

    /// A filter such as git-crypt looks for its key in the git directory, and a worktree has its own.
    fn lend_to_filters(&self) -> Result<()> {
        let filters = ["config", "--name-only", "--get-regexp", r"^filter\."];
        let filters = self.here.ask(&filters)?.unwrap_or_default();
        if filters.lines().all(|key| key.starts_with("filter.lfs.")) {
            return Ok(());
        }
        let (own, common) = (self.here.path("--git-dir")?, self.here.path("--git-common-dir")?);
        for entry in fs::read_dir(common).into_iter().flatten().flatten() {
            if is_another_tools(&entry.file_name().to_string_lossy()) {
                _ = std::os::unix::fs::symlink(entry.path(), own.join(entry.file_name()));
            }
        }
        Ok(())
    }

    /// A failure is only a warning: the hook often needs ignored files, which no new worktree has.
    fn run_checkout_hook(&self) -> Result<Option<String>> {
        let head = self.head()?;
        let none = "0".repeat(head.len());
        let hook = ["hook", "run", "--ignore-missing", "post-checkout", "--", &none, &head, "1"];
        let ran = self.interruptible().run_up_to("post-checkout", &hook, &|| true);
        ran.or_else(|error| match error.message.strip_prefix("git hook failed") {
            Some(said) => Ok(Some(format!("git's post-checkout hook failed{said}"))),
            None => Err(error),
        })
    }
}

fn is_another_tools(name: &str) -> bool {
    // `HEAD`, `MERGE_MSG` and their like are git's as well.
    !name.starts_with(char::is_uppercase)
        && !name.ends_with(".lock")
        && name != removal::IN_GIT_DIRECTORY
        && !GITS_OWN.split_whitespace().any(|start| name.starts_with(start))
}
