//! Wakes those who wait for a transcript to change.

use std::collections::HashMap;
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use rekindle_os::{Change, Trigger, WatchId, Watcher};
use tokio::sync::Notify;

use super::Readiness;

type Waiters = HashMap<WatchId, Vec<Weak<Notify>>>;

/// Each watch fires once, so a transcript that nobody reads any more costs nothing.
pub(crate) struct Transcripts {
    watcher: Watcher,
    readiness: Readiness,
    waiters: Mutex<Waiters>,
}

impl Transcripts {
    pub(crate) fn new() -> io::Result<Self> {
        let watcher = Watcher::new()?;
        Ok(Self { readiness: Readiness::of(&watcher)?, watcher, waiters: Mutex::default() })
    }

    /// `None` if there are no files, or one of them cannot be watched.
    pub(crate) fn watch(&self, files: &[PathBuf]) -> Option<Arc<Notify>> {
        let (written, mut waiters) = (Arc::new(Notify::new()), self.waiters());
        for file in files {
            let watch = self.watcher.add(file, Trigger::NextChange).ok()?;
            let of_file = waiters.entry(watch).or_default();
            of_file.retain(|waiter| waiter.strong_count() > 0);
            of_file.push(Arc::downgrade(&written));
        }
        (!files.is_empty()).then_some(written)
    }

    fn waiters(&self) -> MutexGuard<'_, Waiters> {
        self.waiters.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) async fn wake_waiters(&self) {
        while self.readiness.wait().await.is_ok() {
            self.watcher.drain(|change| {
                let mut waiters = self.waiters();
                let woken = match change {
                    Change::Triggered(watch, _) | Change::Ended(watch) => {
                        waiters.remove(&watch).unwrap_or_default()
                    }
                    Change::Overflow => waiters.drain().flat_map(|(_, all)| all).collect(),
                };
                woken.iter().filter_map(Weak::upgrade).for_each(|it| it.notify_one());
            });
        }
    }
}
