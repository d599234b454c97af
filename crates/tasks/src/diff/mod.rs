//! Changes as a patch, or line by line. No file is so large that it hides another.

mod listing;
mod patch;

use std::collections::HashMap;
use std::hash::Hash;
use std::path::Path;

use rekindle_protocol::methods::{FileChange, LineKind};

use self::listing::Entry;
use crate::git::Git;
use crate::scratch::Scratch;
use crate::snapshot::{Blob, Change, Stamp, Version};
use crate::{Result, WorkingTree};

const LARGEST_PATCH: u64 = 32 << 20;
/// A phone may have to fetch and draw these.
const MOST_LINES: Room = Room { each: 1 << 20, all: 8 << 20 };
/// This many bytes for each line are assumed until a file's patch has been made.
const USUAL_LINE: u64 = 20;

/// Whatever the user's config says, `git apply` takes the result, and its headers are as expected.
const PLAIN: [&str; 13] = [
    "-c",
    "core.quotePath=false",
    "-c",
    "core.bigFileThreshold=32m",
    "-c",
    "diff.autoRefreshIndex=true",
    "diff",
    "--no-color",
    "--no-ext-diff",
    "--no-textconv",
    "--src-prefix=a/",
    "--dst-prefix=b/",
    "--submodule=short",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Counts,
    /// One text, which `git apply` takes.
    Patch,
    /// The lines of each file, for a client to draw.
    Lines,
}

impl Detail {
    /// From a request's `stat` and `lines`.
    pub fn of(stat: bool, lines: bool) -> Self {
        match (stat, lines) {
            (true, _) => Self::Counts,
            (_, true) => Self::Lines,
            _ => Self::Patch,
        }
    }
}

/// The limits are in bytes.
#[derive(Clone, Copy)]
struct Room {
    each: u64,
    all: u64,
}

pub struct Listing {
    pub files: Vec<FileChange>,
    pub patch: Option<String>,
}

/// `changes` are in the order of their paths. `kept` has the objects that the repository lacks.
pub(crate) fn of(
    tree: &WorkingTree,
    kept: Option<&Path>,
    changes: &[Change],
    detail: Detail,
) -> Result<Listing> {
    let known = Vec::from_iter(changes.iter().filter(|it| it.obstacle().is_none()));
    let (mut files, patch) = if known.is_empty() {
        (Vec::new(), (detail == Detail::Patch).then(String::new))
    } else {
        let scratch = Scratch::passing(tree, kept)?;
        against(&scratch, &stage(&scratch, &known)?, detail)?
    };
    files.extend(changes.iter().filter_map(|change| {
        let file =
            FileChange { path: change.path.clone(), left_out: true, ..FileChange::default() };
        Some(file.noting(change.obstacle()?.words()))
    }));
    files.sort_by(|a, b| a.path.cmp(&b.path));
    for file in files.iter_mut().filter(|_| detail == Detail::Lines) {
        let change =
            changes.binary_search_by(|it| it.path.cmp(&file.path)).ok().map(|at| &changes[at]);
        file.digest = Some(digest(tree, file, change));
    }
    Ok(Listing { files, patch })
}

/// Where a file has no lines to show, its contents' id or else its time stands in for them.
fn digest(tree: &WorkingTree, file: &FileChange, change: Option<&Change>) -> String {
    let mut sum = crc32fast::Hasher::new();
    (&file.path, &file.notes).hash(&mut sum);
    let changed =
        file.lines.iter().filter(|it| matches!(it.kind, LineKind::Added | LineKind::Removed));
    changed.for_each(|line| line.text.hash(&mut sum));
    match change.and_then(Change::after) {
        _ if !file.lines.is_empty() => {}
        Some((_, blob)) => blob.hash(&mut sum),
        None => tree
            .git
            .file(&file.path)
            .symlink_metadata()
            .ok()
            .map(|it| Stamp::of(&it))
            .hash(&mut sum),
    }
    format!("{:08x}{:08x}", crc32fast::hash(file.path.as_bytes()), sum.finalize())
}

/// Returns a tree of the files as they were, and leaves the index with the files as they are.
fn stage(scratch: &Scratch, changes: &[&Change]) -> Result<String> {
    let base = scratch.tree_of(changes.iter().filter_map(|it| it.before()))?;
    // Any id will do for a file that git reads from the disk, and this one exists.
    let stand_in = |change: &Change| match (&change.new, change.old.blob()) {
        (Version::OnDisk { is_submodule: true }, _) => Some(Blob::submodule(&base)),
        (Version::OnDisk { .. }, Some(old)) if !old.is_submodule() => Some(old.clone()),
        (Version::OnDisk { .. }, _) => Blob::new("100644", &base),
        (new, _) => new.blob().cloned(),
    };
    let now =
        Vec::from_iter(changes.iter().filter_map(|it| Some((it.path.as_str(), stand_in(it)?))));
    scratch.fill(now.iter().map(|(path, blob)| (*path, blob)))?;
    keep_from_disk(scratch, changes.iter().filter_map(|it| Some(it.after()?.0)))?;
    Ok(base)
}

