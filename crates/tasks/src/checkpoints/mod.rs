//! What each of a pane's turns has changed, in a directory that is apart from the repository.
//!
//! Only the latest snapshot is stored. A turn that ends is stored as the difference from that one.
//! The caller sees to it that one thread at a time changes a pane's checkpoints.

mod files;
mod reversal;
mod turn;
mod undoing;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rekindle_model::Escaped;
use rekindle_os::clock;
use rekindle_protocol::{Code, Error};
use serde::{Deserialize, Serialize};

pub use self::turn::Turn;
pub use self::undoing::Reverted;
use crate::scratch::Scratch;
use crate::snapshot::{Change, Snapshot};
use crate::{Detail, Result, Survey, WorkingTree, diff};

/// A snapshot is as good as one of the turn's start if it was made for a prompt this shortly before.
const FRESH_MS: u64 = 3000;
/// If a snapshot is later than this, as when no server ran, its late files are most of the turn's, and
/// one of them may well have an edit from before the turn.
const LONG_MS: i64 = 30_000;
/// The kernel gives files the time of its last tick, so a turn's first write may seem older than the turn.
const TICK_MS: i64 = 10;

pub struct Checkpoints(pub PathBuf);

/// The latest snapshot, and how far the pane's turns have been followed.
#[derive(Default, Serialize, Deserialize)]
pub struct Progress {
    /// The last turn that has been begun, or passed over.
    pub turn: u64,
    /// That turn, until it has ended. The snapshot is then of its start.
    pub open: Option<Turn>,
    latest: Option<Latest>,
}

#[derive(Serialize, Deserialize)]
struct Latest {
    #[serde(with = "Escaped")]
    checkout: PathBuf,
    /// The time that it is of, and the later one at which it was taken.
    moment_ms: i64,
    taken_ms: i64,
    is_for_prompt: bool,
    snapshot: Snapshot,
    /// The files that had changed again by the time that it was taken.
    late: Vec<String>,
}

impl Progress {
    pub fn has_begun(&self) -> bool {
        self.latest.is_some()
    }

    pub fn has_snapshot_around(&self, directory: &Path) -> bool {
        let real = directory.canonicalize().unwrap_or_default();
        self.latest.as_ref().is_some_and(|it| real.starts_with(&it.checkout))
    }

    fn latest_of(&self, tree: &WorkingTree) -> Option<&Latest> {
        self.latest.as_ref().filter(|it| it.checkout == tree.top())
    }
}

impl Checkpoints {
    /// Takes a snapshot between turns, from which the next can start if its own comes too late.
    pub fn prepare(&self, tree: &WorkingTree, moment_ms: i64, is_for_prompt: bool) -> Result<()> {
        let progress = self.progress();
        if progress.latest_of(tree).is_some_and(|it| it.moment_ms > moment_ms) {
            return Ok(());
        }
        let latest = Latest { is_for_prompt, ..self.take(tree, &progress, moment_ms)? };
        self.save_progress(&Progress { latest: Some(latest), ..progress })
    }

    /// `others` names the other agents in the checkout.
    pub fn begin(
        &self,
        tree: &WorkingTree,
        number: u64,
        began_ms: i64,
        others: &[String],
    ) -> Result<()> {
        let (mut progress, mut turn) = (self.progress(), Turn::new(number, tree.top()));
        let is_fresh = |it: &Latest| it.is_for_prompt && it.moment_ms.abs_diff(began_ms) < FRESH_MS;
        if !progress.latest_of(tree).is_some_and(is_fresh) {
            progress.latest = Some(self.take(tree, &progress, began_ms - TICK_MS)?);
        }
        turn.others.extend(others.iter().cloned());
        turn.inexact.extend(progress.latest.iter().flat_map(|it| it.late.clone()));
        if progress.latest.as_ref().is_some_and(|it| it.moment_ms + LONG_MS < it.taken_ms) {
            turn.doubtful.clone_from(&turn.inexact);
        }
        self.save_progress(&Progress { turn: number, open: Some(turn), ..progress })
    }

