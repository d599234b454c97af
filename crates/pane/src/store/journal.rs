//! A pane's journal: numbered segments that several processes append to.
//!
//! A record is a line: the format's version, the CRC-32 of the JSON in hex, and the JSON. It also
//! starts with a newline, so a line torn by a crash cannot damage the one after it.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rekindle_model::{Pane, Record};
use rekindle_os::clock;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{file_names, private_file, replace_file};

const VERSION: &str = "1";
const SEGMENT_BYTES: u64 = 256 << 10;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    pub segment: u32,
    pub offset: u64,
}

/// A pane as the records before `position` left it.
#[derive(Serialize, Deserialize)]
struct Checkpoint<P> {
    pane: P,
    position: Position,
}

/// A record with its time, in milliseconds since 1970. The first release wrote no times.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Dated<R = Record> {
    #[serde(flatten)]
    pub record: R,
    #[serde(rename = "written")]
    pub at: Option<i64>,
}

pub enum Pruning {
    Done,
    /// Another process is using the journal, and nothing was deleted.
    Busy,
}

#[derive(Clone, Debug)]
pub struct Journal {
    directory: PathBuf,
}

impl Journal {
    pub(super) fn new(directory: PathBuf) -> Self {
        Self { directory }
    }

    pub fn directory(&self) -> &Path {
        &self.directory
    }

    pub fn append(&self, record: &Record) -> io::Result<()> {
        let json = serde_json::to_string(&Dated { record, at: Some(clock::now_ms()) })?;
        let line = format!("\n{VERSION} {:08x} {json}\n", crc32fast::hash(json.as_bytes()));

        // Under the lock, nobody writes to a segment once the next one exists.
        let directory = File::open(&self.directory)?;
        lock_briefly(|| directory.try_lock());
        let newest = file_names::<u32>(&self.directory)?.pop();
        let has_room = |&number: &u32| {
            self.segment(number).metadata().is_ok_and(|it| it.len() < SEGMENT_BYTES)
        };
        let number = newest.filter(has_room).unwrap_or(newest.map_or(0, |full| full + 1));
        let mut file = private_file().append(true).open(self.segment(number))?;
        file.write_all(line.as_bytes())?;
        directory.unlock()?;

        if record.must_survive_power_loss() {
            file.sync_data()?;
        }
        if Some(number) != newest {
            directory.sync_all()?;
        }
        Ok(())
    }

    /// Later records go to a new segment, whose number is above `last` too.
    pub fn begin_segment(&self, last: u32) -> io::Result<()> {
        let directory = File::open(&self.directory)?;
        lock_briefly(|| directory.try_lock());
        let newest = file_names::<u32>(&self.directory)?.pop().unwrap_or(0).max(last);
        // The write tells those who watch the journal.
        private_file().append(true).open(self.segment(newest + 1))?.write_all(b"\n")?;
        directory.sync_all()
    }

    /// The records after `position` in its segment, and the position after them.
    /// They are on disk when this returns, so that position is safe to commit.
    pub fn read_synced(&self, position: Position) -> io::Result<(Vec<Dated>, Position)> {
        let (records, next) = self.read(position)?;
        if !records.is_empty() {
            File::open(self.segment(position.segment))?.sync_data()?;
        }
        Ok((records, next))
    }

    pub(crate) fn read<R: DeserializeOwned>(
        &self,
        position: Position,
    ) -> io::Result<(Vec<R>, Position)> {
        // The next segment is looked for first, since this one is complete only if that existed
        // before the read.
        let successor = file_names::<u32>(&self.directory)?
            .into_iter()
            .find(|&number| number > position.segment);
        let (mut bytes, mut start) = (Vec::new(), 0);
        match File::open(self.segment(position.segment)) {
            Ok(mut file) => {
                start = position.offset.min(file.metadata()?.len());
                file.seek(SeekFrom::Start(start))?;
                file.read_to_end(&mut bytes)?;
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => return Err(error),
        }
        // An unfinished line is still being written, or is ended by the next record.
        let whole = bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |last| last + 1);
        let records = bytes[..whole].split(|&byte| byte == b'\n').filter_map(decode).collect();
        let here = Position { offset: start + whole as u64, ..position };
        Ok((records, successor.map_or(here, |segment| Position { segment, offset: 0 })))
    }

    /// The records that have not been forgotten, or those of the last two segments.
    pub fn recent(&self) -> io::Result<Vec<Record>> {
        let segments = file_names::<u32>(&self.directory)?;
        let mut records = Vec::new();
        for &segment in &segments[segments.len().saturating_sub(2)..] {
            records.extend(self.read::<Record>(Position { segment, offset: 0 })?.0);
        }
        Ok(records)
    }

    /// Lets [`Self::replay`] start from `position`.
    pub fn checkpoint(&self, pane: &Pane, position: Position) -> io::Result<()> {
        replace_file(&self.checkpoint_file(), &serde_json::to_vec(&Checkpoint { pane, position })?)
    }

