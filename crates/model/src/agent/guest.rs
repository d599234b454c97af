//! An agent that is not the pane's own program: one typed in its shell, or started by its command.

use rekindle_agents::resume::Doubt;
use serde::{Deserialize, Serialize};

use crate::{Agent, Hold, Launch, ProcessId};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Guest {
    pub launch: Launch,
    /// Why it must not come back unasked.
    pub doubt: Option<Doubt>,
    /// It passed no launcher, so it may have had turns that nothing told of.
    pub was_discovered: bool,
}

/// Where a guest stands while it has no process. The pane's own program goes on meanwhile.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Absence {
    /// The shell will resume it at its next prompt.
    Due,
    /// The guest's process has ended. The hold applies unless a shutdown follows.
    Leaving(ProcessId, Hold),
    Held(Hold),
}

/// What a typed agent took the pane from. It returns if that one comes to nothing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Displaced {
    pub(crate) agent: Option<Agent>,
    pub(crate) former: Vec<Agent>,
}
