//! Which of a task's commits a branch has already, by whichever way they got there.
//!
//! Git's history does not show a squash. Left to itself, git would compare with where the task
//! began, and so miss a later commit that undoes something.

use rekindle_model::{Squash, Task};
use rekindle_protocol::{Code, Error};

use super::Worktree;
use super::squashes;
use crate::Result;
use crate::git::Trial;

/// This many commits of the base are searched for a squash that we did not make.
const MOST_SEARCHED: &str = "--max-count=1000";

impl Worktree {
    /// The commits that the task's base and target are at now.
    pub(super) fn current_bases(&self) -> Result<Vec<String>> {
        let Task { base, target, .. } = &self.task;
        let target = target.as_deref().map(|branch| self.main.tip_of(branch)).transpose()?;
        let base = base.starts_with("refs/").then(|| self.main.commit_of(base)).transpose()?;
        let mut tips = Vec::from_iter([base, target].into_iter().flatten().flatten());
        tips.dedup();
        Ok(tips)
    }

    /// The commits whose history is not the task's own.
    pub(crate) fn bases(&self) -> Result<Vec<String>> {
        Ok(self
            .current_bases()?
            .into_iter()
            .chain(self.main.commit_of(&self.task.start)?)
            .collect())
    }

    /// The commits that no base has, each as a short id and a subject.
    pub(super) fn unmerged(&self) -> Result<Vec<String>> {
        let head = self.listed()?.map(|listed| listed.head);
        let mut tips = Vec::from_iter(head.into_iter().chain(self.branch_tip()));
        tips.dedup();
        let (bases, mut range) = (self.bases()?, Vec::new());
        for tip in tips {
            if self.main.commit_of(&tip)?.is_some()
                && let Some(merged) = self.merged_commits(&tip, &bases)
            {
                range.extend(merged.iter().map(|commit| format!("^{commit}")));
                range.push(tip);
            }
        }
        if range.is_empty() {
            return Ok(range);
        }
        self.log(&Vec::from_iter(range.iter().map(String::as_str)))
    }

    /// Each commit as a short id and a subject.
    pub(super) fn log(&self, range: &[&str]) -> Result<Vec<String>> {
        self.main.list(&[&["log", "-z", "--no-show-signature", "--format=%h %s"], range].concat())
    }

    /// The commit after which the worktree's changes are its own, and not merged.
    pub(super) fn fork_point(&self) -> Result<String> {
        let (bases, head) = (self.bases()?, self.head()?);
        let arguments = ["merge-base", &head].into_iter().chain(bases.iter().map(String::as_str));
        let mut point =
            self.here.ask(&Vec::from_iter(arguments))?.unwrap_or(self.task.start.clone());
        for squashed in bases.iter().filter_map(|base| self.squashed_into(base, &head).ok()?) {
            if self.main.is_ancestor(&point, &squashed)? {
                point = squashed;
            }
        }
        Ok(point)
    }

    /// Whether one of `bases` has all of its changes already.
    pub(super) fn adds_nothing(&self, tip: &str, bases: &[String]) -> bool {
        self.merged_commits(tip, bases).is_none()
    }

    /// The commits after which the work of `tip` is not merged, or `None` if a base has all of it.
    fn merged_commits(&self, tip: &str, bases: &[String]) -> Option<Vec<String>> {
        let mut merged = bases.to_vec();
        for base in bases {
            let has = |commit| self.main.is_ancestor(commit, base).unwrap_or(false);
            if has(tip) || self.task.squashes.iter().any(|it| it.head == tip && has(&it.commit)) {
                return None;
            }
            // Commits that undo each other are still work, as long as the base has not moved.
            if !self.main.is_ancestor(base, tip).unwrap_or(true)
                && let Ok(squashed) = self.squashed_into(base, tip)
            {
                if self.changes_nothing(base, squashed.as_deref(), tip) {
                    return None;
                }
                merged.extend(squashed);
            }
        }
        Some(merged)
    }

    /// The last commit of `tip` whose changes `base` has, though it lacks the commit.
    pub(super) fn squashed_into(&self, base: &str, tip: &str) -> Result<Option<String>> {
        if self.main.is_ancestor(base, tip)? {
            return Ok(None);
        }
        let ours = self.squashed_by_us(base, tip)?;
        let (head, commit) = ours.map(|it| (it.head, it.commit)).unzip();
        let own =
            self.raw_log(&[&[tip, "--not", base][..], head.as_deref().as_slice()].concat())?;
        if own.is_empty() {
            return Ok(head);
        }
        let theirs =
            [&[MOST_SEARCHED, base, "--not", tip][..], commit.as_deref().as_slice()].concat();
        let has_it = |theirs: &str, after: Option<&str>, own: &str| {
            self.changes_nothing(theirs, after.or(head.as_deref()), own)
        };
        Ok(squashes::last_squashed(&own, &self.raw_log(&theirs)?, has_it).or(head))
    }

    fn squashed_by_us(&self, base: &str, tip: &str) -> Result<Option<Squash>> {
        let has = |newer, older| self.main.is_ancestor(older, newer).unwrap_or(false);
        let Some(Squash { head, commit }) =
            self.task.squashes.iter().rfind(|it| has(base, &it.commit))
        else {
            return Ok(None);
        };
        if has(tip, head) {
            Ok(Some(Squash { head: head.clone(), commit: commit.clone() }))
        } else if has(tip, commit) || has(base, tip) {
            Ok(None)
        } else if self.main.tree_of(head).ok() == Some(self.main.tree_of(tip)?) {
            Ok(Some(Squash { head: tip.to_owned(), commit: commit.clone() }))
        } else {
            // What it now lacks may have been taken out on purpose, or be left to the squash.
            let (name, target) = (self.task.name(), self.task.target.as_deref().unwrap_or(base));
            let message =
                format!("the commits of {name} were rewritten after they had been squashed");
            let hint = format!("merge {target} in the task, and check what that brings back");
            Err(Error::new(Code::MergeConflict, message, hint))
        }
    }

    fn raw_log(&self, range: &[&str]) -> Result<Vec<squashes::Commit>> {
        let log = ["log", "-z", "--reverse", "--first-parent", "-m", "--raw", "--no-abbrev"];
        let form = ["--no-renames", "--no-show-signature", "--format=%H"];
        self.main.list(&[&log[..], &form, range].concat()).map(squashes::parse)
    }

    fn changes_nothing(&self, base: &str, squashed: Option<&str>, tip: &str) -> bool {
        squashed == Some(tip)
            || matches!(self.try_merge(base, squashed, tip),
                Ok(Trial::Tree(tree)) if self.main.tree_of(base).is_ok_and(|own| own == tree))
    }

    /// Merges without touching any ref or file, as if `squashed` had been merged into `base` in the
    /// ordinary way.
    pub(super) fn try_merge(&self, base: &str, squashed: Option<&str>, tip: &str) -> Result<Trial> {
        let ours = match squashed {
            Some(it) => self.main.scratch_commit(&self.main.tree_of(base)?, &[base, it])?,
            None => base.to_owned(),
        };
        self.main.merge_trees(&ours, tip)
    }
}
