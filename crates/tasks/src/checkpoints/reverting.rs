//! Takes changes back. The result is merged apart from the checkout, so a conflict changes nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use rekindle_os::clock;
use rekindle_protocol::methods::Undone;
use rekindle_protocol::{Code, Error};
use walkdir::WalkDir;

use super::Checkpoints;
use super::turn::{Turn, Undoing};
use crate::git::{Git, Trial};
use crate::scratch::Scratch;
use crate::snapshot::{Blob, Change, LARGEST_FILE, Stamp};
use crate::{Result, WorkingTree, nul_ended, some_of};

impl Checkpoints {
    /// `tree` is the turn's checkout. Git spares `workplace`, a directory in it, if it becomes empty.
    pub fn undo(&self, tree: &WorkingTree, turn: &Turn, workplace: &Path) -> Result<Undone> {
        let (changes, others): (Vec<_>, Vec<_>) = turn
            .changes
            .iter()
            .cloned()
            .partition(|it| it.obstacle().is_none() && !it.blobs().any(Blob::is_submodule));
        let reversal = self.plan(tree, &changes, turn)?;
        let undoing = Undoing { at_ms: clock::now_ms(), changes: reversal.changes.clone() };
        // This is stored first, so that a redo can put back what a crash has left half undone.
        self.save_turn(&Turn { undoing: Some(undoing), ..turn.clone() })?;
        let files = reversal.carry_out(workplace).inspect_err(|_| _ = self.save_turn(turn))?;

        let mut warnings = turn.caveats();
        let submodules = others.iter().filter(|it| it.obstacle().is_none());
        warnings.extend(submodules.map(|it| format!("the submodule {} stays as it is", it.path)));
        warnings.extend(turn.has_moved_head.then(|| {
            "the turn made a commit or changed branch; that stays, and only the files are changed".to_owned()
        }));
        Ok(Undone { turn: turn.number, files, warnings })
    }

    pub fn redo(&self, tree: &WorkingTree, turn: &Turn, workplace: &Path) -> Result<Undone> {
        let changes = turn.undoing.as_ref().map_or(&[][..], |it| &it.changes);
        let files = self.plan(tree, changes, turn)?.carry_out(workplace)?;
        self.save_turn(&Turn { undoing: None, ..turn.clone() })?;
        Ok(Undone { turn: turn.number, files, warnings: Vec::new() })
    }

    fn plan(&self, tree: &WorkingTree, changes: &[Change], turn: &Turn) -> Result<Reversal> {
        self.require_contents(tree, turn, changes)?;
        let scratch = Scratch::keeping(tree, &self.objects())?;
        Reversal::of(scratch, changes)?.map_err(|files| {
            let verb = if turn.undoing.is_some() { "redone" } else { "undone" };
            let message = format!(
                "turn {} cannot be {verb}, because it conflicts with later changes to {}; nothing was changed",
                turn.number,
                some_of(&files)
            );
            Error::new(Code::MergeConflict, message, "take back those changes first, or ask the agent")
        })
    }
}

/// The way from the files as they are to the files without some changes.
struct Reversal {
    scratch: Scratch,
    /// Both trees have only the files in question.
    present: String,
    wanted: String,
    changes: Vec<Change>,
}

impl Reversal {
    /// The inner error has the files that conflict.
    fn of(scratch: Scratch, changes: &[Change]) -> Result<std::result::Result<Self, Vec<String>>> {
        let stamps = stamps_of(&scratch.git, changes);
        let too_large = stamps.iter().filter(|(_, stamp)| stamp.bytes > LARGEST_FILE);
        let too_large = Vec::from_iter(too_large.map(|(path, _)| path.to_string()));
        if !too_large.is_empty() {
            return Ok(Err(too_large));
        }
        scratch.fill(changes.iter().filter_map(Change::before))?;
        let before = scratch.write_tree()?;
        scratch.fill(changes.iter().filter_map(Change::after))?;
        let after = scratch.write_tree()?;
        scratch.fill(
            changes.iter().filter_map(Change::after).filter(|it| stamps.contains_key(it.0)),
        )?;
        let mut old = scratch.read_files(&Vec::from_iter(stamps.keys().copied()))?;
        let present = scratch.write_tree()?;

        let wanted = match merge(&scratch.git, &after, &present, &before)? {
            Trial::Tree(tree) => tree,
            Trial::Conflicts(files) => return Ok(Err(files)),
        };
        scratch.git.run(&["read-tree", &wanted])?;
        let mut new = scratch.entries()?;
        let change = |it: &Change| Change {
            path: it.path.clone(),
            old: old.remove(&it.path).into(),
            new: new.remove(&it.path).into(),
            permissions: stamps.get(it.path.as_str()).map(|it| it.permissions).or(it.permissions),
        };
        let changes = Vec::from_iter(changes.iter().map(change).filter(|it| it.old != it.new));
        let blocked = blocked(&scratch.git, &changes);
        Ok(if blocked.is_empty() {
            Ok(Self { scratch, present, wanted, changes })
        } else {
            Err(blocked)
        })
    }

