//! Every request and its reply. A `pane` is an id or a name.

use std::path::PathBuf;

use rekindle_agents::environment::Environment;
use rekindle_model::Escaped;
use rekindle_model::{Attention, Direction, Host, Lifecycle, PaneId};
use rekindle_terminal::{Line, Palette, Screen, Size};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::stream::Audience;
use crate::view::{Notification, PaneView, Process};
use crate::{Qualify, Routing};

/// Defines a method. "Adding a method" in docs/protocol.md explains each part.
macro_rules! method {
    (
        $(#[$doc:meta])* $name:literal, $params:ident { $($fields:tt)* } -> $reply:ty,
        access: $access:ident
        $(, local: [$($local:ident),+])?
        $(, sender: $sender:ident)?
        $(, route: |$it:ident| $route:expr)?
        $(,)?
    ) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
        pub struct $params { $($fields)* }

        impl crate::Method for $params {
            const NAME: &str = $name;
            const ACCESS: crate::Access = crate::Access::$access;
            type Reply = $reply;

            $(fn clear_local(&mut self) {
                $(self.$local = Default::default();)+
            })?

            $(fn set_sender(&mut self, sender: &str) {
                self.$sender = Some(sender.to_owned());
            })?

            $(fn route(&mut self) -> Option<Routing<'_, $reply>> {
                let $it = self;
                Some($route)
            })?
        }
    };
}

mod agents;
mod chat;
mod hosts;
mod layout;
mod tasks;
mod web;

pub use self::agents::*;
pub use self::chat::*;
pub use self::hosts::*;
pub use self::layout::*;
pub use self::tasks::*;
pub use self::web::*;

method! { "server.status", ServerStatus {} -> ServerInfo, access: Socket }

