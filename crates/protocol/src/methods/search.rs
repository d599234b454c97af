//! The search for words in all conversations.

use rekindle_agents::environment::Environment;
use rekindle_model::Host;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ConversationView, Role};
use crate::{Qualify, Routing};

method! {
    /// Finds words in the conversations that `conversation.list` gives. It first brings the index up to date.
    "conversation.search", Search {
        /// Each must be found. Words between double quotes must follow each other.
        pub words: String,
        /// An agent's kind, or its name.
        pub agent: Option<String>,
        /// An absolute directory, one as `HOST:/PATH`, or a name that any machine may have. Its tasks' worktrees count too.
        pub project: Option<String>,
        /// Only messages from this time on, in seconds since 1970.
        pub since: Option<i64>,
        /// Only messages from before this time.
        pub until: Option<i64>,
        /// Only this conversation, which then has no limit of hits but `limit`.
        pub conversation: Option<String>,
        /// The most conversations. Without it, 20.
        pub limit: Option<u16>,
        /// How long to wait for the index, before what it has so far is searched. Without it, a second.
        pub wait_ms: Option<u64>,
        /// As for `conversation.list`.
        pub env: Option<Environment>,
        /// Also search each host. Their ids and directories start `HOST:`.
        #[serde(default)]
        pub hosts: bool,
    } -> SearchResults,
    access: View,
    local: [env],
    route: |it| Routing::read(if it.conversation.is_some() { &mut it.conversation } else { &mut it.project }),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct SearchResults {
    /// Those with all the words in one message come first, and among them the one with the newest.
    pub conversations: Vec<ConversationHits>,
    /// The limit has left some out.
    pub has_more: bool,
    /// It is there while an index has conversations yet to read. A later search may find more.
    pub indexing: Option<Indexing>,
    /// The hosts that could not be searched.
    pub skipped: Vec<SkippedHost>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ConversationHits {
    #[serde(flatten)]
    pub conversation: ConversationView,
    /// No one message has all the words, so each hit has only some.
    pub is_scattered: bool,
    /// Newest first, and at most three.
    pub hits: Vec<Hit>,
    /// It has further hits, which a search of it alone gives.
    pub has_more: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Hit {
    /// The id of the message.
    pub message: String,
    pub role: Role,
    /// Seconds since 1970. A message with no time of its own has that of its conversation.
    pub time: i64,
    /// What is around the words, as one line.
    pub text: String,
    /// Where in `text` the words are, in order.
    pub marks: Vec<Mark>,
}

/// A part of a text, counted in Unicode characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Mark {
    pub start: usize,
    pub end: usize,
}

/// How many conversations an index has read, of how many. Both are 0 until it has listed them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Indexing {
    pub done: usize,
    pub total: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SkippedHost {
    pub host: Host,
    /// A whole sentence that names the host.
    pub message: String,
}

impl Hit {
    /// Who said it, in a short word.
    pub fn speaker(&self) -> &'static str {
        match self.role {
            Role::User => "you",
            Role::Assistant => "agent",
            Role::Tool => "tool",
            Role::System => "note",
        }
    }

    /// Its text in pieces, each with whether it is marked. A host's text is made printable here.
    pub fn pieces(&self) -> Vec<(String, bool)> {
        let mut pieces = Vec::<(String, bool)>::new();
        for (at, character) in self.text.chars().enumerate() {
            let is_marked = self.marks.iter().any(|it| (it.start..it.end).contains(&at));
            let character = if character.is_control() { ' ' } else { character };
            match pieces.last_mut() {
                Some((text, was_marked)) if *was_marked == is_marked => text.push(character),
                _ => pieces.push((character.into(), is_marked)),
            }
        }
        pieces
    }
}

impl std::ops::Add for Indexing {
    type Output = Self;

    fn add(self, Self { done, total }: Self) -> Self {
        Self { done: self.done.saturating_add(done), total: self.total.saturating_add(total) }
    }
}

impl std::fmt::Display for Indexing {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self { total: 0, .. } => write!(out, "Indexing: looking for conversations"),
            Self { done, total } => write!(out, "Indexing: {done} of {total} conversations"),
        }
    }
}

impl Qualify for SearchResults {
    fn qualify(&mut self, host: Host) {
        self.conversations.iter_mut().for_each(|it| it.conversation.qualify(host));
    }
}
