//! Notifications and events.

use rekindle_model::NotificationId;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Routing;
use crate::view::{Notification, PaneView};

method! {
    "pane.seen", Seen { pub pane: String } -> PaneView,
    access: Control,
    route: |it| Routing::change(&mut it.pane),
}

method! {
    /// Marks notifications that have no pane as read. For a pane's, there is `pane.seen`.
    "inbox.read", MarkRead { pub ids: Vec<NotificationId> } -> (),
    access: Control,
}

method! {
    /// Marks every notification as read.
    "inbox.seen", SeenAll {
        /// Not on other machines.
        #[serde(default)]
        pub own: bool,
    } -> (),
    access: Socket,
}

method! {
    /// Most urgent first, then newest first.
    "inbox.list", Inbox {
        /// Include those that are read.
        #[serde(default)]
        pub all: bool,
    } -> Vec<Notification>,
    access: View,
}

method! {
    "inbox.notify", Notify {
        pub pane: Option<String>,
        pub title: String,
        #[serde(default)]
        pub body: String,
    } -> Notification,
    access: Socket,
    route: |it| Routing::change(&mut it.pane),
}

method! {
    /// After the reply, each line is an event.
    "events.follow", Follow { pub since: Option<String> } -> Following,
    access: Socket,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Following {
    /// The events start after this one.
    pub cursor: String,
}
