//! Brings a task's base into it. As for a merge, a conflict changes nothing.

use rekindle_model::{Squash, Task};
use rekindle_protocol::methods::Synced;
use rekindle_protocol::{Code, Error};

use super::Worktree;
use crate::checkout::local_branch;
use crate::git::Trial;
use crate::{Result, some_of};

/// The branch that a task has to keep up with.
pub(super) struct Upstream {
    pub(super) name: String,
    commit: String,
}

impl Worktree {
    /// If the task's work had all been squashed, also returns what it is to remember of that.
    pub fn bring_base(&self, commit: Option<&str>) -> Result<(Synced, Option<Squash>)> {
        self.require()?;
        let (name, mut warnings) = (self.task.name(), Vec::new());
        let upstream = self.upstream()?.ok_or_else(|| {
            let hint = format!("merge what it needs with git, in {}", self.top().display());
            Error::new(Code::Git, format!("{name} has no branch as its base"), hint)
        })?;
        if commit.is_some() {
            self.wrap_up(commit)?;
        }
        if self.stopped_command().is_some() || !self.unresolved()?.is_empty() {
            return Err(self.in_conflict());
        }
        let head = self.head()?;
        let (commits, base) = (self.behind(&upstream, &head)?, upstream.name.clone());
        if commits == 0 {
            return Ok((Synced { base, commits, warnings }, None));
        }
        let (mut new, mut squash) = (upstream.commit.clone(), None);
        if !self.main.is_ancestor(&head, &upstream.commit)? {
            new = self.join(&upstream, &head)?;
            squash = self
                .adds_nothing(&head, std::slice::from_ref(&upstream.commit))
                .then(|| Squash { head: new.clone(), commit: upstream.commit.clone() });
        }
        if let Err(doubt) = self.squashed_into(&upstream.commit, &head) {
            warnings.push(format!("{doubt}, so check what {base} has brought back"));
        }
        let has_moved = || self.head().is_ok_and(|head| head == new);
        let moved = self.here.fast_forward(&new, &has_moved);
        warnings.extend(super::merge::outcome(moved, name, &has_moved)?);
        Ok((Synced { base, commits, warnings }, squash))
    }

    fn join(&self, upstream: &Upstream, head: &str) -> Result<String> {
        let (name, base) = (self.task.name(), &upstream.name);
        match self.try_with(upstream, head)? {
            Trial::Tree(tree) => {
                let message = format!("Merge branch '{base}' into {}", self.task.branch);
                self.commit_tree(&tree, &[head, &upstream.commit], &message)
            }
            Trial::Conflicts(files) => {
                let files = some_of(&files);
                Err(self.conflict(format!(
                    "{name} conflicts with {base} in {files}; nothing has changed"
                )))
            }
        }
    }

    /// It is the target, unless the base is a branch that is ahead of that, as `origin/main` may be
    /// of `main`.
    pub(super) fn upstream(&self) -> Result<Option<Upstream>> {
        let Task { base, target, .. } = &self.task;
        let find = |full: &str| -> Result<_> {
            let name = full.splitn(3, '/').last().unwrap_or(full).to_owned();
            Ok(self.main.commit_of(full)?.map(|commit| Upstream { name, commit }))
        };
        let target = target.as_ref().map(|branch| format!("refs/heads/{branch}"));
        let base =
            Some(base).filter(|it| local_branch(it).is_some() && Some(*it) != target.as_ref());
        let [base, target] = [base, target.as_ref()].map(|it| it.map(|it| find(it)).transpose());
        Ok(match (base?.flatten(), target?.flatten()) {
            (Some(base), Some(target))
                if self.main.is_ancestor(&target.commit, &base.commit)? =>
            {
                Some(base)
            }
            (base, target) => target.or(base),
        })
    }

    pub(super) fn behind(&self, upstream: &Upstream, head: &str) -> Result<usize> {
        let count = self.main.run(&["rev-list", "--count", &upstream.commit, "--not", head])?;
        Ok(count.parse().unwrap_or_default())
    }

    pub(super) fn conflicts_with(&self, upstream: &Upstream, head: &str) -> Vec<String> {
        match self.try_with(upstream, head) {
            Ok(Trial::Conflicts(files)) => files,
            // Git tries no merge of histories that share no commit.
            Ok(Trial::Tree(_)) | Err(_) => Vec::new(),
        }
    }

    fn try_with(&self, upstream: &Upstream, head: &str) -> Result<Trial> {
        let squashed = self.squashed_into(&upstream.commit, head).unwrap_or_default();
        self.try_merge(&upstream.commit, squashed.as_deref(), head)
    }
}
