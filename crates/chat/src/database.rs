//! What the formats share that keep all their conversations in one SQLite database.

use std::io;
use std::path::{Path, PathBuf};

use rekindle_agents::Adapter;
use rekindle_protocol::methods::{ConversationView, Message};
use rusqlite::{Connection, OpenFlags, Row, Rows};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::message::weight;
use crate::{Found, Page, Transcript, Wanted, foreign_cursor};

pub(crate) fn open(file: &Path) -> rusqlite::Result<Connection> {
    Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_ONLY)
}

/// The database that the agent's manifest names.
pub(crate) fn usual_file(agent: &Adapter, home: &Path) -> Option<PathBuf> {
    Some(home.join(&agent.database()?.file))
}

/// That database, if `table` has a row with this id.
pub(crate) fn holding(agent: &Adapter, home: &Path, table: &str, id: &str) -> Option<PathBuf> {
    let (file, select) = (usual_file(agent, home)?, format!("SELECT 1 FROM {table} WHERE id = ?"));
    open(&file).and_then(|db| db.prepare(&select)?.exists([id])).ok()?.then_some(file)
}

/// A database that cannot be read has no conversations.
pub(crate) fn list(
    file: PathBuf,
    conversations: fn(&Connection) -> rusqlite::Result<Vec<ConversationView>>,
) -> impl Iterator<Item = Found> {
    let views = open(&file).and_then(|db| conversations(&db)).unwrap_or_default();
    views.into_iter().map(move |view| Found { view, file: file.clone() })
}

/// Gives `read` the place before which the wanted page ends. `end` is a place after every row.
pub(crate) fn page<Place: DeserializeOwned>(
    transcript: &Transcript,
    wanted: &Wanted,
    end: Place,
    read: fn(&Connection, &str, Place, &Wanted) -> rusqlite::Result<Page>,
) -> io::Result<Page> {
    let last = (transcript.id.clone(), end);
    let cursor = wanted.before.as_deref().map_or(Ok(last), serde_json::from_str);
    let cursor = cursor.ok().filter(|(conversation, _)| *conversation == transcript.id);
    let (id, before) = cursor.ok_or_else(|| foreign_cursor(()))?;
    open(&transcript.file).and_then(|db| read(&db, &id, before, wanted)).map_err(io::Error::other)
}

/// What one row of a conversation holds.
pub(crate) struct Entry<Place> {
    pub(crate) place: Place,
    pub(crate) time: Option<i64>,
    /// Oldest first.
    pub(crate) messages: Vec<Message>,
}

/// Makes a page of `rows`, which come newest first.
pub(crate) fn fill<Place: Serialize>(
    conversation: &str,
    mut rows: Rows<'_>,
    wanted: &Wanted,
    entry: impl Fn(&Row<'_>) -> rusqlite::Result<Entry<Place>>,
) -> rusqlite::Result<Page> {
    let (mut page, mut bytes) = (Page::default(), 0);
    while let Some(row) = rows.next()?.filter(|_| page.more.is_none()) {
        let Entry { place, time, messages } = entry(row)?;
        bytes += messages.iter().map(weight).sum::<usize>();
        page.messages.extend(messages.into_iter().rev().map(|it| Message { time, ..it }));
        let is_full = wanted.is_met_by(&page.messages, bytes);
        page.more = is_full.then(|| serde_json::json!((conversation, place)).to_string());
    }
    page.messages.reverse();
    Ok(page)
}
