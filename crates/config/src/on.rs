//! An `[[on]]` entry: a command, and the events that it is run for.

use rekindle_model::NoticeKind;
use rekindle_protocol::methods::PaneState;
use serde::{Deserialize, Serialize};

use crate::{Span, UserCommand};

pub const EVENT_TYPES: [&str; 8] = [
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
    pub event: EventPattern,
    /// A pane's id or name.
    pub pane: Option<String>,
    /// The command runs only when a pane enters this state.
    pub state: Option<PaneState>,
    pub kind: Option<NoticeKind>,
    pub command: UserCommand,
    pub timeout: Option<Span>,
}

/// A type of event, or a pattern such as `pane.*`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct EventPattern(String);

impl EventPattern {
    pub fn covers(&self, kind: &str) -> bool {
        wildmatch::WildMatch::new(&self.0).matches(kind)
    }
}

#[derive(Debug, thiserror::Error)]
#[error("there is no event `{0}`; the events are {all}", all = EVENT_TYPES.join(", "))]
pub struct NoSuchEvent(String);

impl TryFrom<String> for EventPattern {
    type Error = NoSuchEvent;

    fn try_from(pattern: String) -> Result<Self, NoSuchEvent> {
        let events = Self(pattern);
        let covers_any = EVENT_TYPES.iter().any(|kind| events.covers(kind));
        if covers_any { Ok(events) } else { Err(NoSuchEvent(events.0)) }
    }
}
