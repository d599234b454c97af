//! The methods about other machines. A request goes to one if it names something as `HOST:…`.

use rekindle_agents::environment::Environment;
use rekindle_model::Host;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Error;

method! {
    /// Replies once its panes are listed here.
    "host.add", AddHost {
        pub name: String,
        /// What `ssh` calls it. Without it, its name.
        pub destination: Option<String>,
        /// What runs Rekindle there, as shell words.
        pub command: Option<String>,
        /// Add it even if it cannot be reached now.
        #[serde(default)]
        pub force: bool,
        /// The caller's environment. Its ssh agent is used from now on.
        #[serde(default)]
        pub env: Environment,
    } -> HostView,
    access: Socket,
    local: [env],
}

method! {
    /// Its panes go on running.
    "host.remove", RemoveHost { pub name: String } -> (),
    access: Socket,
}

method! {
    /// By name.
    "host.list", ListHosts {} -> Vec<HostView>,
    access: Socket,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct HostView {
    pub name: Host,
    pub destination: String,
    pub command: Option<String>,
    pub reachable: bool,
    /// Why it is not reachable.
    pub problem: Option<Error>,
    pub panes: usize,
}
