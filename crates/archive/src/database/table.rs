//! A conversation's rows in one table, which are compared and copied from their end.

use rekindle_agents::Table;
use rusqlite::types::Value;
use rusqlite::{Connection, OptionalExtension, Result, Row, Statement, params_from_iter};

/// Rows change in place while their turn runs, so this many that we have are copied again.
const UNSETTLED: usize = 64;

type Key = Vec<Value>;

pub(super) struct Rows<'a> {
    /// Quoted, as are the columns of the key.
    table: String,
    key: Vec<String>,
    /// A condition in which `?1` is the conversation's id.
    filter: &'a str,
    id: &'a str,
    is_shared: bool,
}

/// How the original's last rows stand to the copy's.
pub(super) struct Tail {
    /// The copy's last rows, as far as the original lacks them.
    pub(super) lost: Vec<Key>,
    /// The original has rows that the copy lacks.
    pub(super) has_grown: bool,
    /// The rowids from which on the two may differ.
    pub(super) start_in_original: i64,
    pub(super) start_in_copy: i64,
}

impl<'a> Rows<'a> {
    /// Those of `tables` that `database` has, or all of its own if none is given.
    pub(super) fn of(database: &Connection, tables: &'a [Table], id: &'a str) -> Result<Vec<Self>> {
        let present = "SELECT name FROM pragma_table_list
                       WHERE type = 'table' AND NOT wr AND name NOT LIKE 'sqlite%'";
        let mut all = Vec::new();
        for name in texts(database, present, [])? {
            let listed = tables.iter().find(|it| it.name == name);
            if listed.is_none() && !tables.is_empty() {
                continue;
            }
            let table = quote(&name);
            let key = texts(database, "SELECT name FROM pragma_table_info(?) WHERE pk", [&name])?;
            let key = if key.is_empty() { columns(database, &table)? } else { key };
            all.push(Self {
                table,
                key: key.iter().map(|column| quote(column)).collect(),
                filter: listed.and_then(|it| it.rows.as_deref()).unwrap_or("1"),
                id,
                is_shared: listed.is_some_and(|it| it.shared),
            });
        }
        Ok(all)
    }

    /// Its cost depends on how much the two differ, and not on how many rows they have.
    pub(super) fn tail(&self, original: &Connection, copy: &Connection) -> Result<Tail> {
        let (lost, start_in_original, start_in_copy) = (Vec::new(), i64::MIN, i64::MIN);
        let mut tail = Tail { lost, has_grown: false, start_in_original, start_in_copy };
        if self.is_shared {
            return Ok(tail);
        }
        let (table, key) = (&self.table, self.key.join(", "));
        let is_there = !columns(original, table)?.is_empty();
        let mut ours =
            copy.prepare(&format!("SELECT {key}, rowid FROM {table} ORDER BY rowid DESC"))?;
        let (mut rows, mut common) = (ours.query([])?, Vec::new());
        while let Some(row) = rows.next()?.filter(|_| common.len() < UNSETTLED) {
            let key = values(row, self.key.len())?;
            match if is_there { self.find(original, &key)? } else { None } {
                Some(rowid) => common.push((rowid, row.get(self.key.len())?)),
                None => tail.lost.push(key),
            }
        }
        if let Some(&(first, in_copy)) = common.last().filter(|_| common.len() == UNSETTLED) {
            tail.start_in_original = common.iter().map(|it| it.0).fold(first, i64::min);
            tail.start_in_copy = in_copy;
        }
        if is_there {
            let mut theirs = self.select(original, &key)?;
            let mut rows = theirs.query((self.id, tail.start_in_original))?;
            while let Some(row) = rows.next()?.filter(|_| !tail.has_grown) {
                tail.has_grown = self.find(copy, &values(row, self.key.len())?)?.is_none();
            }
        }
        Ok(tail)
    }

    /// Copies the rows from `start` on, in the columns that both tables have.
    pub(super) fn transfer(&self, from: &Connection, to: &Connection, start: i64) -> Result<()> {
        let (table, theirs) = (&self.table, columns(to, &self.table)?);
        let mut both = columns(from, table)?;
        both.retain(|column| theirs.contains(column));
        let list = Vec::from_iter(both.iter().map(|column| quote(column))).join(", ");
        let (places, is_row) = (vec!["?"; both.len()].join(", "), self.key_condition());
        let mut insert = to.prepare(&format!("INSERT INTO {table} ({list}) VALUES ({places})"))?;
        let mut update =
            to.prepare(&format!("UPDATE {table} SET ({list}) = ({places}) WHERE {is_row}"))?;
        // The agent may have given a lost row's key to another conversation. The insert then fails,
        // and that conversation stays as it is.
        let own = if self.is_shared { "1" } else { self.filter };
        let mut existing = to.prepare(&format!(
            "SELECT {list} FROM {table} WHERE ?1 NOTNULL AND ({own}) AND {is_row}"
        ))?;
        let id = [Value::Text(self.id.to_owned())];

        let mut select = self.select(from, &format!("{list}, {}", self.key.join(", ")))?;
        let mut rows = select.query((self.id, start))?;
        while let Some(row) = rows.next()? {
            let all = values(row, both.len() + self.key.len())?;
            let (row, key) = all.split_at(both.len());
            match existing
                .query_row(params_from_iter(id.iter().chain(key)), |it| values(it, row.len()))
                .optional()?
            {
                None => _ = insert.execute(params_from_iter(row))?,
                Some(old) if old == row || self.is_shared => {}
                Some(_) => _ = update.execute(params_from_iter(&all))?,
            }
        }
        Ok(())
    }

    pub(super) fn delete(&self, database: &Connection, keys: &[Key]) -> Result<()> {
        let delete = format!("DELETE FROM {} WHERE {}", self.table, self.key_condition());
        keys.iter().try_for_each(|key| database.execute(&delete, params_from_iter(key)).map(drop))
    }

    /// It takes the conversation's id and the first rowid.
    fn select<'c>(&self, database: &'c Connection, columns: &str) -> Result<Statement<'c>> {
        let Self { table, filter, .. } = self;
        database.prepare(&format!(
            "SELECT {columns} FROM {table} WHERE ({filter}) AND rowid >= ?2 ORDER BY rowid"
        ))
    }

    fn find(&self, database: &Connection, key: &Key) -> Result<Option<i64>> {
        let select = format!("SELECT rowid FROM {} WHERE {}", self.table, self.key_condition());
        database
            .prepare_cached(&select)?
            .query_row(params_from_iter(key), |row| row.get(0))
            .optional()
    }

    fn key_condition(&self) -> String {
        Vec::from_iter(self.key.iter().map(|column| format!("{column} IS ?"))).join(" AND ")
    }
}

/// There are none if the table is missing.
fn columns(database: &Connection, quoted_table: &str) -> Result<Vec<String>> {
    let mut info = database.prepare_cached(&format!("PRAGMA table_info({quoted_table})"))?;
    info.query_map([], |row| row.get("name"))?.collect()
}

fn texts(database: &Connection, sql: &str, params: impl rusqlite::Params) -> Result<Vec<String>> {
    database.prepare_cached(sql)?.query_map(params, |row| row.get(0))?.collect()
}

fn values(row: &Row<'_>, count: usize) -> Result<Vec<Value>> {
    (0..count).map(|column| row.get(column)).collect()
}

fn quote(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}
