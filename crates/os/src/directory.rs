//! Directories by the names that the user knows them by. The kernel resolves their symlinks.

use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

/// This process's directory, as its shell named it.
pub fn current() -> io::Result<PathBuf> {
    let named = std::env::var_os("PWD");
    Ok(by_name(&std::env::current_dir()?, named))
}

/// An absolute path to the directory, with the symlinks that `path` has.
pub fn absolute(path: &Path) -> io::Result<PathBuf> {
    let (real, mut named) = (path.canonicalize()?, PathBuf::new());
    let start = if path.is_absolute() { PathBuf::new() } else { current()? };
    for part in start.join(path).components() {
        if part == Component::ParentDir { _ = named.pop() } else { named.push(part) }
    }
    // After a symlink, `..` leads somewhere else than it reads.
    Ok(if named.canonicalize().is_ok_and(|it| it == real) { named } else { real })
}

/// `real` through the one of `names` that leads nearest to it, or as it is if none leads there.
pub fn by_name(real: &Path, names: impl IntoIterator<Item = impl Into<PathBuf>>) -> PathBuf {
    let through = names.into_iter().map(Into::<PathBuf>::into).filter_map(|name| {
        let target = name.canonicalize().ok().filter(|_| name.is_absolute())?;
        let rest = real.strip_prefix(target).ok()?;
        Some((rest.components().count(), name.components().chain(rest.components()).collect()))
    });
    through.min_by_key(|&(distance, _)| distance).map_or(real.to_owned(), |(_, path)| path)
}

/// Identifies a directory across renames. It has the time of birth, since inode numbers are reused.
pub fn stamp(path: &Path) -> Option<String> {
    let metadata = path.metadata().ok()?;
    let born = metadata.created().ok()?.duration_since(std::time::UNIX_EPOCH).ok()?;
    Some(format!("{}.{}", metadata.ino(), born.as_nanos()))
}
