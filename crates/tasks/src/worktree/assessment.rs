//! Works out where a task stands. If nothing has changed since the last time, that takes one
//! `git status`.

use rekindle_model::Task;
use rekindle_protocol::methods::Standing;

use super::{Stamps, Worktree};
use crate::{Detail, Result};

/// A task's standing, and what that was worked out from.
#[derive(Clone)]
pub struct Assessment {
    pub standing: Standing,
    /// The commits that remotes have for its branch. It is empty until that has been pushed.
    pub pushed: String,
    task: Task,
    refs: Stamps,
    edits: Stamps,
    history: Standing,
}

impl Worktree {
    /// Whether the task and its refs are as they were then. It runs no git.
    pub fn has_refs_of(&self, assessment: &Assessment) -> bool {
        assessment.task == self.task && assessment.refs == Stamps::of(self.ref_files())
    }

    pub fn assess(&self, last: Option<Assessment>) -> Result<Assessment> {
        self.require()?;
        // Stamps are taken first, so that a change in the meantime outdates the result.
        let refs = Stamps::of(self.ref_files());
        let uncommitted = self.uncommitted()?;
        let edited = uncommitted.iter().map(|file| self.here.file(file));
        let edits = Stamps::of(edited.chain(self.progress_files()));
        let (history, pushed) = match last.filter(|it| it.task == self.task && it.refs == refs) {
            Some(last) if last.edits == edits => return Ok(last),
            Some(last) => (last.history, last.pushed),
            None => (self.history()?, self.pushed()?),
        };
        let (changed, mut standing) = (uncommitted.len(), history);
        if history.commits + changed > 0 {
            let files = self.diff(Detail::Counts)?.files;
            standing.added = files.iter().filter_map(|file| file.added).sum();
            standing.removed = files.iter().filter_map(|file| file.removed).sum();
        }
        standing.changed = changed;
        standing.in_conflict =
            self.stopped_command().is_some() || (changed > 0 && !self.unresolved()?.is_empty());
        standing.merged &= changed == 0 && !standing.in_conflict;
        Ok(Assessment { standing, pushed, task: self.task.clone(), refs, edits, history })
    }

    /// The part of its standing that commits alone decide.
    fn history(&self) -> Result<Standing> {
        let (head, commits) = (self.head()?, self.unmerged()?.len());
        let (mut behind, mut conflicts) = (0, 0);
        if let Some(upstream) = self.upstream()? {
            behind = self.behind(&upstream, &head)?;
            if commits > 0 && behind > 0 {
                conflicts = self.conflicts_with(&upstream, &head).len();
            }
        }
        let merged = commits == 0 && head != self.task.start && self.has_merged_commit();
        let has_remote = !self.main.remotes()?.is_empty();
        Ok(Standing { commits, behind, conflicts, merged, has_remote, ..Standing::default() })
    }

    /// History cannot tell a task that was merged by a fast-forward from one that has only caught up
    /// with its base, or has thrown its work away. The reflog has the last commit that it made.
    fn has_merged_commit(&self) -> bool {
        let Task { taken_up, start, branch, .. } = &self.task;
        let search = ["log", "--walk-reflogs", "--max-count=1", "--format=%H", "--extended-regexp"];
        let entry = r"--grep-reflog=^(commit|cherry-pick|revert|am)|\((pick|continue|squash|fixup|reword)\):|: Merge made";
        let last_in = |name: &str| {
            self.here
                .run(&[&search[..], &[entry, name, "--"]].concat())
                .ok()
                .filter(|it| !it.is_empty())
        };
        let taken = || Some(taken_up.as_ref()?.tip.clone()).filter(|tip| tip != start);
        let last =
            last_in("HEAD").or_else(|| last_in(&format!("refs/heads/{branch}"))).or_else(taken);
        last.zip(self.current_bases().ok())
            .is_some_and(|(last, bases)| self.adds_nothing(&last, &bases))
    }

    fn pushed(&self) -> Result<String> {
        let branch = self.task.turned_to.as_ref().unwrap_or(&self.task.branch);
        let pattern = format!("refs/remotes/*/{branch}");
        self.main.run(&["for-each-ref", "--format=%(objectname)", &pattern])
    }
}
