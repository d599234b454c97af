//! The keeper's end of the history.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, Write};

use rekindle_terminal::{Line, Scrollback, Snapshot};

use super::{Scrolled, block};
use crate::store::private_file;

/// Compressing and writing a larger block takes so long that the PTY fills, and the program waits.
const BLOCK_BYTES: usize = 16 << 10;
/// Old history goes a segment at a time, so the disk holds up to this fraction more than asked.
const SEGMENTS: u64 = 4;
/// This many bytes wait for a disk that takes no more. Past that the oldest are dropped: the pane
/// must go on.
const MOST_UNWRITTEN: usize = 4 << 20;

pub struct History {
    files: Scrolled,
    limit: u64,
    /// The open segment, and its first line.
    open: Option<(File, u64)>,
    block: Vec<u8>,
    block_lines: u32,
    /// Finished blocks, each with its first line.
    unwritten: VecDeque<(u64, Vec<u8>)>,
    end: u64,
    /// The program cannot clear the lines before this one, which earlier programs wrote.
    floor: u64,
}

impl History {
    pub fn open(files: Scrolled, limit: u64) -> Self {
        // Lines that the last screen came after keep their numbers, which shows that they are lost.
        let end = files.end().max(files.snapshot().map_or(0, |it| it.scrollback_end));
        let (open, block, block_lines, unwritten) = Default::default();
        let mut history =
            Self { files, limit, open, block, block_lines, unwritten, end, floor: end };
        history.keep(limit);
        history
    }

    /// Older lines go when the next segment begins. With a limit of 0, nothing stays on disk.
    pub fn keep(&mut self, limit: u64) {
        self.limit = limit;
        if limit == 0 {
            self.open = None;
            self.unwritten.clear();
            self.files.erase();
        }
    }

    pub fn protect_before(&mut self, line: u64) {
        self.floor = line;
    }

    /// Writes what is buffered, and then the screen that follows it.
    pub fn save(&mut self, snapshot: &Snapshot) -> io::Result<()> {
        let flushed = self.flush();
        self.block = Vec::new();
        if self.limit == 0 {
            return Ok(());
        }
        self.files.save_snapshot(snapshot).and(flushed)
    }

    /// Waits until what was saved is on disk.
    pub fn sync(&self) -> io::Result<()> {
        let segments = self.files.starts().into_iter().map(|start| self.files.segment(start));
        let all = segments.chain([self.files.snapshot_file(), self.files.directory.clone()]);
        all.filter_map(|path| File::open(path).ok()).try_for_each(|file| file.sync_data())
    }

    fn flush(&mut self) -> io::Result<()> {
        let lines = std::mem::take(&mut self.block_lines);
        if lines > 0 && self.limit > 0 {
            self.unwritten
                .push_back((self.end - u64::from(lines), block::encode(lines, &self.block)));
        }
        self.block.clear();
        while let Some((first, bytes)) = self.unwritten.pop_front() {
            if let Err(cause) = self.write_block(first, &bytes) {
                // The segment may end in a part of the block.
                self.open = None;
                self.unwritten.push_front((first, bytes));
                while self.unwritten.iter().map(|it| it.1.len()).sum::<usize>() > MOST_UNWRITTEN {
                    self.unwritten.pop_front();
                }
                return Err(cause);
            }
        }
        Ok(())
    }

    fn write_block(&mut self, first: u64, bytes: &[u8]) -> io::Result<()> {
        let has_room = |(_, start): &(_, u64)| {
            first - start < self.limit.div_ceil(SEGMENTS) && first != self.floor
        };
        let (file, _) = match self.open.take().filter(has_room) {
            Some(open) => self.open.insert(open),
            None => {
                let starts = [self.files.starts(), vec![first]].concat();
                for expired in starts.windows(2).filter(|pair| pair[1] + self.limit <= first) {
                    _ = fs::remove_file(self.files.segment(expired[0]));
                }
                let file = private_file().truncate(true).open(self.files.segment(first))?;
                self.open.insert((file, first))
            }
        };
        file.write_all(bytes)
    }
}

impl Scrollback for History {
    fn push(&mut self, line: &Line) {
        if self.end == self.floor {
            // What `clear` may remove is in segments of its own.
            _ = self.flush();
        }
        if postcard::to_io(line, &mut self.block).is_ok() {
            self.block_lines += 1;
            self.end += 1;
        }
        if self.block.len() >= BLOCK_BYTES {
            _ = self.flush();
        }
    }

    fn clear(&mut self) {
        if self.end > self.floor {
            self.block.clear();
            self.unwritten.retain(|(first, _)| *first < self.floor);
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
