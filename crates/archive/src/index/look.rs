//! Tells which files of a shelf have changed since it was listed, which spares most updates a listing.
//!
//! Nothing waits on these watches. They are asked when an update comes, so they cost an idle server nothing.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rekindle_os::{Change, Trigger, WatchId, Watcher};
use walkdir::WalkDir;

use super::{MOST_WATCHES, Shelf};
use crate::Archive;

/// A watch misses what another machine writes to a shared disk, so it is trusted only this long.
const LONGEST_TRUST: Duration = Duration::from_secs(10 * 60);

pub(super) struct Look {
    shelf: Shelf,
    time: Instant,
    watcher: Watcher,
    directories: HashMap<WatchId, PathBuf>,
}

impl Look {
    /// `None` if a change to the shelf might go unseen. Reading a database changes the files beside
    /// it, so one of those is never watched.
    pub(super) fn begin(shelf: &Shelf, archive: &Archive, earlier: Option<Self>) -> Option<Self> {
        let store = shelf.agent.transcripts().filter(|_| shelf.agent.database().is_none())?;
        let top = Some(shelf.home.join(&store.directory)).filter(|it| it.is_dir())?;
        let tree = WalkDir::new(top).max_depth(store.depth.saturating_sub(1)).follow_links(true);
        let tree = tree.into_iter().flatten().filter(|it| it.file_type().is_dir());
        let named = shelf.held.values().filter_map(|it| it.named.as_deref()?.parent());
        let own = tree
            .map(walkdir::DirEntry::into_path)
            .chain(named.filter(|it| it.is_dir()).map(Path::to_owned));
        // A copy is read only once its original has gone, and then no longer grows.
        let copies = shelf.held.keys().map(|id| archive.of(&shelf.agent.id, id).directory);
        let copies = copies.filter(|it| it.is_dir()).map(|it| (it, Trigger::Removal));
        let all = own.map(|it| (it, Trigger::Anything)).chain(copies);
        let all = Vec::from_iter(all.take(MOST_WATCHES + 1));
        if all.len() > MOST_WATCHES {
            return None;
        }
        // Closing a watcher takes the kernel tens of milliseconds, so the last one is used again.
        let watcher = earlier.map(|it| it.watcher).or_else(|| Watcher::new().ok())?;
        let mut directories = HashMap::new();
        for (directory, trigger) in all {
            directories.entry(watcher.add(&directory, trigger).ok()?).or_insert(directory);
        }
        Some(Self { shelf: shelf.clone(), time: Instant::now(), watcher, directories })
    }

    /// The paths at which something has happened since the last call. `None` if that is not known.
    pub(super) fn touched(&self, shelf: &Shelf) -> Option<BTreeSet<PathBuf>> {
        let mut all = Vec::new();
        self.watcher.drain(|change| {
            all.push(match change {
                Change::Triggered(watch, Some(name)) => {
                    self.directories.get(&watch).map(|it| it.join(name))
                }
                _ => None,
            })
        });
        (self.shelf == *shelf && self.time.elapsed() < LONGEST_TRUST)
            .then(|| all.into_iter().collect())?
    }
}
