//! Making, listing and closing panes.

use std::path::PathBuf;

use rekindle_agents::environment::Environment;
use rekindle_model::{Direction, Escaped};
use rekindle_terminal::Size;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Routing;
use crate::routing::Address;
use crate::view::PaneView;

method! {
    /// Replies once the program runs. If it cannot, no pane is left.
    "pane.new", NewPane {
        /// Empty for a shell.
        #[serde(default)]
        pub argv: Vec<String>,
        #[serde(with = "Escaped")]
        pub cwd: PathBuf,
        /// Without it, the login shell's.
        pub env: Option<Environment>,
        pub name: Option<String>,
        /// An id or a name. A new name makes a workspace.
        pub workspace: Option<String>,
        pub split: Option<Direction>,
        /// The pane to split, or whose workspace to join. Without it, the focused one is split.
        pub beside: Option<String>,
        #[serde(default)]
        pub focus: bool,
        pub size: Option<Size>,
        /// Whether a crash is followed by a restart. Without it, only an agent's is.
        pub restart: Option<bool>,
        /// A first prompt, if `argv` starts an agent.
        pub prompt: Option<String>,
        /// Reopens this one as it was started, in place of `argv` and `cwd`. A removed task's goes
        /// on in the main checkout.
        pub conversation: Option<String>,
        /// The caller's own name for this pane. If an open pane has it, that one is the reply.
        pub key: Option<String>,
        /// The key also counts once its pane is closed, if anything was said there: the request then
        /// fails with `already_started`.
        #[serde(default)]
        pub once: bool,
    } -> PaneView,
    access: Control,
    local: [env],
    route: |it| match it.conversation.host() {
        Some(_) => Routing::change(&mut it.conversation),
        None => Routing::change(&mut it.cwd),
    }
        .and(&mut it.beside)
        .and_workspace(&mut it.workspace)
        .resend_if(it.key.is_some()),
}

method! {
    /// The directories of panes, tasks and past conversations, the last used first.
    "project.list", ListProjects {} -> Vec<Project>,
    access: View,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Project {
    /// On another machine, it starts `HOST:`.
    #[serde(with = "Escaped")]
    pub directory: PathBuf,
    /// When it was last in use, in seconds since 1970.
    pub time: i64,
}

method! { "pane.list", ListPanes {} -> Vec<PaneView>, access: View }

method! {
    "pane.show", ShowPane { pub pane: String } -> PaneView,
    // It has no route, because the mirror of each host has all that it needs.
    access: View,
}

method! {
    "pane.rename", RenamePane { pub pane: String, pub name: String } -> PaneView,
    access: Socket,
    route: |it| Routing::change(&mut it.pane),
}

method! {
    "pane.close", ClosePane { pub pane: String } -> (),
    access: Control,
    route: |it| Routing::change(&mut it.pane),
}
