//! The prompts that came with a key, so that none is typed twice, and those that wait.

use rekindle_model::PaneId;
use rekindle_protocol::Error;
use rekindle_protocol::methods::Submitted;
use rekindle_protocol::view::Queued;
use rusqlite::OptionalExtension;
use serde::{Deserialize, Serialize};

use super::{Db, DbResult, Writer, json};

const KEPT: i64 = 1000;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Fate {
    /// It is to begin this turn.
    Typing(u64),
    Over(Result<Submitted, Error>),
}

impl Db {
    pub(crate) fn prompt(&self, pane: PaneId, key: &str) -> DbResult<Option<Fate>> {
        let sql = "SELECT fate FROM prompts WHERE pane = ? AND key = ?";
        let mut select = self.connection.prepare_cached(sql)?;
        Ok(select.query_row((pane.number, key), |row| json(row, 0)).optional()?)
    }

    pub(crate) fn queue(&self, pane: PaneId) -> DbResult<Vec<Queued>> {
        let mut select =
            self.connection.prepare_cached("SELECT view FROM queue WHERE pane = ? ORDER BY id")?;
        Ok(select.query_map([pane.number], |row| json(row, 0))?.collect::<Result<_, _>>()?)
    }

    pub(crate) fn queued_text(&self, pane: PaneId, key: &str) -> DbResult<Option<String>> {
        let mut select =
            self.connection.prepare_cached("SELECT text FROM queue WHERE pane = ? AND key = ?")?;
        Ok(select.query_row((pane.number, key), |row| row.get(0)).optional()?)
    }
}

impl Writer<'_> {
    /// One that is there keeps its place.
    pub(crate) fn enqueue(&self, pane: PaneId, view: &Queued, text: &str) -> DbResult<()> {
        let sql = "INSERT INTO queue (pane, key, view, text) VALUES (?, ?, ?, ?)
            ON CONFLICT DO UPDATE SET view = excluded.view";
        self.run(sql, (pane.number, &view.key, serde_json::to_string(view)?, text))
    }

    /// With no key, all.
    pub(crate) fn dequeue(&self, pane: PaneId, key: Option<&str>) -> DbResult<()> {
        self.run(
            "DELETE FROM queue WHERE pane = ?1 AND key = coalesce(?2, key)",
            (pane.number, key),
        )
    }

    pub(crate) fn replace_fates(&self, pane: PaneId, old: &Fate, new: &Fate) -> DbResult<()> {
        let row = (serde_json::to_string(new)?, pane.number, serde_json::to_string(old)?);
        self.run("UPDATE prompts SET fate = ? WHERE pane = ? AND fate = ?", row)
    }

    pub(crate) fn save_prompt(&self, pane: PaneId, key: &str, fate: &Fate) -> DbResult<()> {
        let row = (pane.number, key, serde_json::to_string(fate)?);
        self.run("REPLACE INTO prompts (pane, key, fate) VALUES (?, ?, ?)", row)?;
        self.run("DELETE FROM prompts WHERE id <= ?", [self.0.last_insert_rowid() - KEPT])
    }
}
