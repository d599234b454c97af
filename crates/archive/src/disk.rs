//! Files and directories that only their owner can read, and that survive a power cut.

use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

pub(crate) use rekindle_os::file::sync;
use rekindle_os::file::{self, Durability};
use tempfile::NamedTempFile;

/// For reading and writing. It is made if it is missing, with the directories above it.
pub(crate) fn open_or_create(path: &Path) -> io::Result<File> {
    let is_new = !path.exists();
    if is_new {
        make_directory(parent(path))?;
    }
    let file = File::options()
        .read(true)
        .write(true)
        .create(true)
        .truncate(false)
        .mode(0o600)
        .open(path)?;
    if is_new {
        sync(parent(path))?;
    }
    Ok(file)
}

pub(crate) fn make_directory(path: &Path) -> io::Result<()> {
    let missing: Vec<_> = path.ancestors().take_while(|it| !it.exists()).collect();
    DirBuilder::new().recursive(true).mode(0o700).create(path)?;
    missing.into_iter().try_for_each(|directory| sync(parent(directory)))
}

/// A reader, also after a power cut, sees the old contents or the new.
pub(crate) fn replace(
    path: &Path,
    fill: impl FnOnce(&mut NamedTempFile) -> io::Result<()>,
) -> io::Result<()> {
    file::replace_by(path, Durability::Synced, fill)
}

pub(crate) fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    file::replace(path, bytes, Durability::Synced)
}

/// A directory that is missing has none.
pub(crate) fn entries(directory: &Path) -> io::Result<Vec<PathBuf>> {
    let entries = if_present(fs::read_dir(directory))?.into_iter().flatten();
    entries.map(|entry| Ok(entry?.path())).collect()
}

pub(crate) fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

pub(crate) fn parent(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}
