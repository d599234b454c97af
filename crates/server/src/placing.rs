//! Where a pane goes in the layout, and what it may be called.

use rekindle_model::text::{self, one_line};
use rekindle_model::{Host, PaneId, Placement, Workspace, WorkspaceId};
use rekindle_protocol::methods::NewPane;
use rekindle_protocol::{Code, Error, Remedy};

use crate::Answer;
use crate::store::World;

const LONGEST_NAME: usize = 64;

pub(crate) fn check_name(world: &World, name: &str, owner: Option<PaneId>) -> Answer<()> {
    let is_plain =
        (1..=LONGEST_NAME).contains(&name.chars().count()) && text::printable(name) == name;
    let is_abroad = Host::split(name).is_some_and(|(host, _)| world.mirrors.contains_key(&host));
    if !is_plain
        || is_abroad
        || name == "."
        || name.starts_with('-')
        || name.parse::<PaneId>().is_ok()
    {
        let hint = format!(
            "use up to {LONGEST_NAME} printable characters that do not look like an id or a flag"
        );
        return Err(Error::new(
            Code::Usage,
            format!("{:?} cannot be a pane's name", one_line(name)),
            hint,
        ));
    }
    match world.find(name) {
        Ok(other) if Some(other) != owner => {
            let hint =
                Remedy::Close { pane: other }.after("choose another name, or close that pane");
            Err(Error::new(
                Code::NameTaken,
                format!("pane {other} is already called {name:?}"),
                hint,
            ))
        }
        _ => Ok(()),
    }
}

pub(crate) fn placement(world: &World, params: &NewPane) -> Answer<Placement> {
    let layout = &world.layout;
    let beside = params.beside.as_deref().map(|pane| world.find(pane)).transpose()?;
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
        None => &params.cwd.file_name().map_or("/".into(), |it| it.to_string_lossy()),
    };
    Ok(Placement::Workspace { name: one_line(name), directory: params.cwd.clone() })
}

pub(crate) fn is_called(workspace: &Workspace, wanted: &str) -> bool {
    workspace.id.to_string() == wanted || workspace.name == wanted
}

pub(crate) fn unknown_workspace(wanted: &str) -> Error {
    let hint = Remedy::command("workspace ls", "lists them").after("a new name makes a new one");
    Error::new(Code::UnknownWorkspace, format!("there is no workspace {wanted:?}"), hint)
}
