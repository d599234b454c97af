//! A task's worktree: making it, and seeing what is in it.

mod diff;
mod merge;
mod publish;
mod remove;

use std::fs;

use rekindle_agents::environment::Environment;
use rekindle_model::Task;
use rekindle_model::text::to_path;
use rekindle_protocol::methods::Standing;
use rekindle_protocol::{Code, Error};

use crate::git::{Git, Listed};
use crate::{Result, some_of};

pub struct Worktree {
    task: Task,
    /// In the worktree.
    here: Git,
    /// In the main checkout, for what must work with the worktree gone.
    main: Git,
}

impl Worktree {
    pub fn of(task: &Task, caller: &Environment) -> Self {
        let main = Git::new(&task.repository, caller);
        Self { task: task.clone(), here: main.at(task.worktree()), main }
    }

    /// With its branch. If that fails, nothing is left of either.
    pub fn make(&self) -> Result<()> {
        let Task { branch, start, .. } = &self.task;
        let add = ["worktree", "add", "--quiet", "--no-track", "-b", branch, self.path(), start];
        self.main.run(&add).map(drop).inspect_err(|_| self.unmake())
    }

    /// For a worktree that was deleted by hand. Its branch still has what was committed.
    pub fn make_again(&self) -> Result<()> {
        if fs::remove_dir(to_path(self.path())).is_err() && to_path(self.path()).exists() {
            return Err(self.missing());
        }
        let listed = self.listed()?;
        let branch = listed.as_ref().and_then(|it| it.branch.as_ref()).unwrap_or(&self.task.branch);
        let detached = listed.as_ref().filter(|it| it.branch.is_none()).map(|it| &it.head);
        self.unregister()?;
        match detached {
            None if self.main.tip_of(branch)?.is_none() => self.make(),
            _ => {
                let at = detached.unwrap_or(branch);
                self.main.run(&["worktree", "add", "--quiet", self.path(), at]).map(drop)
            }
        }
    }

    /// Without this file, git would take the directory for part of any repository around it.
    pub fn exists(&self) -> bool {
        to_path(self.path()).join(".git").is_file()
    }

    pub fn standing(&self) -> Result<Standing> {
        self.require()?;
        Ok(Standing { commits: self.unmerged()?.len(), changed: self.uncommitted()?.len() })
    }

    fn path(&self) -> &str {
        self.task.worktree()
    }

    fn require(&self) -> Result<()> {
        if self.exists() { Ok(()) } else { Err(self.missing()) }
    }

    fn missing(&self) -> Error {
        let (name, path) = (self.task.name(), self.path());
        if fs::read_dir(to_path(path)).is_ok_and(|mut entries| entries.next().is_some()) {
            let hint = format!("move it aside, and `rekindle task reset {name}` makes a new one");
            return Error::new(
                Code::WorktreeMissing,
                format!("{path} is no longer a worktree"),
                hint,
            );
        }
        let hint = format!(
            "`rekindle task reset {name}` makes it again from its branch; `rekindle task rm {name}` forgets it"
        );
        Error::new(Code::WorktreeMissing, format!("the worktree {path} is gone"), hint)
    }

    fn listed(&self) -> Result<Option<Listed>> {
        Ok(self.main.worktrees()?.into_iter().find(|listed| listed.path == self.path()))
    }

    /// Deletes the directory too, whatever it holds.
    fn unregister(&self) -> Result<()> {
        if self.listed()?.is_some() {
            self.main.run(&["worktree", "remove", "--force", self.path()])?;
        }
        Ok(())
    }

    /// The agent may have turned to another branch, so this is what counts as its work.
    fn head(&self) -> Result<String> {
        self.here.run(&["rev-parse", "--verify", "HEAD"])
    }

    /// Where its base and its target are now.
    fn living_bases(&self) -> Result<Vec<String>> {
        let Task { base, target, .. } = &self.task;
        let target = target.as_deref().map(|branch| self.main.tip_of(branch)).transpose()?;
        let base = base.starts_with("refs/").then(|| self.main.commit_of(base)).transpose()?;
        Ok([base, target].into_iter().flatten().flatten().collect())
    }

    /// The commits whose history is not the task's own.
    fn bases(&self) -> Result<Vec<String>> {
        Ok(self.living_bases()?.into_iter().chain(self.main.commit_of(&self.task.start)?).collect())
    }

    /// Work that was squashed or rebased in is merged too.
    fn unmerged(&self) -> Result<Vec<String>> {
        let head = self.listed()?.map(|listed| listed.head);
        let (bases, mut arguments) = (self.bases()?, Vec::new());
        for tip in head.into_iter().chain(self.main.tip_of(&self.task.branch)?) {
            if self.main.commit_of(&tip)?.is_some() && !self.adds_nothing(&tip, &bases) {
                arguments.push(tip);
            }
        }
        if arguments.is_empty() {
            return Ok(arguments);
        }
        arguments.extend(bases.iter().map(|base| format!("^{base}")));
        self.log(&Vec::from_iter(arguments.iter().map(String::as_str)))
    }

    /// Each commit as a short id and a subject.
    fn log(&self, range: &[&str]) -> Result<Vec<String>> {
        self.main.list(&[&["log", "-z", "--no-show-signature", "--format=%h %s"], range].concat())
    }

    /// The files that a commit would take, but for those that were copied in.
    fn uncommitted(&self) -> Result<Vec<String>> {
        let status =
            ["status", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=none"];
        let entries = self.here.list(&status)?;
        let files = entries.iter().filter_map(|entry| entry.split_at_checked(3));
        let is_work = |&(state, file): &(&str, &str)| state != "?? " || !self.was_copied(file);
        Ok(files.filter(is_work).map(|(_, file)| file.to_owned()).collect())
    }

    fn was_copied(&self, file: &str) -> bool {
        self.task.assignment.files.iter().any(|copied| copied == file)
    }

    /// Commits what is left over if there is a message for it, and otherwise refuses to go on.
    fn wrap_up(&self, message: Option<&str>) -> Result<()> {
        self.require()?;
        let files = self.uncommitted()?;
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
            Some(_) if !self.here.run(&["ls-files", "--unmerged"])?.is_empty() => Err(Error::new(
                Code::MergeConflict,
                format!("{} is in the middle of a conflict", self.task.name()),
                format!("resolve it in {}", self.path()),
            )),
            Some(message) => {
                self.add_untracked(&self.here, &[])?;
                self.here.run(&["commit", "--quiet", "--all", "--message", message]).map(drop)
            }
            None => Err(Error::new(
                Code::UnsavedWork,
                format!("{} has uncommitted changes: {}", self.task.name(), some_of(&files)),
                "have the agent commit them, or add `--commit MESSAGE`",
            )),
        }
    }
}
