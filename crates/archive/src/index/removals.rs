//! Notices that a transcript is deleted, so that the index forgets it with no search to prompt that.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{io, thread};

use rekindle_os::{Change, Trigger, WatchId, Watcher};
use rustix::event::{PollFd, PollFlags};

use super::MOST_WATCHES;

/// An agent deletes many old transcripts at a time.
const SETTLING: Duration = Duration::from_secs(1);

pub(super) struct Removals {
    watcher: Watcher,
    /// The names of the transcripts in each watched directory.
    names: Mutex<HashMap<WatchId, HashSet<OsString>>>,
}

impl Removals {
    /// Calls `on_removal` on a thread of its own, which otherwise waits.
    pub(super) fn follow(on_removal: impl Fn() + Send + 'static) -> io::Result<Arc<Self>> {
        let removals = Arc::new(Self { watcher: Watcher::new()?, names: Mutex::default() });
        let this = removals.clone();
        thread::Builder::new().name("index-removals".to_owned()).spawn(move || {
            while rekindle_os::poll(&mut [PollFd::new(&this.watcher, PollFlags::IN)], None).is_ok()
            {
                thread::sleep(SETTLING);
                if this.take_any() {
                    on_removal();
                }
            }
        })?;
        Ok(removals)
    }

    /// A file that cannot be watched is forgotten by the next update after it has gone.
    pub(super) fn watch(&self, file: &Path) {
        let mut names = self.names();
        if names.len() < MOST_WATCHES
            && let Some((directory, name)) = file.parent().zip(file.file_name())
            && let Ok(watch) = self.watcher.add(directory, Trigger::Removal)
        {
            names.entry(watch).or_default().insert(name.to_owned());
        }
    }

    fn take_any(&self) -> bool {
        let (mut names, mut any) = (self.names(), false);
        self.watcher.drain(|change| {
            any |= match change {
                Change::Triggered(watch, name) => {
                    names.get(&watch).zip(name).is_some_and(|(all, name)| all.contains(name))
                }
                Change::Ended(watch) => names.remove(&watch).is_some(),
                Change::Overflow => true,
            }
        });
        any
    }

    fn names(&self) -> MutexGuard<'_, HashMap<WatchId, HashSet<OsString>>> {
        self.names.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
