//! The event stream. An event is committed with the change that it tells of.

use rekindle_model::PaneId;
use rekindle_protocol::view::{
    Event, INBOX_UPDATED, LAYOUT_UPDATED, Notification, PaneView, TASKS_UPDATED,
};

use super::{Db, DbResult, Writer, json};

const KEPT: i64 = 5000;
const KEPT_BYTES: i64 = 8 << 20;
const PAGE: i64 = 256;

impl Db {
    /// The cursors that can be continued from: before the oldest kept event, to the newest.
    pub(crate) fn cursors(&self) -> DbResult<std::ops::RangeInclusive<i64>> {
        let sql = "SELECT coalesce((SELECT min(cursor) FROM events) - 1, 0), coalesce((SELECT max(cursor) FROM events), 0)";
        Ok(self
            .connection
            .prepare_cached(sql)?
            .query_row([], |row| Ok(row.get(0)?..=row.get(1)?))?)
    }

    /// The next few events after `cursor`, which moves past them.
    pub(crate) fn next_events(&self, cursor: &mut i64) -> DbResult<Vec<Event>> {
        let sql = "SELECT cursor, event FROM events WHERE cursor > ? ORDER BY cursor LIMIT ?";
        let mut select = self.connection.prepare_cached(sql)?;
        let rows = select.query_map([*cursor, PAGE], |row| {
            *cursor = row.get(0)?;
            Ok(Event { cursor: cursor.to_string(), ..json(row, 1)? })
        })?;
        Ok(rows.collect::<Result<_, _>>()?)
    }
}

impl Writer<'_> {
    pub(crate) fn pane_event(&self, kind: &str, pane: PaneView) -> DbResult<()> {
        self.event(&Event { pane: Some(pane.id), state: Some(pane.abridged()), ..of_kind(kind) })
    }

    /// It gets its layout as it is sent, since that grows with the number of panes.
    pub(crate) fn layout_event(&self) -> DbResult<()> {
        self.event(&of_kind(LAYOUT_UPDATED))
    }

    pub(super) fn notification_event(&self, created: &Notification) -> DbResult<()> {
        let (pane, notification) = (created.pane, Some(created.clone()));
        self.event(&Event { pane, notification, ..of_kind("notification.created") })
    }

    /// If the last statement changed any notification.
    pub(super) fn inbox_event(&self, pane: Option<PaneId>) -> DbResult<()> {
        if self.0.changes() == 0 {
            Ok(())
        } else {
            self.event(&Event { pane, ..of_kind(INBOX_UPDATED) })
        }
    }

    pub(crate) fn tasks_event(&self) -> DbResult<()> {
        self.event(&of_kind(TASKS_UPDATED))
    }

    /// No cursor that was given out can be continued from, if there were fewer than `count` more.
    pub(super) fn skip_cursors(&self, count: i64) -> DbResult<()> {
        self.tasks_event()?;
        let last = self.0.last_insert_rowid();
        self.run("UPDATE sqlite_sequence SET seq = ? WHERE name = 'events'", [last + count])?;
        self.tasks_event()
    }

    fn event(&self, event: &Event) -> DbResult<()> {
        let insert = "INSERT INTO events (event, reach) VALUES
            (?1, octet_length(?1) + coalesce((SELECT reach FROM events ORDER BY cursor DESC LIMIT 1), 0))
            RETURNING cursor, reach";
        let json = serde_json::to_string(event)?;
        let (cursor, reach): (i64, i64) =
            self.0.prepare_cached(insert)?.query_row([json], |row| row.try_into())?;
        let trim = "DELETE FROM events WHERE cursor <
            (SELECT cursor FROM events WHERE cursor > ? AND reach > ? ORDER BY cursor LIMIT 1)";
        self.run(trim, [cursor - KEPT, reach - KEPT_BYTES])
    }
}

fn of_kind(kind: &str) -> Event {
    Event { kind: kind.to_owned(), ..Event::default() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::db::Durability;

    #[test]
    fn the_oldest_go_once_there_are_too_many_or_too_many_bytes() {
        let directory = tempfile::tempdir().unwrap();
        let mut db = Db::open(&directory.path().join("db")).unwrap();
        let mut add = |count, bytes| {
            let event = of_kind(&"x".repeat(bytes));
            db.write(Durability::Replayable, |it| (0..count).try_for_each(|_| it.event(&event)))
                .unwrap();
            db.cursors().unwrap()
        };
        assert_eq!(add(KEPT + 10, 1), 10..=KEPT + 10);
        assert_eq!(add(20, 1 << 20), KEPT + 22..=KEPT + 30);
    }
}
