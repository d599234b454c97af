//! The methods about conversations. One kind of message stands for every agent's.

use rekindle_agents::environment::Environment;
use rekindle_model::{Host, PaneId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Qualify, Routing};

method! {
    /// A page of the pane's conversation, from its end.
    "chat.read", ReadChat {
        pub pane: String,
        #[serde(flatten)]
        pub query: ChatQuery,
    } -> ChatPage,
    access: View,
    route: |it| it.query.route(&mut it.pane),
}

/// Which page is read, and when.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct ChatQuery {
    /// At least this many messages, if there are so many. Without it, 50.
    pub count: Option<u16>,
    /// The `more` of the page below.
    pub before: Option<String>,
    /// Go on until the page has the message with this id, up to 1,000 messages.
    pub back_to: Option<String>,
    /// First wait until the `version` is another than this.
    pub changed_since: Option<String>,
    pub timeout_ms: Option<u64>,
}

impl ChatQuery {
    fn route<'a>(&self, address: &'a mut String) -> Routing<'a, ChatPage> {
        Routing::read(address).wait_if(self.changed_since.is_some()).timeout(self.timeout_ms)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ChatPage {
    pub state: ChatState,
    pub conversation: Option<String>,
    /// Oldest first.
    pub messages: Vec<Message>,
    /// Opaque; there may be older messages.
    pub more: Option<String>,
    /// Opaque; it changes with the conversation.
    pub version: String,
}

impl Qualify for ChatPage {}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ChatState {
    Ready,
    /// Nothing has been said in it.
    Empty,
    /// The agent has yet to say which conversation it is in.
    Unknown,
    /// Something was said in it, but its transcript is gone.
    Missing,
    /// The pane has no agent, or one whose transcripts cannot be read.
    Unsupported,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Message {
    /// It stays the same while the message changes, as when a tool ends.
    pub id: String,
    pub role: Role,
    pub kind: MessageKind,
    /// For a tool, its command or what it works on.
    pub text: String,
    /// Seconds since 1970.
    pub time: Option<i64>,
    pub tool: Option<Tool>,
    /// Those of the model's call that ended with this message.
    pub tokens: Option<Tokens>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    User,
    Assistant,
    Tool,
    System,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum MessageKind {
    Text,
    Reasoning,
    Tool,
    Error,
    Compaction,
    Interruption,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Tool {
    pub name: String,
    pub status: ToolStatus,
    /// It is pending, and the agent is still in the turn that made the call.
    #[serde(default)]
    pub under_way: bool,
    /// Its arguments, as indented JSON unless they are text.
    pub input: String,
    /// The command among its arguments, with all its lines.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// The file that it works on, or the first of them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// Without escape sequences.
    pub output: Option<String>,
    pub edits: Vec<Edit>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ToolStatus {
    /// No result is recorded: it runs, waits for permission, or was cut off.
    #[default]
    Pending,
    Done,
    /// It failed, was denied, or was stopped.
    Failed,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Edit {
    pub path: String,
    /// Hunks in the unified format.
    pub diff: String,
    /// With `removed`, the count of its lines. They are there only if the edit is done, and the
    /// transcript has what it replaced.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub added: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub removed: Option<u64>,
    /// What the diff does not show, in whole sentences.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Tokens {
    /// With those that were cached.
    pub input: u64,
    pub cached: u64,
    pub output: u64,
}

method! {
    /// Those of every agent, also from outside Rekindle, newest first.
    "conversation.list", ListConversations {
        /// Words that must all be in its title, first prompt, directory, agent or id.
        pub query: Option<String>,
        /// Only those that panes have had. No transcript is read then.
        #[serde(default)]
        pub own: bool,
        /// Without it, 500.
        pub limit: Option<usize>,
        /// It says where the agents keep them. Without it, the login shell's.
        pub env: Option<Environment>,
        /// Also those of each host that answers soon. Their ids and directories start `HOST:`.
        #[serde(default)]
        pub hosts: bool,
    } -> Vec<ConversationView>,
    access: View,
    local: [env],
}

method! {
    "conversation.show", ShowConversation {
        /// An id that `conversation.list` gives.
        pub conversation: String,
        /// As for `conversation.list`.
        pub env: Option<Environment>,
    } -> ConversationView,
    access: View,
    local: [env],
    route: |it| Routing::read(&mut it.conversation),
}

method! {
    /// Like `chat.read`, for a conversation that need not be in a pane. It starts no agent.
    "conversation.read", ReadConversation {
        /// An id that `conversation.list` gives.
        pub conversation: String,
        #[serde(flatten)]
        pub query: ChatQuery,
        /// As for `conversation.list`.
        pub env: Option<Environment>,
    } -> ChatPage,
    access: View,
    local: [env],
    route: |it| it.query.route(&mut it.conversation),
}

method! {
    /// Deletes Rekindle's copy of a conversation. The agent's own transcript stays.
    "conversation.forget", ForgetConversation { pub conversation: String } -> (),
    access: Socket,
    route: |it| Routing::read(&mut it.conversation),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ConversationView {
    pub id: String,
    pub agent: String,
    pub title: Option<String>,
    /// The start of the first.
    pub prompt: Option<String>,
    pub directory: Option<String>,
    /// When it was last in use, in seconds since 1970.
    pub time: i64,
    /// The pane that is in it now.
    pub pane: Option<PaneId>,
    /// The main checkout, if its `directory` was in the worktree of a task that has been removed.
    #[serde(default)]
    pub reopens_in: Option<String>,
}

impl Qualify for ConversationView {
    fn qualify(&mut self, host: Host) {
        self.id.qualify(host);
        self.directory.qualify(host);
        self.pane.qualify(host);
        self.reopens_in.qualify(host);
    }
}
