//! The comments on a diff that are yet to be sent, and the files of it that have been read.

use rekindle_model::PaneId;
use rekindle_protocol::methods::Review;
use rusqlite::OptionalExtension;

use super::{Db, DbResult, Writer, json};

/// A review lasts as long as this does.
#[derive(Clone, Debug, Hash)]
pub(crate) enum Reviewed {
    Pane(PaneId),
    Task(String),
}

impl Reviewed {
    fn subject(&self) -> String {
        match self {
            Self::Pane(pane) => format!("pane {pane}"),
            Self::Task(name) => format!("task {name}"),
        }
    }
}

impl Db {
    pub(crate) fn review(&self, of: &Reviewed) -> DbResult<Review> {
        let mut select =
            self.connection.prepare_cached("SELECT state FROM reviews WHERE subject = ?")?;
        Ok(select.query_row([of.subject()], |row| json(row, 0)).optional()?.unwrap_or_default())
    }
}

impl Writer<'_> {
    pub(crate) fn save_review(&self, of: &Reviewed, review: &Review) -> DbResult<()> {
        self.run(
            "REPLACE INTO reviews VALUES (?, ?)",
            [of.subject(), serde_json::to_string(review)?],
        )
    }

    pub(super) fn delete_review(&self, of: &Reviewed) -> DbResult<()> {
        self.run("DELETE FROM reviews WHERE subject = ?", [of.subject()])
    }
}
