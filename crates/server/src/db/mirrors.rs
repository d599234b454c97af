//! What is kept of other machines: their panes, and copies of their notifications.

use std::collections::BTreeMap;

use rekindle_model::{Host, Notice, PaneId, Workspace};
use rekindle_protocol::methods::LayoutView;
use rekindle_protocol::view::{Notification, PaneView, Process};
use serde::{Deserialize, Serialize};

use super::{Db, DbResult, Writer, json};

/// What was last known of another machine.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Mirror {
    pub(crate) panes: BTreeMap<PaneId, PaneView>,
    pub(crate) workspaces: Vec<Workspace>,
    /// How often those have changed.
    pub(crate) version: u64,
    /// The last of the host's events that it has.
    pub(crate) cursor: Option<String>,
}

impl Mirror {
    pub(crate) fn take_layout(&mut self, LayoutView { workspaces, .. }: LayoutView) {
        self.version += u64::from(workspaces != self.workspaces);
        self.workspaces = workspaces;
    }

    /// Marks every pane as unreachable, and leaves the rest of its last known state.
    pub(crate) fn cut_off(&mut self, why: &str) {
        for pane in self.panes.values_mut() {
            pane.change(|pane| {
                (pane.process, pane.message) = (Process::Unreachable, Some(why.to_owned()));
                pane.keeper_pid = None;
            });
        }
    }
}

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
