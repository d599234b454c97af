//! Mastra Code: one SQLite database for all its conversations, with a row for each prompt and one
//! for each whole reply, which changes in place.

use std::io;
use std::path::{Path, PathBuf};

use rekindle_agents::Adapter;
use rekindle_model::text::one_line;
use rekindle_protocol::methods::{ConversationView, Message};
use rusqlite::{Connection, OpenFlags, Row};
use serde_json::Value;

use crate::backwards::LONGEST_LINE;
use crate::format::{one_or_more, text};
use crate::message::{self, Outcome, weight};
use crate::reader::Reader;
use crate::{Found, Index, Page, Transcript, Wanted, foreign_cursor};

pub(super) const READER: &dyn Reader = &Mastra;

/// A prompt is a signal of the type `user`, or in older conversations has that role. Other signals
/// are reminders for the model.
const IS_PROMPT: &str = "(role = 'user' OR (role = 'signal' AND type IN ('user', 'user-message')))";

struct Mastra;

/// A conversation, and the time and the id of a row in it.
type Cursor = (String, String, String);

impl Reader for Mastra {
    fn find(&self, agent: &Adapter, home: &Path, id: &str, _: Option<&Path>) -> Option<PathBuf> {
        let file = home.join(&agent.database()?.file);
        let has_it =
            |db: Connection| db.prepare("SELECT 1 FROM mastra_threads WHERE id = ?")?.exists([id]);
        open(&file).and_then(has_it).ok()?.then_some(file)
    }

    fn list(&self, agent: &Adapter, home: &Path, _: &mut Index) -> Vec<Found> {
        let Some(file) = agent.database().map(|it| home.join(&it.file)) else { return Vec::new() };
        let views = conversations(&file).unwrap_or_default();
        views.into_iter().map(|view| Found { view, file: file.clone() }).collect()
    }

    fn page(&self, transcript: &Transcript, wanted: &Wanted) -> io::Result<Page> {
        // A time is a text that starts with a digit, so each sorts before a letter.
        let start = (transcript.id.clone(), "end".to_owned(), String::new());
        let before = wanted.before.as_deref().map_or(Ok(start), serde_json::from_str);
        let before = before.ok().filter(|(thread, ..)| *thread == transcript.id);
        let before = before.ok_or_else(|| foreign_cursor(()))?;
        open(&transcript.file).and_then(|db| read(&db, before, wanted)).map_err(io::Error::other)
    }
}

fn open(file: &Path) -> rusqlite::Result<Connection> {
    Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_ONLY)
}

fn read(db: &Connection, (thread, time, id): Cursor, wanted: &Wanted) -> rusqlite::Result<Page> {
    let mut select = db.prepare(&format!(
        "SELECT id, createdAt, unixepoch(createdAt), {IS_PROMPT},
                iif(octet_length(content) > ?4, NULL, content)
         FROM mastra_messages
         WHERE thread_id = ?1 AND (createdAt, id) < (?2, ?3) AND (role = 'assistant' OR {IS_PROMPT})
         ORDER BY createdAt DESC, id DESC"
    ))?;
    let mut rows = select.query((&thread, time, id, LONGEST_LINE.cast_signed()))?;
    let (mut page, mut bytes) = (Page::default(), 0);
    while let Some(row) = rows.next()?.filter(|_| page.more.is_none()) {
        let (id, time): (String, String) = (row.get(0)?, row.get(1)?);
        for message in messages_of(&id, row.get(3)?, row.get(4).ok()).into_iter().rev() {
            bytes += weight(&message);
            page.messages.push(Message { time: row.get(2)?, ..message });
        }
        page.more = wanted
            .is_met_by(&page.messages, bytes)
            .then(|| serde_json::json!((&thread, time, id)).to_string());
    }
    page.messages.reverse();
    Ok(page)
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
                Some(message::call(
                    &id,
                    text(&call["toolName"]),
                    &call["args"],
                    outcome(call, parts),
                ))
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
            Some(Outcome::new(&output, result["isError"] == true || parts.iter().any(is_bad_exit)))
        }
        "output-denied" => Some(Outcome::new(text(&call["approval"]["reason"]), true)),
        "output-error" => Some(Outcome::new(text(&call["errorText"]), true)),
        _ => None,
    }
}

/// It makes a thread at each start, so many have no prompt.
fn conversations(file: &Path) -> rusqlite::Result<Vec<ConversationView>> {
    let db = open(file)?;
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
