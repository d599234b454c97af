//! Where notifications are shown outside the inbox, so that they can be withdrawn once they are read.

use rekindle_agents::environment::Environment;
use rekindle_model::NotificationId;
use rekindle_web::Receipt;
use serde::{Deserialize, Serialize};

use super::{Db, DbResult, Writer, json};

const RECENT: u32 = 100;

pub(crate) struct Shown {
    pub(crate) id: i64,
    pub(crate) notification: NotificationId,
    pub(crate) place: Place,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Place {
    /// The number holds only for that run of the notification daemon.
    Desktop {
        number: u32,
        daemon: String,
        variables: Environment,
    },
    Phones(Receipt),
}

impl Db {
    /// Those whose notification has been read, or has gone.
    pub(crate) fn to_withdraw(&self) -> DbResult<Vec<Shown>> {
        let sql = "SELECT id, notification, place FROM shown WHERE NOT EXISTS
            (SELECT 1 FROM notifications WHERE id = shown.notification AND NOT read)";
        let mut select = self.connection.prepare_cached(sql)?;
        let rows = select.query_map([], |row| {
            let notification = NotificationId::new(row.get(1)?);
            Ok(Shown { id: row.get(0)?, notification, place: json(row, 2)? })
        })?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    /// Newest first.
    pub(crate) fn recently_read(&self) -> DbResult<Vec<NotificationId>> {
        let sql = "SELECT id FROM notifications WHERE read ORDER BY id DESC LIMIT ?";
        let mut select = self.connection.prepare_cached(sql)?;
        let ids = select.query_map([RECENT], |row| row.get(0).map(NotificationId::new))?;
        Ok(ids.collect::<Result<_, _>>()?)
    }
}

impl Writer<'_> {
    pub(crate) fn save_shown(&self, notification: NotificationId, place: &Place) -> DbResult<()> {
        let row = (notification.number, serde_json::to_string(place)?);
        self.run("INSERT INTO shown (notification, place) VALUES (?, ?)", row)
    }

    pub(crate) fn delete_shown(&self, id: i64) -> DbResult<()> {
        self.run("DELETE FROM shown WHERE id = ?", [id])
    }
}
