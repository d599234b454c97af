//! The parts of a pane, one for each concern.

use rekindle_terminal::Size;
use serde::{Deserialize, Serialize};

use crate::agent::Displaced;
use crate::{Agent, Launch, ProcessId, WorkspaceId};

/// Where a pane is, and what it is known by.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub name: Option<String>,
    /// What its maker knows it by, such as its place in a file for `up`.
    pub key: Option<String>,
    pub workspace: WorkspaceId,
    pub size: Size,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Processes {
    pub keeper: Option<ProcessId>,
    /// The keeper's child.
    pub child: Option<ProcessId>,
    #[serde(flatten)]
    pub role: Child,
}

impl Processes {
    /// The launcher's child, where that is no agent.
    pub fn command(&self) -> Option<&ProcessId> {
        if let Child::LauncherOf(command) = &self.role { Some(command) } else { None }
    }
}

/// What the keeper's child is.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "StoredChild", into = "StoredChild")]
pub enum Child {
    /// The pane's shell or command itself.
    #[default]
    Program,
    /// A launcher, which runs an agent or waits.
    Launcher,
    /// A launcher that runs this command, to restart it.
    LauncherOf(ProcessId),
}

#[derive(Serialize, Deserialize)]
struct StoredChild {
    has_launcher: bool,
    command: Option<ProcessId>,
}

impl From<StoredChild> for Child {
    fn from(StoredChild { has_launcher, command }: StoredChild) -> Self {
        command.map_or(if has_launcher { Self::Launcher } else { Self::Program }, Self::LauncherOf)
    }
}

impl From<Child> for StoredChild {
    fn from(child: Child) -> Self {
        let has_launcher = child != Child::Program;
        Self {
            has_launcher,
            command: if let Child::LauncherOf(it) = child { Some(it) } else { None },
        }
    }
}

/// What a pane's shell runs in the foreground.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Jobs {
    /// The name of the program that has the terminal.
    #[serde(rename = "job")]
    pub foreground: Option<String>,
    /// How that was started, if it could be run again.
    #[serde(default, rename = "job_launch")]
    pub launch: Option<Launch>,
    /// The job that ran when the last shell was cut off, until another does.
    #[serde(default, rename = "cut_job")]
    pub cut: Option<Launch>,
}

/// How the pane's last agent or command ended.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct LastExit {
    /// It finished, or the user stopped it.
    pub(crate) was_quit: bool,
    /// Something else ended it, so its last words explain nothing.
    #[serde(rename = "was_ended")]
    pub(crate) was_from_outside: bool,
    pub(crate) last_words: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct OtherAgents {
    /// The agents that the pane had before, each with its conversations.
    pub former: Vec<Agent>,
    /// Set while a typed agent runs.
    pub(crate) displaced: Option<Box<Displaced>>,
}
