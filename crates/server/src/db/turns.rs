//! The turns of each pane, with their times.

use rekindle_chat::OpenTurn;
use rekindle_model::{Ended, PaneId};
use rusqlite::OptionalExtension;

use super::{Db, DbResult, Writer, json};

/// For each pane.
const KEPT: i64 = 1000;

/// A turn that has ended. Its times are in milliseconds since 1970, where they are known.
pub(crate) struct PastTurn {
    pub(crate) end: Ended,
    pub(crate) began_ms: Option<i64>,
    pub(crate) ended_ms: Option<i64>,
}

impl Db {
    pub(crate) fn past_turn(&self, pane: PaneId, turn: u64) -> DbResult<Option<PastTurn>> {
        let sql = "SELECT outcome, message, began, ended FROM turns
            WHERE pane = ? AND number = ? AND outcome IS NOT NULL";
        let mut select = self.connection.prepare_cached(sql)?;
        let found = select.query_row((pane.number, turn.cast_signed()), |row| {
            let end = Ended { turn, outcome: json(row, 0)?, message: row.get(1)? };
            Ok(PastTurn { end, began_ms: row.get(2)?, ended_ms: row.get(3)? })
        });
        Ok(found.optional()?)
    }

    /// When it began and when it ended, in milliseconds since 1970.
    pub(crate) fn times_of_turn(&self, pane: PaneId, turn: u64) -> DbResult<[Option<i64>; 2]> {
        let mut select = self
            .connection
            .prepare_cached("SELECT began, ended FROM turns WHERE pane = ? AND number = ?")?;
        let times = select
            .query_row((pane.number, turn.cast_signed()), |row| Ok([row.get(0)?, row.get(1)?]));
        Ok(times.optional()?.unwrap_or_default())
    }

    /// The times of a turn that has begun.
    pub(crate) fn open_turn(&self, pane: PaneId, turn: u64) -> DbResult<OpenTurn> {
        let sql = "SELECT (SELECT began / 1000 FROM turns WHERE pane = ?1 AND number = ?2),
            (SELECT ended / 1000 FROM turns WHERE pane = ?1 AND number = ?2 - 1)";
        let mut select = self.connection.prepare_cached(sql)?;
        Ok(select.query_row((pane.number, turn.cast_signed()), |row| {
            Ok(OpenTurn { began: row.get(0)?, previous_ended: row.get(1)? })
        })?)
    }
}

impl Writer<'_> {
    pub(crate) fn begin_turn(&self, pane: PaneId, turn: u64, at: Option<i64>) -> DbResult<()> {
        let (pane, turn) = (pane.number, turn.cast_signed());
        self.run("REPLACE INTO turns (pane, number, began) VALUES (?, ?, ?)", (pane, turn, at))?;
        self.run("DELETE FROM turns WHERE pane = ? AND number <= ?", (pane, turn - KEPT))
    }

    /// Gives a turn the time of its end, ahead of the record that says so.
    pub(crate) fn date_end_of_turn(&self, pane: PaneId, turn: u64, at: i64) -> DbResult<()> {
        let sql =
            "UPDATE turns SET ended = coalesce(ended, max(?, began)) WHERE pane = ? AND number = ?";
        self.run(sql, (at, pane.number, turn.cast_signed()))
    }

    /// A turn that had ended already keeps its time.
    pub(crate) fn end_turn(&self, pane: PaneId, end: &Ended, at: Option<i64>) -> DbResult<()> {
        let sql =
            "INSERT INTO turns (pane, number, ended, outcome, message) VALUES (?1, ?2, ?3, ?4, ?5)
            ON CONFLICT DO UPDATE SET ended = coalesce(ended, ?3), outcome = ?4, message = ?5";
        let outcome = serde_json::to_string(&end.outcome)?;
        self.run(sql, (pane.number, end.turn.cast_signed(), at, outcome, &end.message))
    }
}
