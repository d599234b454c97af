//! The database.

mod cleaning;
mod closed;
mod copy;
mod events;
mod inbox;
mod mirrors;
mod parts;
mod prompts;
mod reactions;
mod reviews;
mod shown;
mod tasks;
mod turns;

use std::fs::File;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use rekindle_model::{Layout, Pane, PaneId};
use rekindle_pane::store::Position;
use rekindle_protocol::{Error, Remedy};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OptionalExtension, Row, Transaction};
use serde::de::DeserializeOwned;

pub(crate) use self::copy::{fall_back, place_aside};
pub(crate) use self::mirrors::Mirror;
pub(crate) use self::prompts::PromptState;
pub(crate) use self::reviews::Reviewed;
pub(crate) use self::shown::{Place, Shown};
pub(crate) use self::turns::PastTurn;

/// Applied in order; `user_version` counts those done. A released one is never edited.
const MIGRATIONS: &[&str] = &[
    include_str!("migrations/0001_initial.sql"),
    include_str!("migrations/0002_bounded_writes.sql"),
    include_str!("migrations/0003_turns_and_attempts.sql"),
    include_str!("migrations/0004_shown.sql"),
    include_str!("migrations/0005_reviews.sql"),
];

const LAYOUT: &str = "the layout";

#[derive(Debug, thiserror::Error)]
pub(crate) enum DbError {
    #[error(transparent)]
    Sqlite(#[from] rusqlite::Error),
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("it has format {0}, from a newer Rekindle")]
    TooNew(u32),
    #[error("{0}")]
    Damaged(String),
}

impl From<DbError> for Error {
    fn from(cause: DbError) -> Self {
        let error = Self::failed("use the database", &cause);
        let hint = Remedy::command("server restart", "recovers the panes; they keep running");
        if cause.is_damage() { error.with_hint(hint) } else { error }
    }
}

impl DbError {
    /// With the next step for a database that cannot be opened.
    pub(crate) fn at_start(self, path: &Path) -> Error {
        let error = Error::failed(format!("open {}", path.display()), &self);
        let hint = "upgrade Rekindle; the file was not changed".to_owned();
        if matches!(self, Self::TooNew(_)) { Error { hint, ..error } } else { error }
    }

    /// Whether the fault is in the file's contents, and not in reaching it.
    pub(crate) fn is_damage(&self) -> bool {
        use rusqlite::Error::{FromSqlConversionFailure, InvalidColumnType, SqlInputError};
        match self {
            Self::Damaged(_)
            | Self::Sqlite(
                FromSqlConversionFailure(..) | InvalidColumnType(..) | SqlInputError { .. },
            ) => true,
            Self::Sqlite(cause) => matches!(
                cause.sqlite_error_code(),
                Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase)
            ),
            Self::Json(_) | Self::Io(_) | Self::TooNew(_) => false,
        }
    }
}

pub(crate) type DbResult<T> = Result<T, DbError>;

/// How much a commit must survive.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Durability {
    /// A journal holds the same facts, and would be folded again after a power loss.
    Replayable,
    /// Only the database knows of it.
    Synced,
    /// And it would be missed so much that the last good copy is soon to have it too.
    Copied,
}

pub(crate) struct Db {
    connection: Connection,
    path: PathBuf,
    /// This process has made the good copy, and so need only write what differs to it.
    knows_copy: bool,
}

/// An open transaction.
pub(crate) struct Writer<'a>(Transaction<'a>);

