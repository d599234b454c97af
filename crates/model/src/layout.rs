//! Workspaces hold tabs, and a tab is a tree of splits with panes at its leaves.

use serde::{Deserialize, Serialize};

use crate::{PaneId, TabId, WorkspaceId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    Right,
    Down,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tree {
    Pane(PaneId),
    Split {
        direction: Direction,
        /// The first half's share, in thousandths.
        share: u16,
        first: Box<Tree>,
        second: Box<Tree>,
    },
}

impl Tree {
    /// In reading order.
    pub fn panes(&self) -> Vec<PaneId> {
        match self {
            Self::Pane(pane) => vec![*pane],
            Self::Split { first, second, .. } => [first.panes(), second.panes()].concat(),
        }
    }

    fn split(&mut self, beside: PaneId, direction: Direction, new: PaneId) {
        match self {
            Self::Pane(pane) if *pane == beside => {
                let (first, second) = (Box::new(Self::Pane(beside)), Box::new(Self::Pane(new)));
                *self = Self::Split { direction, share: 500, first, second };
            }
            Self::Pane(_) => {}
            Self::Split { first, second, .. } => {
                first.split(beside, direction, new);
                second.split(beside, direction, new);
            }
        }
    }

    fn without(self, gone: PaneId) -> Option<Self> {
        match self {
            Self::Pane(pane) => (pane != gone).then_some(self),
            Self::Split { direction, share, first, second } => {
                match (first.without(gone), second.without(gone)) {
                    (Some(first), Some(second)) => Some(Self::Split {
                        direction,
                        share,
                        first: first.into(),
                        second: second.into(),
                    }),
                    (first, second) => first.or(second),
                }
            }
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tab {
    pub id: TabId,
    pub tree: Tree,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Workspace {
    pub id: WorkspaceId,
    pub name: String,
    pub directory: String,
    pub tabs: Vec<Tab>,
}

impl Workspace {
    pub fn panes(&self) -> impl Iterator<Item = PaneId> + '_ {
        self.tabs.iter().flat_map(|tab| tab.tree.panes())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Placement {
    Split(PaneId, Direction),
    Tab(WorkspaceId),
    Workspace { name: String, directory: String },
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout {
    pub workspaces: Vec<Workspace>,
    pub focus: Option<PaneId>,
    last_workspace: u32,
    last_tab: u32,
    last_pane: u32,
}

impl Layout {
    /// Makes room for a new pane, and gives it its id.
    pub fn add(&mut self, placement: Placement) -> PaneId {
        self.last_pane += 1;
        let pane = PaneId::new(self.last_pane);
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
        self.focus.get_or_insert(pane);
        pane
    }

    /// Makes sure that a new pane is not given the id `used`.
    pub fn retire(&mut self, used: PaneId) {
        self.last_pane = self.last_pane.max(used.0);
    }

    /// Tabs and workspaces go with their last pane. The focus moves to the pane before.
    pub fn remove(&mut self, pane: PaneId) {
        if self.focus == Some(pane) {
            let order: Vec<_> = self.workspaces.iter().flat_map(Workspace::panes).collect();
            let mut around = order.split(|&other| other == pane);
            self.focus = around
                .next()
                .and_then(<[_]>::last)
                .or(around.next().and_then(<[_]>::first))
                .copied();
        }
        for workspace in &mut self.workspaces {
            let remaining = |Tab { id, tree }| Some(Tab { id, tree: tree.without(pane)? });
            workspace.tabs =
                std::mem::take(&mut workspace.tabs).into_iter().filter_map(remaining).collect();
        }
        self.workspaces.retain(|workspace| !workspace.tabs.is_empty());
    }

    pub fn workspace_of(&self, pane: PaneId) -> Option<&Workspace> {
        self.workspaces.iter().find(|workspace| workspace.panes().any(|other| other == pane))
    }

    /// Every pane: the focused one, then its workspace, then the others.
    pub fn by_nearness(&self) -> Vec<PaneId> {
        let near =
            self.focus.and_then(|focus| self.workspace_of(focus)).map(|workspace| workspace.id);
        let mut panes: Vec<_> =
            self.workspaces.iter().flat_map(|w| w.panes().map(|pane| (w.id, pane))).collect();
        panes.sort_by_key(|&(workspace, pane)| (Some(pane) != self.focus, Some(workspace) != near));
        panes.into_iter().map(|(_, pane)| pane).collect()
    }

    fn add_tab(&mut self, workspace: WorkspaceId, pane: PaneId) {
        self.last_tab += 1;
        if let Some(workspace) = self.workspaces.iter_mut().find(|other| other.id == workspace) {
            workspace.tabs.push(Tab { id: TabId::new(self.last_tab), tree: Tree::Pane(pane) });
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
            (&layout.workspaces[0].tabs[0].tree, layout.focus),
            (&Tree::Pane(right), Some(right))
        );
    }

    #[test]
    fn ids_are_not_reused() {
        let mut layout = Layout::default();
        let first = layout.add(workspace("a"));
        layout.remove(first);
        assert_eq!((layout.workspaces.len(), layout.focus), (0, None));
        assert_eq!(layout.add(workspace("a")).to_string(), "p2");
        assert_eq!(layout.workspaces[0].id.to_string(), "w2");
    }

    #[test]
    fn the_focused_workspace_comes_first() {
        let mut layout = Layout::default();
        let far = layout.add(workspace("a"));
        let near = layout.add(workspace("b"));
        let focused = layout.add(Placement::Tab(WorkspaceId::new(2)));
        layout.focus = Some(focused);
        assert_eq!(layout.by_nearness(), [focused, near, far]);
    }
}
