//! An `[[on]]` entry: a command, and the events that it is run for.

use rekindle_model::NoticeKind;
use rekindle_protocol::methods::PaneState;
use serde::{Deserialize, Serialize};

use crate::{Span, UserCommand};

const EVENTS: [&str; 8] = [
    "pane.created",
    "pane.updated",
    "pane.focused",
    "pane.closed",
    "layout.updated",
    "tasks.updated",
    "inbox.updated",
    "notification.created",
];

/// A misspelt condition would make it run for everything, so no key may be unknown.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct On {
    pub event: Events,
    /// An id or a name.
    pub pane: Option<String>,
    /// Only as a pane enters it.
    pub state: Option<PaneState>,
    pub kind: Option<NoticeKind>,
    pub command: UserCommand,
    pub timeout: Option<Span>,
}

/// A type of event, or a pattern such as `pane.*`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Events(String);

impl Events {
    pub fn covers(&self, kind: &str) -> bool {
        wildmatch::WildMatch::new(&self.0).matches(kind)
    }
}

impl TryFrom<String> for Events {
    type Error = String;

    fn try_from(pattern: String) -> Result<Self, String> {
        let events = Self(pattern);
        match EVENTS.iter().any(|kind| events.covers(kind)) {
            true => Ok(events),
            false => Err(format!(
                "there is no event `{}`; the events are {}",
                events.0,
                EVENTS.join(", ")
            )),
        }
    }
}
