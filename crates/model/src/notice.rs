//! What a pane tells its user, and how urgently.

use serde::{Deserialize, Serialize};

use crate::text;

/// Lowest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Attention {
    #[default]
    None,
    Unread,
    Warning,
    InputRequired,
    PermissionRequired,
    Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NoticeKind {
    Done,
    Blocked,
    Failed,
    Message,
}

/// A notification, before the inbox gives it an id.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Notice {
    pub kind: NoticeKind,
    pub attention: Attention,
    pub title: String,
    pub body: String,
}

impl Notice {
    pub fn new(kind: NoticeKind, attention: Attention, title: &str, body: &str) -> Self {
        Self { kind, attention, title: text::one_line(title), body: text::one_line(body) }
    }

    pub fn message(title: &str, body: &str) -> Self {
        Self::new(NoticeKind::Message, Attention::Unread, title, body)
    }
}
