//! OpenCode: a reply's row has its tokens and its cost. A subagent has a session below its parent's.

use std::io;

use rusqlite::Connection;
use serde_json::Value;

use super::Ledger;
use crate::usage::book::{Book, dollars, sum};
use crate::{Transcript, database, message};

pub(super) const LEDGER: &dyn Ledger = &OpenCode;

struct OpenCode;

impl Ledger for OpenCode {
    fn read(&self, source: &Transcript, book: &mut Book<'_>) -> io::Result<()> {
        database::open(&source.file)
            .and_then(|db| read(&db, &source.id, book))
            .map_err(io::Error::other)
    }
}

/// The book's place is the time of the last change that was read. Subagents write side by side, so
/// a change may be committed a while after a later one.
fn read(db: &Connection, session: &str, book: &mut Book<'_>) -> rusqlite::Result<()> {
    const OVERLAP_MS: u64 = 60_000;
    let began = "SELECT time_created FROM session WHERE id = ?";
    book.notes.began = db.query_row(began, [session], |row| row.get(0)).ok();
    let mut select = db.prepare(
        "WITH RECURSIVE family (id) AS (
             VALUES (?1) UNION SELECT session.id FROM session JOIN family ON parent_id = family.id)
         SELECT data, time_created, time_updated, session_id = ?1 FROM message
         WHERE session_id IN family AND time_updated >= ?2 ORDER BY time_created",
    )?;
    let since = book.notes.place.saturating_sub(OVERLAP_MS).cast_signed();
    let (mut rows, mut newest) = (select.query((session, since))?, book.notes.place);
    while let Some(row) = rows.next()? {
        let data = row.get_ref(0)?.as_bytes().ok().and_then(rekindle_agents::parse_object);
        take(&data.unwrap_or_default(), row.get(1)?, row.get(3)?, book);
        newest = newest.max(row.get::<_, i64>(2)?.cast_unsigned());
    }
    book.notes.place = newest;
    Ok(())
}

fn take(reply: &Value, time: i64, is_main: bool, book: &mut Book<'_>) {
    let used = &reply["tokens"];
    let (uncached, cached) = ([&used["input"], &used["cache"]["write"]], &used["cache"]["read"]);
    let tokens = message::tokens(&uncached, cached, &sum(&[&used["output"], &used["reasoning"]]));
    book.note(&time.into(), &reply["modelID"]);
    // A fork gives its copies new ids.
    book.enter(&format!("{time} {} {cached}", used["input"]), tokens, dollars(&reply["cost"]));
    if is_main
        && reply["summary"] == true
        && reply["finish"].is_string()
        && reply["error"].is_null()
    {
        book.notes.context = None;
    } else if is_main {
        book.fill_context(tokens);
    }
}
