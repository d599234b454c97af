//! The methods about where panes are. A `workspace` is an id or a name.

use rekindle_model::{Direction, Host, Layout, PaneId, TabId, Tree, Workspace};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::view::PaneView;
use crate::{Qualify, Routing};

method! { "layout.get", GetLayout {} -> LayoutView, access: View }

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct LayoutView {
    pub workspaces: Vec<Workspace>,
    pub focus: Option<PaneId>,
    /// Every pane, by when it last had the focus.
    pub recent: Vec<PaneId>,
    /// It grows with each change to `workspaces`.
    pub version: u64,
}

impl Qualify for LayoutView {
    fn qualify(&mut self, host: Host) {
        self.workspaces.qualify(host);
        self.focus.qualify(host);
        self.recent.qualify(host);
    }
}

impl LayoutView {
    pub fn of(layout: &Layout) -> Self {
        let Layout { workspaces, recent, version, .. } = layout.clone();
        Self { workspaces, focus: layout.focus(), recent, version }
    }
}

method! {
    /// Every client turns to it.
    "pane.focus", FocusPane {
        pub pane: String,
        /// Only remember it, for the next client and for the next reboot.
        #[serde(default)]
        pub quiet: bool,
    } -> PaneView,
    // It has no route, because the mirror of each host has all that it needs.
    access: Socket,
}

method! {
    /// With `split`, next to the pane `beside`. Otherwise to a new tab, in its own workspace unless
    /// one is named. A new name makes a workspace.
    "pane.move", MovePane {
        pub pane: String,
        pub workspace: Option<String>,
        pub beside: Option<String>,
        pub split: Option<Direction>,
    } -> LayoutView,
    access: Socket,
    route: |it| Routing::rearrange(&mut it.pane)
        .and(&mut it.beside)
        .and_workspace(&mut it.workspace),
}

method! {
    /// Changes what is given.
    "tab.edit", EditTab {
        pub tab: TabId,
        /// An empty one takes its name away.
        pub name: Option<String>,
        /// The same panes, with other splits.
        pub tree: Option<Tree>,
        /// Its place in its workspace, from zero.
        pub index: Option<usize>,
    } -> LayoutView,
    access: Socket,
    route: |it| Routing::rearrange(&mut it.tab).and(&mut it.tree),
}

method! {
    "workspace.rename", RenameWorkspace { pub workspace: String, pub name: String } -> LayoutView,
    access: Socket,
    route: |it| Routing::rearrange(&mut it.workspace),
}
