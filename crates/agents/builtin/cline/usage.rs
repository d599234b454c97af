//! Cline: a reply has its metrics, in a document that is written anew after each turn.
//!
//! A compaction leaves that document as it is, so it does not tell the size of the context.

use std::collections::BTreeSet;
use std::io;
use std::path::PathBuf;

use super::Ledger;
use crate::format::list;
use crate::usage::book::{Book, dollars};
use crate::{Transcript, files, message};

pub(super) const LEDGER: &dyn Ledger = &Cline;

struct Cline;

impl Ledger for Cline {
    fn read(&self, source: &Transcript, book: &mut Book<'_>) -> io::Result<()> {
        book.if_changed(|book| {
            for row in list(&files::document(&source.file)?["messages"]) {
                let (used, key) = (&row["metrics"], format!("{} {}", row["id"], row["ts"]));
                let (input, cached) = (&used["inputTokens"], &used["cacheReadTokens"]);
                let tokens = message::tokens_in_all(input, cached, &used["outputTokens"]);
                book.note(&row["ts"], &row["modelInfo"]["id"]);
                book.enter(&key, tokens, dollars(&used["cost"]));
            }
            Ok(())
        })
    }

    fn other_files(&self, transcript: &Transcript, _: &BTreeSet<String>) -> Vec<PathBuf> {
        let beside = transcript.file.parent().into_iter().flat_map(|it| files::below(it, 1));
        let has_messages = |it: &PathBuf| it.to_string_lossy().ends_with(".messages.json");
        beside.filter(|it| has_messages(it) && *it != transcript.file).collect()
    }
}
