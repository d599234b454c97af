//! Feeds a transcript's lines to its format, until a page is full.

use std::io;
use std::path::Path;

use rekindle_protocol::methods::Message;
use serde::{Deserialize, Serialize};

use crate::backwards::{Backwards, LONGEST_LINE};
use crate::format::{Format, Record, Then};
use crate::message::{self, weight};
use crate::{MOST_FORKS, Page, Transcript, Wanted, foreign_cursor};

/// A page ends this much later, at most, to keep a call and its result together.
const MOST_EXTRA: usize = 64;

/// A parent that is further back than this counts as nowhere.
const LONGEST_SEARCH: u64 = 32 << 20;

/// As JSON, this is a page's `more`.
#[derive(Default, Serialize, Deserialize)]
struct Place<F> {
    /// The [`mark`] of the conversation's file, or of one that it goes on from. No other is opened.
    file: String,
    offset: u64,
    sought: Option<String>,
    format: F,
}

struct Pager<F> {
    lines: Backwards,
    place: Place<F>,
    /// Newest first.
    messages: Vec<Message>,
    /// The record that is looked for, and where the search began.
    sought: Option<(String, u64)>,
}

pub(crate) fn page<F: Format>(transcript: &Transcript, wanted: &Wanted) -> io::Result<Page> {
    let place: Place<F> = match &wanted.before {
        Some(cursor) => serde_json::from_str(cursor).map_err(foreign_cursor)?,
        None => Place { file: mark(&transcript.file), offset: u64::MAX, ..Place::default() },
    };
    let ancestry = std::iter::successors(Some(transcript.file.clone()), |it| F::parent_of(it));
    let mut file = ancestry
        .take(MOST_FORKS)
        .find(|it| mark(it) == place.file)
        .ok_or_else(|| foreign_cursor(()))?;
    let lines = Backwards::new(crate::open(&file)?, place.offset)?;
    let sought = place.sought.clone().map(|id| (id, lines.end));
    let mut pager = Pager { lines, place, messages: Vec::new(), sought };
    let (mut bytes, mut extra, mut forks) = (0, 0, 0);
    let has_more = loop {
        let before = pager.messages.len();
        match pager.step()? {
            Then::Stop => break false,
            Then::Parent { end } => {
                forks += 1;
                let Some(parent) = F::parent_of(&file).filter(|_| forks < MOST_FORKS) else {
                    pager
                        .messages
                        .push(message::notice("fork", "What was said before the fork is missing."));
                    break false;
                };
                (pager.lines, pager.place.file) =
                    (Backwards::new(crate::open(&parent)?, end)?, mark(&parent));
                file = parent;
            }
            Then::Seek(id) => pager.sought = Some((id, pager.lines.end)),
            Then::Next => {}
        }
        bytes += pager.messages[before..].iter().map(weight).sum::<usize>();
        if pager.messages.len() > before && wanted.is_met_by(&pager.messages, bytes) {
            extra += 1;
            if pager.place.format.is_settled() || extra > MOST_EXTRA {
                break true;
            }
        }
    };
    let Pager { mut place, mut messages, lines, sought } = pager;
    place.offset = lines.end;
    place.sought = sought.map(|(id, _)| id);
    messages.reverse();
    Ok(Page { messages, more: has_more.then(|| serde_json::json!(place).to_string()) })
}

/// The end of a file's name, which is random and so tells it from the others of its conversation.
fn mark(file: &Path) -> String {
    let file = crate::uncompressed(file);
    let stem = file.file_stem().unwrap_or_default().to_string_lossy();
    stem[stem.floor_char_boundary(stem.len().saturating_sub(12))..].to_owned()
}

impl<F: Format> Pager<F> {
    fn step(&mut self) -> io::Result<Then> {
        let is_far = |&(_, from): &(String, u64)| from - self.lines.end > LONGEST_SEARCH;
        if self.lines.end == 0 || self.sought.as_ref().is_some_and(is_far) {
            return Ok(if self.give_up_search() { Then::Next } else { Then::Stop });
        }
        let line = self.lines.line()?;
        let name = format!("{}@{}", self.place.file, self.lines.end);
        let Some(line) = line else {
            if !self.give_up_search() {
                let text = format!("A record of over {} MiB is left out.", LONGEST_LINE >> 20);
                self.messages.push(message::notice(&name, &text));
            }
            return Ok(Then::Next);
        };
        let lacks = |(id, _): &(String, u64)| memchr::memmem::find(&line, id.as_bytes()).is_none();
        if self.sought.as_ref().is_some_and(lacks) {
            return Ok(Then::Next);
        }
        let Some(json) = rekindle_agents::parse_object(&line) else {
            self.give_up_search();
            return Ok(Then::Next);
        };
        if self.sought.take_if(|(id, _)| json[F::ID] == *id).is_none() && self.sought.is_some() {
            return Ok(Then::Next);
        }
        let mut own = Vec::new();
        let then = self.place.format.take(&Record { json, name }, &mut own);
        self.messages.extend(own.into_iter().rev());
        Ok(then)
    }

    /// A parent that is nowhere, or cannot be read, must not cost what is before its child.
    /// Returns whether there was a search.
    fn give_up_search(&mut self) -> bool {
        self.sought.take().map(|(_, from)| self.lines.go_back_to(from)).is_some()
    }
}
