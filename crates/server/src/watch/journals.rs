//! Which journals have something to fold.

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use rekindle_model::PaneId;
use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;
use tokio::sync::watch;

use crate::background::register;

/// Tells which journals have grown.
pub(crate) struct Journals {
    inotify: AsyncFd<OwnedFd>,
    panes: Mutex<HashMap<i32, PaneId>>,
    /// Those that could not be folded or pruned, as when the disk is full.
    pub(crate) owed: watch::Sender<BTreeSet<PaneId>>,
}

impl Journals {
    pub(crate) fn new() -> io::Result<Self> {
        let inotify = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK)?;
        Ok(Self {
            inotify: register(inotify, Interest::READABLE)?,
            panes: Mutex::default(),
            owed: watch::Sender::default(),
        })
    }

    /// The watch ends when the directory is removed.
    pub(crate) fn watch(&self, pane: PaneId, journal: &Path) -> io::Result<()> {
        let watch = inotify::add_watch(&self.inotify, journal, WatchFlags::MODIFY)?;
        self.panes.lock().unwrap_or_else(PoisonError::into_inner).insert(watch, pane);
        Ok(())
    }

    pub(crate) async fn grown(&self) -> io::Result<()> {
        self.inotify.readable().await.map(|mut ready| ready.clear_ready())
    }

    pub(crate) fn take_grown(&self) -> BTreeSet<PaneId> {
        let mut panes = self.panes.lock().unwrap_or_else(PoisonError::into_inner);
        let mut buffer = [MaybeUninit::uninit(); 4096];
        let mut events = inotify::Reader::new(&self.inotify, &mut buffer);
        let mut grown = BTreeSet::new();
        while let Ok(event) = events.next() {
            if event.events().contains(ReadFlags::QUEUE_OVERFLOW) {
                grown.extend(panes.values());
            } else if event.events().contains(ReadFlags::IGNORED) {
                panes.remove(&event.wd());
            } else {
                grown.extend(panes.get(&event.wd()));
            }
        }
        grown
    }
}
