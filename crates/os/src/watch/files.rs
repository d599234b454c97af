//! Tells when files are written, replaced or removed, whether or not they exist yet.

use std::ffi::OsString;
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::path::Path;

use super::{Change, Trigger, WatchId, Watcher};

/// It watches the files' directories, since editors and git replace a file whole.
pub struct FileWatch {
    watcher: Watcher,
    /// Each directory's watch, and a name in that directory.
    wanted: Vec<(WatchId, OsString)>,
}

impl FileWatch {
    pub fn new() -> io::Result<Self> {
        Ok(Self { watcher: Watcher::new()?, wanted: Vec::new() })
    }

    /// Watches these files and no others, and returns whether any watch is new. Call it again after
    /// each change, because a file may be a link that has moved, or in a directory that did not
    /// exist.
    pub fn follow<'a>(&mut self, files: impl IntoIterator<Item = &'a Path>) -> bool {
        let earlier = std::mem::take(&mut self.wanted);
        for file in files {
            self.add(file);
            file.canonicalize().iter().for_each(|target| self.add(target));
        }
        for &(watch, _) in &earlier {
            if self.wanted.iter().all(|it| it.0 != watch) {
                self.watcher.remove(watch);
            }
        }
        self.wanted.iter().any(|it| !earlier.contains(it))
    }

    /// Whether any of the files has changed since this was last asked.
    pub fn take_change(&self) -> bool {
        let mut has_changed = false;
        self.watcher.drain(|change| {
            has_changed |= match change {
                Change::Triggered(watch, Some(name)) => self.wanted.contains(&(watch, name.into())),
                Change::Triggered(_, None) | Change::Ended(_) => false,
                Change::Overflow => true,
            }
        });
        has_changed
    }

    /// Watches the nearest directory above `file` that exists.
    fn add(&mut self, file: &Path) {
        let nearest = file.ancestors().find_map(|path| {
            // A new file is empty until it has been written, but a new directory must be watched at
            // once.
            let trigger =
                if path == file { Trigger::Replacement } else { Trigger::ReplacementOrCreation };
            Some((self.watcher.add(path.parent()?, trigger).ok()?, path.file_name()?.to_owned()))
        });
        self.wanted.extend(nearest.filter(|it| !self.wanted.contains(it)));
    }
}

impl AsFd for FileWatch {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.watcher.as_fd()
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_file_is_followed_into_a_new_directory_and_its_neighbours_are_ignored() {
        let (top, mut watch) = (tempfile::tempdir().unwrap(), FileWatch::new().unwrap());
        let file = top.path().join("config/config.toml");
        assert!(watch.follow([file.as_path()]));
        fs::create_dir(top.path().join("config")).unwrap();
        assert!(watch.take_change() && watch.follow([file.as_path()]));

        fs::write(file.with_extension("new"), "").unwrap();
        assert!(!watch.take_change());
        fs::rename(file.with_extension("new"), &file).unwrap();
        assert!(watch.take_change() && !watch.follow([file.as_path()]));
    }
}
