//! Hermes: running totals for each conversation, model and kind of request.

use std::io;

use rekindle_protocol::usage::Money;
use rusqlite::Connection;
use serde_json::Value;

use super::Ledger;
use crate::usage::book::Book;
use crate::{Transcript, database, message};

pub(super) const LEDGER: &dyn Ledger = &Hermes;

struct Hermes;

impl Ledger for Hermes {
    fn read(&self, source: &Transcript, book: &mut Book<'_>) -> io::Result<()> {
        database::open(&source.file)
            .and_then(|db| read(&db, &source.id, book))
            .map_err(io::Error::other)
    }
}

fn read(db: &Connection, session: &str, book: &mut Book<'_>) -> rusqlite::Result<()> {
    // Earlier releases have only one total, in the conversation's own row.
    let totals = match db.table_exists(None, "session_model_usage")? {
        true => {
            "SELECT *, json_array(session_id, model, task, first_seen) AS key FROM session_model_usage"
        }
        false => "SELECT *, id AS session_id, id AS key, started_at AS last_seen FROM sessions",
    };
    let mut select = db.prepare(&format!(
        "WITH RECURSIVE family (id) AS (
             VALUES (?1) UNION SELECT sessions.id FROM sessions
             JOIN family ON parent_session_id = family.id WHERE source = 'subagent')
         SELECT key, model, CAST(last_seen * 1000 AS INTEGER), input_tokens + cache_write_tokens,
                cache_read_tokens, output_tokens, coalesce(nullif(actual_cost_usd, 0), estimated_cost_usd)
         FROM ({totals}) WHERE session_id IN family"
    ))?;
    let mut rows = select.query([session])?;
    while let Some(row) = rows.next()? {
        let number = |column| Value::from(row.get::<_, i64>(column).ok());
        book.note(&number(2), &row.get::<_, String>(1).ok().into());
        let tokens = message::tokens(&[&number(3)], &number(4), &number(5));
        book.enter(&row.get::<_, String>(0)?, tokens, row.get::<_, f64>(6).ok().map(Money::from));
    }
    Ok(())
}
