//! Claude Code: each row of a reply has its usage, and a row at each exit the cost so far.

use std::collections::BTreeSet;
use std::io;
use std::path::PathBuf;

use rekindle_protocol::methods::Tokens;
use rekindle_protocol::usage::Money;
use serde_json::Value;

use super::Ledger;
use crate::format::text;
use crate::usage::book::{Book, dollars};
use crate::{Transcript, files, message};

const MARKS: [&str; 4] = ["\"usage\"", "\"compact_boundary\"", "\"model_call\"", "\"cost-state\""];
/// The agents of a workflow are some directories further down.
const DEPTH: usize = 4;

pub(super) const LEDGER: &dyn Ledger = &Claude;

struct Claude;

impl Ledger for Claude {
    fn read(&self, _: &Transcript, book: &mut Book<'_>) -> io::Result<()> {
        book.read_rows(&MARKS, take)
    }

    /// The requests of its compactions are among those of its subagents, in a `.jsonl.record`.
    fn other_files(&self, transcript: &Transcript, _: &BTreeSet<String>) -> Vec<PathBuf> {
        let all = files::below(&transcript.file.with_extension("").join("subagents"), DEPTH);
        all.filter(|it| it.extension().is_some_and(|it| it == "jsonl" || it == "record")).collect()
    }
}

fn take(row: &Value, book: &mut Book<'_>) {
    let (reply, call, is_main) = (&row["message"], &row["attachment"], row["isSidechain"] != true);
    let origin = row["requestSessionId"].as_str().or(row["forkedFrom"]["sessionId"].as_str());
    book.is_inherited = origin.is_some_and(|it| row["sessionId"] != it);
    match text(&row["type"]) {
        "assistant" if let Some(used) = tokens(&reply["usage"]) => {
            book.note(&row["timestamp"], &reply["model"]);
            let id = reply["id"].as_str().unwrap_or(text(&row["uuid"]));
            book.enter(&format!("{id} {}", row["requestId"]), Some(used), None);
            book.fill_context(is_main.then_some(used));
        }
        "attachment" if call["type"] == "model_call" => {
            book.note(&row["timestamp"], &call["sent"]["model"]);
            book.enter(text(&row["uuid"]), tokens(&call["came"]["usage"]), None);
        }
        "system" if row["subtype"] == "compact_boundary" && is_main => {
            book.note(&row["timestamp"], &Value::Null);
            book.notes.context = row["compactMetadata"]["postTokens"].as_u64();
        }
        "cost-state" => enter_costs(row, book),
        _ => {}
    }
}

/// A resume goes on from the totals of the last exit, so each row adds only what they have grown by.
fn enter_costs(row: &Value, book: &mut Book<'_>) {
    for (model, usage) in row["modelUsage"].as_object().into_iter().flatten() {
        let Money(total) = dollars(&usage["costUSD"]).unwrap_or_default();
        let before = book.notes.totals.insert(model.clone(), total).filter(|&it| it <= total);
        // A reply names its model without the `[1m]` that asks for a larger window.
        book.note(&Value::Null, &model.split('[').next().into());
        let key = format!("{} {model} {total}", row["sessionId"]);
        book.enter(&key, None, Some(Money(total - before.unwrap_or(0))));
    }
}

fn tokens(usage: &Value) -> Option<Tokens> {
    let uncached = [&usage["input_tokens"], &usage["cache_creation_input_tokens"]];
    message::tokens(&uncached, &usage["cache_read_input_tokens"], &usage["output_tokens"])
}
