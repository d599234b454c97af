//! Giving an agent a prompt, and stopping or continuing its turn.

use rekindle_model::{Host, PaneId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::view::{Attachment, PaneView};
use crate::{Qualify, Routing};

method! {
    /// Waits until the agent is ready, and replies once it has taken the text.
    "pane.prompt", Prompt {
        pub pane: String,
        pub text: String,
        /// The ids of up to 10 files that `pane.upload` has stored. With them, `text` may be empty.
        #[serde(default)]
        pub attachments: Vec<String>,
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
    /// asked, even after a reboot, and one that was quit gets it once it is resumed. If that fails, it
    /// stays in the pane's `queue`, with the reason.
    "pane.queue", QueuePrompt {
        pub pane: String,
        pub text: String,
        /// As for `pane.prompt`.
        #[serde(default)]
        pub attachments: Vec<String>,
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
    /// Takes a waiting prompt or a draft back. It fails with `too_late` once typing has begun. A
    /// prompt that arrives with this key afterwards is not given. If the reply with a queued prompt or
    /// a draft is lost, asking again repeats it.
    "pane.unqueue", UnqueuePrompt { pub pane: String, pub key: String } -> TakenBack,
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
    /// Tells the agent to go on with a turn that was cut short, has failed or has met a limit.
    "pane.continue", Continue { pub pane: String, pub timeout_ms: Option<u64> } -> Submitted,
    access: Control,
    route: |it| Routing::change(&mut it.pane).timeout(it.timeout_ms),
}

method! {
    /// Has the server do that at a time, even after a reboot. It takes the place of an earlier time.
    "pane.continue_at", ContinueAt {
        pub pane: String,
        /// Seconds since 1970. Without it, the turn is not taken up by itself, even that of a task.
        pub at: Option<i64>,
    } -> PaneView,
    access: Control,
    route: |it| Routing::change(&mut it.pane).resend_if(true),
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

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct TakenBack {
    pub text: String,
    /// Their ids can go with another prompt.
    #[serde(default)]
    pub attachments: Vec<Attachment>,
}

impl Qualify for TakenBack {}
