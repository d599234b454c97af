//! What is kept of one turn, and what its reader has to know about that.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rekindle_model::Escaped;
use serde::{Deserialize, Serialize};

use crate::snapshot::{Change, Reason};
use crate::some_of;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Turn {
    pub number: u64,
    #[serde(with = "Escaped")]
    pub checkout: PathBuf,
    /// Why it has no checkpoint.
    pub problem: Option<String>,
    pub(super) changes: Vec<Change>,
    /// How many pairs of those are one file that has moved.
    pub(super) moves: usize,
    /// The other agents that were in the checkout.
    pub(super) others: BTreeSet<String>,
    /// The files that changed between the turn's start or end and its snapshot.
    pub(super) inexact: BTreeSet<String>,
    /// Of those, the ones whose changes may well include some from before the turn.
    pub(super) doubtful: BTreeSet<String>,
    pub(super) has_moved_head: bool,
    pub(super) undoing: Option<Undoing>,
}

/// What an undo did to the files.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Undoing {
    pub(super) at_ms: i64,
    pub(super) changes: Vec<Change>,
}

impl Turn {
    pub(super) fn new(number: u64, checkout: &Path) -> Self {
        Self { number, checkout: checkout.to_owned(), ..Self::default() }
    }

    /// How many files it has changed.
    pub fn files(&self) -> usize {
        self.changes.len().saturating_sub(self.moves)
    }

    /// When it was undone, in milliseconds since 1970, if it still is.
    pub fn undone_ms(&self) -> Option<i64> {
        self.undoing.as_ref().map(|it| it.at_ms)
    }

    /// The files in which an undo might take back edits from before the turn too, in words.
    pub fn doubt(&self) -> Option<String> {
        let changed =
            self.changes.iter().filter(|it| it.obstacle().is_none()).map(|it| it.path.clone());
        let files = Vec::from_iter(changed.filter(|it| self.doubtful.contains(it)));
        (!files.is_empty()).then(|| some_of(&files))
    }

    /// Why its changes may be more or less than its agent's own work.
    pub fn caveats(&self) -> Vec<String> {
        let some_of_set = |it: &BTreeSet<String>| some_of(&Vec::from_iter(it.iter().cloned()));
        let shared = (!self.others.is_empty()).then(|| {
            let others = some_of_set(&self.others);
            format!("this checkout was shared with {others}, so the turn's diff may hold the work of both")
        });
        let inexact = (!self.inexact.is_empty()).then(|| {
            let files = some_of_set(&self.inexact);
            format!("{files} changed before a checkpoint could be taken, so the turn's diff may be inexact there")
        });
        let mut unkept = BTreeMap::<Reason, Vec<String>>::new();
        for change in &self.changes {
            change
                .obstacle()
                .into_iter()
                .for_each(|why| unkept.entry(why).or_default().push(change.path.clone()));
        }
        let unkept = unkept.into_iter().map(|(why, files)| {
            format!("{}: {}, so no undo changes it", some_of(&files), why.words())
        });
        shared.into_iter().chain(inexact).chain(unkept).collect()
    }
}
