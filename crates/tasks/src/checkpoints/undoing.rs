//! Undoes a turn, and redoes it.

use std::path::Path;

use rekindle_os::clock;
use rekindle_protocol::{Code, Error};

use super::Checkpoints;
use super::reversal::{Outcome, Reversal};
use super::turn::{Turn, Undoing};
use crate::scratch::Scratch;
use crate::snapshot::{Blob, Change};
use crate::{Result, WorkingTree, some_of};

pub struct Reverted {
    /// The files that have been changed.
    pub files: Vec<String>,
    pub warnings: Vec<String>,
}

impl Checkpoints {
    /// `tree` is the turn's checkout. Git spares `workplace`, a directory in it, if it becomes empty.
    pub fn undo(&self, tree: &WorkingTree, turn: &Turn, workplace: &Path) -> Result<Reverted> {
        let known = turn.changes.iter().filter(|it| it.obstacle().is_none()).cloned();
        let (submodules, changes): (Vec<_>, Vec<_>) =
            known.partition(|it| it.blobs().any(Blob::is_submodule));
        let reversal = self.plan(tree, &changes, turn)?;
        let undoing = Undoing { at_ms: clock::now_ms(), changes: reversal.changes.clone() };
        // This is stored first, so that a redo can put back what a crash has left half undone.
        self.save_turn(&Turn { undoing: Some(undoing), ..turn.clone() })?;
        let mut done =
            self.revert(tree, reversal, workplace).inspect_err(|_| _ = self.save_turn(turn))?;

        done.warnings.extend(turn.caveats());
        done.warnings.extend(
            submodules.iter().map(|it| format!("the submodule {} stays as it is", it.path)),
        );
        done.warnings.extend(turn.has_moved_head.then(|| {
            "the turn made a commit or changed branch; that stays, and only the files are changed".to_owned()
        }));
        Ok(done)
    }

    pub fn redo(&self, tree: &WorkingTree, turn: &Turn, workplace: &Path) -> Result<Reverted> {
        let changes = turn.undoing.as_ref().map_or(&[][..], |it| &it.changes);
        let done = self.revert(tree, self.plan(tree, changes, turn)?, workplace)?;
        self.save_turn(&Turn { undoing: None, ..turn.clone() })?;
        Ok(done)
    }

    fn plan(&self, tree: &WorkingTree, changes: &[Change], turn: &Turn) -> Result<Reversal> {
        self.require_contents(tree, turn, changes)?;
        let files = match Reversal::of(Scratch::keeping(tree, &self.objects())?, changes)? {
            Outcome::Possible(reversal) => return Ok(*reversal),
            Outcome::Conflicts(files) => some_of(&files),
        };
        let verb = if turn.undoing.is_some() { "redone" } else { "undone" };
        let message = format!(
            "turn {} cannot be {verb}, because it conflicts with later changes to {files}; nothing was changed",
            turn.number,
        );
        Err(Error::new(
            Code::MergeConflict,
            message,
            "take back those changes first, or ask the agent",
        ))
    }

    fn revert(&self, tree: &WorkingTree, reversal: Reversal, workplace: &Path) -> Result<Reverted> {
        reversal.carry_out(workplace)?;
        // If this fails, the next turn only has an older snapshot to fall back on.
        _ = self.prepare(tree, clock::now_ms(), false);
        let filtered = (!reversal.filtered.is_empty()).then(|| {
            format!(
                "{}: left as it is, since a git filter would drop a part of it",
                some_of(&reversal.filtered)
            )
        });
        let files = reversal.changes.into_iter().map(|it| it.path).collect();
        Ok(Reverted { files, warnings: Vec::from_iter(filtered) })
    }
}
