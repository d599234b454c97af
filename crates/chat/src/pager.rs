//! Feeds a transcript's lines to its format, until a page is full.

use std::fs::File;
use std::io;

use rekindle_protocol::methods::Message;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::backwards::{Backwards, LONGEST_LINE};
use crate::formats::{Format, Record, Then};
use crate::message::{self, weight};
use crate::{Page, Transcript, Wanted, foreign_cursor, index};

/// A page ends this much later, at most, to keep a call and its result together.
const MOST_EXTRA: usize = 64;
const MOST_FORKS: usize = 64;

/// As JSON, this is a page's `more`. It names no file.
#[derive(Default, Serialize, Deserialize)]
struct Place<F> {
    conversation: String,
    /// The conversation that this one was forked from, once the reading has got there.
    ancestor: Option<String>,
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
        None => Place { conversation: transcript.id.clone(), offset: u64::MAX, ..Place::default() },
    };
    if place.conversation != transcript.id {
        return Err(foreign_cursor(()));
    }
    let lines = open(transcript, place.ancestor.as_deref(), place.offset)?;
    let sought = place.sought.clone().map(|id| (id, lines.end));
    let mut pager = Pager { lines, place, messages: Vec::new(), sought };
    let (mut bytes, mut extra, mut forks) = (0, 0, 0);
    let has_more = loop {
        let before = pager.messages.len();
        match pager.step()? {
            Then::Stop => break false,
            Then::Ancestor { conversation, end } => {
                forks += 1;
                let Some(lines) =
                    open(transcript, Some(&conversation), end).ok().filter(|_| forks < MOST_FORKS)
                else {
                    pager
                        .messages
                        .push(message::notice("fork", "What was said before the fork is missing."));
                    break false;
                };
                (pager.lines, pager.place.ancestor) = (lines, Some(conversation));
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

fn open(transcript: &Transcript, ancestor: Option<&str>, end: u64) -> io::Result<Backwards> {
    let file = match ancestor {
        Some(id) => index::relative_of(transcript, id).ok_or(io::ErrorKind::NotFound)?,
        None => transcript.file.clone(),
    };
    Backwards::new(File::open(file)?, end)
}

impl<F: Format> Pager<F> {
    fn step(&mut self) -> io::Result<Then> {
        if self.lines.end == 0 {
            return Ok(if self.give_up_search() { Then::Next } else { Then::Stop });
        }
        let line = self.lines.line()?;
        let name =
            format!("{}@{}", self.place.ancestor.as_deref().unwrap_or_default(), self.lines.end);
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
        let Ok(json) = serde_json::from_str::<Value>(&String::from_utf8_lossy(&line)) else {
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
