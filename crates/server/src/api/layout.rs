//! Where panes are.

use rekindle_agents::base_name;
use rekindle_model::text::one_line;
use rekindle_model::{Layout, PaneId, Placement, Workspace, WorkspaceId};
use rekindle_protocol::methods::{
    EditTab, FocusPane, GetLayout, LayoutView, MovePane, NewPane, RenameWorkspace,
};
use rekindle_protocol::view::PaneView;
use rekindle_protocol::{Code, Error};

use super::Answer;
use crate::server::Shared;
use crate::state::State;

pub(super) async fn get(server: Shared, _: GetLayout) -> Answer<LayoutView> {
    Ok(server.state().whole_layout())
}

pub(super) async fn focus(server: Shared, params: FocusPane) -> Answer<PaneView> {
    let mut state = server.state();
    let pane = state.view_anywhere(&params.pane)?;
    state.focus(pane.id)?;
    if params.quiet { Ok(pane) } else { state.ask_to_show(pane.id) }
}

pub(super) async fn move_pane(server: Shared, params: MovePane) -> Answer<LayoutView> {
    let mut state = server.state();
    let MovePane { pane, workspace, beside, split } = params;
    let id = state.find(&pane)?;
    let (cwd, beside) = (state.slot(id)?.pane.cwd.clone(), beside.or(Some(pane)));
    let place =
        placement(&state, &NewPane { cwd, workspace, beside, split, ..NewPane::default() })?;
    if matches!(place, Placement::Split(other, _) if other == id) {
        return Err(Error::new(Code::Usage, "a pane cannot be beside itself", "name another"));
    }
    let mut layout = state.layout.clone();
    layout.relocate(id, place);
    state.relocate(id, layout)?;
    Ok(state.whole_layout())
}

pub(super) async fn edit_tab(server: Shared, params: EditTab) -> Answer<LayoutView> {
    let EditTab { tab: id, name, tree, index } = params;
    edit(&server, |layout| {
        let hint = "`rekindle tab ls` has the tabs as they are now";
        let unknown = || Error::new(Code::UnknownTab, format!("there is no tab {id}"), hint);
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
    edit(&server, |layout| {
        let workspace = layout.workspaces.iter_mut().find(|it| is_called(it, &wanted));
        workspace.ok_or_else(|| unknown_workspace(&wanted))?.name = name;
        Ok(())
    })
}

fn edit(server: &Shared, change: impl FnOnce(&mut Layout) -> Answer<()>) -> Answer<LayoutView> {
    let mut state = server.state();
    let mut layout = state.layout.clone();
    change(&mut layout)?;
    state.rearrange(layout, |_| Ok(()))?;
    Ok(state.whole_layout())
}

pub(super) fn placement(state: &State, params: &NewPane) -> Answer<Placement> {
    let layout = &state.layout;
    let beside = params.beside.as_deref().map(|pane| state.find(pane)).transpose()?;
    let workspace = match &params.workspace {
        Some(wanted) => layout.workspaces.iter().find(|it| is_called(it, wanted)),
        None if params.split.is_some() => {
            beside.or(layout.focus()).and_then(|pane| layout.workspace_of(pane))
        }
        None => {
            let same_directory = || layout.workspaces.iter().find(|it| it.directory == params.cwd);
            beside.and_then(|pane| layout.workspace_of(pane)).or_else(same_directory)
        }
    };
    let Some(workspace) = workspace else { return new_workspace(params) };
    let in_workspace = |pane: &PaneId| workspace.holds(*pane);
    let neighbour =
        beside.into_iter().chain(layout.focus()).find(in_workspace).or(workspace.panes().last());
    Ok(match neighbour.zip(params.split) {
        Some((neighbour, direction)) => Placement::Split(neighbour, direction),
        None => Placement::Tab(workspace.id),
    })
}

fn new_workspace(params: &NewPane) -> Answer<Placement> {
    let name = match params.workspace.as_deref() {
        Some(id) if id.is_empty() || id.parse::<WorkspaceId>().is_ok() => {
            return Err(unknown_workspace(id));
        }
        Some(name) => name,
        None => Some(base_name(&params.cwd)).filter(|name| !name.is_empty()).unwrap_or("/"),
    };
    Ok(Placement::Workspace { name: one_line(name), directory: params.cwd.clone() })
}

fn is_called(workspace: &Workspace, wanted: &str) -> bool {
    workspace.id.to_string() == wanted || workspace.name == wanted
}

fn unknown_workspace(wanted: &str) -> Error {
    let hint = "`rekindle workspace ls` lists them; a new name makes a new one";
    Error::new(Code::UnknownWorkspace, format!("there is no workspace {wanted:?}"), hint)
}
