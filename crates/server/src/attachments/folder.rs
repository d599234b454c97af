//! The directory of attached files. Each is `ID/NAME`, and `ID/.partial` until it is whole.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::PathBuf;
use std::time::SystemTime;

use rekindle_agents::escaped::from_os;
use rekindle_os::file;
use rekindle_protocol::make_private_dir;
use rekindle_protocol::view::Attachment;

use super::expiry::{self, Stored};
use super::name;

/// No stored name starts with a dot.
const PARTIAL: &str = ".partial";

pub(super) struct Folder(pub(super) PathBuf);

pub(super) struct Part {
    pub(super) id: String,
    pub(super) name: String,
    /// Of the whole file.
    pub(super) size: u64,
    pub(super) offset: u64,
    pub(super) bytes: Vec<u8>,
}

impl Folder {
    /// The file with this id, if all of it is there.
    pub(super) fn find(&self, id: &str) -> Option<Attachment> {
        let entry = self.entry(id).filter(|it| it.file_name() != PARTIAL)?;
        Some(Attachment {
            id: id.to_owned(),
            name: from_os(entry.file_name()),
            size: entry.metadata().ok()?.len(),
            path: from_os(entry.path().canonicalize().ok()?),
        })
    }

    /// Returns how many bytes are on disk. A part that would leave a gap is not written.
    pub(super) fn write(&self, part: &Part) -> io::Result<u64> {
        let directory = self.0.join(&part.id);
        make_private_dir(&directory)?;
        let path = directory.join(PARTIAL);
        let partial = File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .mode(0o600)
            .open(&path)?;
        if part.offset <= partial.metadata()?.len() {
            partial.write_all_at(&part.bytes, part.offset)?;
            partial.sync_data()?;
        }
        let received = partial.metadata()?.len().min(part.size);
        if received == part.size {
            partial.set_len(received)?;
            let mut start = [0; 12];
            let length = partial.read_at(&mut start, 0)?;
            fs::rename(path, directory.join(name::fitting(&part.name, &start[..length])))?;
            directory.ancestors().take(3).try_for_each(file::sync)?;
        }
        Ok(received)
    }

    /// Has its time start again.
    pub(super) fn renew(&self, id: &str) -> io::Result<()> {
        let entry = self.entry(id).ok_or(io::ErrorKind::NotFound)?;
        File::open(entry.path())?.set_modified(SystemTime::now())
    }

    /// Deletes the files whose time is over, and tells whether `wanted` more bytes then fit.
    pub(super) fn make_room(&self, wanted: u64, needed: &HashSet<String>) -> io::Result<bool> {
        let stored = |directory: fs::DirEntry| {
            let id = directory.file_name().into_string().ok()?;
            let facts = self.entry(&id).unwrap_or(directory).metadata().ok()?;
            let age = facts.modified().ok()?.elapsed().unwrap_or_default();
            Some(Stored { is_needed: needed.contains(&id), id, size: facts.len(), age })
        };
        let all = fs::read_dir(&self.0).into_iter().flatten().flatten().filter_map(stored);
        let (chosen, fits) = expiry::choose(all.collect(), wanted);
        chosen.iter().try_for_each(|id| fs::remove_dir_all(self.0.join(id)))?;
        Ok(fits)
    }

    pub(super) fn is_empty(&self) -> bool {
        fs::read_dir(&self.0).into_iter().flatten().next().is_none()
    }

    /// An agent may have put files of its own beside the attached one, which is then the oldest.
    fn entry(&self, id: &str) -> Option<fs::DirEntry> {
        let entries = fs::read_dir(self.0.join(id)).ok()?.flatten();
        entries.min_by_key(|it| it.metadata().and_then(|it| it.created()).ok())
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn write(folder: &Folder, id: &str, offset: u64, bytes: &[u8]) -> u64 {
        let (id, name) = (id.to_owned(), "a.txt".to_owned());
        folder.write(&Part { id, name, size: 6, offset, bytes: bytes.to_vec() }).unwrap()
    }

    #[test]
    fn parts_may_come_twice_or_too_early_and_only_a_whole_file_is_found() {
        let top = tempfile::tempdir().unwrap();
        let folder = Folder(top.path().join("attachments"));
        assert!(folder.is_empty());
        assert_eq!([write(&folder, "1", 0, b"ab"), write(&folder, "1", 4, b"ef")], [2, 2]);
        assert!(!folder.is_empty());
        assert_eq!([write(&folder, "1", 2, b"cd"), write(&folder, "1", 0, b"ab")], [4, 4]);
        assert_eq!(folder.find("1"), None);
        assert_eq!(write(&folder, "1", 4, b"ef"), 6);
        assert_eq!(fs::read(folder.find("1").unwrap().path).unwrap(), b"abcdef");
    }

    #[test]
    fn old_files_go_whether_whole_or_not_unless_needed_or_renewed() {
        let top = tempfile::tempdir().unwrap();
        let folder = Folder(top.path().to_owned());
        let long_ago = SystemTime::now() - Duration::from_secs(8 * 24 * 3600);
        let ids = ["whole", "half", "needed", "renewed"];
        for id in ids {
            write(&folder, id, 0, if id == "half" { b"abc" } else { b"abcdef" });
            File::open(folder.entry(id).unwrap().path()).unwrap().set_modified(long_ago).unwrap();
        }
        folder.renew("renewed").unwrap();
        assert!(folder.make_room(0, &["needed".to_owned()].into()).unwrap());
        assert_eq!(ids.map(|id| top.path().join(id).exists()), [false, false, true, true]);
    }
}
