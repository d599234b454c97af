//! Takes changes back. The result is merged apart from the checkout, so a conflict changes nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::git::{Git, Trial};
use crate::scratch::Scratch;
use crate::snapshot::{Blob, Change, Stamp};
use crate::{Result, nul_ended};

/// The way from the files as they are to the files without some changes.
pub(super) struct Reversal {
    scratch: Scratch,
    /// Both trees have only the files in question.
    present: String,
    wanted: String,
    pub(super) changes: Vec<Change>,
    /// These files are left out, because git could not write them again as they are.
    pub(super) filtered: Vec<String>,
}

pub(super) enum Outcome {
    Possible(Box<Reversal>),
    Conflicts(Vec<String>),
}

impl Reversal {
    pub(super) fn of(scratch: Scratch, changes: &[Change]) -> Result<Outcome> {
        let stamps = stamps_of(&scratch.git, changes);
        scratch.fill(
            changes.iter().filter_map(Change::after).filter(|it| stamps.contains_key(it.0)),
        )?;
        let mut old = scratch.read_files(&Vec::from_iter(stamps.keys().copied()))?;
        let filtered = with_lossy_filter(&scratch.git, &old)?;
        old.retain(|path, _| !filtered.contains(path));
        let changes = || changes.iter().filter(|it| !filtered.contains(&it.path));

        let before = scratch.tree_of(changes().filter_map(Change::before))?;
        let after = scratch.tree_of(changes().filter_map(Change::after))?;
        let present = scratch.tree_of(old.iter().map(|(path, blob)| (path.as_str(), blob)))?;
        // A driver such as `union`, which an attribute may name, would hide a conflict.
        let wanted = match merge(&scratch.without_files()?, &after, &present, &before)? {
            Trial::Tree(tree) => tree,
            Trial::Conflicts(files) => return Ok(Outcome::Conflicts(files)),
        };
        scratch.git.run(&["read-tree", &wanted])?;
        let mut new = scratch.entries()?;
        let change = |it: &Change| Change {
            path: it.path.clone(),
            old: old.remove(&it.path).into(),
            new: new.remove(&it.path).into(),
            permissions: stamps
                .get(it.path.as_str())
                .and_then(|it| it.permissions)
                .or(it.permissions),
        };
        let changes = Vec::from_iter(changes().map(change).filter(|it| it.old != it.new));
        Ok(match blocked(&scratch.git, &changes) {
            files if !files.is_empty() => Outcome::Conflicts(files),
            _ => Outcome::Possible(Self { scratch, present, wanted, changes, filtered }.into()),
        })
    }

    pub(super) fn carry_out(&self, workplace: &Path) -> Result<()> {
        let Self { scratch: Scratch { git, .. }, present, wanted, changes, .. } = self;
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
        outcome.map(drop)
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

/// The files of which a filter keeps a part from git, as one may the outputs of a notebook.
fn with_lossy_filter(git: &Git, files: &BTreeMap<String, Blob>) -> Result<Vec<String>> {
    let filters =
        git.fed(nul_ended(files.keys())).list(&["check-attr", "-z", "--stdin", "filter"])?;
    let mut lossy = Vec::new();
    for [path, ..] in filters.as_chunks::<3>().0.iter().filter(|[_, _, it]| it != "unspecified") {
        let Some(blob) = files.get(path).filter(|_| !git.file(path).is_symlink()) else { continue };
        let written =
            git.spawn("git", &["cat-file", "--filters", &format!("--path={path}"), &blob.id])?;
        if fs::read(git.file(path)).ok() != Some(written.stdout) {
            lossy.push(path.clone());
        }
    }
    Ok(lossy)
}

/// Merges the changes from the tree `base` to each of the other two.
fn merge(git: &Git, base: &str, ours: &str, theirs: &str) -> Result<Trial> {
    let base = git.scratch_commit(base, &[])?;
    let [ours, theirs] = [ours, theirs].map(|tree| git.scratch_commit(tree, &[&base]));
    // In trees of a few files, any directory would seem to have moved as a whole.
    git.configured(&["merge.directoryRenames=false", "merge.default=text"])
        .merge_trees(&ours?, &theirs?)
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
