//! Grok: each turn's end has its sums, with those of its subagents. Its context is in a file beside.

use std::io;

use serde_json::Value;

use super::Ledger;
use crate::format::text;
use crate::usage::book::Book;
use crate::{Transcript, files, message};

pub(super) const LEDGER: &dyn Ledger = &Grok;

struct Grok;

impl Ledger for Grok {
    fn read(&self, source: &Transcript, book: &mut Book<'_>) -> io::Result<()> {
        book.read_rows(&["\"turn_completed\""], take)?;
        let signals = files::document(&source.file.with_file_name("signals.json"))?;
        book.notes.context = signals["contextTokensUsed"].as_u64();
        book.notes.window = signals["contextWindowTokens"].as_u64();
        Ok(())
    }
}

fn take(row: &Value, book: &mut Book<'_>) {
    let (params, update) = (&row["params"], &row["params"]["update"]);
    // An event's id begins with that of the conversation in which it took place.
    let event = params["_meta"]["eventId"].as_str();
    book.is_inherited = event.is_some_and(|it| !it.starts_with(text(&params["sessionId"])));
    for (model, usage) in update["usage"]["modelUsage"].as_object().into_iter().flatten() {
        let (input, cached) = (&usage["inputTokens"], &usage["cachedReadTokens"]);
        let tokens = message::tokens_in_all(input, cached, &usage["outputTokens"]);
        book.note(&params["_meta"]["agentTimestampMs"], &model.as_str().into());
        book.enter(&format!("{} {model}", update["prompt_id"]), tokens, None);
    }
}
