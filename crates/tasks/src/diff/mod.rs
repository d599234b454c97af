//! A checkout's changes against a commit, file by file. No file is so large that it hides another.

mod listing;
mod patch;

use std::collections::HashMap;

use rekindle_protocol::methods::FileChange;

use self::listing::Entry;
use crate::git::Git;
use crate::{Result, nul_ended};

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

/// The limits are in bytes.
#[derive(Clone, Copy)]
struct Room {
    each: u64,
    all: u64,
}

/// `git` has an index of its own, which this changes.
pub(crate) fn against(
    git: &Git,
    base: &str,
    detail: Detail,
) -> Result<(Vec<FileChange>, Option<String>)> {
    let list = ["-z", "--raw", "--no-abbrev", "--numstat", "--find-renames", base, "--"];
    let mut entries = listing::parse(&git.list(&[&PLAIN[..], &list].concat())?);
    measure(git, &mut entries)?;
    if detail == Detail::Counts {
        return Ok((entries.into_iter().map(Entry::described).collect(), None));
    }
    let is_patch = detail == Detail::Patch;
    let room = if is_patch { Room { each: LARGEST_PATCH, all: LARGEST_PATCH } } else { MOST_LINES };
    leave_out(&mut entries, room, |it| guess(it, is_patch));
    hide(git, &Vec::from_iter(entries.iter().filter(|it| it.file.left_out)))?;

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
    let blobs: String = entries.iter().map(|it| format!("{}\n", it.old_blob)).collect();
    let sizes = git.fed(blobs).run(&[
        "cat-file",
        "--buffer",
        "--batch-check=%(objectname) %(objectsize)",
    ])?;
    let sizes: HashMap<_, _> = sizes.lines().filter_map(|it| it.split_once(' ')).collect();
    for entry in entries {
        let old = sizes.get(entry.old_blob.as_str()).and_then(|size| size.parse().ok());
        let new = git.file(&entry.file.path).symlink_metadata();
        entry.sizes = [old, new.ok().map(|it| it.len())].map(Option::unwrap_or_default);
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
fn hide(git: &Git, entries: &[&Entry]) -> Result<()> {
    let old_path = |it: &Entry| it.file.from.clone().unwrap_or(it.file.path.clone());
    let in_base = entries.iter().filter(|it| !it.is_new());
    let gone = entries.iter().map(|it| format!("0 {}\t{}", it.old_blob, it.file.path));
    let back =
        in_base.clone().map(|it| format!("{} {}\t{}", it.modes[0], it.old_blob, old_path(it)));
    git.fed(nul_ended(gone.chain(back))).run(&["update-index", "-z", "--index-info"])?;
    let unread = ["update-index", "--assume-unchanged", "-z", "--stdin"];
    git.fed(nul_ended(in_base.map(|it| old_path(it)))).run(&unread).map(drop)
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
