//! Each action, and where it is carried out.

use ratatui::layout::Position;
use rekindle_config::Action;

use super::{App, Effect};
use crate::dialogs::{
    continuing, diff, drafts, finish, inbox, menus, new_agent, palette, prompts, search, usage,
};

impl App {
    pub(crate) fn act(&mut self, action: Action) {
        (self.dialog, self.is_dirty) = (None, true);
        self.cards.put_away(&self.world);
        match action {
            Action::Detach => self.detach(),
            Action::Sidebar => self.sidebar.is_open = Some(!self.shows_sidebar()),
            Action::Fold => self.fold_current(),
            Action::FoldOthers => self.fold_others(),
            Action::SidebarOrder => self.switch_order(),
            Action::Redraw => self.effects.push(Effect::Repaint),
            Action::Inbox => inbox::open(self),
            Action::NewAgent => new_agent::open(self, None),
            Action::Palette => palette::everything(self),
            Action::Help => palette::keys(self),
            Action::ChoosePane => palette::panes(self),
            Action::Reopen => palette::conversations(self),
            Action::SearchConversations => search::open(self),
            Action::MovePane => palette::destinations(self),
            Action::Diff => diff::open_focused(self),
            Action::Task => finish::open_focused(self),
            Action::Tasks => finish::list::open(self),
            Action::Usage => usage::open(self),
            Action::Drafts => drafts::open(self),
            Action::Menu => self.open_menu(),
            Action::RenamePane => prompts::rename_pane(self),
            Action::RenameTab => prompts::rename_tab(self),
            Action::RenameWorkspace => prompts::rename_workspace(self),
            Action::NewWorkspace => prompts::new_workspace(self),

            Action::NewTab => self.new_shell(None),
            Action::Split(direction) => self.new_shell(Some(direction)),
            Action::ClosePane => self.close(Vec::from_iter(self.focus())),
            Action::CloseTab => {
                self.close(self.world.tab().map(|it| it.tree.panes()).unwrap_or_default())
            }
            Action::Run(index) => self.run_command(index),
            Action::Resume => self.resume(),
            Action::Sleep => self.sleep_or_wake(),
            Action::SleepIdle => self.ask_about_sleep(),
            Action::ContinueLimited => continuing::all_limited(self),
            Action::Fork => self.fork(),

            Action::NextNeedy => self.next_needy(),
            Action::NextPane => self.next_pane(),
            Action::LastPane => self.last_pane(),
            Action::Focus(side) => self.go_towards(side),
            Action::Tab(number) => self.go_to_tab(number),
            Action::AskTab => prompts::go_to_tab(self),
            Action::NextTab => self.step_tab(1),
            Action::PreviousTab => self.step_tab(-1),
            Action::LastTab => self.last_tab(),
            Action::NextWorkspace => self.step_workspace(1),
            Action::PreviousWorkspace => self.step_workspace(-1),

            Action::Zoom => self.zoom(),
            Action::Resize(side, cells) => self.resize(side, cells),
            Action::Swap(step) => self.swap(step),
            Action::NextLayout => self.next_layout(),
            Action::BreakPane => self.move_to(None, None),
            Action::ShiftTab(step) => self.shift_tab(step),

            Action::Scroll => self.scroll_focused(|_| {}),
            Action::ScrollUp => self.scroll_focused(|scroll| scroll.page(-2)),
            Action::Search => self.scroll_focused(|scroll| scroll.begin_search(true)),
            Action::Paste => self.paste_copied(),
        }
    }

    fn detach(&mut self) {
        let from = self.only.map(|pane| format!(" from {pane}")).unwrap_or_default();
        self.farewell = Some(Ok(format!("detached{from}")));
    }

    fn open_menu(&mut self) {
        if let Some(tile) = self.focus().and_then(|pane| self.tiling().tile(pane)) {
            menus::open(
                self,
                menus::Of::Pane,
                tile.pane,
                Position::new(tile.frame.right(), tile.body.y),
            );
        }
    }
}
