//! Qwen Code: a telemetry event for each response, those of subagents and compactions too.

use std::io;

use serde_json::Value;

use super::Ledger;
use crate::format::text;
use crate::usage::book::Book;
use crate::{Transcript, message};

const MARKS: [&str; 3] = ["\"input_token_count\"", "\"usageMetadata\"", "\"chat_compression\""];

pub(super) const LEDGER: &dyn Ledger = &Qwen;

struct Qwen;

impl Ledger for Qwen {
    fn read(&self, _: &Transcript, book: &mut Book<'_>) -> io::Result<()> {
        book.read_rows(&MARKS, take)
    }
}

fn take(row: &Value, book: &mut Book<'_>) {
    let details = &row["systemPayload"];
    match text(&row["subtype"]) {
        "ui_telemetry" => {
            let event = &details["uiEvent"];
            let count = |name| event[name].as_u64().unwrap_or(0);
            // Whether its count of output has the reasoning in it depends on the provider.
            let rest = count("total_token_count").saturating_sub(count("input_token_count"));
            let output = rest.max(count("output_token_count")).into();
            let (input, cached) =
                (&event["input_token_count"], &event["cached_content_token_count"]);
            book.is_inherited = row["forkedFrom"].is_object();
            book.note(&event["event.timestamp"], &event["model"]);
            book.enter(text(&row["uuid"]), message::tokens_in_all(input, cached, &output), None);
        }
        "chat_compression" => book.notes.context = details["info"]["newTokenCount"].as_u64(),
        _ => {
            let size = row["usageMetadata"]["totalTokenCount"].as_u64();
            book.notes.context = size.or(book.notes.context);
            book.notes.window = row["contextWindowSize"].as_u64().or(book.notes.window);
        }
    }
}
