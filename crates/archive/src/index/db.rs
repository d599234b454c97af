//! The index's file, and its rows of conversations.

use std::fs;
use std::path::{Path, PathBuf};

use rekindle_agents::escaped::{from_os, to_path};
use rekindle_chat::{Stamp, write_ahead_log};
use rekindle_protocol::methods::ConversationView;
use rusqlite::{Connection, OpenFlags, OptionalExtension, Row};

use super::{Error, Result};
use crate::disk;

const SCHEMA: &str = include_str!("schema.sql");
/// Raise it when a transcript would now give other messages, passages or tokens.
const REVISION: u32 = 1;

/// A conversation as it was when it was last read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Indexed {
    pub home: PathBuf,
    /// Its `agent` is the agent's id, and it has no pane.
    pub view: ConversationView,
    pub(super) file: PathBuf,
    pub(super) stamp: Stamp,
}

/// A passage's words are erased by working them out again, so Unicode's tables count too.
fn version() -> i32 {
    let all = format!("{SCHEMA}{REVISION}{:?}", char::UNICODE_VERSION);
    crc32fast::hash(all.as_bytes()).cast_signed()
}

fn version_of(db: &Connection) -> Result<i32> {
    Ok(db.pragma_query_value(None, "user_version", |row| row.get(0))?)
}

/// Also returns whether the index is new. One of another version counts as damaged.
pub(super) fn open_to_write(file: &Path) -> Result<(Connection, bool)> {
    if !file.exists() {
        delete(file)?;
        // SQLite gives its side files the mode of this one.
        disk::open_or_create(file)?;
    }
    let mut db = Connection::open(file)?;
    let found = version_of(&db)?;
    let is_new = found == 0;
    if !is_new && found != version() {
        return Err(Error::Damaged);
    }
    db.execute_batch(
        "PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY",
    )?;
    if is_new {
        db.execute_batch("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL")?;
        let changes = db.transaction()?;
        changes.execute_batch(SCHEMA)?;
        changes.pragma_update(None, "user_version", version())?;
        changes.commit()?;
    }
    Ok((db, is_new))
}

pub(super) fn open_to_read(file: &Path) -> Result<Option<Connection>> {
    if !file.exists() {
        return Ok(None);
    }
    let db = Connection::open_with_flags(
        file,
        OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX,
    )?;
    Ok((version_of(&db)? == version()).then_some(db))
}

/// Moves the log into the file, which no reader has to wait for, as it would when the file is closed.
pub(super) fn empty_log(db: &Connection) -> Result<()> {
    Ok(db.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?)
}

pub(super) fn delete(file: &Path) -> Result<()> {
    let shared_memory = to_path(format!("{}-shm", from_os(file)));
    for file in [file, &write_ahead_log(file), &shared_memory] {
        disk::if_present(fs::remove_file(file))?;
    }
    Ok(())
}

const COLUMNS: &str = "home, agent, id, title, prompt, directory, time, file, length, modified";

fn indexed(row: &Row<'_>) -> rusqlite::Result<Indexed> {
    let view = ConversationView {
        agent: row.get(1)?,
        id: row.get(2)?,
        title: row.get(3)?,
        prompt: row.get(4)?,
        directory: row.get(5)?,
        time: row.get(6)?,
        ..ConversationView::default()
    };
    let stamp = Stamp { length: row.get::<_, i64>(8)?.cast_unsigned(), modified: row.get(9)? };
    Ok(Indexed { home: path(row, 0)?, view, file: path(row, 7)?, stamp })
}

fn path(row: &Row<'_>, column: usize) -> rusqlite::Result<PathBuf> {
    Ok(to_path(row.get_ref(column)?.as_str()?))
}

impl Indexed {
    /// The conversation with that `key`, which is how other tables name it.
    pub fn at(db: &Connection, key: i64) -> Result<Self> {
        let select = format!("SELECT {COLUMNS} FROM conversations WHERE key = ?");
        Ok(db.prepare_cached(&select)?.query_row([key], indexed)?)
    }

    /// Those of one agent's home, each with its key.
    pub(super) fn all_in(db: &Connection, agent: &str, home: &Path) -> Result<Vec<(i64, Self)>> {
        let select =
            format!("SELECT {COLUMNS}, key FROM conversations WHERE (agent, home) = (?, ?)");
        let mut select = db.prepare_cached(&select)?;
        let rows =
            select.query_map((agent, from_os(home)), |it| Ok((it.get(10)?, indexed(it)?)))?;
        Ok(rows.collect::<rusqlite::Result<_>>()?)
    }

    /// The one of an agent's home that was read from this file.
    pub(super) fn read_from(
        db: &Connection,
        agent: &str,
        home: &Path,
        file: &Path,
    ) -> Result<Option<Self>> {
        let select = format!(
            "SELECT {COLUMNS} FROM conversations INDEXED BY conversations_by_file
             WHERE (file, agent, home) = (?, ?, ?)"
        );
        let place = (from_os(file), agent, from_os(home));
        Ok(db.prepare_cached(&select)?.query_row(place, indexed).optional()?)
    }

    /// The stored row of the same conversation, with its seal.
    pub(super) fn earlier(&self, db: &Connection) -> Result<Option<(Self, Option<u32>)>> {
        let select = format!(
            "SELECT {COLUMNS}, seal FROM conversations WHERE (agent, home, id) = (?, ?, ?)"
        );
        let name = (&self.view.agent, from_os(&self.home), &self.view.id);
        let mut select = db.prepare_cached(&select)?;
        Ok(select.query_row(name, |it| Ok((indexed(it)?, it.get(10)?))).optional()?)
    }

    /// Returns its key, which stays the same.
    pub(super) fn save(&self, db: &Connection, seal: Option<u32>) -> Result<i64> {
        let Self { home, view, file, stamp } = self;
        let ConversationView { agent, id, title, prompt, directory, time, .. } = view;
        let (home, file, length) = (from_os(home), from_os(file), stamp.length.cast_signed());
        let mut upsert = db.prepare_cached(&format!(
            "INSERT INTO conversations ({COLUMNS}, seal) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
             ON CONFLICT DO UPDATE SET (title, prompt, directory, time, file, length, modified, seal)
               = (?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)
             RETURNING key"
        ))?;
        let row =
            (home, agent, id, title, prompt, directory, time, file, length, stamp.modified, seal);
        Ok(upsert.query_row(row, |row| row.get(0))?)
    }
}

/// The key of each conversation, with its file, newest first.
pub(super) fn files(db: &Connection) -> Result<Vec<(i64, PathBuf)>> {
    let mut select = db.prepare("SELECT key, file FROM conversations ORDER BY time DESC")?;
    let rows = select.query_map([], |row| Ok((row.get(0)?, path(row, 1)?)))?;
    Ok(rows.collect::<rusqlite::Result<_>>()?)
}

pub(super) fn forget(db: &Connection, key: i64) -> Result<()> {
    db.prepare_cached("DELETE FROM conversations WHERE key = ?")?.execute([key])?;
    Ok(())
}
