//! A pane: what it runs, and how that is going.

use rekindle_agents::environment::Remembered;
use rekindle_agents::{Kind, base_name};
use rekindle_terminal::Size;
use serde::{Deserialize, Serialize};

use crate::{Agent, Attention, Exit, Lifecycle, PaneId, ProcessId, Status, WorkspaceId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Program {
    /// The user's shell. It comes back by itself.
    Shell,
    /// A conversation with an agent, under the launcher.
    Agent(Kind),
    /// Anything else. It runs again unasked only with `restart`.
    Command { restart: bool },
}

/// How a pane was started. It holds no secret.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Launch {
    pub program: Program,
    pub argv: Vec<String>,
    /// The file that the first word of `argv` resolved to.
    pub executable: String,
    pub cwd: String,
    pub environment: Remembered,
}

impl Launch {
    pub fn agent(&self) -> Option<Kind> {
        match self.program {
            Program::Agent(kind) => Some(kind),
            Program::Shell | Program::Command { .. } => None,
        }
    }

    /// `argv`, with a program that no change of `PATH` can redirect.
    pub fn exact_argv(&self) -> Vec<String> {
        [&self.executable].into_iter().chain(self.argv.iter().skip(1)).cloned().collect()
    }

    pub fn program_name(&self) -> &str {
        base_name(&self.executable)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HoldKind {
    /// The user quit the agent.
    Quit,
    /// Nothing is wrong, but nothing may run unasked.
    Ask,
    /// The pane could come back, but perhaps not as it was.
    Unsure,
    /// The agent ended by itself.
    Crash,
    /// The launch was refused, or failed.
    Failed,
}

/// Why a pane waits for its user.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hold {
    pub kind: HoldKind,
    pub reason: String,
}

impl Hold {
    pub fn new(kind: HoldKind, reason: impl Into<String>) -> Self {
        Self { kind, reason: reason.into() }
    }

    pub fn failed(reason: impl Into<String>) -> Self {
        Self::new(HoldKind::Failed, reason)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    /// Being started for the first time.
    New,
    Restoring,
    Live,
    Held(Hold),
    /// Ended by a shutdown.
    Stopped,
    Exited(Exit),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pane {
    pub id: PaneId,
    pub name: Option<String>,
    pub workspace: WorkspaceId,
    pub launch: Launch,
    /// Where the program is now; a shell moves.
    pub cwd: String,
    pub size: Size,
    pub phase: Phase,
    pub keeper: Option<ProcessId>,
    pub child: Option<ProcessId>,
    pub agent: Option<Agent>,
    pub status: Status,
    /// What the user has yet to look at. An open decision counts apart from this.
    pub unseen: Attention,
    pub warning: Option<String>,
    pub(crate) last_words: Option<String>,
    /// Something else ended the last agent, so its last words explain nothing.
    pub(crate) was_ended: bool,
}

impl Pane {
    pub fn new(id: PaneId, workspace: WorkspaceId, launch: Launch, size: Size) -> Self {
        Self {
            id,
            name: None,
            workspace,
            cwd: launch.cwd.clone(),
            agent: launch.agent().map(Agent::new),
            launch,
            size,
            phase: Phase::New,
            keeper: None,
            child: None,
            status: Status::default(),
            unseen: Attention::None,
            warning: None,
            last_words: None,
            was_ended: false,
        }
    }

    /// What to call the pane in a message.
    pub fn label(&self) -> String {
        self.name.clone().unwrap_or_else(|| format!("{} ({})", self.launch.program_name(), self.id))
    }

    /// A quick agent speaks before its launch is recorded, and must not be seen idle with no pid.
    pub fn lifecycle(&self) -> Lifecycle {
        if self.is_starting() { Lifecycle::Unknown } else { self.status.lifecycle() }
    }

    pub fn attention(&self) -> Attention {
        self.unseen.max(
            self.status.decision.as_ref().map_or(Attention::None, |decision| decision.attention),
        )
    }

    pub fn message(&self) -> Option<String> {
        match &self.phase {
            Phase::Held(hold) => Some(hold.reason.clone()),
            Phase::Stopped => {
                Some("stopped by a shutdown; it returns when the server next starts".to_owned())
            }
            Phase::Exited(exit) => Some(exit.to_string()),
            Phase::New | Phase::Restoring => None,
            Phase::Live => {
                let asked = self.status.decision.as_ref().map(|decision| &decision.prompt);
                asked.or(self.warning.as_ref()).or(self.status.message.as_ref()).cloned()
            }
        }
    }

    pub fn is_starting(&self) -> bool {
        matches!(self.phase, Phase::New | Phase::Restoring)
    }

    /// Why the last launch never got as far as running, if it did not.
    pub fn failed_launch(&self) -> Option<&str> {
        match &self.phase {
            Phase::Held(Hold { kind: HoldKind::Failed, reason }) => Some(reason),
            _ => None,
        }
    }

    /// Its agent has been launched, and has neither said anything nor been found to have failed.
    pub fn is_coming_up(&self) -> bool {
        self.phase == Phase::Live
            && self.launch.agent().is_some()
            && self.status.lifecycle() == Lifecycle::Unknown
    }

    /// The last agent that was launched and has not been seen to end. It may have died since.
    pub fn agent_process(&self) -> Option<&ProcessId> {
        self.agent.as_ref()?.process.as_ref()
    }

    /// Whether the program itself runs, and not just the launcher that outlasts it.
    pub fn is_running(&self) -> bool {
        self.phase == Phase::Live
            && (self.agent_process().is_some() || self.launch.agent().is_none())
    }

    /// Whether a server that starts and finds no keeper should bring the pane back.
    pub fn returns_at_start(&self) -> bool {
        // Something that was killed may have been the first victim of a shutdown.
        !matches!(self.phase, Phase::Exited(Exit::Code(_)))
            || self.launch.program == Program::Command { restart: true }
    }
}
