//! The database's last good copy, and falling back on it.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use rekindle_os::file;
use rusqlite::{Connection, OpenFlags};

use super::{Db, DbError, DbResult, Writer};

/// More events than a database can have had since its copy was made.
const LOST_EVENTS: i64 = 1 << 30;
/// This many notification ids are skipped, since receivers may have seen ids that the copy lacks.
const LOST_NOTIFICATIONS: i64 = 500;

impl Db {
    /// Syncs the database and replaces its last good copy. Journals may then forget what it holds.
    pub(crate) fn back_up(&mut self) -> DbResult<()> {
        self.connection.execute_batch("PRAGMA wal_checkpoint(FULL)")?;
        let copy = good_copy(&self.path);
        if !std::mem::take(&mut self.knows_copy)
            || !copy.exists()
            || self.update_copy(&copy).is_err()
        {
            settle(&copy);
            self.write_anew(&copy)?;
        }
        self.knows_copy = true;
        Ok(())
    }

    /// Writes the database again after its file was deleted, from this open connection.
    pub(crate) fn put_back(&self) -> DbResult<()> {
        for ending in ["-wal", "-shm"] {
            fs::remove_file(beside(&self.path, ending)).or_else(unless_missing)?;
        }
        self.write_anew(&self.path)
    }

    pub(crate) fn is_deleted(&self) -> bool {
        matches!(self.path.try_exists(), Ok(false))
    }

    fn write_anew(&self, path: &Path) -> DbResult<()> {
        put_in_place(path, |draft| {
            let draft = draft.as_os_str().as_encoded_bytes();
            Ok(self.connection.execute("VACUUM INTO CAST(? AS TEXT)", [draft]).map(drop)?)
        })
    }

    /// Writes only the rows that differ, in one transaction. A recovery has no use for events.
    fn update_copy(&self, copy: &Path) -> DbResult<()> {
        let attach = "ATTACH CAST(? AS TEXT) AS good";
        self.connection.execute(attach, [copy.as_os_str().as_encoded_bytes()])?;
        let update = || {
            self.connection
                .execute_batch("PRAGMA good.synchronous = EXTRA; PRAGMA good.cache_size = -256")?;
            let transaction = self.connection.unchecked_transaction()?;
            // The sequences come last, since the other inserts move them.
            let tables = "SELECT t.name, group_concat(c.name) FROM main.sqlite_schema t, pragma_table_info(t.name, 'main') c
                WHERE t.type = 'table' AND t.name != 'events' GROUP BY t.name ORDER BY t.name = 'sqlite_sequence'";
            let tables: Vec<(String, String)> = transaction
                .prepare(tables)?
                .query_map([], |row| row.try_into())?
                .collect::<Result<_, _>>()?;
            for (table, columns) in tables {
                let [ours, theirs] = ["m.", "g."]
                    .map(|it| format!("{it}{}", columns.replace(',', &format!(",{it}"))));
                transaction.execute_batch(&format!(
                    "DELETE FROM good.{table} AS g WHERE NOT EXISTS
                         (SELECT 1 FROM main.{table} m WHERE m.rowid = g.rowid AND ({ours}) IS ({theirs}));
                     INSERT INTO good.{table} (rowid, {columns}) SELECT rowid, {columns} FROM main.{table}
                         WHERE rowid NOT IN (SELECT rowid FROM good.{table})"
                ))?;
            }
            transaction.commit()
        };
        let updated = update();
        Ok(self.connection.execute_batch("DETACH good").and(updated)?)
    }

    pub(super) fn check(&self, format: u32) -> DbResult<()> {
        let verdict = match format {
            0 if good_copy(&self.path).exists() => "it is empty".to_owned(),
            _ => self.connection.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?,
        };
        if verdict == "ok" { Ok(()) } else { Err(DbError::Damaged(verdict)) }
    }
}

