//! Cline: one JSON document for each conversation, which it writes anew after each turn.

use std::io;
use std::path::{Path, PathBuf};

use rekindle_agents::{Adapter, parse_object};
use rekindle_model::text::one_line;
use rekindle_protocol::methods::{ConversationView, Message, Role};
use serde_json::{Value, json};

use crate::format::{Outcomes, blocks, list, one_or_more, text};
use crate::message::{self, text_of, weight, within};
use crate::reader::Reader;
use crate::tool::Outcome;
use crate::{Found, Listing, Page, Transcript, Wanted, files, foreign_cursor};

pub(super) const READER: &dyn Reader = &Cline;

struct Cline;

impl Reader for Cline {
    /// A subagent's file is in its parent's directory, under another name.
    fn list(&self, agent: &Adapter, home: &Path, listing: &mut Listing) -> Vec<Found> {
        let Some(store) = agent.transcripts() else { return Vec::new() };
        let look_at = |file: PathBuf| {
            let id = store.name_in(file.to_str()?)?;
            let is_own = file.parent()?.ends_with(id);
            is_own.then(|| listing.look_at(&file, || summary(&file, id)))?
        };
        files::in_store(store, home).filter_map(look_at).collect()
    }

    /// A cursor is the number of the rows that come before its page.
    fn page(&self, transcript: &Transcript, wanted: &Wanted) -> io::Result<Page> {
        let document = files::document(&transcript.file)?;
        let rows = list(&document["messages"]);
        let mut left = match &wanted.before {
            Some(cursor) => cursor.parse::<usize>().map_err(foreign_cursor)?.min(rows.len()),
            None => rows.len(),
        };
        let (mut messages, mut outcomes, mut bytes) = (Vec::new(), Outcomes::default(), 0);
        while left > 0 && !(outcomes.is_empty() && wanted.is_met_by(&messages, bytes)) {
            left -= 1;
            let own = messages_in(&rows[left], &mut outcomes);
            bytes += own.iter().map(weight).sum::<usize>();
            messages.extend(own.into_iter().rev());
        }
        messages.reverse();
        Ok(Page { messages, more: (left > 0).then(|| left.to_string()) })
    }
}

/// The directory and the title are in a second file, beside the messages.
fn summary(file: &Path, id: &str) -> Option<ConversationView> {
    let document = files::document(file).ok()?;
    let rows = list(&document["messages"]).iter();
    let mut messages = rows.flat_map(|row| messages_in(row, &mut Outcomes::default()));
    let prompt = one_line(&messages.find(|it| it.role == Role::User)?.text);
    let about = files::document(&file.with_file_name(format!("{id}.json"))).unwrap_or_default();
    Some(ConversationView {
        id: id.to_owned(),
        directory: about["cwd"].as_str().map(str::to_owned),
        title: about["metadata"]["title"].as_str().map(one_line).filter(|it| *it != prompt),
        prompt: Some(prompt),
        ..ConversationView::default()
    })
}

fn messages_in(row: &Value, outcomes: &mut Outcomes) -> Vec<Message> {
    let (id, content) = (text(&row["id"]), &row["content"]);
    for block in list(content).iter().filter(|block| block["type"] == "tool_result") {
        outcomes.keep(&block["tool_use_id"], outcome(block));
    }
    let mut messages = match (text(&row["role"]), text(&row["metadata"]["displayRole"])) {
        (_, "error") => Vec::from_iter(message::error(id, &text_of(content))),
        (_, "system" | "status") => Vec::new(),
        ("user", _) => {
            let said = text_of(content);
            Vec::from_iter(message::user(id, within(&said, "user_input").unwrap_or(&said)))
        }
        _ => {
            let content = list(content).iter().map(with_usual_names).collect();
            blocks(id, &content, ("tool_use", "input"), outcomes)
        }
    };
    if let Some(last) = messages.last_mut() {
        let used = &row["metrics"];
        last.tokens = message::tokens_in_all(
            &used["inputTokens"],
            &used["cacheReadTokens"],
            &used["outputTokens"],
        );
    }
    let time = row["ts"].as_i64().map(|milliseconds| milliseconds / 1000);
    messages.iter_mut().for_each(|message| message.time = time);
    messages
}

/// A tool that takes several commands or files has a result for each. Another's result may be JSON
/// in a string.
fn outcome(block: &Value) -> Outcome {
    let parsed = parse_object(text(&block["content"]).as_bytes());
    let parsed = parsed.filter(|it| it["result"].is_string() || it["error"].is_string());
    let results = one_or_more(parsed.as_ref().unwrap_or(&block["content"]));
    let words = |result: &Value| {
        let parts = [result, &result["result"], &result["error"]].map(text_of);
        parts.into_iter().filter(|it| !it.is_empty()).collect::<Vec<_>>()
    };
    let has_failed = block["is_error"] == true || results.iter().any(|it| it["success"] == false);
    Outcome::new(&results.iter().flat_map(words).collect::<Vec<_>>().join("\n"), has_failed)
}

/// Gives a call's input the name by which its command is found.
fn with_usual_names(block: &Value) -> Value {
    let (mut block, input) = (block.clone(), &block["input"]);
    if !input["commands"].is_null() {
        block["input"] = json!({ "command": text_of(&input["commands"]) });
    }
    block
}
