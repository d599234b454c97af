//! The facts in a pane's journal.
//!
//! Keepers and launchers outlive upgrades, so a variant or a field may be added but never changed.

use rekindle_agents::{HookPayload, Kind};
use rekindle_terminal::{Report, Size};
use serde::{Deserialize, Serialize};

use crate::{Exit, Hold, Origin, PaneId, ProcessId};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Record {
    // From the server.
    /// The pane is waiting for a new keeper.
    Restoring,
    KeeperGone,
    Identified {
        agent: Kind,
        conversation: String,
        origin: Origin,
    },
    TranscriptMissing {
        conversation: String,
    },
    /// The agent has entered a conversation that runs in this other pane.
    AlsoRunning {
        pane: PaneId,
    },
    /// The user chose to go on without these credentials.
    Waived {
        secrets: Vec<String>,
    },

    // From the keeper.
    KeeperStarted {
        keeper: ProcessId,
    },
    /// Unless the child is the launcher, this is the pane's program.
    ChildStarted {
        child: ProcessId,
        launcher: bool,
    },
    ChildExited {
        exit: Exit,
    },
    Resized {
        size: Size,
    },
    Moved {
        cwd: String,
    },
    Status {
        report: Report,
    },
    /// A program that reports no status has stopped drawing after Esc or Ctrl-C.
    StillAfterEscape,
    /// What the screen asks, if it shows a dialog while the agent has reported nothing.
    Dialog {
        question: Option<String>,
    },
    Bell,
    Message {
        title: String,
        body: String,
    },
    LastWords {
        text: String,
    },

    // From the launcher.
    /// Written before the spawn, so that it precedes whatever the agent says.
    Launching {
        agent: Kind,
        conversation: Option<String>,
        armed: bool,
        prompted: bool,
    },
    /// The spawn succeeded. `resume` is the command that returns to the conversation.
    Launched {
        process: ProcessId,
        resume: Vec<String>,
    },
    /// The launcher has become the pane's shell or command.
    Replaced,
    AgentExited {
        exit: Exit,
        quit: bool,
    },
    Held {
        hold: Hold,
    },

    /// The keeper or the launcher was told to end.
    Shutdown,

    Hook {
        agent: Kind,
        event: String,
        payload: HookPayload,
    },
}

impl Record {
    /// Whether it changes what a reboot restores, so that its writer must sync it.
    pub fn must_survive_power_loss(&self) -> bool {
        match self {
            Self::Hook { agent, event, payload } => {
                agent.adapter().meaning(event, payload).must_survive_power_loss()
            }
            Self::Identified { .. }
            | Self::Waived { .. }
            | Self::ChildExited { .. }
            | Self::Resized { .. }
            | Self::Moved { .. }
            | Self::Launched { .. }
            | Self::AgentExited { .. }
            | Self::Held { .. }
            | Self::Shutdown => true,
            _ => false,
        }
    }
}
