//! Merges apart from any checkout, and only then moves the target. A conflict so changes nothing.

use rekindle_model::Squash;
use rekindle_protocol::methods::{MergeTask, Merged};
use rekindle_protocol::{Code, Error, Remedy};

use super::Worktree;
use crate::git::{Git, Trial};
use crate::{Result, some_of};

impl Worktree {
    /// After a squash, also returns what the task is to remember of it.
    pub fn merge(&self, params: &MergeTask) -> Result<(Merged, Option<Squash>)> {
        self.require()?;
        self.require_own_branch_within(&self.target(params.into.as_deref())?.1)?;
        self.wrap_up(params.commit.as_deref())?;
        let _alone = self.lock_repository()?;
        let ((target, old), head) = (self.target(params.into.as_deref())?, self.head()?);
        let commit = if self.adds_nothing(&head, std::slice::from_ref(&old)) {
            return Ok((Merged { target, commit: None, warnings: Vec::new() }, None));
        } else if !params.squash && self.main.is_ancestor(&old, &head)? {
            head.clone()
        } else {
            self.merge_commit(&target, &old, &head, params)?
        };
        let mut warnings = self.hand_over_submodules()?;
        warnings.extend(self.advance(&target, &commit)?);
        let squash = params.squash.then(|| Squash { head, commit: commit.clone() });
        Ok((Merged { target, commit: Some(commit), warnings }, squash))
    }

    /// Only what is checked out gets merged, so this refuses if the task's branch has other work.
    fn require_own_branch_within(&self, target: &str) -> Result<()> {
        let holders = [self.head()?, target.to_owned()];
        if self.branch_tip().is_none_or(|tip| self.adds_nothing(&tip, &holders)) {
            return Ok(());
        }
        let (branch, path) = (&self.task.branch, self.top().display());
        let message =
            format!("the worktree has left branch {branch}, and lacks commits that it has");
        Err(Error::new(Code::Git, message, format!("switch back to it, or merge it, in {path}")))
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

    fn merge_commit(
        &self,
        target: &str,
        old: &str,
        head: &str,
        params: &MergeTask,
    ) -> Result<String> {
        let (name, squashed) = (self.task.name(), self.squashed_into(old, head)?);
        let tree = match self.try_merge(old, squashed.as_deref(), head)? {
            Trial::Tree(tree) => tree,
            Trial::Conflicts(files) => {
                let message = format!(
                    "{name} conflicts with {target} in {}; {target} is as it was",
                    some_of(&files)
                );
                return Err(self.conflict(message));
            }
        };
        let message = match &params.message {
            Some(message) => message.clone(),
            None if params.squash => {
                let log = ["log", "--reverse", "--no-merges", "--no-show-signature", "--format=%B"];
                let range = [head, "--not", old, squashed.as_deref().unwrap_or(old)];
                self.main.run(&[&log[..], &range].concat())?
            }
            None => format!("Merge branch '{}' into {target}", self.task.branch),
        };
        let parents = if params.squash { &[old][..] } else { &[old, head] };
        self.commit_tree(&tree, parents, &message)
    }

    pub(super) fn conflict(&self, message: String) -> Error {
        let arguments = format!("task fix {} conflict", self.task.name());
        Error::new(
            Code::MergeConflict,
            message,
            Remedy::command(arguments, "has its agent resolve it"),
        )
    }

    /// A commit in the user's name, signed if theirs are.
    pub(super) fn commit_tree(
        &self,
        tree: &str,
        parents: &[&str],
        message: &str,
    ) -> Result<String> {
        let mut command = vec!["commit-tree", tree];
        command.extend(parents.iter().flat_map(|parent| ["-p", parent]));
        if self.main.ask(&["config", "--bool", "commit.gpgSign"])?.is_some_and(|it| it == "true") {
            command.push("-S");
        }
        self.main
            .fed(format!("{}\n", message.trim()))
            .while_asked(self.asker.as_ref())
            .run(&command)
    }

    /// Either way git moves it only forward, and not if that would cost anyone a change. Returns a
    /// warning about a hook.
    fn advance(&self, target: &str, commit: &str) -> Result<Option<String>> {
        let has_moved = || self.main.tip_of(target).is_ok_and(|tip| tip.as_deref() == Some(commit));
        let moved = match self.checkout_of(target)? {
            Some(checkout) => checkout.fast_forward(commit, &has_moved),
            None => {
                let update = format!("{commit}:refs/heads/{target}");
                let fetch =
                    ["fetch", "--quiet", "--no-write-fetch-head", "--no-recurse-submodules"];
                let command = [&fetch[..], &[".", &update]].concat();
                self.main.run_up_to("reference-transaction", &command, &has_moved)
            }
        };
        outcome(moved, target, &has_moved)
    }

    fn checkout_of(&self, branch: &str) -> Result<Option<Git>> {
        let all = self.main.worktrees()?;
        let Some(at) = all.iter().position(|it| it.branch.as_deref() == Some(branch)) else {
            return Ok(None);
        };
        // Where the git directory is kept apart, the list has that in the main checkout's place.
        let known =
            [&self.task.repository, &self.task.assignment.source].map(|it| self.main.at(it));
        let main = known.into_iter().find(|it| at == 0 && it.is_main_checkout());
        Ok(Some(main.unwrap_or_else(|| self.main.at(&all[at].path))))
    }
}

/// A failure after `name` has moved is that of a hook, and only a warning.
pub(super) fn outcome(
    moved: Result<Option<String>>,
    name: &str,
    has_moved: &dyn Fn() -> bool,
) -> Result<Option<String>> {
    moved.or_else(|error| match has_moved() {
        true => Ok(Some(error.message)),
        false => Err(Error { message: format!("{name} is as it was: {error}"), ..error }),
    })
}
