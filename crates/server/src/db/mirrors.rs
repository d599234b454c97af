//! What is kept of other machines: their panes, and copies of their notifications.

use std::collections::BTreeMap;

use rekindle_model::{Host, Notice};
use rekindle_protocol::view::Notification;

use super::{Db, DbResult, Writer, json};
use crate::hosts::Mirror;

impl Db {
    pub(crate) fn mirrors(&self) -> DbResult<BTreeMap<Host, Mirror>> {
        let mut select = self.connection.prepare("SELECT json_quote(host), state FROM mirrors")?;
        let rows =
            select.query_map([], |row| Ok((json::<Host>(row, 0)?, row.get::<_, String>(1)?)))?;
        // One that cannot be read is fetched again.
        let read = |(host, stored): (Host, String)| {
            Some((host, self.document(&owner(host), &stored).ok()?))
        };
        Ok(rows.flatten().filter_map(read).collect())
    }
}

impl Writer<'_> {
    pub(crate) fn save_mirror(&self, host: Host, mirror: &Mirror) -> DbResult<()> {
        self.run(
            "REPLACE INTO mirrors VALUES (?, ?)",
            [host.to_string(), self.put_document(&owner(host), mirror)?],
        )
    }

    pub(crate) fn delete_mirror(&self, host: Host) -> DbResult<()> {
        self.delete_document(&owner(host))?;
        self.run("DELETE FROM mirrors WHERE host = ?", [host.to_string()])
    }

    /// However often it is told of, it is copied once. Its words may change.
    pub(crate) fn copy_notification(&self, host: Host, theirs: &Notification) -> DbResult<()> {
        let Notice { kind, attention, title, body, decision, remedy } = &theirs.notice;
        let notice = Notice {
            decision: *decision,
            remedy: remedy.clone(),
            ..Notice::new(*kind, *attention, &format!("{host}: {title}"), body)
        };
        let origin = origin_of(theirs);
        if !self
            .0
            .prepare_cached("SELECT 1 FROM notifications WHERE origin = ?")?
            .exists([&origin])?
        {
            return self
                .insert_notification(theirs.pane, &notice, Some((&origin, theirs.time)))
                .map(drop);
        }
        let sql = "UPDATE notifications SET notice = ?1 WHERE origin = ?2 AND notice != ?1";
        self.run(sql, [serde_json::to_string(&notice)?, origin])?;
        self.inbox_event(theirs.pane)
    }

    /// All other copies from that machine have been read there.
    pub(crate) fn keep_unread(&self, host: Host, unread: &[Notification]) -> DbResult<()> {
        let origins = serde_json::to_string(&Vec::from_iter(unread.iter().map(origin_of)))?;
        let sql = "UPDATE notifications SET read = 1 WHERE NOT read AND origin GLOB ?
            AND origin NOT IN (SELECT value FROM json_each(?))";
        self.run(sql, [format!("{host}:*"), origins])?;
        self.inbox_event(None)
    }
}

fn owner(host: Host) -> String {
    format!("host {host}")
}

/// With its time, because a machine whose state was removed counts from one again.
fn origin_of(notification: &Notification) -> String {
    format!("{}@{}", notification.id, notification.time)
}
