//! What a pane tells its user, and how urgently.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Attention, DecisionId, Remedy, text};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum NoticeKind {
    Done,
    Blocked,
    Failed,
    Message,
}

/// What a notification is about, where that can pass. A pane has at most one unread of each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    /// How the last turn ended, until another begins.
    Turn,
    /// A turn that was cut short or has met a limit, until it is taken up or left behind.
    Interruption,
    /// Why the pane's program does not run, until that changes.
    Hold,
}

/// What a notification says.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Notice {
    pub kind: NoticeKind,
    pub attention: Attention,
    pub title: String,
    pub body: String,
    /// What to answer, for one of kind `Blocked`.
    #[serde(default)]
    pub decision: Option<DecisionId>,
    /// What the user can do about it.
    #[serde(default, deserialize_with = "Remedy::read_if_known")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remedy: Option<Remedy>,
}

impl Notice {
    pub fn new(kind: NoticeKind, attention: Attention, title: &str, body: &str) -> Self {
        Self {
            kind,
            attention,
            title: text::one_line(title),
            body: text::one_line(body),
            decision: None,
            remedy: None,
        }
    }

    /// Only an interruption and a hold leave the user a step to take, so the remedy tells them apart.
    pub fn subject(&self) -> Option<Subject> {
        match (&self.remedy, self.kind) {
            (Some(Remedy::Continue { .. }), _) => Some(Subject::Interruption),
            (Some(_), _) => Some(Subject::Hold),
            (None, NoticeKind::Done | NoticeKind::Failed) => Some(Subject::Turn),
            (None, NoticeKind::Blocked | NoticeKind::Message) => None,
        }
    }

    /// The body, and then the remedy in a client's own words.
    pub fn body_with(&self, word: impl FnOnce(&Remedy) -> String) -> String {
        Remedy::append(self.remedy.as_ref(), &self.body, word)
    }

    pub fn message(title: &str, body: &str) -> Self {
        Self::new(NoticeKind::Message, Attention::Unread, title, body)
    }
}
