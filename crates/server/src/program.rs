//! The copy of this executable that keepers and hooks run.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rekindle_os::file::{self, Durability};
use rekindle_os::program;
use rekindle_protocol::make_private_dir;

/// Puts this executable where keepers and hooks will find it, wherever the original goes.
pub(crate) fn install(target: &Path) -> io::Result<()> {
    let source = program::running_file()?;
    let ours = source.metadata()?;
    let stamp = |it: &fs::Metadata| (it.len(), it.mtime(), it.mtime_nsec());
    if target.metadata().is_ok_and(|installed| stamp(&installed) == stamp(&ours)) {
        return Ok(());
    }
    target.parent().map_or(Ok(()), make_private_dir)?;
    file::replace_as_only_writer(target, Durability::Unsynced, |draft| {
        fs::hard_link(&source, draft).or_else(|_| {
            fs::copy(&source, draft)?;
            let copy = File::open(draft)?;
            copy.set_modified(ours.modified()?)?;
            copy.sync_all()
        })
    })
}
