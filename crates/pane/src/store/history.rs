//! A pane's history and last screen, on disk.
//!
//! Lines are numbered for the pane's life. A segment is named after its first line and holds
//! blocks: the format's version, then the line count, byte count and CRC-32 (each 32 bits,
//! little-endian), then the lines in the postcard format, compressed with LZ4.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use rekindle_terminal::{Line, Scrollback, Snapshot};

use super::{file_names, private_file, replace_file};

const VERSION: u8 = 1;
const BLOCK_BYTES: usize = 64 << 10;
/// Old history goes a segment at a time, so the disk holds up to this fraction more than asked.
const SEGMENTS: u64 = 4;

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
    fn lines(&self, wanted: std::ops::Range<u64>) -> Vec<Line> {
        let starts = if wanted.is_empty() { Vec::new() } else { self.starts() };
        let mut lines = Vec::new();
        for (index, &start) in starts.iter().enumerate() {
            if start >= wanted.end
                || starts.get(index + 1).is_some_and(|&next| next <= wanted.start)
            {
                continue;
            }
            let bytes = fs::read(self.segment(start)).unwrap_or_default();
            let mut end = start;
            for (count, compressed) in blocks(&bytes) {
                let first = end;
                end += u64::from(count);
                if first < wanted.end && wanted.start < end {
                    let stored = (first..).zip(decode_lines(compressed));
                    lines.extend(
                        stored.filter(|(number, _)| wanted.contains(number)).map(|it| it.1),
                    );
                }
            }
        }
        lines
    }

    /// The lines with these numbers, of those above `snapshot`'s screen.
    pub fn lines_above(&self, wanted: std::ops::Range<u64>, snapshot: &Snapshot) -> Vec<Line> {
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
        start + blocks(&bytes).map(|(lines, _)| u64::from(lines)).sum::<u64>()
    }

    /// The last settled screen.
    pub fn snapshot(&self) -> Option<Snapshot> {
        let bytes = fs::read(self.snapshot_file()).ok()?;
        let (_, compressed) = blocks(&bytes).next()?;
        postcard::from_bytes(&decompress(compressed)?).ok()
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

/// The keeper's writing end. A block that cannot be written is dropped: the pane must go on.
pub struct History {
    files: Scrolled,
    limit: u64,
    /// The open segment, and its first line.
    open: Option<(File, u64)>,
    block: Vec<u8>,
    block_lines: u32,
    end: u64,
    /// The program cannot clear the lines before this one, which earlier programs wrote.
    floor: u64,
}

impl History {
    pub fn open(files: Scrolled, limit: u64) -> Self {
        let end = files.end();
        let mut history =
            Self { files, limit, open: None, block: Vec::new(), block_lines: 0, end, floor: end };
        history.keep(limit);
        history
    }

    /// Older lines go when the next segment begins. With a limit of 0, nothing stays on disk.
    pub fn keep(&mut self, limit: u64) {
        self.limit = limit;
        if limit == 0 {
            self.open = None;
            self.files.erase();
        }
    }

    pub fn protect_before(&mut self, line: u64) {
        self.floor = line;
    }

    /// Writes what is buffered, and then the screen that follows it.
    pub fn save(&mut self, snapshot: &Snapshot) -> io::Result<()> {
        self.flush();
        self.block = Vec::new();
        if self.limit == 0 {
            return Ok(());
        }
        let encoded = postcard::to_stdvec(snapshot).map_err(io::Error::other)?;
        replace_file(&self.files.snapshot_file(), &encode_block(0, &encoded))
    }

    /// Waits until what was saved is on disk.
    pub fn sync(&self) -> io::Result<()> {
        let segments = self.files.starts().into_iter().map(|start| self.files.segment(start));
        let all = segments.chain([self.files.snapshot_file(), self.files.directory.clone()]);
        all.filter_map(|path| File::open(path).ok()).try_for_each(|file| file.sync_data())
    }

    fn flush(&mut self) {
        if self.block_lines > 0 && self.limit > 0 && self.write_block().is_err() {
            self.open = None;
        }
        self.block.clear();
        self.block_lines = 0;
    }

    fn write_block(&mut self) -> io::Result<()> {
        let first = self.end - u64::from(self.block_lines);
        let (file, _) = match self
            .open
            .take()
            .filter(|(_, start)| first - start < self.limit.div_ceil(SEGMENTS))
        {
            Some(open) => self.open.insert(open),
            None => {
                let expired = |pair: &&[u64]| pair[1] + self.limit <= first;
                let starts = [self.files.starts(), vec![first]].concat();
                starts
                    .windows(2)
                    .filter(expired)
                    .try_for_each(|pair| fs::remove_file(self.files.segment(pair[0])))?;
                self.open
                    .insert((private_file().truncate(true).open(self.files.segment(first))?, first))
            }
        };
        file.write_all(&encode_block(self.block_lines, &self.block))
    }
}

impl Scrollback for History {
    fn push(&mut self, line: &Line) {
        if self.end == self.floor {
            self.flush();
            self.open = None;
        }
        if postcard::to_io(line, &mut self.block).is_ok() {
            self.block_lines += 1;
            self.end += 1;
        }
        if self.block.len() >= BLOCK_BYTES {
            self.flush();
        }
    }

    fn clear(&mut self) {
        if self.end > self.floor {
            self.block.clear();
            (self.open, self.block_lines, self.end) = (None, 0, self.floor);
            for start in self.files.starts().into_iter().filter(|&start| start >= self.floor) {
                _ = fs::remove_file(self.files.segment(start));
            }
        }
    }

    fn end(&self) -> u64 {
        self.end
    }
}

fn encode_block(lines: u32, contents: &[u8]) -> Vec<u8> {
    let compressed = lz4_flex::compress_prepend_size(contents);
    let header =
        [lines, compressed.len() as u32, crc32fast::hash(&compressed)].map(u32::to_le_bytes);
    [&[VERSION], header.as_flattened(), &compressed].concat()
}

/// Each block's line count and compressed bytes, up to the first that is damaged.
fn blocks(mut bytes: &[u8]) -> impl Iterator<Item = (u32, &[u8])> {
    std::iter::from_fn(move || {
        let (header, rest) = bytes.strip_prefix(&[VERSION])?.split_at_checked(12)?;
        let &[lines, length, sum] = header.as_chunks().0 else { return None };
        let (compressed, rest) = rest.split_at_checked(u32::from_le_bytes(length) as usize)?;
        bytes = rest;
        (crc32fast::hash(compressed) == u32::from_le_bytes(sum))
            .then_some((u32::from_le_bytes(lines), compressed))
    })
}

/// The size that a block claims is allocated at once, and LZ4 packs at most 255 bytes into one.
fn decompress(compressed: &[u8]) -> Option<Vec<u8>> {
    let (size, rest) = lz4_flex::block::uncompressed_size(compressed).ok()?;
    (size / 255 <= rest.len()).then(|| lz4_flex::decompress(rest, size).ok())?
}

fn decode_lines(compressed: &[u8]) -> Vec<Line> {
    let bytes = decompress(compressed).unwrap_or_default();
    let (mut rest, mut lines) = (bytes.as_slice(), Vec::new());
    while let Ok((line, after)) = postcard::take_from_bytes(rest) {
        lines.push(line);
        rest = after;
    }
    lines
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use proptest::prelude::*;
    use rekindle_terminal::{Shape, Span, Style};

    use super::*;

    fn write(history: &mut History, numbers: Range<u64>) {
        for number in numbers {
            let mut line = Line::default();
            line.push(Span {
                text: &format!("{number:80}"),
                shape: Shape::Narrow,
                style: Style::default(),
                link: None,
            });
            history.push(&line);
        }
        history.save(&Snapshot::default()).unwrap();
    }

    fn stored(files: &Scrolled, wanted: Range<u64>) -> Vec<u64> {
        files.lines(wanted).iter().map(|line| line.text().trim().parse().unwrap()).collect()
    }

    #[test]
    fn keeps_at_least_the_limit_and_not_much_more() {
        let directory = tempfile::tempdir().unwrap();
        let files = Scrolled::new(directory.path().into());
        write(&mut History::open(files.clone(), 10_000), 0..50_000);
        assert_eq!(stored(&files, 40_000..u64::MAX), Vec::from_iter(40_000..50_000));
        assert!(stored(&files, 0..u64::MAX).len() < 17_000);
    }

    #[test]
    fn a_torn_block_costs_its_own_lines_and_writing_goes_on() {
        let directory = tempfile::tempdir().unwrap();
        let files = Scrolled::new(directory.path().into());
        let mut history = History::open(files.clone(), 1000);
        write(&mut history, 0..10);
        write(&mut history, 10..20);
        let bytes = fs::read(files.segment(0)).unwrap();
        fs::write(files.segment(0), &bytes[..bytes.len() - 1]).unwrap();

        write(&mut History::open(files.clone(), 1000), 100..102);
        assert_eq!(stored(&files, 8..u64::MAX), [8, 9, 100, 101]);
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(64))]

        /// Each run of a keeper writes some lines, and a power cut may then take any of its last file.
        #[test]
        fn a_line_is_under_its_own_number_or_gone_and_the_newest_are_kept(
            limit in 1..3000_u64,
            runs in prop::collection::vec((1..2000_u64, any::<Option<prop::sample::Index>>()), 1..6),
        ) {
            let directory = tempfile::tempdir().unwrap();
            let files = Scrolled::new(directory.path().into());
            for (count, cut) in runs {
                let mut history = History::open(files.clone(), limit);
                let (start, end) = (history.end(), history.end() + count);
                write(&mut history, start..end);
                let newest = start.max(end.saturating_sub(limit))..end;
                prop_assert_eq!(stored(&files, newest.clone()), Vec::from_iter(newest));
                if let Some(cut) = cut {
                    let last = files.segment(files.starts().pop().unwrap());
                    let bytes = fs::read(&last).unwrap();
                    fs::write(last, &bytes[..cut.index(bytes.len())]).unwrap();
                }
                prop_assert_eq!(stored(&files, 0..u64::MAX), Vec::from_iter(files.starts()[0]..files.end()));
            }
        }
    }

    #[test]
    fn clearing_spares_what_earlier_programs_wrote() {
        let directory = tempfile::tempdir().unwrap();
        let files = Scrolled::new(directory.path().into());
        let mut history = History::open(files.clone(), 1000);
        history.protect_before(3);
        write(&mut history, 0..10);
        history.clear();
        write(&mut history, 20..21);
        assert_eq!(stored(&files, 0..u64::MAX), [0, 1, 2, 20]);
    }
}
