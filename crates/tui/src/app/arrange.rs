//! Changing the layout. A tab's splits change here at once, and the server is told after.

use rekindle_config::Side;
use rekindle_model::{Arrangement, Direction, PaneId, Tree};
use rekindle_protocol::Method;
use rekindle_protocol::methods::{EditTab, GetLayout, LayoutView, MovePane};

use super::App;
use super::navigate::stepped;
use crate::geometry::Divider;

impl App {
    pub(super) fn zoom(&mut self) {
        let Some(tab) = self.world.tab().filter(|it| it.tree.panes().len() > 1).map(|it| it.id)
        else {
            return self.say("This tab has one pane");
        };
        if self.zoomed.extract_if(.., |zoomed| *zoomed == tab).count() == 0 {
            self.zoomed.push(tab);
        }
    }

    pub(super) fn unzoom(&mut self) {
        let tab = self.world.tab().map(|tab| tab.id);
        self.zoomed.retain(|&zoomed| Some(zoomed) != tab);
    }

    pub(super) fn resize(&mut self, side: Side, cells: u16) {
        self.unzoom();
        let direction = if matches!(side, Side::Left | Side::Right) {
            Direction::Right
        } else {
            Direction::Down
        };
        let tiling = self.tiling();
        if let Some(divider) = self.focus().and_then(|pane| tiling.divider_of(pane, direction)) {
            let (from, is_back) = (divider.position(), matches!(side, Side::Left | Side::Up));
            self.move_divider(
                divider,
                if is_back { from.saturating_sub(cells) } else { from + cells },
            );
            self.save_tree();
        }
    }

    pub(super) fn move_divider(&mut self, divider: &Divider, position: u16) {
        self.edit_tree(|tree| tree.set_share(&divider.path, divider.share_at(position)));
    }

    pub(super) fn swap(&mut self, step: isize) {
        let Some(pane) = self.focus() else { return };
        self.edit_tree(|tree| {
            let other = stepped(&tree.panes(), step, |&it| it == pane).copied();
            tree.swap(pane, other.unwrap_or(pane));
        });
        self.save_tree();
    }

    /// Side by side, stacked, and in a grid.
    pub(super) fn next_layout(&mut self) {
        self.edit_tree(|tree| {
            let panes = tree.panes();
            let grids = [Arrangement::Columns, Arrangement::Rows, Arrangement::Grid]
                .map(|it| it.of(&panes));
            let mut layouts: Vec<_> = grids.into_iter().flatten().collect();
            if layouts.first() == layouts.last() {
                layouts.truncate(2);
            }
            let next = stepped(&layouts, 1, |layout| layout == tree).or(layouts.first());
            *tree = next.unwrap_or(tree).clone();
        });
        self.save_tree();
    }

    fn edit_tree(&mut self, change: impl FnOnce(&mut Tree)) {
        self.unzoom();
        let id = self.world.tab().map(|tab| tab.id);
        if let Some(tab) = id.and_then(|id| self.world.layout.tab_mut(id)) {
            change(&mut tab.tree);
        }
    }

    pub(super) fn save_tree(&mut self) {
        if let Some(tab) = self.world.tab() {
            let params =
                EditTab { tab: tab.id, tree: Some(tab.tree.clone()), ..EditTab::default() };
            // The news of an earlier change must not undo this one.
            self.world.layout.version += 1;
            self.rearrange(params);
        }
    }

    pub(super) fn shift_tab(&mut self, step: isize) {
        let Some((tab, workspace)) = self.world.tab().zip(self.world.workspace()) else { return };
        let index =
            workspace.tabs.iter().position(|it| it == tab).map(|at| at.saturating_add_signed(step));
        self.rearrange_and_wait(EditTab { tab: tab.id, index, ..EditTab::default() });
    }

    /// Beside a pane, or else to a new tab.
    pub(crate) fn move_to(&mut self, workspace: Option<String>, beside: Option<PaneId>) {
        let Some(pane) = self.focus() else { return };
        self.unzoom();
        self.rearrange_and_wait(MovePane {
            pane: pane.to_string(),
            workspace,
            beside: beside.map(|pane| pane.to_string()),
            split: beside.map(|_| Direction::Right),
        });
    }

    /// The next key may count on the outcome.
    fn rearrange_and_wait(&mut self, params: impl Method<Reply = LayoutView>) {
        self.rearrange(params);
        self.wait_for_earlier(GetLayout {});
    }

    pub(crate) fn rearrange(&mut self, params: impl Method<Reply = LayoutView>) {
        self.in_order(params, |app, reply| match reply {
            Ok(layout) => app.world.take_layout(layout),
            Err(error) => {
                app.fail(&error);
                app.world.layout.version = 0;
                app.fetch(GetLayout {}, |app, layout| app.world.take_layout(layout));
            }
        });
    }
}
