//! The files that an edit is about, as they are before it.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use rekindle_agents::request::{Disk, OnDisk};

const LONGEST_FILE: u64 = 2 << 20;

pub(super) struct RealDisk;

impl Disk for RealDisk {
    /// Only a regular file is opened, since a pipe or a device could hold the hook up for ever.
    fn read(&self, path: &Path) -> OnDisk {
        let other = |what: &str| Ok(OnDisk::Other(what.to_owned()));
        let read = fs::metadata(path).and_then(|it| match it.len() {
            _ if it.is_dir() => other("a directory"),
            _ if !it.is_file() => other("a special file"),
            bytes if bytes > LONGEST_FILE => other(&format!("a file of {} MB", bytes >> 20)),
            _ => match fs::read(path)? {
                bytes if bytes.contains(&0) => other("a binary file"),
                bytes => Ok(OnDisk::Text(String::from_utf8_lossy(&bytes).into_owned())),
            },
        });
        read.unwrap_or_else(|cause| match cause.kind() {
            ErrorKind::NotFound => OnDisk::Nothing,
            _ => OnDisk::Other("an unreadable file".to_owned()),
        })
    }

    fn target(&self, path: &Path) -> Option<PathBuf> {
        path.read_link().ok().map(|target| path.canonicalize().unwrap_or(target))
    }
}
