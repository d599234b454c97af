//! Mastra Code: one SQLite database for all its conversations, with a row for each prompt and one
//! for each whole reply, which changes in place.

use std::io;
use std::path::{Path, PathBuf};

use rekindle_agents::Adapter;
use rekindle_model::text::one_line;
use rekindle_protocol::methods::{ConversationView, Message};
use rusqlite::{Connection, Row};
use serde_json::Value;

use crate::backwards::LONGEST_LINE;
use crate::database::{self, Entry};
use crate::format::{one_or_more, text};
use crate::message;
use crate::reader::Reader;
use crate::tool::{self, Outcome};
use crate::{Found, Listing, Page, Transcript, Wanted};

pub(super) const READER: &dyn Reader = &Mastra;

/// A prompt is a signal of the type `user`, or in older conversations has that role. Other signals
/// are reminders for the model.
const IS_PROMPT: &str = "(role = 'user' OR (role = 'signal' AND type IN ('user', 'user-message')))";

struct Mastra;

/// The time and the id of a row.
type Place = (String, String);

impl Reader for Mastra {
    fn find(&self, agent: &Adapter, home: &Path, id: &str, _: Option<&Path>) -> Option<PathBuf> {
        database::holding(agent, home, "mastra_threads", id)
    }

    fn list(&self, agent: &Adapter, home: &Path, _: &mut Listing) -> Vec<Found> {
        let file = database::usual_file(agent, home);
        file.into_iter().flat_map(|file| database::list(file, conversations)).collect()
    }

    fn page(&self, transcript: &Transcript, wanted: &Wanted) -> io::Result<Page> {
        // A time is a text that starts with a digit, so each sorts before a letter.
        database::page(transcript, wanted, ("end".to_owned(), String::new()), read)
    }
}

fn read(
    db: &Connection,
    thread: &str,
    (time, id): Place,
    wanted: &Wanted,
) -> rusqlite::Result<Page> {
    let mut select = db.prepare(&format!(
        "SELECT id, createdAt, unixepoch(createdAt), {IS_PROMPT},
                iif(octet_length(content) > ?4, NULL, content)
         FROM mastra_messages
         WHERE thread_id = ?1 AND (createdAt, id) < (?2, ?3) AND (role = 'assistant' OR {IS_PROMPT})
         ORDER BY createdAt DESC, id DESC"
    ))?;
    let rows = select.query((thread, time, id, LONGEST_LINE.cast_signed()))?;
    database::fill(thread, rows, wanted, |row| {
        let (id, time): (String, String) = (row.get(0)?, row.get(1)?);
        let messages = messages_of(&id, row.get(3)?, row.get(4).ok());
        Ok(Entry { place: (time, id), time: row.get(2)?, messages })
    })
}

fn messages_of(id: &str, is_prompt: bool, content: Option<String>) -> Vec<Message> {
    let Some(content) = content.and_then(|it| rekindle_agents::parse_object(it.as_bytes())) else {
        return vec![message::notice(id, "A message that is damaged or too large is left out.")];
    };
    if is_prompt {
        return Vec::from_iter(message::user(id, &message::text_of(&content["parts"])));
    }
    let parts = one_or_more(&content["parts"]);
    let message = |(index, part): (usize, &Value)| {
        let id = format!("{id}.{index}");
        match text(&part["type"]) {
            "text" => message::answer(&id, text(&part["text"])),
            "reasoning" => message::reasoning(&id, &message::text_of(&part["details"])),
            "tool-invocation" => {
                let call = &part["toolInvocation"];
                Some(tool::call(&id, text(&call["toolName"]), &call["args"], outcome(call, parts)))
            }
            _ => None,
        }
    };
    parts.iter().enumerate().filter_map(message).collect()
}

/// Whether a command has failed is in another of the reply's `parts`.
fn outcome(call: &Value, parts: &[Value]) -> Option<Outcome> {
    let result = &call["result"];
    let is_bad_exit = |part: &Value| {
        part["data"]["toolCallId"] == call["toolCallId"] && part["data"]["success"] == false
    };
    match text(&call["state"]) {
        "result" => {
            let words = result.as_str().or(result["content"].as_str());
            let output = words.map_or_else(|| format!("{result:#}"), str::to_owned);
            let has_failed = result["isError"] == true
                || parts.iter().any(is_bad_exit)
                || is_complaint(text(&call["toolName"]), &output);
            Some(Outcome::new(&output, has_failed))
        }
        "output-denied" => Some(Outcome::new(text(&call["approval"]["reason"]), true)),
        "output-error" => Some(Outcome::new(text(&call["errorText"]), true)),
        _ => None,
    }
}

/// An error that a tool throws is saved like any result, so only its words tell.
fn is_complaint(tool: &str, output: &str) -> bool {
    match tool {
        "write_file" => !output.starts_with("Wrote "),
        "string_replace_lsp" => !output.starts_with("Replaced "),
        "delete_file" => !output.starts_with("Deleted "),
        _ => output.starts_with(&format!("Tool \"{tool}\" not found")),
    }
}

/// It makes a thread at each start, so many have no prompt.
fn conversations(db: &Connection) -> rusqlite::Result<Vec<ConversationView>> {
    let mut select = db.prepare(&format!(
        "SELECT id, title, metadata ->> 'projectPath', unixepoch(updatedAt), (
             SELECT substr(content ->> '$.parts[0].text', 1, 1000) FROM mastra_messages
             WHERE thread_id = mastra_threads.id AND {IS_PROMPT} AND json_valid(content)
             ORDER BY createdAt, id LIMIT 1)
         FROM mastra_threads
         WHERE json_valid(metadata, 5) AND metadata ->> 'forkedSubagent' IS NOT 1"
    ))?;
    let view = |row: &Row<'_>| {
        Ok(ConversationView {
            id: row.get(0)?,
            title: Some(one_line(&row.get::<_, String>(1)?)).filter(|it| !it.is_empty()),
            directory: row.get(2)?,
            time: row.get(3)?,
            prompt: Some(one_line(&row.get::<_, String>(4)?)),
            ..ConversationView::default()
        })
    };
    Ok(select.query_map([], view)?.flatten().collect())
}
