//! Pi: a reply has its usage and its cost, and so may a summary or a tool's result.

use std::io;

use serde_json::Value;

use super::Ledger;
use crate::format::text;
use crate::usage::book::{Book, dollars, milliseconds};
use crate::{Transcript, message};

pub(super) const MARKS: [&str; 3] = ["\"usage\"", "\"session\"", "\"compaction\""];

pub(super) const LEDGER: &dyn Ledger = &Pi;

struct Pi;

impl Ledger for Pi {
    fn read(&self, _: &Transcript, book: &mut Book<'_>) -> io::Result<()> {
        book.read_rows(&MARKS, take)
    }
}

pub(super) fn take(entry: &Value, book: &mut Book<'_>) {
    let said = entry.get("message").unwrap_or(entry);
    let (usage, time) = (&said["usage"], &said["timestamp"]);
    let uncached = [&usage["input"], &usage["cacheWrite"]];
    let tokens = message::tokens(&uncached, &usage["cacheRead"], &usage["output"]);
    book.note(time, &said["model"]);
    // A copy may have another id, and not every provider gives a response one.
    let key = format!("{time} {} {}", said["responseId"], usage["totalTokens"]);
    book.enter(&key, tokens, dollars(&usage["cost"]["total"]));
    match text(&entry["type"]) {
        "session" => book.notes.began = book.notes.began.max(milliseconds(time)),
        "compaction" => book.notes.context = entry["tokensAfter"].as_u64(),
        _ => book.fill_context(tokens.filter(|_| said["role"] == "assistant")),
    }
}
