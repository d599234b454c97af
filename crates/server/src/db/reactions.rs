//! How far through the events each `[[on]]` entry has got.

use rusqlite::OptionalExtension;

use super::{Db, DbResult, Writer, json};
use crate::reactions::Progress;

impl Db {
    pub(crate) fn reaction(&self, rule: &str) -> DbResult<Option<Progress>> {
        let mut select =
            self.connection.prepare_cached("SELECT state FROM reactions WHERE rule = ?")?;
        Ok(select.query_row([rule], |row| json(row, 0)).optional()?)
    }
}

impl Writer<'_> {
    pub(crate) fn save_reaction(&self, rule: &str, progress: &Progress) -> DbResult<()> {
        self.run("REPLACE INTO reactions VALUES (?, ?)", [rule, &serde_json::to_string(progress)?])
    }

    pub(crate) fn keep_reactions(&self, rules: &[&String]) -> DbResult<()> {
        let sql = "DELETE FROM reactions WHERE rule NOT IN (SELECT value FROM json_each(?))";
        self.run(sql, [serde_json::to_string(rules)?])
    }
}
