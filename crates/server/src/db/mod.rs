//! The database.

mod closed;
mod events;
mod inbox;
mod mirrors;
mod prompts;
mod reactions;
mod tasks;

use std::fs::{self, File};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use rekindle_model::{Layout, Pane, PaneId};
use rekindle_pane::store::Position;
use rekindle_protocol::Error;
use rusqlite::{Connection, OptionalExtension, Row, Transaction};
use serde::de::DeserializeOwned;

pub(crate) use self::prompts::Fate;

/// Applied in order; `user_version` counts those done. A released one is never edited.
const MIGRATIONS: &[&str] = &[include_str!("migrations/0001_initial.sql")];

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
}

impl From<DbError> for Error {
    fn from(cause: DbError) -> Self {
        Self::failed("use the database", cause)
    }
}

impl DbError {
    /// With the next step for a database that cannot be opened.
    pub(crate) fn at_start(self, path: &Path) -> Error {
        let error = Error::failed(format!("open {}", path.display()), &self);
        let hint = match self {
            Self::TooNew(_) => "upgrade Rekindle; the file was not changed".to_owned(),
            Self::Sqlite(_) if good_copy(path).exists() => {
                format!(
                    "if it is damaged, move it and its -wal file aside, and copy {} there",
                    good_copy(path).display()
                )
            }
            _ => error.hint,
        };
        Error { hint, ..error }
    }
}

fn good_copy(database: &Path) -> PathBuf {
    database.with_extension("db.good")
}

pub(crate) type DbResult<T> = Result<T, DbError>;

/// How much a commit must survive.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Durability {
    /// A journal holds the same facts, and would be folded again after a power loss.
    Replayable,
    /// Only the database knows of it.
    Synced,
}

pub(crate) struct Db {
    connection: Connection,
    path: PathBuf,
}

/// An open transaction.
pub(crate) struct Writer<'a>(Transaction<'a>);

impl Db {
    pub(crate) fn open(path: &Path) -> DbResult<Self> {
        // SQLite gives its side files the mode of this one.
        File::options().append(true).create(true).mode(0o600).open(path)?;
        let mut db = Self { connection: Connection::open(path)?, path: path.to_owned() };
        let done: u32 = db.connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
        let pending = MIGRATIONS.get(done as usize..).ok_or(DbError::TooNew(done))?;
        db.connection.pragma_update(None, "journal_mode", "WAL")?;
        for (number, migration) in (done + 1..).zip(pending) {
            db.write(Durability::Replayable, |Writer(transaction)| {
                transaction.execute_batch(migration)?;
                Ok(transaction.pragma_update(None, "user_version", number)?)
            })?;
        }
        Ok(db)
    }

    pub(crate) fn write<T>(
        &mut self,
        durability: Durability,
        changes: impl FnOnce(&Writer<'_>) -> DbResult<T>,
    ) -> DbResult<T> {
        let level = if durability == Durability::Synced { "FULL" } else { "NORMAL" };
        self.connection.pragma_update(None, "synchronous", level)?;
        let writer = Writer(self.connection.transaction()?);
        let result = changes(&writer)?;
        writer.0.commit()?;
        Ok(result)
    }

    pub(crate) fn layout(&self) -> DbResult<Layout> {
        Ok(self
            .connection
            .query_row("SELECT state FROM layout", [], |row| json(row, 0))
            .optional()?
            .unwrap_or_default())
    }

    pub(crate) fn panes(&self) -> DbResult<Vec<(Pane, Position)>> {
        let mut select =
            self.connection.prepare("SELECT state, journal_segment, journal_offset FROM panes")?;
        let rows = select.query_map([], |row| {
            Ok((
                json(row, 0)?,
                Position { segment: row.get(1)?, offset: row.get::<_, i64>(2)?.cast_unsigned() },
            ))
        })?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    /// Syncs the database and replaces its last good copy. Journals may then forget what it holds.
    pub(crate) fn back_up(&self) -> DbResult<()> {
        self.connection.execute_batch("PRAGMA wal_checkpoint(FULL)")?;
        let (draft, copy) = (self.path.with_extension("draft"), good_copy(&self.path));
        let file =
            File::options().write(true).create(true).truncate(true).mode(0o600).open(&draft)?;
        self.connection
            .execute("VACUUM INTO CAST(? AS TEXT)", [draft.as_os_str().as_encoded_bytes()])?;
        file.sync_all()?;
        fs::rename(draft, copy)?;
        Ok(self.path.parent().map_or(Ok(()), |directory| File::open(directory)?.sync_all())?)
    }
}

impl Writer<'_> {
    pub(crate) fn save_layout(&self, layout: &Layout) -> DbResult<()> {
        self.run("REPLACE INTO layout VALUES (1, ?)", [serde_json::to_string(layout)?])
    }

    pub(crate) fn save_pane(&self, pane: &Pane, position: Position) -> DbResult<()> {
        let row = (
            pane.id.number,
            serde_json::to_string(pane)?,
            position.segment,
            position.offset.cast_signed(),
        );
        self.run("REPLACE INTO panes VALUES (?, ?, ?, ?)", row)
    }

    pub(crate) fn delete_pane(&self, pane: PaneId) -> DbResult<()> {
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
