//! Which journals have something to fold.

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use rekindle_model::PaneId;
use rekindle_os::{Change, Trigger, WatchId, Watcher};

use super::Readiness;

/// Tells which journals have grown.
pub(crate) struct Journals {
    watcher: Watcher,
    readiness: Readiness,
    panes: Mutex<HashMap<WatchId, PaneId>>,
}

impl Journals {
    pub(crate) fn new() -> io::Result<Self> {
        let watcher = Watcher::new()?;
        Ok(Self { readiness: Readiness::of(&watcher)?, watcher, panes: Mutex::default() })
    }

    /// The watch ends when the directory is removed.
    pub(crate) fn watch(&self, pane: PaneId, journal: &Path) -> io::Result<()> {
        let watch = self.watcher.add(journal, Trigger::Writes)?;
        self.panes.lock().unwrap_or_else(PoisonError::into_inner).insert(watch, pane);
        Ok(())
    }

    pub(crate) async fn grown(&self) -> io::Result<()> {
        self.readiness.wait().await
    }

    pub(crate) fn take_grown(&self) -> BTreeSet<PaneId> {
        let mut panes = self.panes.lock().unwrap_or_else(PoisonError::into_inner);
        let mut grown = BTreeSet::new();
        self.watcher.drain(|change| match change {
            Change::Triggered(watch, _) => grown.extend(panes.get(&watch)),
            Change::Ended(watch) => _ = panes.remove(&watch),
            Change::Overflow => grown.extend(panes.values()),
        });
        grown
    }
}
