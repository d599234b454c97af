//! A pane's history and last screen, on disk.
//!
//! Lines are numbered for the pane's life. A segment is named after its first line, and holds
//! blocks of them. Where numbers are missing, a reader gets one line that says so.

mod block;
mod cleaning;
#[cfg(test)]
mod tests;
mod writer;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::{fs, io};

use rekindle_terminal::{Line, Shape, Snapshot, Span, Style};

pub use self::writer::History;
use super::{file_names, replace_file};

/// The files, for anyone to read.
#[derive(Clone, Debug)]
pub struct Scrolled {
    directory: PathBuf,
}

impl Scrolled {
    pub(super) fn new(directory: PathBuf) -> Self {
        Self { directory }
    }

    pub(super) fn directory(&self) -> &Path {
        &self.directory
    }

    /// The lines with these numbers that are still kept.
    fn lines(&self, wanted: Range<u64>) -> Vec<Line> {
        let starts = if wanted.is_empty() { Vec::new() } else { self.starts() };
        let mut lines = Vec::new();
        for (index, &start) in starts.iter().enumerate() {
            let next = starts.get(index + 1).copied();
            if start < wanted.end && next.is_none_or(|next| wanted.start < next) {
                self.read_segment(start, next, &wanted, &mut lines);
            }
        }
        lines
    }

    fn read_segment(
        &self,
        start: u64,
        next: Option<u64>,
        wanted: &Range<u64>,
        lines: &mut Vec<Line>,
    ) {
        let (bytes, mut end) = (fs::read(self.segment(start)).unwrap_or_default(), start);
        for piece in block::pieces(&bytes) {
            let first = end;
            end += u64::from(piece.lines);
            match piece.compressed {
                Some(compressed) if first < wanted.end && wanted.start < end => {
                    let stored = (first..).zip(block::decode_lines(compressed));
                    lines.extend(stored.filter(|it| wanted.contains(&it.0)).map(|it| it.1));
                }
                None if first < end && wanted.contains(&first) => lines.push(gap()),
                _ => {}
            }
        }
        lines.extend(next.filter(|&next| end < next && wanted.contains(&end)).map(|_| gap()));
    }

    /// The lines with these numbers, of those above `snapshot`'s screen.
    pub fn lines_above(&self, wanted: Range<u64>, snapshot: &Snapshot) -> Vec<Line> {
        let mut lines = self.lines(wanted.start..wanted.end.min(snapshot.scrollback_end));
        let newest = (snapshot.scrollback_end..).zip(&snapshot.above);
        lines.extend(newest.filter(|(number, _)| wanted.contains(number)).map(|it| it.1.clone()));
        lines
    }

    /// Everything from line `first` down to the end of `snapshot`'s screen, which is there whole.
    pub fn lines_to_screen(&self, first: u64, snapshot: Snapshot) -> Vec<Line> {
        let mut lines = self.lines_above(first..u64::MAX, &snapshot);
        lines.extend_from_slice(snapshot.screen.used_lines());
        lines
    }

    /// The number after the last stored line.
    fn end(&self) -> u64 {
        let Some(start) = self.starts().pop() else { return 0 };
        let bytes = fs::read(self.segment(start)).unwrap_or_default();
        start + block::pieces(&bytes).map(|piece| u64::from(piece.lines)).sum::<u64>()
    }

    /// The last settled screen.
    pub fn snapshot(&self) -> Option<Snapshot> {
        postcard::from_bytes(&block::contents(&fs::read(self.snapshot_file()).ok()?)?).ok()
    }

    /// The line that stands for that screen, if it was saved but cannot be read.
    pub(crate) fn lost_screen(&self) -> Option<Line> {
        (self.snapshot_file().exists() && self.snapshot().is_none()).then(gap)
    }

    fn save_snapshot(&self, snapshot: &Snapshot) -> io::Result<()> {
        let encoded = postcard::to_stdvec(snapshot).map_err(io::Error::other)?;
        replace_file(&self.snapshot_file(), &block::encode(0, &encoded))
    }

    pub fn erase(&self) {
        let files = fs::read_dir(&self.directory).into_iter().flatten().flatten();
        files.for_each(|file| _ = fs::remove_file(file.path()));
    }

    fn starts(&self) -> Vec<u64> {
        file_names(&self.directory).unwrap_or_default()
    }

    fn segment(&self, start: u64) -> PathBuf {
        self.directory.join(format!("{start:012}"))
    }

    fn snapshot_file(&self) -> PathBuf {
        self.directory.join("screen")
    }
}

fn gap() -> Line {
    notice("some lines were lost here")
}

fn notice(words: &str) -> Line {
    let (mut line, text) = (Line::default(), format!("── {words} ──"));
    line.push(Span { text: &text, shape: Shape::Narrow, style: Style::default(), link: None });
    line
}
