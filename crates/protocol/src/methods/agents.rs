//! The methods about agents: answering, forking, listing and diagnosing them.

use std::fmt;

use rekindle_agents::environment::Environment;
pub use rekindle_agents::request::QuestionAnswer;
use rekindle_agents::{Capabilities, Kind, Route};
use rekindle_model::Remedy;
use rekindle_model::{DecisionId, Evidence, Host, PaneId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::view::{Notification, PaneView};
use crate::{Qualify, Routing};

method! {
    /// Replies once the agent has taken the answer.
    "pane.answer", Answer {
        pub pane: String,
        /// `allow`, `always`, `deny`, or an option's label or number. With `answers` it is left out.
        #[serde(default)]
        pub choice: String,
        /// With `deny`, what the model is to be told.
        pub reason: Option<String>,
        /// One for each of the request's questions, in their order.
        #[serde(default)]
        pub answers: Vec<QuestionAnswer>,
        /// Without it, the only one that is open.
        pub decision: Option<DecisionId>,
        /// The decision's `digest`, as it was when the request was read.
        pub digest: Option<String>,
        /// Who it is from, for a reason that is queued as a prompt.
        pub sender: Option<String>,
    } -> PaneView,
    access: Control,
    sender: sender,
    route: |it| Routing::change(&mut it.pane),
}

method! {
    /// Opens a copy of the pane's conversation in a new pane.
    "pane.fork", Fork {
        pub pane: String,
        pub name: Option<String>,
        #[serde(default)]
        pub focus: bool,
        /// Go on where a resume would ask first.
        #[serde(default)]
        pub force: bool,
        /// The caller's environment. Only the launch's credentials are taken from it.
        #[serde(default)]
        pub env: Environment,
    } -> PaneView,
    access: Socket,
    local: [env],
    route: |it| Routing::change(&mut it.pane),
}

method! {
    "pane.explain", Explain { pub pane: String } -> Explanation,
    access: Socket,
    route: |it| Routing::read(&mut it.pane),
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Explanation {
    pub pane: PaneView,
    /// What last changed its state.
    pub cause: Option<Evidence>,
    /// Why its agent, which runs, cannot be put to sleep now.
    #[serde(default)]
    pub stays_awake: Option<String>,
    /// The last things that were said and seen, oldest first.
    pub evidence: Vec<Evidence>,
    /// Its last notifications, oldest first.
    pub notifications: Vec<Notification>,
}

impl Qualify for Explanation {
    fn qualify(&mut self, host: Host) {
        self.pane.qualify(host);
        self.notifications.qualify(host);
    }
}

method! {
    "agent.list", ListAgents {
        /// First read the manifests again.
        #[serde(default)]
        pub reload: bool,
        /// In which to look for programs and hooks. Without it, the login shell's.
        pub env: Option<Environment>,
    } -> Vec<AgentEntry>,
    access: View,
    local: [reload, env],
}

/// An agent, or a manifest that was rejected.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct AgentEntry {
    pub name: String,
    pub kind: Option<Kind>,
    pub display_name: Option<String>,
    pub binaries: Vec<String>,
    /// The first of them on `PATH`.
    pub executable: Option<String>,
    pub hooks: Option<Route>,
    /// For an agent whose hooks must be installed.
    pub installed: Option<bool>,
    pub resume: Vec<String>,
    /// For a built-in agent.
    pub capabilities: Option<Capabilities>,
    /// The user's files that describe it.
    pub manifests: Vec<String>,
    pub error: Option<ManifestError>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ManifestError {
    pub line: Option<usize>,
    pub cause: String,
}

impl fmt::Display for ManifestError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.line.map_or(Ok(()), |line| write!(f, "line {line}: "))?;
        f.write_str(&self.cause)
    }
}

method! {
    /// Replies with the files that were changed.
    "agent.install", InstallHooks {
        pub agent: String,
        /// Take them out instead.
        #[serde(default)]
        pub remove: bool,
        /// It says where the agent's settings are. Without it, the server's own.
        pub env: Option<Environment>,
    } -> Vec<String>,
    access: Socket,
    local: [env],
}

method! {
    /// Installs the hooks that the pane's agent lacks, in the settings of the account that it runs
    /// on. An agent that has done nothing yet is started again with them.
    "pane.arm", ArmPane { pub pane: String } -> Armed,
    access: Control,
    route: |it| Routing::change(&mut it.pane),
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Armed {
    /// If not, the hooks work from the agent's next start.
    pub restarted: bool,
}

impl Qualify for Armed {}

method! { "doctor.check", Doctor {} -> Diagnosis, access: Socket }

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Diagnosis {
    /// Those of the instance as a whole.
    pub checks: Vec<Check>,
    pub panes: Vec<PaneDiagnosis>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct PaneDiagnosis {
    pub pane: PaneId,
    pub label: String,
    /// No check has failed.
    pub survives: bool,
    pub checks: Vec<Check>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Check {
    pub name: String,
    pub verdict: Verdict,
    pub detail: String,
    #[serde(default, deserialize_with = "Remedy::read_if_known")]
    pub remedy: Option<Remedy>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Ok,
    Warning,
    Failed,
}
