//! Brings the index up to date with one conversation.
//!
//! Its transcript is read from the end, back to a message with which a stored passage ends. What the
//! index had after that passage has changed or was taken back, and gives way to what was just read.

use std::fs::File;
use std::mem;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::panic::catch_unwind;
use std::path::Path;

use rekindle_agents::secret::redact_prose;
use rekindle_chat::{Page, Stamp, Transcript, Wanted};
use rekindle_protocol::methods::Message;
use rusqlite::Connection;

use super::passage::{Passage, checksum};
use super::{Indexed, Result, usage};

/// A call with no result is looked at again while it is in one of so many last passages.
const UNSETTLED: usize = 3;
/// The first page is short, since little has been added as a rule.
const FIRST_PAGE: usize = 8;
/// A file that is as it was for this long at both ends has only grown.
const SAMPLE: u64 = 4 << 10;

/// A conversation that the index lacks, or that has changed.
pub(super) struct Due {
    pub(super) conversation: Indexed,
    pub(super) format: Option<&'static str>,
    /// Its file has other conversations too, and so says nothing of how this one has changed.
    pub(super) is_in_database: bool,
}

struct Stored {
    id: i64,
    reading: i64,
    ending: u32,
    is_open: bool,
}

impl Due {
    pub(super) fn name(&self) -> (&str, &str, &Path) {
        let Indexed { home, view, .. } = &self.conversation;
        (&view.id, &view.agent, home)
    }

    /// Returns whether the transcript was cut or written anew, and so may have lost something.
    pub(super) fn read(mut self, db: &Connection) -> Result<bool> {
        if !self.conversation.file.exists() {
            return Ok(false);
        }
        let view = &mut self.conversation.view;
        for text in view.title.iter_mut().chain(&mut view.prompt) {
            *text = redact_prose(text);
        }
        let is_rewritten =
            self.conversation.earlier(db)?.is_some_and(|(then, seal)| !self.extends(&then, seal));
        let Indexed { file, stamp, .. } = &self.conversation;
        let seal = if self.is_in_database { None } else { seal(file, stamp.length) };
        let key = self.conversation.save(db, seal)?;
        usage::read(db, key, &self.transcript())?;

        let stored = stored(db, key)?;
        let open = stored.iter().take(UNSETTLED).rposition(|it| it.is_open).map_or(0, |at| at + 1);
        let settled = if is_rewritten { &[] } else { &stored[open..] };
        let reading = stored.first().map_or(0, |it| it.reading + 1);
        let kept = self.add_back_to(settled, |passage| passage.save(db, key, reading))?;
        if kept.is_none() {
            // With no stamp, it is read anew after the next listing.
            self.conversation.stamp = Stamp::default();
            self.conversation.save(db, None)?;
        }
        for Stored { id, .. } in &stored[..stored.len() - kept.unwrap_or(0)] {
            db.prepare_cached("DELETE FROM passages WHERE id = ?")?.execute([id])?;
        }
        Ok(is_rewritten)
    }

    fn transcript(&self) -> Transcript {
        let Indexed { view, file, .. } = &self.conversation;
        Transcript { format: self.format, id: view.id.clone(), file: file.clone() }
    }

    /// Whether the file has only grown since it was as `then`, or has not changed at all.
    fn extends(&self, then: &Indexed, sealed: Option<u32>) -> bool {
        let Indexed { file, stamp, .. } = &self.conversation;
        let has_grown =
            || stamp.length > then.stamp.length && seal(file, then.stamp.length) == sealed;
        *file == then.file && (self.is_in_database || *stamp == then.stamp || has_grown())
    }

    /// Hands on the messages that come after one of the `settled` passages, which are newest first.
    /// Returns how many of those still stand, or `None` if the transcript could not be read so far.
    fn add_back_to(
        &self,
        settled: &[Stored],
        mut save: impl FnMut(Passage) -> Result<()>,
    ) -> Result<Option<usize>> {
        let (view, transcript) = (&self.conversation.view, self.transcript());
        let (mut passage, mut kept) = (Passage::default(), Some(0));
        let count = if settled.is_empty() { usize::MAX } else { FIRST_PAGE };
        for message in newest_first(&transcript, count) {
            let Some(message) = message else {
                kept = None;
                break;
            };
            let sum = (!settled.is_empty()).then(|| checksum(&message));
            if let Some(at) = settled.iter().position(|it| Some(it.ending) == sum) {
                kept = Some(settled.len() - at);
                break;
            }
            passage.push(message, view.time);
            if passage.is_full() {
                save(mem::take(&mut passage))?;
            }
        }
        save(passage).map(|()| kept)
    }
}

/// It ends with `None` where the transcript cannot be read, which costs no other conversation anything.
fn newest_first(
    transcript: &Transcript,
    first_page: usize,
) -> impl Iterator<Item = Option<Message>> {
    let mut next = Some(Wanted { count: first_page, ..Wanted::default() });
    let pages = std::iter::from_fn(move || {
        let wanted = next.take()?;
        let Ok(Ok(Page { messages, more })) = catch_unwind(|| transcript.page(&wanted)) else {
            return Some(vec![None]);
        };
        let count = wanted.count.saturating_mul(4);
        next = more.map(|more| Wanted { count, before: Some(more), back_to: None });
        Some(messages.into_iter().rev().map(Some).collect())
    });
    pages.flatten()
}

/// The conversation's passages, newest first.
fn stored(db: &Connection, conversation: i64) -> Result<Vec<Stored>> {
    let mut select = db.prepare_cached(
        "SELECT id, reading, ending, is_open FROM passages
         WHERE conversation = ? ORDER BY reading DESC, id",
    )?;
    let rows = select.query_map([conversation], |row| {
        let (id, reading, ending, is_open) = row.try_into()?;
        Ok(Stored { id, reading, ending, is_open })
    })?;
    Ok(rows.collect::<rusqlite::Result<_>>()?)
}

/// A checksum of which file it is, and of both ends of its first `length` bytes.
fn seal(file: &Path, length: u64) -> Option<u32> {
    let (file, mut sum) = (File::open(file).ok()?, crc32fast::Hasher::new());
    sum.update(&file.metadata().ok()?.ino().to_le_bytes());
    let mut sample = vec![0; length.min(SAMPLE) as usize];
    for start in [0, length.saturating_sub(SAMPLE)] {
        file.read_exact_at(&mut sample, start).ok()?;
        sum.update(&sample);
    }
    Some(sum.finalize())
}
