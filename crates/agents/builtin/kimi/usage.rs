//! Kimi Code: a record for each request, in a log for each of a conversation's agents.

use std::collections::BTreeSet;
use std::io;
use std::path::PathBuf;

use serde_json::Value;

use super::Ledger;
use crate::format::text;
use crate::usage::book::Book;
use crate::{Transcript, files, message};

const MARKS: [&str; 2] = ["\"usage.record\"", "\"context.apply_compaction\""];

pub(super) const LEDGER: &dyn Ledger = &Kimi;

struct Kimi;

impl Ledger for Kimi {
    fn read(&self, _: &Transcript, book: &mut Book<'_>) -> io::Result<()> {
        book.read_rows(&MARKS, take)
    }

    fn other_files(&self, transcript: &Transcript, _: &BTreeSet<String>) -> Vec<PathBuf> {
        let agents = transcript.file.ancestors().nth(2).filter(|it| it.ends_with("agents"));
        let all = agents.into_iter().flat_map(|it| files::below(it, 2));
        all.filter(|it| it.ends_with("wire.jsonl") && *it != transcript.file).collect()
    }
}

fn take(row: &Value, book: &mut Book<'_>) {
    match text(&row["type"]) {
        "usage.record" => {
            let (usage, time) = (&row["usage"], &row["time"]);
            let uncached = [&usage["inputOther"], &usage["inputCacheCreation"]];
            let tokens = message::tokens(&uncached, &usage["inputCacheRead"], &usage["output"]);
            book.note(time, &row["model"]);
            book.enter(&format!("{time} {} {usage}", row["agentId"]), tokens, None);
            book.fill_context(tokens.filter(|_| row["usageScope"] == "turn"));
        }
        "context.apply_compaction" => book.notes.context = row["tokensAfter"].as_u64(),
        _ => {}
    }
}
