//! A file's lines, last first, in bounded memory.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

use serde_json::Value;

const CHUNK: u64 = 64 << 10;
pub(crate) const LONGEST_LINE: u64 = 4 << 20;

/// The rows that hold the text `mark`, last first, within `reach` bytes of the transcript's end.
pub fn rows_from_end<'a>(
    file: &Path,
    mark: &'a str,
    reach: u64,
) -> impl Iterator<Item = Value> + use<'a> {
    let mut lines = crate::open(file).and_then(|file| Backwards::new(file, u64::MAX)).ok();
    let start = lines.as_ref().map_or(0, |it| it.end.saturating_sub(reach));
    std::iter::from_fn(move || lines.as_mut().filter(|it| it.end > start)?.line().ok())
        .flatten()
        .filter(move |line| memchr::memmem::find(line, mark.as_bytes()).is_some())
        .filter_map(|line| rekindle_agents::parse_object(&line))
}

pub(crate) struct Backwards {
    file: File,
    /// What is before this is still to come.
    pub(crate) end: u64,
    /// The bytes from `start` on, as far as `end` at least.
    chunk: Vec<u8>,
    start: u64,
}

impl Backwards {
    pub(crate) fn new(file: File, end: u64) -> io::Result<Self> {
        let end = end.min(file.metadata()?.len());
        Ok(Self { file, end, chunk: Vec::new(), start: end })
    }

    pub(crate) fn go_back_to(&mut self, end: u64) {
        (self.end, self.start) = (end, end);
    }

    /// The line before `end`, which moves to its start. It is `None` if it is too long.
    pub(crate) fn line(&mut self) -> io::Result<Option<Vec<u8>>> {
        let (end, mut searched) = (self.end, self.end.saturating_sub(1));
        self.end = loop {
            if searched == 0 {
                break 0;
            }
            if searched <= self.start {
                self.start = searched.saturating_sub(CHUNK);
                self.chunk.resize((searched - self.start) as usize, 0);
                self.file.read_exact_at(&mut self.chunk, self.start)?;
            }
            match memchr::memrchr(b'\n', &self.chunk[..(searched - self.start) as usize]) {
                Some(at) => break self.start + at as u64 + 1,
                None => searched = self.start,
            }
        };
        if end - self.end > LONGEST_LINE {
            return Ok(None);
        }
        let mut line = vec![0; (end - self.end) as usize];
        self.file.read_exact_at(&mut line, self.end)?;
        Ok(Some(line))
    }
}
