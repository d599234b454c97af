//! Replaces a file in one step: a reader sees the old contents or the new, and never a part.
//!
//! The new contents go to a temporary file beside the file, which is renamed over it, or deleted on failure.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::time::SystemTime;

use tempfile::{NamedTempFile, TempPath};
use walkdir::WalkDir;

const TEMPORARY_PREFIX: &str = ".rekindle-temporary-";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Durability {
    /// The change survives a crash of the process. A power cut may leave the file cut short.
    Unsynced,
    /// The contents and the name are on disk when the call returns.
    Synced,
}

/// Only its owner can read the new file. Several processes may replace it at once.
pub fn replace(path: &Path, contents: &[u8], durability: Durability) -> io::Result<()> {
    replace_by(path, durability, |temporary| temporary.as_file().write_all(contents))
}

/// Like [`replace`], with the contents that `fill` writes to an empty temporary file.
pub fn replace_by(
    path: &Path,
    durability: Durability,
    fill: impl FnOnce(&mut NamedTempFile) -> io::Result<()>,
) -> io::Result<()> {
    let mut temporary = NamedTempFile::with_prefix_in(TEMPORARY_PREFIX, directory_of(path))?;
    fill(&mut temporary)?;
    put_in_place(temporary.into_temp_path(), path, durability)
}

/// For a file that has one writer. `create` makes the temporary file, which may be a copy or a link.
/// The temporary file always has the same name, so one that a crash has left goes at the next call.
pub fn replace_as_only_writer<E: From<io::Error>>(
    path: &Path,
    durability: Durability,
    create: impl FnOnce(&Path) -> Result<(), E>,
) -> Result<(), E> {
    let temporary = TempPath::try_from_path(path.with_added_extension("rekindle-draft"))?;
    _ = fs::remove_file(&temporary);
    create(&temporary)?;
    Ok(put_in_place(temporary, path, durability)?)
}

/// Deletes the temporary files below `top` that were last written before that time, and so were left by a
/// crash. It does not look in `spared`.
pub fn sweep_temporary(top: &Path, spared: &Path, before: SystemTime) {
    for entry in WalkDir::new(top).into_iter().filter_entry(|it| it.path() != spared).flatten() {
        let is_temporary =
            entry.file_name().as_encoded_bytes().starts_with(TEMPORARY_PREFIX.as_bytes());
        if is_temporary
            && entry.metadata().is_ok_and(|it| it.modified().is_ok_and(|at| at < before))
        {
            _ = fs::remove_file(entry.path());
        }
    }
}

/// Waits until a file's contents, or the names in a directory, are on disk.
pub fn sync(path: &Path) -> io::Result<()> {
    File::open(path)?.sync_all()
}

/// Waits until everything on the file system that holds `file` is on disk.
pub fn sync_file_system(file: File) -> io::Result<()> {
    Ok(rustix::fs::syncfs(file)?)
}

fn put_in_place(temporary: TempPath, path: &Path, durability: Durability) -> io::Result<()> {
    let sync_if_asked =
        |it: &Path| if durability == Durability::Synced { sync(it) } else { Ok(()) };
    sync_if_asked(&temporary)?;
    temporary.persist(path)?;
    sync_if_asked(directory_of(path))
}

fn directory_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::{MetadataExt, symlink};
    use std::path::PathBuf;
    use std::time::Duration;

    use super::Durability::{Synced, Unsynced};
    use super::*;

    #[test]
    fn the_file_is_private_and_a_failure_leaves_it_alone_with_no_temporary_file() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("state.json");
        replace(&path, b"old", Synced).unwrap();
        assert_eq!(path.metadata().unwrap().mode() & 0o777, 0o600);

        let fail =
            |temporary: &Path| fs::write(temporary, "ne").and(Err(io::Error::other("disk full")));
        assert!(replace_by(&path, Synced, |temporary| fail(temporary.path())).is_err());
        assert!(replace_as_only_writer(&path, Synced, fail).is_err());
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(&directory).unwrap().count(), 1);
    }

    #[test]
    fn a_sweep_takes_only_old_temporary_files() {
        let top = tempfile::tempdir().unwrap();
        let path = |name: &str| top.path().join(name);
        ["pane", "spared"].iter().for_each(|it| fs::create_dir(path(it)).unwrap());
        let mut left = PathBuf::new();
        replace_by(&path("pane/file"), Unsynced, |temporary| {
            left = temporary.path().file_name().unwrap().into();
            Ok(())
        })
        .unwrap();
        let files = [path("pane").join(&left), path("spared").join(&left), path("pane/file")];
        files.iter().for_each(|it| fs::write(it, "half").unwrap());

        let sweep = |before| {
            sweep_temporary(top.path(), &path("spared"), before);
            files.each_ref().map(|it| it.exists())
        };
        assert_eq!(sweep(SystemTime::UNIX_EPOCH), [true; 3]);
        assert_eq!(sweep(SystemTime::now() + Duration::from_secs(60)), [false, true, true]);
    }

    #[test]
    fn a_temporary_file_that_a_crash_has_left_is_not_in_the_way() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("link");
        fs::write(path.with_extension("rekindle-draft"), "half").unwrap();
        replace_as_only_writer(&path, Unsynced, |temporary| symlink("target", temporary)).unwrap();
        assert_eq!(path.read_link().unwrap(), Path::new("target"));
        assert_eq!(fs::read_dir(&directory).unwrap().count(), 1);
    }
}
