//! A conversation that is rows of an SQLite database.
//!
//! Our copy is a database with the same schema, and with only those rows. It gets nothing from the
//! tables that no manifest names, which may hold credentials.

mod table;

use std::io;
use std::path::Path;

use rekindle_agents::Table;
use rusqlite::{Connection, OpenFlags, Result, TransactionBehavior};

use self::table::{Rows, Tail};
use crate::disk;

pub(crate) fn keep(original: &Path, copy: &Path, tables: &[Table], id: &str) -> io::Result<()> {
    disk::open_or_create(copy).map(drop)?;
    let copy_to = |path: &Path| {
        let (mut original, mut copy) = (open(original, false)?, open(path, true)?);
        let (original, copy) = (original.transaction()?, copy.transaction()?);
        let is_done = copy_rows(&original, &copy, tables, id)?;
        copy.commit().map(|()| is_done)
    };
    if copy_to(copy).map_err(io::Error::other)? {
        return Ok(());
    }
    disk::replace(copy, |draft| copy_to(draft.path()).map(drop).map_err(io::Error::other))
}

/// Returns false if the agent has changed its schema, so that the copy must be made anew.
fn copy_rows(original: &Connection, copy: &Connection, tables: &[Table], id: &str) -> Result<bool> {
    give_schema(original, copy)?;
    let tails = compare(original, copy, tables, id)?;
    if is_cut_short(&tails) || schema(original)?.is_empty() {
        return Ok(true);
    }
    if schema(original)? != schema(copy)? {
        return Ok(false);
    }
    for (rows, tail) in &tails {
        rows.delete(copy, &tail.lost)?;
        rows.transfer(original, copy, tail.start_in_original)?;
    }
    Ok(true)
}

/// Returns whether the original lacked anything.
pub(crate) fn put_back(
    copy: &Path,
    original: &Path,
    tables: &[Table],
    id: &str,
) -> io::Result<bool> {
    if !original.exists() {
        disk::open_or_create(original)?;
    }
    let mend = || {
        let (copy, mut original) = (open(copy, true)?, open(original, true)?);
        if !is_cut_short(&compare(&original, &copy, tables, id)?) {
            return Ok(false);
        }
        // Other conversations may be running, so it is compared again under the lock.
        let original = original.transaction_with_behavior(TransactionBehavior::Immediate)?;
        give_schema(&copy, &original)?;
        let tails = compare(&original, &copy, tables, id)?;
        for (rows, tail) in tails.iter().filter(|_| is_cut_short(&tails)) {
            rows.transfer(&copy, &original, tail.start_in_copy)?;
        }
        original.commit().map(|()| true)
    };
    mend().map_err(|cause: rusqlite::Error| io::Error::other(cause))
}

pub(crate) fn execute(database: &Path, statement: &str, values: [&str; 2]) -> io::Result<()> {
    let done = open(database, true).and_then(|it| it.execute(statement, values));
    done.map(drop).map_err(io::Error::other)
}

fn open(file: &Path, is_written: bool) -> Result<Connection> {
    let mode = if is_written {
        OpenFlags::SQLITE_OPEN_READ_WRITE
    } else {
        OpenFlags::SQLITE_OPEN_READ_ONLY
    };
    let connection = Connection::open_with_flags(file, mode)?;
    // A copy lacks the tables that its rows refer to.
    connection.pragma_update(None, "foreign_keys", false)?;
    Ok(connection)
}

fn compare<'a>(
    original: &Connection,
    copy: &Connection,
    tables: &'a [Table],
    id: &'a str,
) -> Result<Vec<(Rows<'a>, Tail)>> {
    let with_tail = |rows: Rows<'a>| rows.tail(original, copy).map(|tail| (rows, tail));
    Rows::of(copy, tables, id)?.into_iter().map(with_tail).collect()
}

/// An original that lacks our last rows and has later ones has gone another way, as after an undo.
fn is_cut_short(tails: &[(Rows<'_>, Tail)]) -> bool {
    tails.iter().any(|(_, it)| !it.lost.is_empty()) && tails.iter().all(|(_, it)| !it.has_grown)
}

/// Only a database that has no tables gets any.
fn give_schema(from: &Connection, to: &Connection) -> Result<()> {
    if !schema(to)?.is_empty() {
        return Ok(());
    }
    schema(from)?.iter().try_for_each(|statement| to.execute_batch(statement))?;
    let version: i32 = from.pragma_query_value(None, "user_version", |row| row.get(0))?;
    to.pragma_update(None, "user_version", version)
}

/// Without triggers, which would change the rows as they are copied.
fn schema(database: &Connection) -> Result<Vec<String>> {
    let mut select = database.prepare_cached(
        "SELECT sql FROM sqlite_schema
         WHERE type IN ('table', 'index') AND sql IS NOT NULL AND name NOT LIKE 'sqlite%'
           AND tbl_name IN (SELECT name FROM pragma_table_list WHERE type = 'table')
         ORDER BY type DESC, name",
    )?;
    select.query_map([], |row| row.get(0))?.collect()
}
