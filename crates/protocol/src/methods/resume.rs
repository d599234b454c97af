//! Starting a pane again, and naming its conversation.

use std::path::PathBuf;

use rekindle_agents::environment::Environment;
use rekindle_model::{Escaped, Host};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::view::PaneView;
use crate::{Qualify, Routing};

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
