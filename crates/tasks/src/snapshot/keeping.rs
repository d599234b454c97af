//! Copies a snapshot's changed files, as far as there is room.

use std::cmp::Reverse;

use rustix::fs::{Access, access};

use super::{File, Reason, Snapshot, Version};
use crate::Result;
use crate::scratch::Scratch;

const LARGEST_FILE: u64 = 8 << 20;
const ROOM: Room = Room { bytes: 64 << 20, files: 5000 };
/// Some file systems have times this coarse, so a younger file may change and keep its stamp.
const COARSEST_CLOCK_MS: i64 = 2000;

#[derive(Clone, Copy)]
struct Room {
    bytes: u64,
    files: usize,
}

impl Snapshot {
    /// `earlier` is a snapshot and its time. A file that has not changed since is not read again.
    pub(crate) fn keep(&mut self, scratch: &Scratch, earlier: Option<(&Self, i64)>) -> Result<()> {
        self.fit_into(ROOM);
        for (path, file) in self.files.iter_mut().filter(|(_, file)| file.is_unread()) {
            let on_disk = scratch.git.file(path);
            if let Some(version) = earlier.and_then(|(it, at)| file.as_in(it.files.get(path)?, at))
            {
                file.version = version;
            } else if !on_disk.is_symlink() && access(on_disk, Access::READ_OK).is_err() {
                file.version = Version::Unkept(Reason::Unreadable);
            }
        }
        let unread = Vec::from_iter(self.files.iter().filter(|(_, file)| file.is_unread()));
        if unread.is_empty() {
            return Ok(());
        }
        scratch.fill(
            unread.iter().filter_map(|(path, it)| Some((path.as_str(), it.committed.as_ref()?))),
        )?;
        let mut blobs =
            scratch.read_files(&Vec::from_iter(unread.iter().map(|it| it.0.as_str())))?;
        for (path, file) in self.files.iter_mut().filter(|(_, file)| file.is_unread()) {
            file.version = blobs.remove(path).into();
        }
        Ok(())
    }

    /// Tracked files get room first, and then the newest, so that old litter crowds out no work.
    fn fit_into(&mut self, mut room: Room) {
        let mut files = Vec::from_iter(self.files.values_mut().filter(|it| it.is_unread()));
        files.sort_by_key(|it| (it.committed.is_none(), Reverse(it.stamp.map(|it| it.changed_ns))));
        for file in files {
            let bytes = file.stamp.unwrap_or_default().bytes;
            file.version = Version::Unkept(match file.version {
                Version::OnDisk { is_submodule: true } => Reason::Repository,
                _ if bytes > LARGEST_FILE => Reason::TooLarge,
                _ if bytes > room.bytes || room.files == 0 => Reason::NoRoom,
                _ => {
                    room = Room { bytes: room.bytes - bytes, files: room.files - 1 };
                    continue;
                }
            });
        }
    }
}

impl File {
    fn is_unread(&self) -> bool {
        matches!(self.version, Version::OnDisk { .. })
    }

    fn as_in(&self, earlier: &Self, taken_ms: i64) -> Option<Version> {
        let is_settled = self.stamp?.changed_ms() + COARSEST_CLOCK_MS < taken_ms;
        let is_same =
            is_settled && (self.stamp, &self.committed) == (earlier.stamp, &earlier.committed);
        Some(Version::Stored(earlier.version.blob().filter(|_| is_same)?.clone()))
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Blob, Stamp};
    use super::*;

    #[test]
    fn tracked_files_and_new_ones_get_room_before_old_litter() {
        let file = |(name, is_tracked, bytes, changed_ns): (&str, bool, u64, i64)| {
            let committed = Blob::new("100644", "1").filter(|_| is_tracked);
            let stamp = Some(Stamp { bytes, changed_ns, permissions: None });
            let version = Version::OnDisk { is_submodule: false };
            (name.to_owned(), File { committed, version, stamp })
        };
        let files = [
            ("huge", true, LARGEST_FILE + 1, 9),
            ("litter", false, 1, 2),
            ("new", false, 4, 7),
            ("newest but wide", false, 6, 8),
            ("tracked", true, 5, 1),
        ];
        let mut snapshot = Snapshot { files: files.map(file).into(), ..Snapshot::default() };
        snapshot.fit_into(Room { bytes: 10, files: 2 });
        let reason =
            |it: &File| if let Version::Unkept(why) = it.version { Some(why) } else { None };
        assert_eq!(
            Vec::from_iter(snapshot.files.values().map(reason)),
            [Some(Reason::TooLarge), Some(Reason::NoRoom), None, Some(Reason::NoRoom), None]
        );
    }
}
