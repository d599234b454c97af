//! The rows that a log has gained, in bounded memory.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;

use memchr::memmem::Finder;
use serde_json::Value;

use super::book::digest;
use crate::backwards::LONGEST_LINE;

const BUFFER: usize = 64 << 10;
const SAMPLE: u64 = 1 << 10;

/// Gives `take` each row after `offset` that holds one of the `marks`, and returns the end of the
/// last whole line. So a row that still lacks its newline will be given again.
pub(super) fn rows(
    mut file: &File,
    mut offset: u64,
    marks: &[&str],
    mut take: impl FnMut(&Value),
) -> io::Result<u64> {
    file.seek(SeekFrom::Start(offset))?;
    let marks = Vec::from_iter(marks.iter().map(Finder::new));
    let (mut lines, mut line, mut length) = (BufReader::with_capacity(BUFFER, file), Vec::new(), 0);
    loop {
        line.clear();
        let piece = lines.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line)? as u64;
        length += piece;
        if length < LONGEST_LINE && marks.iter().any(|mark| mark.find(&line).is_some()) {
            rekindle_agents::parse_object(&line).iter().for_each(&mut take);
        }
        if line.ends_with(b"\n") {
            offset += std::mem::take(&mut length);
        } else if piece < LONGEST_LINE {
            return Ok(offset);
        }
    }
}

/// A digest of what comes just before `offset`. It stays the same while a log only grows.
pub(super) fn seal(file: &File, offset: u64) -> Option<i64> {
    let mut sample = vec![0; offset.min(SAMPLE) as usize];
    file.read_exact_at(&mut sample, offset.saturating_sub(SAMPLE)).ok()?;
    Some(digest(&sample))
}