impl Writer<'_> {
    /// The copy and the journals bring back what has since been sent, typed or told. None of it is
    /// to happen again, and only each pane's last notification stays unread.
    pub(crate) fn forget_what_was_done(&self) -> DbResult<()> {
        self.0.execute_batch(
            "DELETE FROM queue; DELETE FROM reactions;
             UPDATE notifications SET delivered = 1,
                 read = read OR id NOT IN (SELECT max(id) FROM notifications GROUP BY pane)",
        )?;
        let skip = "UPDATE sqlite_sequence SET seq = seq + ? WHERE name = 'notifications'";
        self.run(skip, [LOST_NOTIFICATIONS])?;
        self.skip_cursors(LOST_EVENTS)
    }
}

pub(crate) fn place_aside(database: &Path) -> PathBuf {
    let mut names = (1..).map(|number| database.with_extension(format!("damaged-{number}")));
    names.find(|it| !it.exists()).unwrap_or_default()
}

/// Moves the database aside, and puts its good copy there. Without one, none is there afterwards.
/// If it `is_copy` already, that goes too.
pub(crate) fn fall_back(database: &Path, aside: &Path, is_copy: bool) -> DbResult<()> {
    let good = good_copy(database);
    settle(&good);
    // The log is moved first, since it would damage any other database that it lay beside.
    for ending in ["-wal", "-shm", ""] {
        fs::rename(beside(database, ending), beside(aside, ending)).or_else(unless_missing)?;
    }
    if is_copy {
        fs::remove_file(good).or_else(unless_missing)?;
    } else if good.exists() {
        put_in_place(database, |draft| Ok(fs::copy(good, draft).map(drop)?))?;
    }
    Ok(())
}

/// Takes back an update of the copy that a crash has cut. SQLite does so at the first read.
fn settle(copy: &Path) {
    let journal = beside(copy, "-journal");
    if journal.exists() {
        let opened = Connection::open_with_flags(copy, OpenFlags::SQLITE_OPEN_READ_WRITE);
        _ = opened.and_then(|it| it.execute_batch("PRAGMA user_version"));
        _ = fs::remove_file(journal);
    }
}

fn beside(database: &Path, ending: &str) -> PathBuf {
    [database.as_os_str(), ending.as_ref()].join("".as_ref()).into()
}

fn good_copy(database: &Path) -> PathBuf {
    database.with_extension("db.good")
}

/// `fill` gets an empty file that only its owner can read, and SQLite keeps that mode.
fn put_in_place(path: &Path, fill: impl FnOnce(&Path) -> DbResult<()>) -> DbResult<()> {
    file::replace_as_only_writer(path, file::Durability::Synced, |draft| {
        File::options().write(true).create_new(true).mode(0o600).open(draft)?;
        fill(draft)
    })
}

fn unless_missing(error: io::Error) -> io::Result<()> {
    if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::MetadataExt;

    use rekindle_model::Notice;

    use super::*;
    use crate::db::Durability;

    #[test]
    fn a_later_copy_is_an_update_in_place_that_leaves_the_same_rows() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("rekindle.db");
        let (mut db, mut files) = (Db::open(&path).unwrap(), Vec::new());
        for (trusted, distrusted) in [("a", "z"), ("b", "z"), ("c", "a")] {
            let change = |db: &Writer<'_>| {
                db.mark_read(None)?;
                db.notify(None, &Notice::message(trusted, ""))?;
                db.trust(Path::new(trusted), "make").and(db.distrust(Path::new(distrusted)))
            };
            db.write(Durability::Synced, change).and_then(|()| db.back_up()).unwrap();
            files.push(good_copy(&path).metadata().unwrap().ino());
        }
        assert_eq!(files, [files[0]; 3]);
        let copy = Db::open(&good_copy(&path)).unwrap();
        assert_eq!(copy.inbox(true).unwrap(), db.inbox(true).unwrap());
        assert_eq!(
            ["a", "b", "c"].map(|it| copy.is_trusted(Path::new(it), "make").unwrap()),
            [false, true, true]
        );
    }
}
