//! What a right click offers.

use ratatui::layout::Position;
use rekindle_config::Action;
use rekindle_model::{Direction, PaneId};

use super::Menu;
use crate::app::{App, callback, label};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Of {
    Pane,
    Tab,
    Workspace,
}

/// Each choice is about `pane`, or its tab or workspace, and turns to it first.
pub(crate) fn open(app: &mut App, of: Of, pane: PaneId, at: Position) {
    let layout = &app.world.layout;
    let (Some(view), Some(tab), Some(workspace)) =
        (app.world.panes.get(&pane), layout.tab_of(pane), layout.workspace_of(pane))
    else {
        return;
    };
    let is_split = tab.tree.panes().len() > 1;
    let has_conversation = view.agent.as_ref().is_some_and(|it| it.conversation.is_some());
    let (title, actions) = match of {
        Of::Pane => (
            label(view).to_owned(),
            vec![
                (Action::Resume, view.offers_step()),
                (Action::Diff, view.git.is_some() || view.task.is_some()),
                (Action::Task, view.task.is_some()),
                (Action::Split(Direction::Right), true),
                (Action::Split(Direction::Down), true),
                (Action::Zoom, is_split),
                (Action::Swap(1), is_split),
                (Action::MovePane, true),
                (Action::RenamePane, true),
                (Action::Search, true),
                (Action::Paste, true),
                (Action::Drafts, !view.drafts.is_empty() || !view.queue.is_empty()),
                (Action::Sleep, view.asleep || view.could_sleep),
                (Action::Usage, view.usage.is_some()),
                (Action::Fork, has_conversation),
                (Action::ClosePane, true),
                (Action::Detach, true),
            ],
        ),
        Of::Tab => (
            app.world.tab_label(tab),
            vec![
                (Action::NewTab, true),
                (Action::RenameTab, true),
                (Action::NextLayout, is_split),
                (Action::ShiftTab(-1), workspace.tabs.first() != Some(tab)),
                (Action::ShiftTab(1), workspace.tabs.last() != Some(tab)),
                (Action::CloseTab, true),
            ],
        ),
        Of::Workspace => (
            workspace.name.clone(),
            [
                Action::NewAgent,
                Action::NewTab,
                Action::RenameWorkspace,
                Action::NewWorkspace,
                Action::Fold,
                Action::FoldOthers,
                Action::SidebarOrder,
            ]
            .map(|it| (it, true))
            .into(),
        ),
    };
    let mut menu = Menu::at(at, &title);
    for (action, _) in actions.into_iter().filter(|(_, is_offered)| *is_offered) {
        let keys = app.config.keys.spellings(action).into_iter().next().unwrap_or_default();
        let choose = callback(move |app| {
            if app.world.layout.tab_of(pane).is_some() {
                app.go_to(pane);
                app.act(action);
            }
        });
        menu = menu.with(&keys, action.label(), choose);
    }
    app.open(menu);
}
