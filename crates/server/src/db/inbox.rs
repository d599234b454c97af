//! Notifications.

use rekindle_model::{DecisionId, Notice, NotificationId, PaneId, Subject};
use rekindle_protocol::view::{Delivery, Notification};
use rusqlite::{Params, Row};

use super::{Db, DbResult, Writer, json};

/// Beyond this many, the oldest go: first those that are read, and at ten times as many, any.
const KEPT: u32 = 1000;
/// A pane's older ones count as read, so that no flood of its own buries another pane's.
const MOST_UNREAD: u32 = 100;
const COLUMNS: &str = "id, pane, notice, read, time, delivery";

impl Db {
    /// Most urgent first, then newest first.
    pub(crate) fn inbox(&self, with_read: bool) -> DbResult<Vec<Notification>> {
        let mut inbox = self.notifications("? OR NOT read", [with_read])?;
        inbox.sort_by_key(|it| (it.read, std::cmp::Reverse((it.notice.attention, it.id))));
        Ok(inbox)
    }

    pub(crate) fn notification(&self, id: NotificationId) -> DbResult<Option<Notification>> {
        Ok(self.notifications("id = ?", [id.number])?.pop())
    }

    /// Oldest first.
    pub(crate) fn last_notifications(
        &self,
        pane: PaneId,
        most: u32,
    ) -> DbResult<Vec<Notification>> {
        let newest =
            self.notifications("pane = ? ORDER BY id DESC LIMIT ?", (pane.to_string(), most))?;
        Ok(newest.into_iter().rev().collect())
    }

    pub(crate) fn undelivered_after(&self, last: NotificationId) -> DbResult<Vec<NotificationId>> {
        let undelivered =
            self.notifications("NOT delivered AND id > ? ORDER BY id", [last.number])?;
        Ok(undelivered.into_iter().map(|notification| notification.id).collect())
    }

    fn notifications(&self, condition: &str, params: impl Params) -> DbResult<Vec<Notification>> {
        let sql = format!("SELECT {COLUMNS} FROM notifications WHERE {condition}");
        let mut select = self.connection.prepare_cached(&sql)?;
        Ok(select.query_map(params, notification)?.collect::<Result<_, _>>()?)
    }

    pub(crate) fn has_unread(&self, pane: PaneId) -> DbResult<bool> {
        Ok(self
            .connection
            .prepare_cached("SELECT 1 FROM notifications WHERE pane = ? AND NOT read")?
            .exists([pane.to_string()])?)
    }
}

impl Writer<'_> {
    pub(crate) fn notify(&self, pane: Option<PaneId>, notice: &Notice) -> DbResult<Notification> {
        self.insert_notification(pane, notice, None)
    }

    /// `copied` is its origin and its time, if it is another machine's.
    pub(super) fn insert_notification(
        &self,
        pane: Option<PaneId>,
        notice: &Notice,
        copied: Option<(&str, i64)>,
    ) -> DbResult<Notification> {
        let sql = &format!(
            "INSERT INTO notifications (pane, notice, origin, time)
             VALUES (?, ?, ?, coalesce(?, unixepoch())) RETURNING {COLUMNS}"
        );
        let (origin, time) = copied.unzip();
        let row = (pane.map(String::from), serde_json::to_string(notice)?, origin, time);
        let created = self.0.prepare_cached(sql)?.query_row(row, notification)?;
        let oldest = |kept| created.id.number.saturating_sub(kept);
        self.run(
            "DELETE FROM notifications WHERE id <= ? AND (read OR id <= ?)",
            [oldest(KEPT), oldest(10 * KEPT)],
        )?;
        let sql = "UPDATE notifications SET read = 1 WHERE id IN
            (SELECT id FROM notifications WHERE pane = ? AND NOT read ORDER BY id DESC LIMIT -1 OFFSET ?)";
        self.run(sql, (pane.map(String::from), MOST_UNREAD))?;
        self.notification_event(&created)?;
        Ok(created)
    }

    pub(crate) fn mark_read_without_pane(&self, ids: &[NotificationId]) -> DbResult<()> {
        let numbers = Vec::from_iter(ids.iter().filter(|id| id.host.is_none()).map(|id| id.number));
        let sql = "UPDATE notifications SET read = 1
            WHERE pane IS NULL AND NOT read AND id IN (SELECT value FROM json_each(?))";
        self.run(sql, [serde_json::to_string(&numbers)?])?;
        self.inbox_event(None)
    }

    /// With no pane, those that belong to none.
    pub(crate) fn mark_read(&self, pane: Option<PaneId>) -> DbResult<()> {
        self.run(
            "UPDATE notifications SET read = 1 WHERE pane IS ? AND NOT read",
            [pane.map(String::from)],
        )?;
        self.inbox_event(pane)
    }

    pub(crate) fn mark_answered(&self, pane: PaneId, decision: DecisionId) -> DbResult<()> {
        let sql = "UPDATE notifications SET read = 1 WHERE pane = ? AND NOT read AND notice ->> 'decision' = ?";
        self.run(sql, (pane.to_string(), decision.to_string()))?;
        self.inbox_event(Some(pane))
    }

    pub(crate) fn mark_superseded(&self, pane: PaneId, subject: Subject) -> DbResult<()> {
        let sql = format!("SELECT {COLUMNS} FROM notifications WHERE pane = ? AND NOT read");
        let mut select = self.0.prepare_cached(&sql)?;
        let unread: Vec<_> =
            select.query_map([pane.to_string()], notification)?.collect::<Result<_, _>>()?;
        for it in unread.iter().filter(|it| it.notice.subject() == Some(subject)) {
            self.run("UPDATE notifications SET read = 1 WHERE id = ?", [it.id.number])?;
            self.inbox_event(Some(pane))?;
        }
        Ok(())
    }

    pub(crate) fn reword(&self, pane: PaneId, notice: &Notice) -> DbResult<()> {
        let sql = "UPDATE notifications SET notice = ?1 WHERE pane = ?2 AND notice ->> 'decision' = ?1 ->> 'decision'";
        self.run(sql, (serde_json::to_string(notice)?, pane.to_string()))?;
        self.inbox_event(Some(pane))
    }

    pub(crate) fn save_delivery(
        &self,
        id: NotificationId,
        outcome: &[Delivery],
        is_last: bool,
    ) -> DbResult<()> {
        let row = (serde_json::to_string(outcome)?, is_last, id.number);
        self.run("UPDATE notifications SET delivery = ?, delivered = ? WHERE id = ?", row)
    }
}

fn notification(row: &Row<'_>) -> rusqlite::Result<Notification> {
    Ok(Notification {
        id: NotificationId::new(row.get(0)?),
        pane: row.get::<_, Option<String>>(1)?.and_then(|it| it.parse().ok()),
        notice: json(row, 2)?,
        read: row.get(3)?,
        time: row.get(4)?,
        delivery: json(row, 5)?,
    })
}
