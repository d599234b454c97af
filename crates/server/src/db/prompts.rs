//! The prompts that came with a key, so that none is typed twice.

use rekindle_model::PaneId;
use rekindle_protocol::Error;
use rekindle_protocol::methods::Submitted;
use rusqlite::OptionalExtension;

use super::{Db, DbResult, Writer, json};

const KEPT: i64 = 1000;

/// `None` from when the typing begins until it has ended.
type Outcome = Option<Result<Submitted, Error>>;

impl Db {
    pub(crate) fn prompt(&self, pane: PaneId, key: &str) -> DbResult<Option<Outcome>> {
        let sql = "SELECT coalesce(outcome, 'null') FROM prompts WHERE pane = ? AND key = ?";
        let mut select = self.connection.prepare_cached(sql)?;
        Ok(select.query_row((pane.0, key), |row| json(row, 0)).optional()?)
    }
}

impl Writer<'_> {
    pub(crate) fn save_prompt(&self, pane: PaneId, key: &str, outcome: &Outcome) -> DbResult<()> {
        let row = (pane.0, key, outcome.as_ref().map(serde_json::to_string).transpose()?);
        self.run("REPLACE INTO prompts (pane, key, outcome) VALUES (?, ?, ?)", row)?;
        self.run("DELETE FROM prompts WHERE id <= ?", [self.0.last_insert_rowid() - KEPT])
    }
}
