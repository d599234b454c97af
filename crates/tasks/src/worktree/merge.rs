//! Merges apart from any checkout, and only then moves the target. A conflict so changes nothing.

use rekindle_protocol::methods::{MergeTask, Merged};
use rekindle_protocol::{Code, Error};

use super::Worktree;
use crate::{Result, git, some_of};

enum Trial {
    Tree(String),
    Conflicts(Vec<String>),
}

impl Worktree {
    pub fn merge(&self, params: &MergeTask) -> Result<Merged> {
        self.require()?;
        let (target, old) = self.target(params.into.as_deref())?;
        self.require_own_branch_within(&old)?;
        self.wrap_up(params.commit.as_deref())?;
        let head = self.head()?;
        let commit = if self.adds_nothing(&head, std::slice::from_ref(&old)) {
            None
        } else if !params.squash && self.main.is_ancestor(&old, &head)? {
            Some(head)
        } else {
            Some(self.merge_commit(&target, &old, &head, params)?)
        };
        commit.iter().try_for_each(|commit| self.advance(&target, commit))?;
        Ok(Merged { target, commit })
    }

    /// It is what the worktree has checked out that is merged, and nothing may be left behind.
    fn require_own_branch_within(&self, target: &str) -> Result<()> {
        let holders = [self.head()?, target.to_owned()];
        if self.branch_tip().is_none_or(|tip| self.adds_nothing(&tip, &holders)) {
            return Ok(());
        }
        let (branch, path) = (&self.task.branch, self.path());
        let message =
            format!("the worktree has left branch {branch}, and lacks commits that it has");
        Err(Error::new(Code::Git, message, format!("switch back to it, or merge it, in {path}")))
    }

    /// Whether one of `bases` has all of its changes already, by whichever way they got there.
    pub(super) fn adds_nothing(&self, tip: &str, bases: &[String]) -> bool {
        let tree = |commit: &str| self.main.run(&["rev-parse", &format!("{commit}^{{tree}}")]).ok();
        let has_it = |base: &String| match self.main.is_ancestor(tip, base) {
            Ok(true) => true,
            // Commits that undo each other are still work, where nothing else has moved.
            _ if self.main.is_ancestor(base, tip).unwrap_or(true) => false,
            _ => {
                matches!(self.try_merge(base, tip), Ok(Trial::Tree(it)) if Some(&it) == tree(base).as_ref())
            }
        };
        bases.iter().any(has_it)
    }

    /// The branch, and its commit.
    fn target(&self, wanted: Option<&str>) -> Result<(String, String)> {
        let refused = |message| Error::new(Code::Git, message, "name a local branch with `--into`");
        let name = self.task.name();
        let target = wanted.or(self.task.target.as_deref());
        let target =
            target.ok_or_else(|| refused(format!("{name} did not start from a branch")))?;
        if target == self.task.branch || self.here.current_branch()?.as_deref() == Some(target) {
            return Err(refused(format!("{target} is the task's own branch")));
        }
        let exact = self.main.ask(&["check-ref-format", &format!("refs/heads/{target}")])?;
        let tip = self.main.tip_of(target)?.filter(|_| exact.is_some());
        Ok((
            target.to_owned(),
            tip.ok_or_else(|| refused(format!("there is no branch {target:?}")))?,
        ))
    }

    fn try_merge(&self, ours: &str, theirs: &str) -> Result<Trial> {
        let trial =
            ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs];
        let output = self.main.spawn("git", &trial)?;
        if output.status.code() == Some(1) && !output.stdout.is_empty() {
            let listing = git::text(output.stdout);
            let files = listing.split('\0').skip(1).filter(|file| !file.is_empty());
            return Ok(Trial::Conflicts(files.map(str::to_owned).collect()));
        }
        Ok(Trial::Tree(git::succeeded("git", &trial, output)?.trim_end_matches('\0').to_owned()))
    }

    fn merge_commit(
        &self,
        target: &str,
        old: &str,
        head: &str,
        params: &MergeTask,
    ) -> Result<String> {
        let name = self.task.name();
        let tree = match self.try_merge(old, head)? {
            Trial::Tree(tree) => tree,
            Trial::Conflicts(files) => {
                let message = format!(
                    "{name} conflicts with {target} in {}; {target} is as it was",
                    some_of(&files)
                );
                let hint = format!(
                    "resolve it in the task: `rekindle prompt {name} 'Merge {target} and resolve the conflicts'`"
                );
                return Err(Error::new(Code::MergeConflict, message, hint));
            }
        };
        let message = match &params.message {
            Some(message) => message.clone(),
            None if params.squash => {
                let range = format!("{old}..{head}");
                self.main.run(&[
                    "log",
                    "--reverse",
                    "--no-merges",
                    "--no-show-signature",
                    "--format=%B",
                    &range,
                ])?
            }
            None => format!("Merge branch '{}' into {target}", self.task.branch),
        };
        let mut command = vec!["commit-tree", &tree, "-m", message.trim(), "-p", old];
        if !params.squash {
            command.extend(["-p", head]);
        }
        if self.main.ask(&["config", "--bool", "commit.gpgSign"])?.is_some_and(|it| it == "true") {
            command.push("-S");
        }
        self.main.run(&command)
    }

    /// Either way git moves it only forward, and not if that would cost anyone a change.
    fn advance(&self, target: &str, commit: &str) -> Result<()> {
        let checkouts = self.main.worktrees()?;
        let moved = match checkouts.iter().find(|it| it.branch.as_deref() == Some(target)) {
            Some(checkout) => {
                let careful = ["merge", "--quiet", "--ff-only", "--no-squash", "--no-autostash"];
                let command = [&careful[..], &["--no-overwrite-ignore", commit]].concat();
                self.main.at(&checkout.path).run(&command)
            }
            None => {
                let update = format!("{commit}:refs/heads/{target}");
                self.main.run(&["fetch", "--quiet", "--no-write-fetch-head", ".", &update])
            }
        };
        let unmoved =
            |it: Error| Error { message: format!("{target} is as it was: {}", it.message), ..it };
        moved.map(drop).map_err(unmoved)
    }
}
