//! `pane.new`.

use rekindle_agents::environment::{self, Environment};
use rekindle_agents::{Profile, base_name};
use rekindle_model::{Launch, Pane, PaneId, Placement, Program, WorkspaceId};
use rekindle_pane::launcher::{self, Described, Order, Unlaunchable};
use rekindle_pane::os;
use rekindle_protocol::methods::NewPane;
use rekindle_protocol::view::PaneView;
use rekindle_protocol::{Code, Error};

use super::panes::{check_name, close_pane};
use super::{Answer, to_the_end};
use crate::fold;
use crate::server::Shared;
use crate::state::State;
use crate::supervise::{self, Start};

pub(super) async fn new_pane(server: Shared, mut params: NewPane) -> Answer<PaneView> {
    let environment = caller(&server, params.env.take());
    let described = describe(&server, &params.argv, &params.cwd, &environment)?;
    start_pane(server, params, described, environment, |_| {}).await
}

/// The environment that a new pane gets from whoever asks for it.
pub(super) fn caller(server: &Shared, given: Option<Environment>) -> Environment {
    let mut environment = given.unwrap_or_else(os::environment);
    server.visitor.arrived(&environment);
    environment::scrub(&mut environment, &server.agents());
    environment
}

pub(super) fn describe(
    server: &Shared,
    argv: &[String],
    cwd: &str,
    environment: &Environment,
) -> Answer<Described> {
    launcher::describe(argv, cwd, environment, &server.agents()).map_err(refused)
}

/// `finish` completes the pane before it is stored.
pub(super) async fn start_pane(
    server: Shared,
    params: NewPane,
    Described { launch, argv, agent }: Described,
    environment: Environment,
    finish: impl FnOnce(&mut Pane) + Send + 'static,
) -> Answer<PaneView> {
    let start = match launch.program {
        Program::Command if params.restart != Some(true) => Start::Program(argv),
        _ => Start::Launcher(Order::Start(argv)),
    };
    to_the_end(async move {
        let id =
            create(&mut server.state(), &params, launch, agent.map(|it| it.profile()), finish)?;
        let keeping = server.keeping(id).await?;
        let started = match fold::follow(&server, id) {
            Ok(()) => supervise::start_keeper(&server, id, start, environment).await,
            Err(error) => Err(error),
        };
        let error = match started.map(|pane| pane.failed_launch().map(str::to_owned)) {
            Ok(None) if params.focus => return server.state().ask_to_show(id),
            Ok(None) => return server.view(id),
            Ok(Some(reason)) => Error::new(
                Code::LaunchFailed,
                reason,
                "put that right and try again; no pane was made",
            ),
            Err(error) => error,
        };
        close_pane(&server, id, keeping).await?;
        Err(error)
    })
    .await
}

fn refused(cause: Unlaunchable) -> Error {
    let hint = match cause {
        Unlaunchable::Directory(_) => "give --cwd a directory that exists",
        Unlaunchable::NotOnPath(_) | Unlaunchable::Missing(_) => {
            "check its spelling, or give its full path"
        }
        Unlaunchable::NotExecutable(_) => "name a program; `chmod +x` makes a script one",
    };
    Error::new(Code::LaunchFailed, cause, hint)
}

fn create(
    state: &mut State,
    params: &NewPane,
    launch: Launch,
    agent: Option<Profile>,
    finish: impl FnOnce(&mut Pane),
) -> Answer<PaneId> {
    if let Some(name) = &params.name {
        check_name(state, name, None)?;
    }
    let mut layout = state.layout.clone();
    let id = layout.add(placement(state, params)?);
    if params.focus {
        layout.focus = Some(id);
    }
    let workspace = layout
        .workspace_of(id)
        .ok_or_else(|| Error::failed("place the pane", "its tab is gone"))?
        .id;
    let mut pane =
        Pane::new(id, workspace, launch, agent, params.size.unwrap_or_default().clamped());
    pane.name.clone_from(&params.name);
    pane.restarts = params.restart.filter(|_| !pane.is_shell()).unwrap_or(pane.restarts);
    finish(&mut pane);
    state.add(pane, layout)?;
    Ok(id)
}

fn placement(state: &State, params: &NewPane) -> Answer<Placement> {
    let layout = &state.layout;
    let beside = params.beside.as_deref().map(|pane| state.find(pane)).transpose()?;
    let workspace = match &params.workspace {
        Some(wanted) => {
            layout.workspaces.iter().find(|it| it.id.to_string() == *wanted || it.name == *wanted)
        }
        None if params.split.is_some() => {
            beside.or(layout.focus).and_then(|pane| layout.workspace_of(pane))
        }
        None => {
            let same_directory = || layout.workspaces.iter().find(|it| it.directory == params.cwd);
            beside.and_then(|pane| layout.workspace_of(pane)).or_else(same_directory)
        }
    };
    let Some(workspace) = workspace else { return new_workspace(params) };
    let in_workspace = |pane: &PaneId| workspace.panes().any(|other| other == *pane);
    let neighbour =
        beside.into_iter().chain(layout.focus).find(in_workspace).or(workspace.panes().last());
    Ok(match neighbour.zip(params.split) {
        Some((neighbour, direction)) => Placement::Split(neighbour, direction),
        None => Placement::Tab(workspace.id),
    })
}

fn new_workspace(params: &NewPane) -> Answer<Placement> {
    let name = match params.workspace.as_deref() {
        Some(id) if id.is_empty() || id.parse::<WorkspaceId>().is_ok() => {
            let hint = "`rekindle ls` shows each pane's workspace; a new name makes a new one";
            return Err(Error::new(
                Code::UnknownWorkspace,
                format!("there is no workspace {id:?}"),
                hint,
            ));
        }
        Some(name) => name,
        None => Some(base_name(&params.cwd)).filter(|name| !name.is_empty()).unwrap_or("/"),
    };
    Ok(Placement::Workspace {
        name: rekindle_model::text::one_line(name),
        directory: params.cwd.clone(),
    })
}
