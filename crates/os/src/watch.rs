//! Tells when files are written, replaced or removed.

use std::ffi::OsString;
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStringExt;
use std::path::Path;

use rustix::fs::inotify::{self, CreateFlags, WatchFlags};

/// It is their directories that are watched, since editors and git replace a file whole.
pub struct FileWatch {
    inotify: OwnedFd,
    /// Each directory's watch, and a name in it.
    wanted: Vec<(i32, OsString)>,
}

impl FileWatch {
    pub fn new() -> io::Result<Self> {
        let inotify = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK)?;
        Ok(Self { inotify, wanted: Vec::new() })
    }

    /// These from now on, and no others. Call it again after each change, because a file may be a
    /// link that has moved, or in a directory that did not exist. Returns whether any is new.
    pub fn follow<'a>(&mut self, files: impl IntoIterator<Item = &'a Path>) -> bool {
        let earlier = std::mem::take(&mut self.wanted);
        for file in files {
            self.add(file);
            file.canonicalize().iter().for_each(|target| self.add(target));
        }
        for &(watch, _) in &earlier {
            if self.wanted.iter().all(|it| it.0 != watch) {
                _ = inotify::remove_watch(&self.inotify, watch);
            }
        }
        self.wanted.iter().any(|it| !earlier.contains(it))
    }

    /// Whether any has changed since this was last asked.
    pub fn take_change(&self) -> bool {
        let mut buffer = [MaybeUninit::uninit(); 4096];
        let (mut events, mut has_changed) =
            (inotify::Reader::new(&self.inotify, &mut buffer), false);
        while let Ok(event) = events.next() {
            let name = event.file_name().map(|name| OsString::from_vec(name.to_bytes().into()));
            let is_wanted = name.is_some_and(|name| self.wanted.contains(&(event.wd(), name)));
            // The queue has overflowed.
            has_changed |= is_wanted || event.wd() < 0;
        }
        has_changed
    }

    fn add(&mut self, file: &Path) {
        let flags = WatchFlags::CLOSE_WRITE | WatchFlags::MOVE | WatchFlags::DELETE;
        let nearest = file.ancestors().find_map(|path| {
            // A file is of no use until it has been written, but a directory is at once.
            let flags = if path == file { flags } else { flags | WatchFlags::CREATE };
            let watch =
                inotify::add_watch(&self.inotify, path.parent()?, flags | WatchFlags::MASK_ADD);
            Some((watch.ok()?, path.file_name()?.to_owned()))
        });
        self.wanted.extend(nearest.filter(|it| !self.wanted.contains(it)));
    }
}

impl AsFd for FileWatch {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.inotify.as_fd()
    }
}
