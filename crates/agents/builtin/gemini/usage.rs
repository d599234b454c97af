//! Gemini CLI: a reply has its tokens, and is written again at each change.

use std::collections::BTreeSet;
use std::io;
use std::path::PathBuf;

use serde_json::Value;

use super::Ledger;
use crate::format::{list, text};
use crate::usage::book::{Book, milliseconds, sum};
use crate::{Transcript, files, message};

const MARKS: [&str; 3] = ["\"tokens\"", "\"startTime\"", "\"info\""];
/// Gemini CLI itself takes this for the window of every Gemini model, and records none.
const WINDOW: u64 = 1 << 20;

pub(super) const LEDGER: &dyn Ledger = &Gemini;

struct Gemini;

impl Ledger for Gemini {
    /// Earlier releases wrote one JSON document.
    fn read(&self, source: &Transcript, book: &mut Book<'_>) -> io::Result<()> {
        if source.file.extension().is_some_and(|it| it == "jsonl") {
            return book.read_rows(&MARKS, take);
        }
        book.if_changed(|book| {
            list(&files::document(&source.file)?["messages"]).iter().for_each(|it| take(it, book));
            Ok(())
        })
    }

    fn other_files(&self, transcript: &Transcript, _: &BTreeSet<String>) -> Vec<PathBuf> {
        files::below(&transcript.file.with_file_name(&transcript.id), 1).collect()
    }
}

fn take(row: &Value, book: &mut Book<'_>) {
    book.notes.began = book.notes.began.or(milliseconds(&row["startTime"]));
    let used = &row["tokens"];
    let (input, output) =
        (sum(&[&used["input"], &used["tool"]]), sum(&[&used["output"], &used["thoughts"]]));
    if let Some(tokens) = message::tokens_in_all(&input, &used["cached"], &output) {
        book.note(&row["timestamp"], &row["model"]);
        book.enter(text(&row["id"]), Some(tokens), None);
        book.fill_context(Some(tokens));
        book.notes.window = book.notes.model.starts_with("gemini-").then_some(WINDOW);
    } else if row["type"] == "info" && row["content"] == "" {
        // This is all that a compaction leaves.
        book.notes.context = None;
    }
}
