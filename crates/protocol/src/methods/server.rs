//! The server itself.

use rekindle_model::PaneId;
use rekindle_terminal::Palette;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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
