use std::time::SystemTime;

use anstyle::Style;
use rekindle_model::{Notice, NotificationId, PaneId};
use rekindle_protocol::methods::{self, ListPanes, SeenAll};

use super::{Done, SUCCESS};
use crate::output::{BOLD, Cell, DIM, table};
use crate::session::Session;

/// List unread notifications, most urgent first, and the agents that wait to be taken up again
#[derive(clap::Args)]
pub(crate) struct Inbox {
    /// Every notification, also those that are read or no longer true
    #[arg(long)]
    all: bool,
}

impl Inbox {
    pub(crate) fn run(self, session: &Session) -> Done {
        let inbox = session.ask(|| methods::Inbox { all: self.all })?;
        // A script is promised notifications, and finds the waiting agents in `ls`.
        let is_plain = !self.all && !session.out.json;
        let panes = if is_plain { session.ask(|| ListPanes {})? } else { Vec::new() };
        session.out.print(&inbox, |inbox| {
            let notifications = inbox.iter().map(|it| {
                row(Some(it.id), it.pane, &it.notice, it.time, if it.read { DIM } else { BOLD })
            });
            let reminders = panes.iter().filter_map(|it| {
                Some(row(None, Some(it.id), &it.reminder(inbox)?, it.since, BOLD))
            });
            let rows = Vec::from_iter(notifications.chain(reminders));
            if rows.is_empty() {
                return "Nothing needs you.\n".to_owned();
            }
            table(["ID", "PANE", "KIND", "AGE", "TITLE", "BODY"], rows)
        });
        session.warn_of_obstacle();
        SUCCESS
    }
}

fn row(
    id: Option<NotificationId>,
    pane: Option<PaneId>,
    notice: &Notice,
    time: i64,
    title_style: Style,
) -> [Cell; 6] {
    [
        Cell::new(id.map_or("-".to_owned(), |id| id.to_string()), DIM),
        Cell::plain(pane.map_or("-".to_owned(), |pane| pane.to_string())),
        Cell::state(notice.kind),
        Cell::new(age(time), DIM),
        Cell::new(&notice.title, title_style),
        Cell::plain(notice.body_with(|remedy| remedy.as_command(None))),
    ]
}

pub(super) fn age(time: i64) -> String {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    match now.saturating_sub(time.unsigned_abs()) {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ 60..3600 => format!("{}m", seconds / 60),
        seconds @ 3600..86400 => format!("{}h", seconds / 3600),
        seconds => format!("{}d", seconds / 86400),
    }
}

/// Mark a pane's notifications as read
#[derive(clap::Args)]
pub(crate) struct Seen {
    #[arg(required_unless_present = "all")]
    pane: Option<String>,
    /// Every notification, also those about no pane
    #[arg(long, conflicts_with = "pane")]
    all: bool,
}

impl Seen {
    pub(crate) fn run(self, session: &Session) -> Done {
        match self.pane {
            Some(pane) => {
                session.out.quietly(&session.call(&methods::Seen { pane: session.pane(&pane)? })?)
            }
            None => session.out.quietly(&session.call(&SeenAll::default())?),
        }
        SUCCESS
    }
}

/// Put a notification in the inbox, and print its id
#[derive(clap::Args)]
pub(crate) struct Notify {
    /// The pane that it is about [default: this one, if any]
    #[arg(long)]
    pane: Option<String>,
    title: String,
    body: Option<String>,
}

impl Notify {
    pub(crate) fn run(self, session: &Session) -> Done {
        let pane =
            self.pane.map(|pane| session.pane(&pane)).transpose()?.or_else(|| session.own_pane());
        let created = session.call(&methods::Notify {
            pane,
            title: self.title,
            body: self.body.unwrap_or_default(),
        })?;
        session.out.print(&created, |created| format!("{}\n", created.id));
        SUCCESS
    }
}