/// Has git take these files from the index alone.
fn keep_from_disk(scratch: &Scratch, paths: impl Iterator<Item: AsRef<str>>) -> Result<()> {
    scratch.update(&["--assume-unchanged", "--stdin"], paths)
}

fn against(
    scratch: &Scratch,
    base: &str,
    detail: Detail,
) -> Result<(Vec<FileChange>, Option<String>)> {
    let git = &scratch.git;
    let list = ["-z", "--raw", "--no-abbrev", "--numstat", "--find-renames", base, "--"];
    let mut entries = listing::parse(&git.list(&[&PLAIN[..], &list].concat())?);
    measure(git, &mut entries)?;
    if detail == Detail::Counts {
        return Ok((entries.into_iter().map(Entry::described).collect(), None));
    }
    let is_patch = detail == Detail::Patch;
    let room = if is_patch { Room { each: LARGEST_PATCH, all: LARGEST_PATCH } } else { MOST_LINES };
    leave_out(&mut entries, room, |it| guess(it, is_patch));
    hide(scratch, &Vec::from_iter(entries.iter().filter(|it| it.file.left_out)))?;

    let has_moves = entries.iter().any(|it| it.file.from.is_some());
    let mut options = vec![if has_moves { "--find-renames" } else { "--no-renames" }];
    options.extend(is_patch.then_some("--binary"));
    let whole = git.run(&[&PLAIN[..], &options, &[base, "--"]].concat())? + "\n";
    let sections = patch::sections(&whole);
    let section =
        |it: &Entry| sections.get(patch::header(&it.file).as_str()).copied().unwrap_or_default();
    leave_out(&mut entries, room, |it| section(it).len() as u64);
    let shown = entries.iter_mut().filter(|it| !it.file.left_out);
    let patch = is_patch.then(|| shown.map(|it| section(it)).collect());
    for entry in entries.iter_mut().filter(|it| !is_patch && !it.file.left_out) {
        entry.file.lines = patch::lines(section(entry));
    }
    Ok((entries.into_iter().map(Entry::described).collect(), patch))
}

fn measure(git: &Git, entries: &mut [Entry]) -> Result<()> {
    let blobs =
        String::from_iter(entries.iter().flat_map(|it| &it.blobs).map(|id| format!("{id}\n")));
    let sizes = git.fed(blobs).run(&[
        "cat-file",
        "--buffer",
        "--batch-check=%(objectname) %(objectsize)",
    ])?;
    let sizes: HashMap<_, _> = sizes.lines().filter_map(|it| it.split_once(' ')).collect();
    for entry in entries {
        let [old, new] = entry.blobs.each_ref().map(|id| sizes.get(id.as_str())?.parse().ok());
        let on_disk = || Some(git.file(&entry.file.path).symlink_metadata().ok()?.len());
        entry.sizes = [old, new.or_else(|| on_disk().filter(|_| !entry.is_deleted()))]
            .map(Option::unwrap_or_default);
    }
    Ok(())
}

/// How many bytes its patch will have at the least.
fn guess(Entry { file, sizes: [old, new], .. }: &Entry, with_binary: bool) -> u64 {
    match file.added.zip(file.removed) {
        Some((added, removed)) => {
            old.abs_diff(*new).max((added + removed) * USUAL_LINE).min(old + new)
        }
        None if with_binary || *old.max(new) > LARGEST_PATCH => old + new,
        None => 0,
    }
}

/// The smallest are shown first, so that as many as possible are.
fn leave_out(entries: &mut [Entry], room: Room, cost: impl Fn(&Entry) -> u64) {
    let shown = entries.iter_mut().filter(|it| !it.file.left_out);
    let mut costs = Vec::from_iter(shown.map(|entry| (cost(entry), entry)));
    costs.sort_by_key(|it| it.0);
    let mut sum = 0;
    for (cost, entry) in costs {
        sum += cost;
        entry.file.left_out = cost > room.each || sum > room.all;
    }
}

/// Has the index say that these are as the base has them, so that git never reads them.
fn hide(scratch: &Scratch, entries: &[&Entry]) -> Result<()> {
    let old_path = |it: &Entry| it.file.from.clone().unwrap_or(it.file.path.clone());
    let in_base = entries.iter().filter(|it| !it.is_new());
    let gone = entries.iter().map(|it| format!("0 {}\t{}", it.blobs[0], it.file.path));
    let back =
        in_base.clone().map(|it| format!("{} {}\t{}", it.modes[0], it.blobs[0], old_path(it)));
    scratch.update(&["--index-info"], gone.chain(back))?;
    keep_from_disk(scratch, in_base.map(|it| old_path(it)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn large_files_give_way_to_small_ones_wherever_they_stand() {
        let sized = |size| Entry { sizes: [0, size], ..Entry::default() };
        let mut entries = [8, 11, 1, 9, 2].map(sized);
        leave_out(&mut entries, Room { each: 10, all: 12 }, |it| it.sizes[1]);
        assert_eq!(entries.map(|it| it.file.left_out), [false, true, false, true, false]);
    }
}
