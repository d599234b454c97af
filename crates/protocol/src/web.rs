//! What the web endpoint exchanges with a device, beside the methods.

use std::path::PathBuf;

use rekindle_model::Escaped;
use rekindle_terminal::Size;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::methods::DeviceView;
use crate::view::{Event, PaneView};

/// For `POST /api/pair`.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Pair {
    pub code: String,
    /// What `web devices` calls it.
    pub name: String,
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

/// One message of a WebSocket.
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
