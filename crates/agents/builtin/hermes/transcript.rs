//! Hermes: one SQLite database for all its conversations, with a row for each message.

use std::io;
use std::path::{Path, PathBuf};

use rekindle_agents::Adapter;
use rekindle_model::text::one_line;
use rekindle_protocol::methods::{ConversationView, Message};
use rusqlite::{Connection, OptionalExtension, Row};
use serde_json::Value;

use crate::database::{self, Entry};
use crate::format::{list, text};
use crate::message::{self, text_of};
use crate::reader::Reader;
use crate::tool::{self, Outcome};
use crate::{Found, Listing, Page, Transcript, Wanted};

pub(super) const READER: &dyn Reader = &Hermes;

/// Starts a message that is a list of blocks, and no plain text.
const BLOCKS: &str = "\0json:";
const SUMMARY: &str = "[CONTEXT COMPACTION";
/// The result of a call that Hermes did not carry out is no JSON, and starts like one of these.
const REFUSALS: [&str; 4] = ["Error", "Skipped: ", "[Tool execution ", "Tool '"];

struct Hermes;

impl Reader for Hermes {
    fn find(&self, agent: &Adapter, home: &Path, id: &str, _: Option<&Path>) -> Option<PathBuf> {
        database::holding(agent, home, "sessions", id)
    }

    fn list(&self, agent: &Adapter, home: &Path, _: &mut Listing) -> Vec<Found> {
        let file = database::usual_file(agent, home);
        file.into_iter().flat_map(|file| database::list(file, conversations)).collect()
    }

    fn page(&self, transcript: &Transcript, wanted: &Wanted) -> io::Result<Page> {
        database::page(transcript, wanted, i64::MAX, read)
    }
}

/// A row that is neither active nor compacted was undone.
fn read(db: &Connection, session: &str, before: i64, wanted: &Wanted) -> rusqlite::Result<Page> {
    let mut select = db.prepare(
        "SELECT id, role, content, reasoning, tool_calls, CAST(timestamp AS INTEGER) AS time
         FROM messages WHERE session_id = ?1 AND id < ?2 AND (active OR compacted)
         ORDER BY id DESC",
    )?;
    database::fill(session, select.query((session, before))?, wanted, |row| {
        let messages = messages_of(db, session, row)?;
        Ok(Entry { place: row.get::<_, i64>("id")?, time: Some(row.get("time")?), messages })
    })
}

fn messages_of(db: &Connection, session: &str, row: &Row<'_>) -> rusqlite::Result<Vec<Message>> {
    let column = |name| row.get::<_, String>(name).unwrap_or_default();
    let (id, words) = (row.get::<_, i64>("id")?, words(&column("content")));
    let part = |name: &str| format!("{id}.{name}");
    let mut messages = Vec::new();
    match column("role").as_str() {
        _ if words.starts_with(SUMMARY) => messages.push(message::compaction(&part("text"))),
        "user" => messages.extend(message::user(&part("text"), &words)),
        "assistant" => {
            messages.extend(message::reasoning(&part("reasoning"), &column("reasoning")));
            messages.extend(message::answer(&part("text"), &words));
        }
        _ => {}
    }
    for (index, call) in list(&json(&column("tool_calls"))).iter().enumerate() {
        let (function, outcome) = (&call["function"], outcome(db, session, id, text(&call["id"]))?);
        let (name, input) = (text(&function["name"]), json(text(&function["arguments"])));
        messages.push(tool::call(&part(&index.to_string()), name, &input, outcome));
    }
    Ok(messages)
}

fn outcome(
    db: &Connection,
    session: &str,
    after: i64,
    call: &str,
) -> rusqlite::Result<Option<Outcome>> {
    let mut select = db.prepare_cached(
        "SELECT coalesce(content, '') FROM messages
         WHERE session_id = ?1 AND id > ?2 AND tool_call_id = ?3 ORDER BY id LIMIT 1",
    )?;
    let content = select.query_row((session, after, call), |row| row.get::<_, String>(0));
    Ok(content.optional()?.map(|content| {
        let result = json(&content);
        let error = result["error"].as_str().filter(|it| !it.is_empty());
        let has_failed = error.is_some()
            || result["success"] == false
            || result["exit_code"].as_i64().is_some_and(|it| it != 0)
            || REFUSALS.iter().any(|start| content.starts_with(start));
        Outcome::new(error.or(result["output"].as_str()).unwrap_or(&words(&content)), has_failed)
    }))
}

fn conversations(db: &Connection) -> rusqlite::Result<Vec<ConversationView>> {
    let mut select = db.prepare(
        "SELECT id, title, cwd,
           (SELECT CAST(max(timestamp) AS INTEGER) FROM messages WHERE session_id = sessions.id),
           (SELECT content FROM messages WHERE session_id = sessions.id AND role = 'user'
            ORDER BY id LIMIT 1)
         FROM sessions WHERE source IN ('cli', 'tui') AND id NOT GLOB 'bg_*'",
    )?;
    let view = |row: &Row<'_>| {
        Ok(ConversationView {
            id: row.get(0)?,
            title: row.get::<_, Option<String>>(1)?.as_deref().map(one_line),
            directory: row.get(2)?,
            time: row.get(3)?,
            prompt: Some(one_line(&words(&row.get::<_, String>(4)?))),
            ..ConversationView::default()
        })
    };
    Ok(select.query_map([], view)?.flatten().collect())
}

fn words(content: &str) -> String {
    content.strip_prefix(BLOCKS).map_or(content.to_owned(), |blocks| text_of(&json(blocks)))
}

/// A result may have a hint for the model after its JSON.
fn json(text: &str) -> Value {
    let mut values = serde_json::Deserializer::from_str(text).into_iter();
    values.next().and_then(Result::ok).unwrap_or_default()
}
