//! How far through the events each `[[on]]` entry has got.

use rusqlite::OptionalExtension;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Db, DbResult, Writer, json};

impl Db {
    pub(crate) fn reaction<T: DeserializeOwned>(&self, rule: &str) -> DbResult<Option<T>> {
        let mut select =
            self.connection.prepare_cached("SELECT state FROM reactions WHERE rule = ?")?;
        Ok(select.query_row([rule], |row| json(row, 0)).optional()?)
    }
}

impl Writer<'_> {
    pub(crate) fn save_reaction(&self, rule: &str, progress: &impl Serialize) -> DbResult<()> {
        self.run("REPLACE INTO reactions VALUES (?, ?)", [rule, &serde_json::to_string(progress)?])
    }

    pub(crate) fn keep_reactions(&self, rules: &[&String]) -> DbResult<()> {
        let sql = "DELETE FROM reactions WHERE rule NOT IN (SELECT value FROM json_each(?))";
        self.run(sql, [serde_json::to_string(rules)?])
    }
}
