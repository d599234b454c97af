//! Finds a conversation's file in an agent's home.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use rekindle_agents::{Store, parse_object};
use serde_json::Value;
use walkdir::WalkDir;

use crate::{compressed, uncompressed};

/// A document is read whole, so a larger one is not read at all.
const LARGEST_DOCUMENT: u64 = 64 << 20;

/// The file of conversation `id`. `named` is where a hook said that it is, which is not always
/// right, and spares the search if it is.
pub fn find_file(
    store: Option<&Store>,
    home: &Path,
    id: &str,
    named: Option<&Path>,
) -> Option<PathBuf> {
    let mut forms = named.into_iter().flat_map(|it| [it.to_owned(), compressed(it)]);
    forms.find(|it| it.is_file()).or_else(|| {
        let store = store?;
        let mut endings = [store.ending(id)].into_iter().chain(store.older_ending(id));
        endings.find_map(|ending| with_ending(in_store(store, home), &ending))
    })
}

/// By its name, since a database that a power cut has emptied has no header.
pub fn is_database(file: &Path) -> bool {
    file.extension().is_some_and(|it| ["db", "sqlite", "sqlite3"].iter().any(|known| it == *known))
}

pub fn write_ahead_log(database: &Path) -> PathBuf {
    let mut name = database.as_os_str().to_owned();
    name.push("-wal");
    name.into()
}

/// A file that is one JSON object. One that its agent has only begun to write has nothing in it yet.
pub(crate) fn document(file: &Path) -> io::Result<Value> {
    let mut bytes = Vec::new();
    if crate::open(file)?.take(LARGEST_DOCUMENT).read_to_end(&mut bytes)? as u64 == LARGEST_DOCUMENT
    {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    Ok(parse_object(&bytes).unwrap_or_default())
}

pub(crate) fn in_store(store: &Store, home: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    below(&home.join(&store.directory), store.depth)
}

/// A compressed file counts only where there is no plain one beside it.
pub(crate) fn below(directory: &Path, depth: usize) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = WalkDir::new(directory).min_depth(1).max_depth(depth).follow_links(true);
    entries.into_iter().flatten().map(walkdir::DirEntry::into_path).filter(|file| {
        let plain = uncompressed(file);
        plain == *file || !plain.exists()
    })
}

/// An agent may leave an all but empty file beside the real one, so the largest counts.
pub(crate) fn with_ending(files: impl Iterator<Item = PathBuf>, ending: &str) -> Option<PathBuf> {
    files
        .filter(|it| uncompressed(it).as_os_str().as_encoded_bytes().ends_with(ending.as_bytes()))
        .max_by_key(|it| it.metadata().map_or(0, |it| it.len()))
}
