//! State as clients see it. Fields may be added, and none may change.

use rekindle_agents::Kind;
use rekindle_model::{
    Agent, Attention, Decision, Exit, Lifecycle, Notice, NotificationId, Origin, Pane, PaneId,
    Phase, Program, WorkspaceId,
};
use rekindle_terminal::Size;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Process {
    Live,
    Restoring,
    /// Waits for the user.
    Resumable,
    Exited,
    /// Running, but not answering.
    Unreachable,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PaneView {
    pub id: PaneId,
    pub name: Option<String>,
    pub workspace: WorkspaceId,
    pub cwd: String,
    pub argv: Vec<String>,
    /// The pane was started with no command.
    pub shell: bool,
    pub size: Size,
    /// The keeper's child.
    pub pid: Option<i32>,
    pub keeper_pid: Option<i32>,
    pub process: Process,
    pub exit: Option<Exit>,
    pub lifecycle: Lifecycle,
    pub attention: Attention,
    pub message: Option<String>,
    pub agent: Option<AgentView>,
    pub decisions: Vec<DecisionView>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AgentView {
    pub kind: Kind,
    pub name: String,
    pub pid: Option<i32>,
    pub conversation: Option<String>,
    pub origin: Option<Origin>,
    pub armed: bool,
    /// The stored resume command, before the launch's flags are added.
    pub resume: Option<Vec<String>>,
    pub transcript: Option<String>,
    /// The pane's earlier conversations, newest first.
    pub earlier: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DecisionView {
    pub id: String,
    pub prompt: String,
    pub options: Vec<String>,
}

impl PaneView {
    /// `unreachable` is why the pane's processes cannot be reached, if they cannot.
    pub fn of(pane: &Pane, unreachable: Option<&str>) -> Self {
        let (process, exit) = match pane.phase {
            _ if unreachable.is_some() => (Process::Unreachable, None),
            Phase::New | Phase::Restoring => (Process::Restoring, None),
            Phase::Live => (Process::Live, None),
            Phase::Held(_) | Phase::Stopped => (Process::Resumable, None),
            Phase::Exited(exit) => (Process::Exited, Some(exit)),
        };
        Self {
            id: pane.id,
            name: pane.name.clone(),
            workspace: pane.workspace,
            cwd: pane.cwd.clone(),
            argv: pane.launch.argv.clone(),
            shell: pane.launch.program == Program::Shell,
            size: pane.size,
            pid: pane.keeper.as_ref().and(pane.child.as_ref()).map(|child| child.pid),
            keeper_pid: pane.keeper.as_ref().map(|keeper| keeper.pid),
            process,
            exit,
            lifecycle: pane.lifecycle(),
            attention: pane.attention(),
            message: unreachable.map(str::to_owned).or_else(|| pane.message()),
            agent: pane.agent.as_ref().map(AgentView::of),
            decisions: pane.status.decision.iter().map(DecisionView::of).collect(),
        }
    }
}

impl AgentView {
    fn of(agent: &Agent) -> Self {
        let conversation = agent.conversation.as_ref();
        Self {
            kind: agent.kind,
            name: agent.kind.to_string(),
            pid: agent.process.as_ref().map(|process| process.pid),
            conversation: conversation.map(|it| it.id.clone()),
            origin: conversation.map(|it| it.origin),
            armed: agent.armed,
            resume: conversation.map(|it| it.resume.clone()),
            transcript: conversation.and_then(|it| it.transcript.clone()),
            earlier: agent.earlier.iter().rev().map(|it| it.id.clone()).collect(),
        }
    }
}

impl DecisionView {
    fn of(decision: &Decision) -> Self {
        let is_permission = decision.attention == Attention::PermissionRequired;
        let options =
            if is_permission { vec!["allow".to_owned(), "deny".to_owned()] } else { Vec::new() };
        Self { id: format!("d{}", decision.number), prompt: decision.prompt.clone(), options }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Notification {
    pub id: NotificationId,
    pub pane: Option<PaneId>,
    #[serde(flatten)]
    pub notice: Notice,
    pub read: bool,
    /// Seconds since 1970.
    pub time: i64,
}

/// The type of the event that asks clients to show a pane.
pub const PANE_FOCUSED: &str = "pane.focused";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Event {
    /// Opaque; give it to `events.follow` to continue after this event.
    pub cursor: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub pane: Option<PaneId>,
    /// The pane, for `pane.*` events.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub state: Option<PaneView>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub notification: Option<Notification>,
}

/// The word that JSON has for a variant, such as `permission_required`.
pub fn word(variant: impl Serialize) -> String {
    serde_json::to_value(variant)
        .ok()
        .and_then(|value| value.as_str().map(str::to_owned))
        .unwrap_or_default()
}

/// The variant that [`word`] gives `text` for.
pub fn from_word<T: serde::de::DeserializeOwned>(text: &str) -> Option<T> {
    serde_json::from_value(text.into()).ok()
}
