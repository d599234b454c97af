//! Where an agent is, and whether it has hooks. Both are stored as the flags of the first release,
//! whose keepers read them from a journal's checkpoint. The flags stay for as long as those keepers are adopted.

use serde::{Deserialize, Serialize};

use super::Conversation;
use crate::Remedy;

/// An agent's current conversation, or why it has none.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "StoredCurrent", into = "StoredCurrent")]
pub(super) enum Current {
    /// No conversation is known, and the agent has taken no turn.
    #[default]
    Blank,
    /// It took a turn in a conversation that nothing has named.
    Unnamed,
    In(Box<Conversation>),
    /// The user quit it. Nothing runs again until they ask.
    Quit,
}

impl Current {
    pub(super) fn conversation(&self) -> Option<&Conversation> {
        if let Self::In(conversation) = self { Some(conversation) } else { None }
    }

    pub(super) fn conversation_mut(&mut self) -> Option<&mut Conversation> {
        if let Self::In(conversation) = self { Some(conversation) } else { None }
    }
}

#[derive(Serialize, Deserialize)]
struct StoredCurrent {
    conversation: Option<Box<Conversation>>,
    quit: bool,
    has_unnamed_past: bool,
}

impl From<StoredCurrent> for Current {
    fn from(stored: StoredCurrent) -> Self {
        match stored.conversation {
            Some(conversation) => Self::In(conversation),
            None if stored.quit => Self::Quit,
            None if stored.has_unnamed_past => Self::Unnamed,
            None => Self::Blank,
        }
    }
}

impl From<Current> for StoredCurrent {
    fn from(current: Current) -> Self {
        Self {
            quit: current == Current::Quit,
            has_unnamed_past: current == Current::Unnamed,
            conversation: if let Current::In(it) = current { Some(it) } else { None },
        }
    }
}

/// Whether an agent has been given Rekindle's hooks.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "StoredHooks", into = "StoredHooks")]
pub enum Hooks {
    #[default]
    NotRunning,
    Armed,
    Unarmed {
        why: String,
        remedy: Option<Remedy>,
    },
}

impl Hooks {
    pub(crate) fn unarmed(why: &str) -> Self {
        Self::Unarmed { why: why.to_owned(), remedy: None }
    }

    pub fn why_unarmed(&self) -> Option<&str> {
        if let Self::Unarmed { why, .. } = self { Some(why) } else { None }
    }

    pub fn remedy(&self) -> Option<&Remedy> {
        if let Self::Unarmed { remedy, .. } = self { remedy.as_ref() } else { None }
    }
}

#[derive(Serialize, Deserialize)]
struct StoredHooks {
    armed: bool,
    unarmed: Option<String>,
    #[serde(default, deserialize_with = "Remedy::read_if_known")]
    remedy: Option<Remedy>,
}

impl From<StoredHooks> for Hooks {
    fn from(StoredHooks { armed, unarmed, remedy }: StoredHooks) -> Self {
        match unarmed {
            _ if armed => Self::Armed,
            Some(why) => Self::Unarmed { why, remedy },
            None => Self::NotRunning,
        }
    }
}

impl From<Hooks> for StoredHooks {
    fn from(hooks: Hooks) -> Self {
        let unarmed = hooks.why_unarmed().map(str::to_owned);
        Self { armed: hooks == Hooks::Armed, unarmed, remedy: hooks.remedy().cloned() }
    }
}
