//! Workspaces hold tabs, and a tab is a tree of splits with panes at its leaves.

mod tree;

use std::collections::HashSet;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::tree::{Arrangement, Direction, Tree, WHOLE};
use crate::Escaped;
use crate::{PaneId, TabId, WorkspaceId};

/// Each split is two levels of JSON, and parsers refuse more than 128.
pub const MOST_PANES_IN_TAB: usize = 50;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Tab {
    pub id: TabId,
    pub name: Option<String>,
    pub tree: Tree,
}

impl Tab {
    pub fn is_overfull(&self) -> bool {
        self.tree.panes().len() > MOST_PANES_IN_TAB
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Workspace {
    pub id: WorkspaceId,
    pub name: String,
    #[serde(with = "Escaped")]
    pub directory: PathBuf,
    pub tabs: Vec<Tab>,
}

impl Workspace {
    pub fn panes(&self) -> impl Iterator<Item = PaneId> + '_ {
        self.tabs.iter().flat_map(|tab| tab.tree.panes())
    }

    pub fn holds(&self, pane: PaneId) -> bool {
        self.tabs.iter().any(|tab| tab.tree.holds(pane))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Placement {
    Split(PaneId, Direction),
    Tab(WorkspaceId),
    Workspace { name: String, directory: PathBuf },
}

/// The server has one, and each client a copy with a focus of its own.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout {
    pub workspaces: Vec<Workspace>,
    /// Every pane, by when it last had the focus. The one that has it comes first.
    pub recent: Vec<PaneId>,
    /// It grows with each change to the workspaces.
    pub version: u64,
    last_workspace: u32,
    last_tab: u32,
    last_pane: u32,
}

impl Layout {
    pub fn focus(&self) -> Option<PaneId> {
        self.recent.first().copied()
    }

    pub fn focus_on(&mut self, pane: PaneId) {
        if let Some(at) = self.recent.iter().position(|&other| other == pane) {
            self.recent[..=at].rotate_right(1);
        }
    }

    /// Of the panes that `is_wanted`, the one that last had the focus.
    pub fn latest(&self, is_wanted: impl Fn(PaneId) -> bool) -> Option<PaneId> {
        self.recent.iter().copied().find(|&pane| is_wanted(pane))
    }

    /// Makes room for a new pane, and gives it its id.
    pub fn add(&mut self, placement: Placement) -> PaneId {
        let pane = PaneId::new(self.last_pane + 1);
        self.readmit(pane, placement);
        pane
    }

    /// Makes room for a pane that has its id already.
    pub fn readmit(&mut self, pane: PaneId, placement: Placement) {
        self.retire(pane);
        self.place(pane, placement);
        self.recent.push(pane);
    }

    pub fn has_given_out(&self, pane: PaneId) -> bool {
        pane.number <= self.last_pane
    }

    /// Makes sure that a new pane is not given the id `used`.
    pub fn retire(&mut self, used: PaneId) {
        self.last_pane = self.last_pane.max(used.number);
    }

    /// Tabs and workspaces go with their last pane.
    pub fn remove(&mut self, pane: PaneId) {
        let mut remaining = self.clone();
        remaining.lift(pane);
        remaining.workspaces.retain(|workspace| !workspace.tabs.is_empty());
        self.adopt(remaining.workspaces);
    }

    /// A split must be of another pane.
    pub fn relocate(&mut self, pane: PaneId, placement: Placement) {
        self.lift(pane);
        self.place(pane, placement);
        self.workspaces.retain(|workspace| !workspace.tabs.is_empty());
    }

    /// If the focused pane is gone, the focus stays as near to where it was as it can.
    pub fn adopt(&mut self, workspaces: Vec<Workspace>) {
        let panes: Vec<_> = workspaces.iter().flat_map(Workspace::panes).collect();
        let [present, known] = [&panes, &self.recent].map(HashSet::<_>::from_iter);
        let heir = self.by_nearness().into_iter().find(|pane| present.contains(pane));
        let new = panes.iter().filter(|pane| !known.contains(pane));
        let kept = self.recent.iter().filter(|pane| present.contains(pane));
        (self.recent, self.workspaces) = (kept.chain(new).copied().collect(), workspaces);
        heir.into_iter().for_each(|pane| self.focus_on(pane));
    }

    pub fn workspace_of(&self, pane: PaneId) -> Option<&Workspace> {
        self.workspaces.iter().find(|workspace| workspace.holds(pane))
    }

    pub fn tab_of(&self, pane: PaneId) -> Option<&Tab> {
        self.workspaces.iter().flat_map(|it| &it.tabs).find(|tab| tab.tree.holds(pane))
    }

    pub fn tab_mut(&mut self, id: TabId) -> Option<&mut Tab> {
        self.workspaces.iter_mut().flat_map(|it| &mut it.tabs).find(|tab| tab.id == id)
    }

    /// Puts a tab at `index` of its workspace, or last.
    pub fn reorder(&mut self, id: TabId, index: usize) {
        for Workspace { tabs, .. } in &mut self.workspaces {
            if let Some(at) = tabs.iter().position(|tab| tab.id == id) {
                let tab = tabs.remove(at);
                tabs.insert(index.min(tabs.len()), tab);
            }
        }
    }

    /// Every pane: the focused one, then its tab, then its workspace, then the others.
    pub fn by_nearness(&self) -> Vec<PaneId> {
        let Some(focus) = self.focus() else { return Vec::new() };
        let tab = self.tab_of(focus);
        let near: HashSet<_> =
            self.workspace_of(focus).into_iter().flat_map(Workspace::panes).collect();
        let mut panes = self.recent.clone();
        panes.sort_by_cached_key(|&pane| {
            (tab.is_none_or(|it| !it.tree.holds(pane)), !near.contains(&pane))
        });
        panes
    }

    /// Its workspace stays, even if it is empty.
    fn lift(&mut self, pane: PaneId) {
        for Workspace { tabs, .. } in &mut self.workspaces {
            let remaining = |tab: Tab| Some(Tab { tree: tab.tree.without(pane)?, ..tab });
            *tabs = std::mem::take(tabs).into_iter().filter_map(remaining).collect();
        }
    }

    fn place(&mut self, pane: PaneId, placement: Placement) {
        match placement {
            Placement::Split(beside, direction) => {
                let tabs = self.workspaces.iter_mut().flat_map(|workspace| &mut workspace.tabs);
                tabs.for_each(|tab| tab.tree.split(beside, direction, pane));
            }
            Placement::Tab(workspace) => self.add_tab(workspace, pane),
            Placement::Workspace { name, directory } => {
                self.last_workspace += 1;
                let id = WorkspaceId::new(self.last_workspace);
                self.workspaces.push(Workspace { id, name, directory, tabs: Vec::new() });
                self.add_tab(id, pane);
            }
        }
    }

    fn add_tab(&mut self, workspace: WorkspaceId, pane: PaneId) {
        self.last_tab += 1;
        let tab = Tab { id: TabId::new(self.last_tab), name: None, tree: Tree::Pane(pane) };
        if let Some(workspace) = self.workspaces.iter_mut().find(|other| other.id == workspace) {
            workspace.tabs.push(tab);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn workspace(name: &str) -> Placement {
        Placement::Workspace { name: name.into(), directory: "/".into() }
    }

    #[test]
    fn closing_a_pane_gives_its_room_to_its_neighbour() {
        let mut layout = Layout::default();
        let left = layout.add(workspace("a"));
        let right = layout.add(Placement::Split(left, Direction::Right));
        let before = layout.workspaces.clone();
        let below = layout.add(Placement::Split(left, Direction::Down));
        assert_eq!(layout.workspaces[0].tabs[0].tree.panes(), [left, below, right]);
        layout.remove(below);
        assert_eq!(layout.workspaces, before);
        layout.remove(left);
        assert_eq!(
            (&layout.workspaces[0].tabs[0].tree, layout.focus()),
            (&Tree::Pane(right), Some(right))
        );
    }

    #[test]
    fn ids_are_not_reused() {
        let mut layout = Layout::default();
        let first = layout.add(workspace("a"));
        layout.remove(first);
        assert_eq!((layout.workspaces.len(), layout.focus()), (0, None));
        assert_eq!(layout.add(workspace("a")).to_string(), "p2");
        assert_eq!(layout.workspaces[0].id.to_string(), "w2");
    }

    #[test]
    fn the_focused_workspace_comes_first() {
        let mut layout = Layout::default();
        let far = layout.add(workspace("a"));
        let near = layout.add(workspace("b"));
        let focused = layout.add(Placement::Tab(WorkspaceId::new(2)));
        layout.focus_on(focused);
        assert_eq!(layout.by_nearness(), [focused, near, far]);
    }

    #[test]
    fn the_focus_stays_in_its_tab_when_its_pane_goes() {
        let mut layout = Layout::default();
        let sibling = layout.add(workspace("a"));
        let gone = layout.add(Placement::Split(sibling, Direction::Down));
        let elsewhere = layout.add(workspace("b"));
        [elsewhere, gone].into_iter().for_each(|pane| layout.focus_on(pane));
        layout.remove(gone);
        assert_eq!(layout.recent, [sibling, elsewhere]);
    }

    #[test]
    fn a_workspaces_only_pane_can_move_within_it_or_take_it_away() {
        let mut layout = Layout::default();
        let [alone, other] = ["a", "b"].map(|name| layout.add(workspace(name)));
        layout.relocate(alone, Placement::Tab(WorkspaceId::new(1)));
        assert_eq!(layout.workspace_of(alone).unwrap().name, "a");
        layout.relocate(alone, Placement::Split(other, Direction::Right));
        assert_eq!(Vec::from_iter(layout.workspaces[0].panes()), [other, alone]);
    }
}
