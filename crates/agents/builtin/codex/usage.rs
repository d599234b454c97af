//! Codex: a record for each response, and a running count with the window and the account's limits.

use std::collections::BTreeSet;
use std::io;
use std::path::PathBuf;

use rekindle_protocol::methods::Tokens;
use rekindle_protocol::usage::Quota;
use serde_json::Value;

use super::Ledger;
use crate::format::{list, text};
use crate::usage::book::Book;
use crate::{Transcript, files, message};

const MARKS: [&str; 7] = [
    "\"session_meta\"",
    "\"turn_context\"",
    "\"token_usage_record\"",
    "\"token_count\"",
    "\"receiver_thread_ids\"",
    "\"new_thread_id\"",
    "\"agent_thread_id\"",
];
/// A transcript is filed under its year, month and day.
const DEPTH: usize = 4;
/// The name of the running count among the book's totals.
const TOTAL: &str = "tokens";

pub(super) const LEDGER: &dyn Ledger = &Codex;

struct Codex;

impl Ledger for Codex {
    fn read(&self, _: &Transcript, book: &mut Book<'_>) -> io::Result<()> {
        book.read_rows(&MARKS, take)
    }

    /// After a rewind, a conversation goes on in a file whose name has a second id after its own.
    fn other_files(&self, transcript: &Transcript, subagents: &BTreeSet<String>) -> Vec<PathBuf> {
        let Transcript { id, file, .. } = transcript;
        let names = |file: &PathBuf, id: &str| {
            file.file_name().is_some_and(|name| name.to_string_lossy().contains(&format!("-{id}")))
        };
        let has_more = names(file, &format!("{id}_")) || !subagents.is_empty();
        let sessions =
            file.ancestors().nth(DEPTH).filter(|it| has_more && it.ends_with("sessions"));
        let all = sessions.into_iter().flat_map(|it| files::below(it, DEPTH));
        all.filter(|it| it != file && subagents.iter().chain([id]).any(|id| names(it, id)))
            .collect()
    }
}

fn take(row: &Value, book: &mut Book<'_>) {
    let payload = &row["payload"];
    match text(&row["type"]) {
        "session_meta" => {
            // A fork that copies its original's rows must give them the keys that they have there.
            let origin = payload["forked_from_id"].as_str().unwrap_or(text(&payload["id"]));
            book.notes.scope = Some(origin.to_owned());
            if payload["history_base"].is_null() {
                book.notes.totals.insert(TOTAL.to_owned(), 0);
            }
        }
        "turn_context" => book.note(&row["timestamp"], &payload["model"]),
        "token_usage_record" => {
            book.notes.scope = None;
            book.note(&row["timestamp"], &payload["model"]);
            book.enter(text(&payload["response_id"]), tokens(&payload["usage"]), None);
            book.fill_context(tokens(&payload["usage"]));
        }
        "event_msg" if payload["type"] == "token_count" => {
            book.note(&row["timestamp"], &Value::Null);
            take_count(&payload["info"], book);
            take_limits(&payload["rate_limits"], book);
        }
        "event_msg" => {
            let event = payload.get("item").unwrap_or(payload);
            let one = [&event["new_thread_id"], &event["agent_thread_id"]];
            let ids = list(&event["receiver_thread_ids"]).iter().chain(one).map(text);
            book.subagents.extend(ids.filter(|it| !it.is_empty()).map(str::to_owned));
        }
        _ => {}
    }
}

/// The scope is there until a record for a response comes. Releases from before those have only
/// this count, which they repeat, also at the start of a file that goes on from another.
fn take_count(info: &Value, book: &mut Book<'_>) {
    let (last, total) = (&info["last_token_usage"], &info["total_token_usage"]["total_tokens"]);
    let Some(total) = total.as_u64() else { return };
    book.notes.context = last["total_tokens"].as_u64();
    book.notes.window = info["model_context_window"].as_u64();
    let is_new = book.notes.totals.insert(TOTAL.to_owned(), total).is_some_and(|it| it != total);
    if let Some(scope) = book.notes.scope.as_ref().filter(|_| is_new) {
        book.enter(&format!("{scope} {total} {}", last["total_tokens"]), tokens(last), None);
    }
}

fn take_limits(limits: &Value, book: &mut Book<'_>) {
    let now = book.notes.time.unwrap_or(0) / 1000;
    let quota = |it: &Value| {
        let after_wait = || now.checked_add(it["resets_in_seconds"].as_i64()?);
        Some(Quota {
            used_percent: it["used_percent"].as_f64()?.round() as u8,
            minutes: it["window_minutes"].as_u64(),
            resets_at: it["resets_at"].as_i64().or_else(after_wait),
        })
    };
    let quotas =
        Vec::from_iter(["primary", "secondary"].iter().filter_map(|it| quota(&limits[it])));
    if !quotas.is_empty() {
        (book.notes.quotas, book.notes.quota_time) = (quotas, now);
    }
}

fn tokens(usage: &Value) -> Option<Tokens> {
    let (input, cached) = (&usage["input_tokens"], &usage["cached_input_tokens"]);
    message::tokens_in_all(input, cached, &usage["output_tokens"])
}