impl Db {
    pub(crate) fn open(path: &Path) -> DbResult<Self> {
        // SQLite gives its side files the mode of this one.
        File::options().append(true).create(true).mode(0o600).open(path)?;
        let mut db =
            Self { connection: Connection::open(path)?, path: path.to_owned(), knows_copy: false };
        // A file that is refused, or set aside, stays as it was found.
        db.connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        let done: u32 = db.connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
        let pending = MIGRATIONS.get(done as usize..).ok_or(DbError::TooNew(done))?;
        // In KiB. The kernel caches the file as well.
        db.connection.pragma_update(None, "cache_size", -256)?;
        db.check(done)?;
        if done == 0 {
            // An empty database has nothing to roll back to, and a journal would cost three syncs.
            db.connection.pragma_update(None, "journal_mode", "OFF")?;
        }
        db.connection.pragma_update(None, "journal_mode", "WAL")?;
        if !pending.is_empty() {
            db.write(Durability::Replayable, |Writer(transaction)| {
                transaction.execute_batch(&pending.concat())?;
                Ok(transaction.pragma_update(None, "user_version", MIGRATIONS.len() as u32)?)
            })?;
        }
        Ok(db)
    }

    pub(crate) fn write<T>(
        &mut self,
        durability: Durability,
        changes: impl FnOnce(&Writer<'_>) -> DbResult<T>,
    ) -> DbResult<T> {
        let level = if durability == Durability::Replayable { "NORMAL" } else { "FULL" };
        self.connection.pragma_update(None, "synchronous", level)?;
        let writer = Writer(self.connection.transaction()?);
        let result = changes(&writer)?;
        writer.0.commit()?;
        Ok(result)
    }

    pub(crate) fn layout(&self) -> DbResult<Layout> {
        let stored = self.connection.query_row("SELECT state FROM layout", [], |row| row.get(0));
        stored.optional()?.map_or(Ok(Layout::default()), |it: String| self.document(LAYOUT, &it))
    }

    pub(crate) fn panes(&self) -> DbResult<Vec<(Pane, Position)>> {
        let sql = "SELECT id, state, journal_segment, journal_offset FROM panes";
        let mut select = self.connection.prepare(sql)?;
        let rows = select.query_and_then([], |row| {
            let (id, stored) = (PaneId::new(row.get(0)?), row.get::<_, String>(1)?);
            let offset = row.get::<_, i64>(3)?.cast_unsigned();
            Ok((
                self.document(&id.to_string(), &stored)?,
                Position { segment: row.get(2)?, offset },
            ))
        })?;
        rows.collect()
    }
}

impl Writer<'_> {
    pub(crate) fn save_layout(&self, layout: &Layout) -> DbResult<()> {
        self.run("REPLACE INTO layout VALUES (1, ?)", [self.put_document(LAYOUT, layout)?])
    }

    pub(crate) fn save_pane(&self, pane: &Pane, position: Position) -> DbResult<()> {
        let row = (
            pane.id.number,
            self.put_document(&pane.id.to_string(), pane)?,
            position.segment,
            position.offset.cast_signed(),
        );
        self.run("REPLACE INTO panes VALUES (?, ?, ?, ?)", row)
    }

    pub(crate) fn delete_pane(&self, pane: PaneId) -> DbResult<()> {
        self.delete_document(&pane.to_string())?;
        self.run("DELETE FROM queue WHERE pane = ?", [pane.number])?;
        self.run("DELETE FROM turns WHERE pane = ?", [pane.number])?;
        self.delete_review(&Reviewed::Pane(pane))?;
        self.run("DELETE FROM panes WHERE id = ?", [pane.number])
    }

    fn run(&self, sql: &str, params: impl rusqlite::Params) -> DbResult<()> {
        self.0.prepare_cached(sql)?.execute(params)?;
        Ok(())
    }
}

fn json<T: DeserializeOwned>(row: &Row<'_>, column: usize) -> rusqlite::Result<T> {
    serde_json::from_str(row.get_ref(column)?.as_str()?).map_err(|cause| {
        rusqlite::Error::FromSqlConversionFailure(column, rusqlite::types::Type::Text, cause.into())
    })
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_newer_format_is_refused_untouched() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("rekindle.db");
        Connection::open(&path).unwrap().pragma_update(None, "user_version", 999).unwrap();
        let before = fs::read(&path).unwrap();
        assert!(matches!(Db::open(&path), Err(DbError::TooNew(999))));
        assert_eq!(fs::read(&path).unwrap(), before);
    }
}