    /// Returns the files that it has changed.
    fn carry_out(self, workplace: &Path) -> Result<Vec<String>> {
        let Self { scratch: Scratch { git, .. }, present, wanted, changes } = &self;
        git.run(&["read-tree", present])?;
        git.run(&["update-index", "-q", "--refresh"])?;
        let converted = with_converted_endings(git)?;
        let inside = git.at(workplace).with("GIT_WORK_TREE", git.directory());
        // The trial refuses a file that has been edited since it was read.
        inside.run(&["read-tree", "-m", "-u", "--dry-run", present, wanted])?;
        let outcome = inside.run(&["read-tree", "-m", "-u", present, wanted]);
        if outcome.is_err() {
            // A filter has failed, or the disk is full.
            git.run(&["read-tree", wanted])?;
            inside.run(&["read-tree", "--reset", "-u", present])?;
        }
        let written = changes.iter().filter_map(Change::after).map(|it| it.0);
        let converted = Vec::from_iter(written.filter(|it| converted.contains(*it)));
        if outcome.is_ok() && !converted.is_empty() {
            // Git writes a file again only if the index has no time for it.
            git.run(&["read-tree", wanted])?;
            let git = git.configured(&["core.autocrlf=true"]).fed(nul_ended(converted));
            git.run(&["checkout-index", "--force", "-z", "--stdin"])?;
        }
        changes.iter().for_each(|it| _ = restore_permissions(&git.file(&it.path), it.permissions));
        outcome.map(|_| changes.iter().map(|it| it.path.clone()).collect())
    }
}

/// The files in question that exist. One that is reached through a link is another file.
fn stamps_of<'a>(git: &Git, changes: &'a [Change]) -> BTreeMap<&'a str, Stamp> {
    let stamp = |change: &'a Change| {
        let file = git.file(&change.path);
        let metadata = file.symlink_metadata().ok().filter(|it| it.is_file() || it.is_symlink())?;
        let is_direct = !directories_above(git, &file).any(Path::is_symlink);
        is_direct.then(|| (change.path.as_str(), Stamp::of(&metadata)))
    };
    changes.iter().filter_map(stamp).collect()
}

fn directories_above<'a>(git: &'a Git, file: &'a Path) -> impl Iterator<Item = &'a Path> {
    file.ancestors().skip(1).take_while(|it| *it != git.directory())
}

/// Merges the changes from the tree `base` to each of the other two.
fn merge(git: &Git, base: &str, ours: &str, theirs: &str) -> Result<Trial> {
    let base = git.scratch_commit(base, &[])?;
    let [ours, theirs] = [ours, theirs].map(|tree| git.scratch_commit(tree, &[&base]));
    // In trees of a few files, any directory would seem to have moved as a whole.
    git.configured(&["merge.directoryRenames=false"]).merge_trees(&ours?, &theirs?)
}

/// The files to be made whose place is taken by something else. Git would overwrite it if it is ignored.
fn blocked(git: &Git, changes: &[Change]) -> Vec<String> {
    let deleted = changes.iter().filter(|it| it.after().is_none());
    let deleted = BTreeSet::<PathBuf>::from_iter(deleted.map(|it| git.file(&it.path)));
    let stays = |path: &Path| {
        path.symlink_metadata().is_ok_and(|it| !it.is_dir()) && !deleted.contains(path)
    };
    let is_blocked = |change: &&Change| {
        let file = git.file(&change.path);
        let is_behind_deleted = directories_above(git, &file).any(|it| deleted.contains(it));
        let mut within = WalkDir::new(&file).follow_root_links(false).into_iter().flatten();
        !is_behind_deleted
            && (directories_above(git, &file).any(stays) || within.any(|it| stays(it.path())))
    };
    changes
        .iter()
        .filter(|it| it.before().is_none())
        .filter(is_blocked)
        .map(|it| it.path.clone())
        .collect()
}

/// The files that have CRLF on disk, which git turns into LF as it reads them and may not turn back.
fn with_converted_endings(git: &Git) -> Result<BTreeSet<String>> {
    let parse = |entry: &String| {
        let (endings, path) = entry.split_once('\t')?;
        endings.split_whitespace().take(2).eq(["i/lf", "w/crlf"]).then(|| path.to_owned())
    };
    Ok(git.list(&["ls-files", "-z", "--eol"])?.iter().filter_map(parse).collect())
}

/// Git has said whether it is executable, and the rest is as it was.
fn restore_permissions(file: &Path, earlier: Option<u32>) -> Option<()> {
    let (now, plain) = (file.symlink_metadata().ok().filter(|it| it.is_file())?, earlier? & 0o666);
    let executable = if now.permissions().mode() & 0o100 == 0 { 0 } else { (plain & 0o444) >> 2 };
    fs::set_permissions(file, Permissions::from_mode(plain | executable)).ok()
}