    /// Ends the open turn. `tree` is that turn's checkout.
    pub fn end(&self, tree: &WorkingTree, ended_ms: i64, others: &[String]) -> Result<()> {
        let progress = self.progress();
        let Some((mut turn, start)) = progress.open.clone().zip(progress.latest_of(tree)) else {
            return Err(checkout_is_gone());
        };
        let end = self.take(tree, &progress, ended_ms)?;
        turn.changes = Change::between(&tree.git, &start.snapshot, &end.snapshot)?;
        let moved = self.moved(tree, &turn.changes)?;
        let unmoved = turn.changes.iter_mut().filter(|it| !moved.contains(&it.path));
        unmoved.for_each(|it| it.spare_if_older(&tree.git, start.moment_ms));
        turn.moves = moved.len();
        turn.has_moved_head = start.snapshot.head != end.snapshot.head;
        turn.others.extend(others.iter().cloned());
        turn.inexact.extend(end.late.iter().cloned());
        self.save_turn(&turn)?;
        self.save_progress(&Progress { open: None, latest: Some(end), ..progress })?;
        self.make_room()
    }

    /// Goes on to the next turn, and keeps why this one has no checkpoint if that was a fault.
    pub fn pass_over(&self, number: u64, problem: Option<String>) -> Result<()> {
        if problem.is_some() {
            self.save_turn(&Turn { problem, ..Turn::new(number, "".as_ref()) })?;
        }
        self.save_progress(&Progress { turn: number, open: None, ..self.progress() })?;
        self.make_room()
    }

    /// What a turn that has ended changed. `tree` is its checkout.
    pub fn diff(&self, tree: &WorkingTree, turn: &Turn, detail: Detail) -> Result<diff::Listing> {
        self.require_contents(tree, turn, &turn.changes)?;
        diff::of(tree, Some(&self.objects()), &turn.changes, detail)
    }

    /// What the open turn has changed so far.
    pub fn diff_so_far(&self, now: &Survey<'_>, detail: Detail) -> Result<diff::Listing> {
        let start = self.progress().latest.map_or(now.snapshot.clone(), |it| it.snapshot);
        let changes = Change::between(&now.tree.git, &start, &now.snapshot)?;
        diff::of(now.tree, Some(&self.objects()), &changes, detail)
    }

    /// The new paths of the files that have moved within the checkout.
    fn moved(&self, tree: &WorkingTree, changes: &[Change]) -> Result<BTreeSet<String>> {
        if changes.iter().all(|it| it.before().is_some())
            || changes.iter().all(|it| it.after().is_some())
        {
            return Ok(BTreeSet::new());
        }
        let files = diff::of(tree, Some(&self.objects()), changes, Detail::Counts)?.files;
        Ok(files.into_iter().filter(|it| it.from.is_some()).map(|it| it.path).collect())
    }

    fn take(&self, tree: &WorkingTree, progress: &Progress, moment_ms: i64) -> Result<Latest> {
        let (earlier, moment_ms) = (progress.latest_of(tree), moment_ms.min(clock::now_ms()));
        let mut snapshot = Snapshot::survey(tree)?;
        self.create()?;
        let scratch = Scratch::keeping(tree, &self.objects())?;
        snapshot.keep(&scratch, earlier.map(|it| (&it.snapshot, it.moment_ms)))?;
        // The earlier snapshot's commit is gone if the repository has been made anew.
        let late = snapshot
            .wind_back(&tree.git, moment_ms, earlier.map(|it| &it.snapshot))
            .or_else(|_| snapshot.wind_back(&tree.git, moment_ms, None))?;
        Ok(Latest {
            checkout: tree.top().to_owned(),
            moment_ms,
            taken_ms: clock::now_ms(),
            is_for_prompt: false,
            snapshot,
            late,
        })
    }
}

/// Git has found another checkout around the directory of the turn's own.
fn checkout_is_gone() -> Error {
    Error::new(Code::Git, "the turn's checkout is no longer one", "put its `.git` back")
}
