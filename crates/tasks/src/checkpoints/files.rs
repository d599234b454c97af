//! The checkpoints' files, and their bounds.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use rekindle_os::file::{self, Durability};
use rekindle_protocol::{Code, Error};
use serde::Serialize;
use serde::de::DeserializeOwned;
use walkdir::WalkDir;

use super::{Checkpoints, Progress, Turn};
use crate::scratch::Scratch;
use crate::snapshot::Change;
use crate::{Result, WorkingTree};

const MOST_TURNS: usize = 100;
const MOST_BYTES: u64 = 128 << 20;
/// What a file takes on disk at the least.
const BLOCK: u64 = 4096;

impl Checkpoints {
    pub fn progress(&self) -> Progress {
        read(&self.0.join("progress.json")).unwrap_or_default()
    }

    /// Those that have ended, oldest first.
    pub fn turns(&self) -> Vec<Turn> {
        let files = fs::read_dir(self.0.join("turns")).into_iter().flatten().flatten();
        let whole =
            files.map(|it| it.path()).filter(|it| it.extension().is_some_and(|it| it == "json"));
        let mut turns = Vec::from_iter(whole.filter_map(|it| read::<Turn>(&it)));
        turns.sort_by_key(|it| it.number);
        turns
    }

    pub(super) fn objects(&self) -> PathBuf {
        self.0.join("objects")
    }

    /// The directory above is not made, so that a pane that has been closed stays gone.
    pub(super) fn create(&self) -> Result<()> {
        let make = |path: PathBuf| if path.is_dir() { Ok(()) } else { fs::create_dir(path) };
        [self.0.clone(), self.objects(), self.0.join("turns")]
            .into_iter()
            .try_for_each(make)
            .map_err(unsaved)
    }

    pub(super) fn save_progress(&self, progress: &Progress) -> Result<()> {
        self.save(&self.0.join("progress.json"), progress)
    }

    pub(super) fn save_turn(&self, turn: &Turn) -> Result<()> {
        self.save(&self.file_of(turn), turn)
    }

    /// A file that was committed is not copied, and git may have deleted it with its commit since.
    pub(super) fn require_contents(
        &self,
        tree: &WorkingTree,
        turn: &Turn,
        changes: &[Change],
    ) -> Result<()> {
        if tree.top() != turn.checkout {
            return Err(super::checkout_is_gone());
        }
        let blobs = changes.iter().flat_map(Change::blobs).filter(|it| !it.is_submodule());
        let ids = String::from_iter(blobs.map(|it| format!("{}\n", it.id)));
        let scratch = Scratch::passing(tree, Some(&self.objects()))?;
        let found = scratch.git.fed(ids).run(&["cat-file", "--buffer", "--batch-check"])?;
        if found.lines().any(|it| it.ends_with(" missing")) {
            let message = "git no longer has the files as they were in that turn";
            return Err(Error::new(Code::Git, message, "look in `git log` for what it committed"));
        }
        Ok(())
    }

    /// Forgets the oldest turns that do not fit, and deletes the objects that nothing needs any more.
    pub(super) fn make_room(&self) -> Result<()> {
        let files = WalkDir::new(self.objects()).into_iter().flatten();
        let objects =
            HashMap::<_, _>::from_iter(files.filter(|it| it.file_type().is_file()).map(|it| {
                let mut parts = it.path().iter().rev().map(|part| part.to_string_lossy());
                let (rest, start) =
                    (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
                (format!("{start}{rest}"), it.path().to_owned())
            }));
        let (progress, turns) = (self.progress(), self.turns());
        let size = |path: &Path| path.metadata().map_or(0, |it| it.len().next_multiple_of(BLOCK));
        let latest = progress.latest.iter().flat_map(|it| it.snapshot.blobs());
        let holders = turns.iter().rev().map(|turn| {
            let undoing = turn.undoing.iter().flat_map(|it| &it.changes);
            let blobs = turn.changes.iter().chain(undoing).flat_map(Change::blobs);
            (size(&self.file_of(turn)), Vec::from_iter(blobs.map(|it| it.id.as_str())))
        });
        let holders =
            [(0, Vec::from_iter(latest.map(|it| it.id.as_str())))].into_iter().chain(holders);
        let size_of = |id: &str| objects.get(id).map_or(0, |path| size(path));
        let (count, needed) = fitting(holders.take(1 + MOST_TURNS), MOST_BYTES, size_of);

        let old = turns.iter().rev().skip(count - 1).map(|turn| self.file_of(turn));
        let unneeded = objects.iter().filter(|(id, _)| !needed.contains(id.as_str()));
        old.chain(unneeded.map(|(_, path)| path.clone()))
            .try_for_each(fs::remove_file)
            .map_err(unsaved)
    }

    fn file_of(&self, turn: &Turn) -> PathBuf {
        self.0.join(format!("turns/{}.json", turn.number))
    }

    fn save(&self, path: &Path, value: &impl Serialize) -> Result<()> {
        self.create()?;
        let json = serde_json::to_vec(value).map_err(|cause| unsaved(cause.into()))?;
        file::replace(path, &json, Durability::Synced).map_err(unsaved)
    }
}

/// How many of the first `holders` fit, and which objects they need. Each is its own size and the ids
/// of its objects. The first two, which are the latest snapshot and the last turn, always stay.
fn fitting<'a>(
    holders: impl Iterator<Item = (u64, Vec<&'a str>)>,
    room: u64,
    size_of: impl Fn(&str) -> u64,
) -> (usize, HashSet<&'a str>) {
    let (mut count, mut needed, mut used) = (0, HashSet::new(), 0);
    for (own, ids) in holders {
        let new = HashSet::<_>::from_iter(ids.into_iter().filter(|id| !needed.contains(id)));
        used += own + new.iter().map(|id| size_of(id)).sum::<u64>();
        if used > room && count >= 2 {
            break;
        }
        needed.extend(new);
        count += 1;
    }
    (count, needed)
}

fn read<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

fn unsaved(cause: std::io::Error) -> Error {
    Error::failed("save the checkpoint", cause)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_turns_go_first_and_a_shared_object_counts_once() {
        let holders = [vec!["a"], vec!["a", "b"], vec!["b", "c"], vec!["d"], vec!["a"]];
        let fit = |room| fitting(holders.clone().into_iter().map(|it| (0, it)), room, |_| 10);
        assert_eq!(fit(35), (3, HashSet::from(["a", "b", "c"])));
        assert_eq!(fit(0), (2, HashSet::from(["a", "b"])));
    }
}
