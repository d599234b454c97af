//! A transcript that grows at its end, beside our copy of it.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;

const CHUNK: u64 = 64 << 10;
/// A file that agrees with its copy for this long at both ends of the copy has only grown.
const SAMPLE: u64 = 4 << 10;

pub(crate) struct Log {
    pub(crate) file: File,
    pub(crate) length: u64,
    /// Where its content ends. After a power cut, zeros may stand for what was not synced.
    pub(crate) end: u64,
}

/// How an agent's file stands to our copy.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Likeness {
    /// It has all that the copy has, and perhaps more.
    Whole,
    /// It is empty, or the start of the copy.
    CutShort,
    Different,
}

impl Log {
    pub(crate) fn new(file: File) -> io::Result<Self> {
        let length = file.metadata()?.len();
        let mut log = Self { file, length, end: length };
        while log.end > 0 {
            let start = log.end.saturating_sub(SAMPLE);
            let last = log.read(start..log.end)?.iter().rposition(|&byte| byte != 0);
            log.end = last.map_or(start, |last| start + last as u64 + 1);
            if last.is_some() {
                break;
            }
        }
        Ok(log)
    }

    /// It costs the same for any length, unless this file is the shorter.
    pub(crate) fn compare(&self, copy: &Self) -> io::Result<Likeness> {
        let (likeness, parts) = if self.end < copy.end {
            (Likeness::CutShort, chunks(0..self.end).collect())
        } else {
            let ends = [0..copy.end.min(SAMPLE), copy.end.saturating_sub(SAMPLE)..copy.end];
            (Likeness::Whole, Vec::from(ends))
        };
        for part in parts {
            if self.read(part.clone())? != copy.read(part)? {
                return Ok(Likeness::Different);
            }
        }
        Ok(likeness)
    }

    /// Adds what `longer` has after this file's content, up to `until`, and syncs it.
    pub(crate) fn extend(&self, longer: &Self, until: u64) -> io::Result<()> {
        for part in chunks(self.end..until) {
            self.file.write_all_at(&longer.read(part.clone())?, part.start)?;
        }
        if self.length > until {
            self.file.set_len(until)?;
        }
        self.file.sync_data()
    }

    fn read(&self, range: Range<u64>) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; (range.end - range.start) as usize];
        self.file.read_exact_at(&mut bytes, range.start).map(|()| bytes)
    }
}

fn chunks(range: Range<u64>) -> impl Iterator<Item = Range<u64>> {
    range.clone().step_by(CHUNK as usize).map(move |start| start..range.end.min(start + CHUNK))
}
