//! The database's last good copy, and falling back on it.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use super::{Db, DbError, DbResult, Writer};

/// More events than a database can have had since its copy was made.
const LOST_EVENTS: i64 = 1 << 30;
/// Those that no journal gives again. Receivers may know their ids.
const LOST_NOTIFICATIONS: i64 = 500;

impl Db {
    /// Syncs the database and replaces its last good copy. Journals may then forget what it holds.
    pub(crate) fn back_up(&self) -> DbResult<()> {
        self.connection.execute_batch("PRAGMA wal_checkpoint(FULL)")?;
        put_in_place(&good_copy(&self.path), |draft| {
            let draft = draft.as_os_str().as_encoded_bytes();
            Ok(self.connection.execute("VACUUM INTO CAST(? AS TEXT)", [draft]).map(drop)?)
        })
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
    // The log first: beside any other database, it would do harm.
    for ending in ["-wal", "-shm", ""] {
        let [from, to] =
            [database, aside].map(|it| [it.as_os_str(), ending.as_ref()].join("".as_ref()));
        fs::rename(from, to).or_else(unless_missing)?;
    }
    if is_copy {
        fs::remove_file(good).or_else(unless_missing)?;
    } else if good.exists() {
        put_in_place(database, |draft| Ok(fs::copy(good, draft).map(drop)?))?;
    }
    Ok(())
}

fn good_copy(database: &Path) -> PathBuf {
    database.with_extension("db.good")
}

/// Durably, and whole or not at all.
fn put_in_place(path: &Path, fill: impl FnOnce(&Path) -> DbResult<()>) -> DbResult<()> {
    let draft = path.with_file_name("rekindle.draft");
    let file = File::options().write(true).create(true).truncate(true).mode(0o600).open(&draft)?;
    fill(&draft).inspect_err(|_| _ = fs::remove_file(&draft))?;
    file.sync_all()?;
    fs::rename(draft, path)?;
    Ok(path.parent().map_or(Ok(()), |directory| File::open(directory)?.sync_all())?)
}

fn unless_missing(error: io::Error) -> io::Result<()> {
    if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) }
}
