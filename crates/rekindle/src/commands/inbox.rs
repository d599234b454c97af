use std::time::SystemTime;

use rekindle_protocol::methods::{self, SeenAll};
use rekindle_protocol::view::Notification;

use super::{Done, SUCCESS};
use crate::output::{BOLD, Cell, DIM, table};
use crate::session::Session;

/// List unread notifications, most urgent first
#[derive(clap::Args)]
pub(crate) struct Inbox {
    /// Also those that are read
    #[arg(long)]
    all: bool,
}

impl Inbox {
    pub(crate) fn run(self, session: &Session) -> Done {
        let row = |it: &Notification| {
            [
                Cell::new(it.id, DIM),
                Cell::plain(it.pane.map_or("-".to_owned(), |pane| pane.to_string())),
                Cell::state(it.notice.kind),
                Cell::new(age(it.time), DIM),
                Cell::new(&it.notice.title, if it.read { DIM } else { BOLD }),
                Cell::plain(it.notice.body_with(|remedy| remedy.as_command(None))),
            ]
        };
        session.out.print(&session.ask(|| methods::Inbox { all: self.all })?, |inbox| match inbox
            .as_slice()
        {
            [] => "Nothing needs you.\n".to_owned(),
            inbox => table(["ID", "PANE", "KIND", "AGE", "TITLE", "BODY"], inbox.iter().map(row)),
        });
        session.warn_of_obstacle();
        SUCCESS
    }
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
