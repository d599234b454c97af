//! Copilot: an event for each request. Its `cost` is in premium requests, and is no money.

use std::io;

use serde_json::Value;

use super::Ledger;
use crate::format::text;
use crate::usage::book::Book;
use crate::{Transcript, message};

const MARKS: [&str; 2] = ["\"session.usage_record\"", "\"session.compaction_complete\""];

pub(super) const LEDGER: &dyn Ledger = &Copilot;

struct Copilot;

impl Ledger for Copilot {
    fn read(&self, _: &Transcript, book: &mut Book<'_>) -> io::Result<()> {
        book.read_rows(&MARKS, take)
    }
}

fn take(event: &Value, book: &mut Book<'_>) {
    let data = &event["data"];
    let usage = data.get("usage").unwrap_or(&data["compactionTokensUsed"]);
    let (input, cached) = (&usage["inputTokens"], &usage["cacheReadTokens"]);
    let tokens = message::tokens_in_all(input, cached, &usage["outputTokens"]);
    book.note(&event["timestamp"], &usage["model"]);
    book.enter(text(&event["id"]), tokens, None);
    if event.get("agentId").is_some() {
        return;
    }
    if data["success"] == true {
        book.notes.context = data["postCompactionTokens"].as_u64();
    } else if usage["interactionType"] == "conversation-agent" {
        book.fill_context(tokens);
        book.notes.window = usage["maxPromptTokens"].as_u64();
    }
}
