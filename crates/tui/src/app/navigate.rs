//! Moving the focus.

use rekindle_config::Side;
use rekindle_model::{PaneId, Tab, Workspace};
use rekindle_protocol::methods::{FocusPane, Seen};

use super::App;
use crate::geometry::Tiling;
use crate::view::{current_group, grouped};

impl App {
    pub(crate) fn go_to(&mut self, pane: PaneId) {
        if self.is_narrow() {
            self.sidebar.is_open = None;
        }
        if self.focus() == Some(pane) {
            return;
        }
        // A zoomed tab goes on showing the pane that it showed.
        let tab =
            self.world.layout.tab_of(pane).filter(|tab| self.world.pane_of(tab) != Some(pane));
        self.zoomed.retain(|zoomed| tab.is_none_or(|tab| tab.id != *zoomed));
        self.world.layout.focus_on(pane);
        self.arrive_at(pane);
    }

    pub(super) fn arrive_at(&mut self, pane: PaneId) {
        (self.sidebar.top, self.is_dirty) = (None, true);
        self.tell(FocusPane { pane: pane.to_string(), quiet: true });
        if self.here.has_focus {
            self.tell(Seen { pane: pane.to_string() });
        }
    }

    pub(super) fn next_needy(&mut self) {
        let needy: Vec<_> = self.world.needy().iter().map(|pane| pane.id).collect();
        let after = needy.iter().position(|&pane| Some(pane) == self.focus());
        match needy.get(after.map_or(0, |at| (at + 1) % needy.len())) {
            Some(&pane) if Some(pane) != self.focus() => self.go_to(pane),
            Some(_) => self.say("Nothing else needs you"),
            None => self.say("Nothing needs you"),
        }
    }

    pub(super) fn next_pane(&mut self) {
        let panes = self.world.tab().map(|tab| tab.tree.panes()).unwrap_or_default();
        self.go(stepped(&panes, 1, |&pane| Some(pane) == self.focus()).copied());
    }

    /// In this tab, or else wherever it was.
    pub(super) fn last_pane(&mut self) {
        self.go(self.world.layout.by_nearness().get(1).copied());
    }

    pub(super) fn go_towards(&mut self, side: Side) {
        let Some((pane, tab)) = self.focus().zip(self.world.tab()) else { return };
        let tiling = Tiling::of(&tab.tree, self.areas().panes);
        let next = |from, side| self.world.layout.latest(|it| tiling.is_beside(from, side, it));
        // At the edge it goes round, as in tmux.
        let across = std::iter::successors(Some(pane), |&from| next(from, side.opposite()));
        self.go(next(pane, side).or_else(|| across.last()));
    }

    /// Those in the bar: the workspace's own, and then those of its tasks.
    fn tabs(&self) -> Vec<&Tab> {
        current_group(&self.world).iter().flat_map(|it| it.tabs()).map(|(_, tab)| tab).collect()
    }

    pub(crate) fn go_to_tab(&mut self, number: usize) {
        match number.checked_sub(1).and_then(|index| self.tabs().get(index).copied()) {
            Some(tab) => self.go(self.world.pane_of(tab)),
            None => self.say(format!("There is no tab {number}")),
        }
    }

    pub(super) fn step_tab(&mut self, step: isize) {
        let Some(pane) = self.focus() else { return };
        let tab = stepped(&self.tabs(), step, |tab| tab.tree.holds(pane)).copied();
        self.go(tab.and_then(|tab| self.world.pane_of(tab)));
    }

    pub(super) fn last_tab(&mut self) {
        let Some(tab) = self.world.tab() else { return };
        self.go(self.world.layout.by_nearness().into_iter().find(|&pane| !tab.tree.holds(pane)));
    }

    /// Each repository's tasks follow its own workspace.
    pub(super) fn step_workspace(&mut self, step: isize) {
        let Some(pane) = self.focus() else { return };
        let order: Vec<&Workspace> =
            grouped(&self.world).iter().flat_map(|it| it.workspaces()).collect();
        let next = stepped(&order, step, |workspace| workspace.holds(pane));
        self.go(next.and_then(|next| self.world.layout.latest(|pane| next.holds(pane))));
    }

    fn go(&mut self, pane: Option<PaneId>) {
        if let Some(pane) = pane {
            self.go_to(pane);
        }
    }
}

/// The item so far from the current one, going round at the ends.
pub(super) fn stepped<T>(items: &[T], step: isize, is_current: impl Fn(&T) -> bool) -> Option<&T> {
    let at = items.iter().position(is_current)?.cast_signed() + step;
    items.get(at.rem_euclid(items.len().cast_signed()).cast_unsigned())
}