method! {
    /// The server exits after its reply.
    "server.stop", ServerStop {
        /// Leave the panes running, for the next server to adopt.
        #[serde(default)]
        pub keep_panes: bool,
    } -> (),
    access: Socket,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ServerInfo {
    pub pid: u32,
    pub version: String,
    pub protocol: u32,
    pub panes: usize,
    /// How many of the panes have yet to come back.
    pub restoring: usize,
    /// A disk that takes no more, and mistakes in the config and the manifests.
    pub problems: Vec<String>,
}

method! {
    /// The panes that this server has brought back, or is about to. Only the first to ask is told.
    "server.take_restored", TakeRestored {} -> Vec<PaneId>,
    access: Socket,
}

method! {
    /// The colours of the user's terminal, for programs that ask before anyone has attached.
    "server.set_palette", SetPalette { pub palette: Palette } -> (),
    access: Socket,
}

method! {
    /// Replies once the program runs. If it cannot, no pane is left.
    "pane.new", NewPane {
        /// Empty for a shell.
        #[serde(default)]
        pub argv: Vec<String>,
        #[serde(with = "Escaped")]
        pub cwd: PathBuf,
        /// Without it, the login shell's.
        pub env: Option<Environment>,
        pub name: Option<String>,
        /// An id or a name. A new name makes a workspace.
        pub workspace: Option<String>,
        pub split: Option<Direction>,
        /// The pane to split, or whose workspace to join. Without it, the focused one is split.
        pub beside: Option<String>,
        #[serde(default)]
        pub focus: bool,
        pub size: Option<Size>,
        /// Whether a crash is followed by a restart. Without it, only an agent's is.
        pub restart: Option<bool>,
        /// A first prompt, if `argv` starts an agent.
        pub prompt: Option<String>,
        /// Reopens this one as it was started, in place of `argv` and `cwd`.
        pub conversation: Option<String>,
        /// The caller's own name for this pane. If an open pane has it, that one is the reply.
        pub key: Option<String>,
    } -> PaneView,
    access: Control,
    local: [env],
    route: |it| Routing::change(&mut it.cwd)
        .and(&mut it.beside)
        .and_workspace(&mut it.workspace)
        .resend_if(it.key.is_some()),
}

method! {
    /// Whether someone is looking at the pane. If so, their next key marks it as seen.
    "pane.audience", AskAudience { pub pane: String } -> Audience,
    access: Socket,
    route: |it| Routing::read(&mut it.pane),
}

method! { "pane.list", ListPanes {} -> Vec<PaneView>, access: View }

method! {
    "pane.show", ShowPane { pub pane: String } -> PaneView,
    // It has no route, because the mirror of each host has all that it needs.
    access: View,
}

method! {
    "pane.rename", RenamePane { pub pane: String, pub name: String } -> PaneView,
    access: Socket,
    route: |it| Routing::change(&mut it.pane),
}

method! {
    "pane.close", ClosePane { pub pane: String } -> (),
    access: Control,
    route: |it| Routing::change(&mut it.pane),
}

method! {
    "pane.seen", Seen { pub pane: String } -> PaneView,
    access: Control,
    route: |it| Routing::change(&mut it.pane),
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
    /// After the reply, the connection carries the pane's stream.
    "pane.attach", Attach {
        pub pane: String,
        /// Neither focus the pane, nor mark it as seen.
        #[serde(default)]
        pub quiet: bool,
        /// The client's environment. Its ssh agent and its desktop are used from now on.
        #[serde(default)]
        pub env: Environment,
    } -> PaneView,
    access: Socket,
    local: [env],
    route: |it| Routing::stream(&mut it.pane),
}

method! {
    "pane.read", ReadPane {
        pub pane: String,
        #[serde(default)]
        pub history: bool,
        #[serde(default)]
        pub ansi: bool,
        /// Rewrap for this many columns, rather than the pane's.
        pub width: Option<u16>,
    } -> PaneText,
    access: View,
    route: |it| Routing::read(&mut it.pane),
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct PaneText {
    pub text: String,
}

impl Qualify for PaneText {}

method! {
    /// A page of history, with its styles. Lines are numbered for the pane's life.
    "pane.history", ReadHistory {
        pub pane: String,
        /// The page ends before this line. Without it, at the screen.
        pub before: Option<u64>,
        pub count: u16,
    } -> HistoryPage,
    access: Socket,
    route: |it| Routing::read(&mut it.pane),
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct HistoryPage {
    #[schemars(with = "Vec<serde_json::Value>")]
    pub lines: Vec<Line>,
    /// The `before` of the next page up, if there may be one.
    pub more: Option<u64>,
    #[schemars(with = "serde_json::Value")]
    pub screen: Screen,
}

impl Qualify for HistoryPage {}

method! {
    "pane.send", SendText {
        pub pane: String,
        pub text: String,
        /// Send it as one paste.
        #[serde(default)]
        pub paste: bool,
    } -> (),
    access: Control,
    route: |it| Routing::change(&mut it.pane),
}

method! {
    "pane.keys", SendKeys { pub pane: String, pub keys: Vec<String> } -> (),
    access: Control,
    route: |it| Routing::change(&mut it.pane),
}

method! {
    /// Waits until the agent is ready, and replies once it has taken the text.
    "pane.prompt", Prompt {
        pub pane: String,
        pub text: String,
        pub timeout_ms: Option<u64>,
        /// The caller's own name for this prompt. Sent again with it, even after a restart, the
        /// prompt is not typed again.
        pub key: Option<String>,
        /// If the input box holds a draft, keep that in the pane's `drafts` and type in its place.
        #[serde(default)]
        pub replace: bool,
    } -> Submitted,
    access: Control,
    route: |it| Routing::change(&mut it.pane).resend_if(it.key.is_some()).timeout(it.timeout_ms),
}

method! {
    /// Replies once the prompt is stored. The agent gets it when it is ready and nothing is being
    /// asked, even after a reboot. If that fails, it stays in the pane's `queue`, with the reason.
    "pane.queue", QueuePrompt {
        pub pane: String,
        pub text: String,
        /// As for `pane.prompt`.
        pub key: String,
        /// Who it is from, such as a device.
        pub sender: Option<String>,
        /// If the input box holds a draft, keep that in the pane's `drafts` and type in its place.
        #[serde(default)]
        pub replace: bool,
    } -> PaneView,
    access: Control,
    sender: sender,
    route: |it| Routing::change(&mut it.pane).resend_if(true),
}

method! {
    /// Takes a queued prompt or a draft back, and replies with its text.
    "pane.unqueue", UnqueuePrompt { pub pane: String, pub key: String } -> PaneText,
    access: Control,
    route: |it| Routing::change(&mut it.pane).resend_if(true),
}

method! {
    /// Stops the agent's turn, as its user would.
    "pane.interrupt", Interrupt { pub pane: String } -> (),
    access: Control,
    route: |it| Routing::change(&mut it.pane),
}

method! {
    /// Tells the agent to go on with the turn that a crash or a shutdown cut short.
    "pane.continue", Continue { pub pane: String, pub timeout_ms: Option<u64> } -> Submitted,
    access: Control,
    route: |it| Routing::change(&mut it.pane).timeout(it.timeout_ms),
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Submitted {
    pub pane: PaneId,
    /// The turn that the text began. A slash command may begin none.
    pub turn: Option<u64>,
    /// The text is a command to the agent's interface, such as `/clear`, and not to its model.
    pub is_command: bool,
}

impl Qualify for Submitted {
    fn qualify(&mut self, host: Host) {
        self.pane.qualify(host);
    }
}

method! {
    /// Replies when the turn has ended, or waits on a decision.
    "pane.wait_turn", WaitTurn {
        pub pane: String,
        pub turn: u64,
        /// Also wait until the agent has saved its final answer, and give that.
        #[serde(default)]
        pub answer: bool,
        pub timeout_ms: Option<u64>,
    } -> TurnEnd,
    access: Socket,
    route: |it| Routing::change(&mut it.pane).wait_if(true).timeout(it.timeout_ms),
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct TurnEnd {
    pub outcome: TurnOutcome,
    /// One line: its last words, its failure, or what it asks.
    pub message: Option<String>,
    /// All of it, if that was asked for and the turn is done.
    pub answer: Option<String>,
    /// In milliseconds since 1970, once the turn has ended.
    pub began_ms: Option<i64>,
    pub ended_ms: Option<i64>,
}

impl Qualify for TurnEnd {}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TurnOutcome {
    Done,
    Failed,
    Interrupted,
    Blocked,
}

method! {
    /// Replies when the pane is in one of the states.
    "pane.wait", WaitUntil {
        pub pane: String,
        pub until: Vec<PaneState>,
        /// An event's cursor. A state that the pane has been in since then counts too.
        pub since: Option<String>,
        pub timeout_ms: Option<u64>,
    } -> PaneView,
    // It has no route, because the mirror of each host has all that it needs.
    access: Socket,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a state must be a lifecycle, attention or process value")]
pub enum PaneState {
    Lifecycle(Lifecycle),
    Attention(Attention),
    Process(Process),
}

impl PaneState {
    pub fn describes(self, pane: &PaneView) -> bool {
        [
            Self::Lifecycle(pane.lifecycle),
            Self::Attention(pane.attention),
            Self::Process(pane.process),
        ]
        .contains(&self)
    }
}

method! {
    /// Replies with the first match on the screen, now or later.
    "pane.wait_match", WaitMatch {
        pub pane: String,
        pub pattern: String,
        /// The `more` of a `pane.history` of no lines. What has scrolled away since counts too.
        pub from_line: Option<u64>,
        pub timeout_ms: Option<u64>,
    } -> PaneText,
    access: Socket,
    route: |it| Routing::change(&mut it.pane).wait_if(true).timeout(it.timeout_ms),
}

method! {
    "pane.resume", Resume {
        pub pane: String,
        pub conversation: Option<String>,
        /// Run the launch command, in no conversation.
        #[serde(default)]
        pub fresh: bool,
        /// Go on without credentials that the launch had.
        #[serde(default)]
        pub force: bool,
        #[serde(default)]
        pub dry_run: bool,
        /// Where its executable is now, as an absolute path or a name on the login shell's `PATH`.
        pub program: Option<String>,
        /// Where its directory is now, on the pane's own machine.
        #[serde(default, with = "Escaped")]
        #[schemars(!default, with = "Option<String>")]
        pub directory: Option<PathBuf>,
        /// The caller runs in the pane's shell, and will present the ticket itself.
        #[serde(default)]
        pub here: bool,
        /// The caller's environment. Only the launch's credentials are taken from it.
        #[serde(default)]
        pub env: Environment,
    } -> ResumePlan,
    access: Control,
    local: [here, env],
    route: |it| Routing::change(&mut it.pane),
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ResumePlan {
    /// Without Rekindle's hooks.
    pub argv: Vec<String>,
    #[serde(with = "Escaped")]
    pub cwd: PathBuf,
    pub conversation: Option<String>,
    /// The variables that come from the launch.
    pub env: Environment,
    pub left_out: Vec<Omission>,
    /// Why it would not run unasked.
    pub warnings: Vec<String>,
    /// For a caller that is `here`: the ticket, and the arguments of `rekindle run` for it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ticket: Option<(String, Vec<String>)>,
}

impl Qualify for ResumePlan {
    fn qualify(&mut self, host: Host) {
        self.cwd.qualify(host);
    }
}

method! {
    /// For the launcher: the credentials that the caller of `pane.resume` offered, once.
    "pane.redeem", Redeem { pub pane: String } -> Environment,
    access: Socket,
    route: |it| Routing::change(&mut it.pane),
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Omission {
    pub what: String,
    pub why: String,
}

method! {
    "pane.report_session", ReportSession {
        pub pane: String,
        pub agent: String,
        pub conversation: String,
    } -> PaneView,
    access: Socket,
    route: |it| Routing::change(&mut it.pane),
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