    pub fn checkpoint_bytes(&self) -> u64 {
        self.checkpoint_file().metadata().map_or(0, |it| it.len())
    }

    pub fn last_checkpoint(&self) -> io::Result<(Pane, Position)> {
        let Checkpoint { pane, position } =
            serde_json::from_slice(&fs::read(self.checkpoint_file())?)?;
        Ok((pane, position))
    }

    /// The pane as it is now, for processes that cannot count on a server.
    pub fn replay(&self) -> io::Result<Pane> {
        self.replay_to_end().map(|(pane, _)| pane)
    }

    /// Like [`Self::replay`], and also returns the position after the last record.
    pub(crate) fn replay_to_end(&self) -> io::Result<(Pane, Position)> {
        let directory = File::open(&self.directory)?;
        lock_briefly(|| directory.try_lock_shared());
        let (mut pane, mut position) = self.last_checkpoint()?;
        loop {
            let (records, next) = self.read(position)?;
            records.into_iter().for_each(|record| _ = pane.apply(record));
            if std::mem::replace(&mut position, next).segment == next.segment {
                return Ok((pane, position));
            }
        }
    }

    /// Deletes the segments before `position`, which the caller has stored elsewhere.
    pub fn forget_before(&self, pane: &Pane, position: Position) -> io::Result<Pruning> {
        let directory = File::open(&self.directory)?;
        match directory.try_lock() {
            Err(fs::TryLockError::WouldBlock) => return Ok(Pruning::Busy),
            locked => locked?,
        }
        self.checkpoint(pane, position)?;
        rekindle_os::file::sync(&self.checkpoint_file())?;
        directory.sync_all()?;
        let old = file_names::<u32>(&self.directory)?
            .into_iter()
            .filter(|&number| number < position.segment);
        old.map(|number| self.segment(number)).try_for_each(fs::remove_file)?;
        Ok(Pruning::Done)
    }

    pub(super) fn last_segment(&self) -> Option<PathBuf> {
        Some(self.segment(super::file_names(self.directory()).ok()?.pop()?))
    }

    fn segment(&self, number: u32) -> PathBuf {
        self.directory.join(format!("{number:08}"))
    }

    fn checkpoint_file(&self) -> PathBuf {
        self.directory.join("checkpoint.json")
    }
}

/// A process that is paused with the lock must not hold up an agent or a keeper,
/// so the wait has an end. Going on without the lock risks a record only at the moment that a segment fills.
fn lock_briefly(lock: impl Fn() -> Result<(), fs::TryLockError>) {
    for pause in (0..9).map(|attempt| Duration::from_millis(1 << attempt)) {
        if lock().is_ok() {
            return;
        }
        std::thread::sleep(pause);
    }
}

fn decode<R: DeserializeOwned>(line: &[u8]) -> Option<R> {
    let (sum, json) =
        str::from_utf8(line).ok()?.strip_prefix(VERSION)?.strip_prefix(' ')?.split_once(' ')?;
    let intact = u32::from_str_radix(sum, 16).ok()? == crc32fast::hash(json.as_bytes());
    intact.then(|| serde_json::from_str(json).ok())?
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(text: impl ToString) -> Record {
        Record::LastWords { text: text.to_string() }
    }

    #[test]
    fn a_torn_or_damaged_line_costs_that_record_alone() {
        let directory = tempfile::tempdir().unwrap();
        let journal = Journal::new(directory.path().into());
        ["one", "two", "three"].iter().for_each(|text| journal.append(&words(text)).unwrap());
        let text = fs::read_to_string(journal.segment(0)).unwrap().replace("two", "tw0");
        fs::write(journal.segment(0), &text[..text.len() - 5]).unwrap();

        let (records, position) = journal.read::<Record>(Position::default()).unwrap();
        assert_eq!(records, [words("one")]);
        journal.append(&words("four")).unwrap();
        assert_eq!(journal.read::<Record>(position).unwrap().0, [words("four")]);
    }

    #[test]
    fn a_reader_misses_nothing_while_writers_cross_segments() {
        let directory = tempfile::tempdir().unwrap();
        let journal = Journal::new(directory.path().into());
        let (mut position, mut count) = (Position::default(), 0);
        let mut read = || {
            let (records, next) = journal.read::<Record>(position).unwrap();
            count += records.len();
            std::mem::replace(&mut position, next) != next
        };
        std::thread::scope(|scope| {
            let write = || (0..300).for_each(|_| journal.append(&words("x".repeat(1000))).unwrap());
            let writers: Vec<_> = (0..4).map(|_| scope.spawn(write)).collect();
            while !writers.iter().all(|writer| writer.is_finished()) {
                read();
            }
        });
        while read() {}
        assert_eq!((count, position.segment), (1200, 4));
    }
}
