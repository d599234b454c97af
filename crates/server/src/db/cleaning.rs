//! Takes the secrets that the first release stored out of the database.

use rekindle_agents::secret::{self, Words};
use rekindle_model::{Pane, Task};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{Db, DbResult, Durability, Writer};

impl Db {
    pub(crate) fn is_unclean(&self) -> DbResult<bool> {
        Ok(self.connection.prepare("SELECT 1 FROM unclean")?.exists([])?)
    }

    /// The open panes have been saved anew.
    pub(crate) fn clean(&mut self) -> DbResult<()> {
        self.write(Durability::Synced, |db| {
            // These types leave a secret out as they are read.
            db.rewrite("closed", "state", |_: &mut Pane| {})?;
            db.rewrite("tasks", "state", |_: &mut Task| {})?;
            let views = [
                ("notifications", "notice"),
                ("events", "event"),
                ("mirrors", "state"),
                ("prompts", "state"),
                ("queue", "view"),
            ];
            views.into_iter().try_for_each(|(table, column)| db.rewrite(table, column, clean_view))
        })?;
        // Free pages, the log and the good copy still have the old rows.
        self.connection.execute_batch("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")?;
        self.knows_copy = false;
        self.back_up()?;
        self.write(Durability::Synced, |db| db.run("DELETE FROM unclean", []))
    }
}

impl Writer<'_> {
    fn rewrite<T: Serialize + DeserializeOwned>(
        &self,
        table: &str,
        column: &str,
        clean: fn(&mut T),
    ) -> DbResult<()> {
        let mut select = self.0.prepare(&format!("SELECT rowid, {column} FROM {table}"))?;
        let rows: Vec<(i64, String)> =
            select.query_map([], |row| row.try_into())?.collect::<Result<_, _>>()?;
        for (id, stored) in rows {
            let mut value = serde_json::from_str(&stored)?;
            clean(&mut value);
            let update = format!("UPDATE {table} SET {column} = ? WHERE rowid = ?");
            self.run(&update, (serde_json::to_string(&value)?, id))?;
        }
        Ok(())
    }
}

/// For anything that clients are shown.
fn clean_view(value: &mut Value) {
    if let Ok(mut words) = serde_json::from_value::<Words>(value["argv"].clone()) {
        words.redact_again(!value["agent"].is_null());
        value["argv"] = json!(words);
    }
    match value {
        Value::String(text) => {
            *text = secret::without_quoted_secret(text).unwrap_or(std::mem::take(text))
        }
        Value::Array(items) => items.iter_mut().for_each(clean_view),
        Value::Object(fields) => fields.values_mut().for_each(clean_view),
        _ => {}
    }
}
