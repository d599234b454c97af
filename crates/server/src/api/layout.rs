//! Where panes are.

use rekindle_model::text::one_line;
use rekindle_model::{Layout, Placement, WorkspaceId};
use rekindle_protocol::methods::{
    EditTab, FocusPane, GetLayout, LayoutView, MovePane, NewPane, RenameWorkspace,
};
use rekindle_protocol::view::PaneView;
use rekindle_protocol::{Code, Error, Remedy};

use crate::Answer;
use crate::placing::{is_called, placement, unknown_workspace};
use crate::server::Shared;

pub(super) async fn get(server: Shared, _: GetLayout) -> Answer<LayoutView> {
    Ok(server.world().whole_layout())
}

pub(super) async fn focus(server: Shared, params: FocusPane) -> Answer<PaneView> {
    server
        .store
        .run(move |state| {
            let pane = state.view_anywhere(&params.pane)?;
            state.focus(pane.id)?;
            if params.quiet { Ok(pane) } else { state.ask_to_show(pane.id) }
        })
        .await
}

pub(super) async fn move_pane(server: Shared, params: MovePane) -> Answer<LayoutView> {
    let MovePane { pane, workspace, beside, split } = params;
    server
        .store
        .run(move |state| {
            let id = state.find(&pane)?;
            let (cwd, beside) = (state.entry(id)?.cwd.clone(), beside.or(Some(pane)));
            let place =
                placement(state, &NewPane { cwd, workspace, beside, split, ..NewPane::default() })?;
            if matches!(place, Placement::Split(other, _) if other == id) {
                return Err(Error::new(
                    Code::Usage,
                    "a pane cannot be beside itself",
                    "name another",
                ));
            }
            let mut layout = Layout::clone(&state.layout);
            layout.relocate(id, place);
            state.relocate(id, layout)?;
            Ok(state.whole_layout())
        })
        .await
}

pub(super) async fn edit_tab(server: Shared, params: EditTab) -> Answer<LayoutView> {
    let EditTab { tab: id, name, tree, index } = params;
    edit(&server, move |layout| {
        let hint = Remedy::command("tab ls", "has the tabs as they are now");
        let unknown =
            || Error::new(Code::UnknownTab, format!("there is no tab {id}"), hint.clone());
        let tab = layout.tab_mut(id).ok_or_else(unknown)?;
        if tree.as_ref().is_some_and(|tree| !tree.can_replace(&tab.tree)) {
            let message = "the tree must have the tab's own panes, and shares from 1 to 999";
            return Err(Error::new(Code::Usage, message, hint));
        }
        tab.tree = tree.unwrap_or(tab.tree.clone());
        tab.name = name.map(|it| one_line(&it)).or(tab.name.take()).filter(|it| !it.is_empty());
        index.into_iter().for_each(|index| layout.reorder(id, index));
        Ok(())
    })
    .await
}

pub(super) async fn rename_workspace(
    server: Shared,
    params: RenameWorkspace,
) -> Answer<LayoutView> {
    let (wanted, name) = (params.workspace, one_line(&params.name));
    if name.is_empty() || name.parse::<WorkspaceId>().is_ok() {
        let message = format!("{name:?} cannot be a workspace's name");
        return Err(Error::new(Code::Usage, message, "use words that do not look like an id"));
    }
    edit(&server, move |layout| {
        let workspace = layout.workspaces.iter_mut().find(|it| is_called(it, &wanted));
        workspace.ok_or_else(|| unknown_workspace(&wanted))?.name = name;
        Ok(())
    })
    .await
}

async fn edit(
    server: &Shared,
    change: impl FnOnce(&mut Layout) -> Answer<()> + Send + 'static,
) -> Answer<LayoutView> {
    server
        .store
        .run(|state| {
            let mut layout = Layout::clone(&state.layout);
            change(&mut layout)?;
            state.rearrange(layout, |_| Ok(()))?;
            Ok(state.whole_layout())
        })
        .await
}
