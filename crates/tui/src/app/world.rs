//! The server's state, as far as this client has been told it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rekindle_agents::base_name;
use rekindle_model::{Layout, PaneId, Tab, Tree, Workspace};
use rekindle_protocol::methods::{AgentEntry, ConversationView, KeptTask, LayoutView, TaskView};
use rekindle_protocol::view::{Notification, PaneView, Status, Tone};

#[derive(Default)]
pub(crate) struct World {
    /// Its focus is this client's own.
    pub(crate) layout: Layout,
    pub(crate) panes: BTreeMap<PaneId, PaneView>,
    /// Those that are left out of the layout while the server ends them.
    pub(crate) closing: Vec<PaneId>,
    /// Most urgent first.
    pub(crate) unread: Vec<Notification>,
    // The rest is fetched when it is about to be shown.
    pub(crate) read: Vec<Notification>,
    pub(crate) agents: Vec<AgentEntry>,
    pub(crate) conversations: Vec<ConversationView>,
    pub(crate) tasks: Vec<TaskView>,
    /// As they were when their list was last opened.
    pub(crate) removed_tasks: Vec<KeptTask>,
    /// No agent has ever run here.
    pub(crate) is_new: bool,
}

impl World {
    /// Replies and events come by different ways, so an older one may come later.
    pub(crate) fn take_layout(&mut self, view: LayoutView) {
        if view.version >= self.layout.version {
            if self.layout.recent.is_empty() {
                self.layout.recent = view.recent;
            }
            self.layout.version = view.version;
            self.layout.adopt(view.workspaces);
            self.hide_closing();
        }
    }

    pub(crate) fn hide_closing(&mut self) {
        self.closing.iter().for_each(|&pane| self.layout.remove(pane));
    }

    pub(crate) fn tab(&self) -> Option<&Tab> {
        self.layout.tab_of(self.layout.focus()?)
    }

    pub(crate) fn workspace(&self) -> Option<&Workspace> {
        self.layout.workspace_of(self.layout.focus()?)
    }

    pub(crate) fn views(&self, panes: impl IntoIterator<Item = PaneId>) -> Vec<&PaneView> {
        panes.into_iter().filter_map(|pane| self.panes.get(&pane)).collect()
    }

    /// Most urgent first, and of those the one that has waited longest.
    pub(crate) fn needy(&self) -> Vec<&PaneView> {
        let mut panes: Vec<_> = self.panes.values().filter(|pane| pane.needs_you()).collect();
        panes.sort_by_key(|pane| (Reverse(pane.status), pane.since));
        panes
    }

    pub(crate) fn task_of(&self, pane: &PaneView) -> Option<&TaskView> {
        let name = pane.task.as_ref()?;
        self.tasks.iter().find(|task| task.name == *name)
    }

    pub(crate) fn status_of(&self, pane: &PaneView) -> Status {
        Self::status_with(pane.status, self.task_of(pane))
    }

    /// A task that cannot be merged is not done, and one that is halfway through a merge is not idle.
    pub(crate) fn status_with(status: Status, task: Option<&TaskView>) -> Status {
        let standing = task.and_then(|task| task.standing).unwrap_or_default();
        match status.view().tone {
            Tone::Done if standing.conflicts > 0 => Status::Warning,
            Tone::Done | Tone::Quiet if standing.in_conflict => Status::Warning,
            _ => status,
        }
    }

    /// Where a tab opens.
    pub(crate) fn pane_of(&self, tab: &Tab) -> Option<PaneId> {
        match tab.tree {
            Tree::Pane(only) => Some(only),
            _ => self.layout.latest(|pane| tab.tree.holds(pane)),
        }
    }

    pub(crate) fn tab_label(&self, tab: &Tab) -> String {
        let own = || self.panes.get(&self.pane_of(tab)?).map(label);
        tab.name.as_deref().or_else(own).unwrap_or_default().to_owned()
    }

    /// Those that are installed.
    pub(crate) fn runnable_agents(&self) -> impl Iterator<Item = &AgentEntry> {
        self.agents.iter().filter(|agent| agent.executable.is_some())
    }
}

/// What tells it from the others in a list.
pub(crate) fn heading(pane: &PaneView) -> &str {
    pane.first_prompt.as_deref().unwrap_or(label(pane))
}

pub(crate) fn label(pane: &PaneView) -> &str {
    let agent = pane.agent.as_ref().map(|agent| &agent.name);
    let named = pane.name.as_ref().or(agent).or(pane.job.as_ref());
    named.map_or_else(|| pane.argv.first().map_or("", |program| base_name(program)), String::as_str)
}
