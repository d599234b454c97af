//! Notifications.

use rekindle_model::{Notice, NotificationId, PaneId};
use rekindle_protocol::view::Notification;
use rusqlite::Row;

use super::{Db, DbResult, Writer, json};

/// Beyond this many, the oldest go: first those that are read, and at ten times as many, any.
const KEPT: u32 = 1000;

impl Db {
    /// Most urgent first, then newest first.
    pub(crate) fn inbox(&self, with_read: bool) -> DbResult<Vec<Notification>> {
        let sql = "SELECT id, pane, notice, read, time FROM notifications WHERE ? OR NOT read";
        let mut select = self.connection.prepare_cached(sql)?;
        let mut inbox =
            select.query_map([with_read], notification)?.collect::<Result<Vec<_>, _>>()?;
        inbox.sort_by_key(|it| (it.read, std::cmp::Reverse((it.notice.attention, it.id))));
        Ok(inbox)
    }

    pub(crate) fn has_unread(&self, pane: PaneId) -> DbResult<bool> {
        Ok(self
            .connection
            .prepare_cached("SELECT 1 FROM notifications WHERE pane = ? AND NOT read")?
            .exists([pane.0])?)
    }
}

impl Writer<'_> {
    pub(crate) fn notify(&self, pane: Option<PaneId>, notice: &Notice) -> DbResult<Notification> {
        let sql = "INSERT INTO notifications (pane, notice) VALUES (?, ?) RETURNING id, pane, notice, read, time";
        let row = (pane.map(|pane| pane.0), serde_json::to_string(notice)?);
        let created = self.0.prepare_cached(sql)?.query_row(row, notification)?;
        let oldest = |kept| created.id.0.saturating_sub(kept);
        self.run(
            "DELETE FROM notifications WHERE id <= ? AND (read OR id <= ?)",
            [oldest(KEPT), oldest(10 * KEPT)],
        )?;
        self.notification_event(&created)?;
        Ok(created)
    }

    /// With no pane, those that belong to none.
    pub(crate) fn mark_read(&self, pane: Option<PaneId>) -> DbResult<()> {
        self.run(
            "UPDATE notifications SET read = 1 WHERE pane IS ? AND NOT read",
            [pane.map(|pane| pane.0)],
        )
    }

    pub(crate) fn mark_answered(&self, pane: PaneId) -> DbResult<()> {
        let sql = "UPDATE notifications SET read = 1 WHERE pane = ? AND NOT read AND notice ->> 'kind' = 'blocked'";
        self.run(sql, [pane.0])
    }
}

fn notification(row: &Row<'_>) -> rusqlite::Result<Notification> {
    Ok(Notification {
        id: NotificationId::new(row.get(0)?),
        pane: row.get::<_, Option<u32>>(1)?.map(PaneId::new),
        notice: json(row, 2)?,
        read: row.get(3)?,
        time: row.get(4)?,
    })
}
