//! What the web endpoint exchanges with a device, beside the methods.

use std::path::PathBuf;

use rekindle_model::{Escaped, NoticeKind, NotificationId, PaneId};
use rekindle_terminal::Size;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::methods::{DeviceView, LeftPrompt};
use crate::view::{Event, PaneView};

/// For `POST /api/pair`.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Pair {
    pub code: String,
    /// What `web devices` calls it. A device that is paired already keeps its name.
    pub name: String,
}

/// For `PATCH /api/session`.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Naming {
    pub name: String,
}

/// From `POST /api/farewell`, for a device whose pairing has ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Farewell {
    /// False if it was revoked on the machine.
    pub unpaired_itself: bool,
    /// Seconds since 1970.
    pub time: i64,
    /// What it had queued. They are kept until `DELETE /api/farewell`, or for a week.
    pub prompts: Vec<LeftPrompt>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Paired {
    pub token: String,
}

/// For `PUT /api/push`, as a browser gives it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Subscription {
    pub endpoint: String,
    pub keys: SubscriptionKeys,
}

/// Both are in base64url.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SubscriptionKeys {
    pub p256dh: String,
    pub auth: String,
}

/// For `DELETE /api/push`, when the browser has ended the subscription and the user has not.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Lapse {
    pub problem: String,
}

/// What a Web Push holds. A browser must show something for each.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Push {
    /// The notification's id, or `test`.
    pub id: String,
    pub pane: Option<PaneId>,
    pub kind: NoticeKind,
    pub title: String,
    pub body: String,
    /// This push withdraws the notification, and has the words to leave in its place.
    pub read: bool,
    /// Recent notifications that are no longer to be shown.
    pub withdrawn: Vec<NotificationId>,
}

/// From `GET /api/session`.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Session {
    pub device: DeviceView,
    pub machine: String,
    #[serde(with = "Escaped")]
    pub home: PathBuf,
    /// The public key for Web Push, in base64url.
    pub push_key: String,
}

/// One message of a WebSocket, or of the stream that stands in for one.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum ToDevice {
    /// The first on `/api/events`. No change falls between it and the events.
    Panes {
        panes: Vec<PaneView>,
    },
    Event {
        event: Box<Event>,
    },
    /// On `/api/events`: this device's name or its push has changed.
    SessionChanged,
    /// On `/api/terminal/PANE`: what makes a terminal of this size show the pane.
    Frame {
        size: Size,
        ansi: String,
        /// Its program fills the screen or reads the mouse, and so does its own scrolling.
        scrolls_itself: bool,
    },
    /// A page cannot see pings, and needs to know that the link is alive.
    Beat,
    /// The last, if there is a reason to give.
    Error {
        error: Error,
    },
}

/// One message on `/api/terminal/PANE`.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum FromDevice {
    /// As a terminal would send it.
    Input { text: String },
    /// Such as `Esc` or `C-c`.
    Keys { keys: Vec<String> },
    /// Turns the wheel over a cell, for a program that scrolls itself. Up is negative.
    Wheel { steps: i8, col: u16, row: u16 },
    /// The pane has this size until the socket closes, or someone types at another client. A later
    /// one on the same socket changes the size, and does not take the pane back.
    TakeOver { size: Size },
}
