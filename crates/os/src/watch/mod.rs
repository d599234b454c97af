//! Tells when files change, through a descriptor that can be polled.
//!
//! The `notify` crate needs a thread for each watcher, and a waiting hook has only one.

mod files;

use std::ffi::OsStr;
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};

pub use self::files::FileWatch;

/// A set of watches. Its descriptor is readable while there are changes to [`Self::drain`].
pub struct Watcher(OwnedFd);

/// Watching the same file or directory again gives the same id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct WatchId(i32);

/// What a watch reports.
#[derive(Clone, Copy)]
pub enum Trigger {
    /// Each write to a file in the directory.
    Writes,
    /// The next write to the file, or its move or removal. The watch then ends.
    NextChange,
    /// An entry of the directory is closed after a write, moved or removed.
    Replacement,
    /// An entry is made in the directory, or any of [`Self::Replacement`] happens.
    ReplacementOrCreation,
    /// An entry of the directory is removed, or moved away.
    Removal,
    /// Anything happens to an entry of the directory, but that it is read.
    Anything,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Change<'a> {
    /// A watch was triggered. That of a directory has the name of the entry.
    Triggered(WatchId, Option<&'a OsStr>),
    /// A watch has ended, as it does when its file or directory is removed.
    Ended(WatchId),
    /// Some changes were lost, so anything may have changed.
    Overflow,
}

impl Watcher {
    pub fn new() -> io::Result<Self> {
        Ok(Self(inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK)?))
    }

    /// A path that is watched already keeps its earlier triggers too.
    pub fn add(&self, path: &Path, trigger: Trigger) -> io::Result<WatchId> {
        use WatchFlags as On;
        let replacement = On::CLOSE_WRITE | On::MOVE | On::DELETE;
        let flags = match trigger {
            Trigger::Writes => On::MODIFY,
            Trigger::NextChange => On::MODIFY | On::ATTRIB | On::MOVE_SELF | On::ONESHOT,
            Trigger::Replacement => replacement,
            Trigger::ReplacementOrCreation => replacement | On::CREATE,
            Trigger::Removal => On::DELETE | On::MOVED_FROM,
            Trigger::Anything => replacement | On::CREATE | On::MODIFY | On::ATTRIB,
        };
        Ok(WatchId(inotify::add_watch(&self.0, path, flags | On::MASK_ADD)?))
    }

    fn remove(&self, watch: WatchId) {
        // This fails only if the watch has ended already.
        _ = inotify::remove_watch(&self.0, watch.0);
    }

    /// Passes each change since the last call to `handle`. It never waits.
    pub fn drain(&self, mut handle: impl FnMut(Change<'_>)) {
        let mut buffer = [MaybeUninit::uninit(); 4096];
        let mut events = inotify::Reader::new(&self.0, &mut buffer);
        while let Ok(event) = events.next() {
            let watch = WatchId(event.wd());
            handle(if event.events().contains(ReadFlags::QUEUE_OVERFLOW) {
                Change::Overflow
            } else if event.events().contains(ReadFlags::IGNORED) {
                Change::Ended(watch)
            } else {
                Change::Triggered(
                    watch,
                    event.file_name().map(|it| OsStr::from_bytes(it.to_bytes())),
                )
            });
        }
    }
}

impl AsFd for Watcher {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_watch_for_the_next_change_is_triggered_once() {
        let (watcher, file) = (Watcher::new().unwrap(), tempfile::NamedTempFile::new().unwrap());
        let watch = watcher.add(file.path(), Trigger::NextChange).unwrap();
        ["a", "b"].iter().for_each(|text| fs::write(&file, text).unwrap());
        let mut expected = [Change::Triggered(watch, None), Change::Ended(watch)].into_iter();
        watcher.drain(|change| assert_eq!(Some(change), expected.next()));
        assert_eq!(expected.next(), None);
    }
}
