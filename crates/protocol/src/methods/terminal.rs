//! A pane's screen, history and keyboard.

use std::path::PathBuf;

use rekindle_agents::environment::Environment;
use rekindle_model::Escaped;
use rekindle_terminal::{Line, Screen, Size};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::stream::Audience;
use crate::view::PaneView;
use crate::{Qualify, Routing};

method! {
    /// Whether someone is looking at the pane. If so, their next key marks it as seen.
    "pane.audience", AskAudience { pub pane: String } -> Audience,
    access: Socket,
    route: |it| Routing::read(&mut it.pane),
}

method! {
    /// After the reply, the connection carries the pane's stream.
    "pane.attach", Attach {
        pub pane: String,
        /// Neither focus the pane, nor mark it as seen.
        #[serde(default)]
        pub quiet: bool,
        /// The client's environment. Its ssh agent and its desktop are used from now on.
        #[serde(default)]
        pub env: Environment,
    } -> PaneView,
    access: Socket,
    local: [env],
    route: |it| Routing::stream(&mut it.pane),
}

method! {
    /// Runs a command in a terminal that is no pane. After the reply, the connection carries its
    /// stream, and the command is hung up when the connection closes.
    "popup.open", OpenPopup {
        /// Empty for a shell.
        #[serde(default)]
        pub argv: Vec<String>,
        #[serde(with = "Escaped")]
        pub cwd: PathBuf,
        /// Without it, the login shell's.
        pub env: Option<Environment>,
        pub size: Size,
    } -> (),
    access: Socket,
    local: [env],
    route: |it| Routing::stream(&mut it.cwd),
}

method! {
    "pane.read", ReadPane {
        pub pane: String,
        #[serde(default)]
        pub history: bool,
        #[serde(default)]
        pub ansi: bool,
        /// With `history`, only this many lines above the screen, and not the screen.
        pub above: Option<u16>,
        /// Rewrap for this many columns, rather than the pane's.
        pub width: Option<u16>,
    } -> PaneText,
    access: View,
    route: |it| Routing::read(&mut it.pane),
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct PaneText {
    pub text: String,
}

impl Qualify for PaneText {}

method! {
    /// A page of history, with its styles. Lines are numbered for the pane's life.
    "pane.history", ReadHistory {
        pub pane: String,
        /// The page ends before this line. Without it, at the screen.
        pub before: Option<u64>,
        pub count: u16,
    } -> HistoryPage,
    access: Socket,
    route: |it| Routing::read(&mut it.pane),
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct HistoryPage {
    #[schemars(with = "Vec<serde_json::Value>")]
    pub lines: Vec<Line>,
    /// The `before` of the next page up, if there may be one.
    pub more: Option<u64>,
    #[schemars(with = "serde_json::Value")]
    pub screen: Screen,
}

impl Qualify for HistoryPage {}

method! {
    "pane.send", SendText {
        pub pane: String,
        pub text: String,
        /// Send it as one paste.
        #[serde(default)]
        pub paste: bool,
    } -> (),
    access: Control,
    route: |it| Routing::change(&mut it.pane),
}

method! {
    "pane.keys", SendKeys { pub pane: String, pub keys: Vec<String> } -> (),
    access: Control,
    route: |it| Routing::change(&mut it.pane),
}
