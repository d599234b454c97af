//! An agent may compress a transcript that has not been used for a while, as Codex does.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use ruzstd::decoding::StreamingDecoder;

const EXTENSION: &str = "zst";

/// The name that a transcript has once it is compressed.
pub fn compressed(file: &Path) -> PathBuf {
    file.with_added_extension(EXTENSION)
}

/// The name that a transcript has while it is not compressed.
pub fn uncompressed(file: &Path) -> PathBuf {
    if is_compressed(file) { file.with_extension("") } else { file.to_owned() }
}

/// A transcript's text, to be read at any offset.
pub fn open(file: &Path) -> io::Result<File> {
    if !is_compressed(file) {
        return File::open(file);
    }
    let mut text = tempfile::tempfile()?;
    io::copy(&mut stream(file)?, &mut text).map(|_| text)
}

/// A transcript's text, from its start.
pub(crate) fn stream(file: &Path) -> io::Result<Box<dyn Read>> {
    let bytes = File::open(file)?;
    if !is_compressed(file) {
        return Ok(Box::new(bytes));
    }
    Ok(Box::new(StreamingDecoder::new(BufReader::new(bytes)).map_err(io::Error::other)?))
}

fn is_compressed(file: &Path) -> bool {
    file.extension().is_some_and(|it| it == EXTENSION)
}
