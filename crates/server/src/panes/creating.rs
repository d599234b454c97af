//! Makes a new pane, and has its owner start it.

use std::path::Path;

use rekindle_agents::environment::{self, Environment};
use rekindle_agents::{Brief, Profile};
use rekindle_model::{Launch, Layout, Pane, PaneId, Program};
use rekindle_pane::launcher::{self, Described, Order, Unlaunchable};
use rekindle_pane::store::Position;
use rekindle_protocol::methods::NewPane;
use rekindle_protocol::view::PaneView;
use rekindle_protocol::{Code, Error};

pub(crate) use super::keepers::Start;
use super::{Owner, life};
use crate::Answer;
use crate::background::to_the_end;
use crate::db::Db;
use crate::placing::{check_name, placement};
use crate::server::Shared;
use crate::store::State;

pub(crate) async fn new_pane(
    server: Shared,
    mut params: NewPane,
    environment: Environment,
) -> Answer<PaneView> {
    let mut described = describe(&server, &params.argv, &params.cwd, &environment)?;
    if let Some(prompt) = params.prompt.take() {
        described = describe(&server, &prompted(&described, prompt)?, &params.cwd, &environment)?;
    }
    start_pane(server, params, described, environment, |_| {}).await
}

/// The open pane that has this key. If the key is to start a pane only `once`, a closed one that had
/// it is an error.
pub(crate) async fn started_with(
    server: &Shared,
    key: Option<&str>,
    once: bool,
) -> Answer<Option<PaneId>> {
    let open = server.world().with_key(key).map(|pane| pane.id);
    if open.is_some() || key.is_none() || !once {
        return Ok(open);
    }
    let closed = server.store.read(Db::closed_panes).await?;
    closed.iter().find(|pane| pane.place.key.as_deref() == key).map_or(Ok(None), |pane| {
        let message = format!("that was started already, as pane {}, which is now closed", pane.id);
        Err(Error::new(Code::AlreadyStarted, message, "start it anew if you want it done again"))
    })
}

fn prompted(Described { argv, agent, .. }: &Described, prompt: String) -> Answer<Vec<String>> {
    let refused = |why: String| Error::new(Code::Usage, why, "start it with no prompt");
    let agent = agent.as_ref().ok_or_else(|| refused("that command is no agent".to_owned()))?;
    let (brief, argv) = (Brief { role: None, prompt: Some(prompt) }, argv.expose());
    brief.check(agent, argv).map_err(|cause| refused(cause.to_string()))?;
    Ok(brief.for_start(agent, argv))
}

/// The environment that a new pane gets from whoever asks for it.
pub(crate) async fn caller(server: &Shared, given: Option<Environment>) -> Environment {
    let mut environment = server.environment_or_login(given).await;
    server.last_client.arrived(&environment);
    environment::scrub(&mut environment, &server.agents());
    environment
}

pub(crate) fn describe(
    server: &Shared,
    argv: &[String],
    cwd: &Path,
    environment: &Environment,
) -> Answer<Described> {
    launcher::describe(argv, cwd, environment, &server.agents()).map_err(refused)
}

/// `finish` completes the pane before it is stored.
pub(crate) async fn start_pane(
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
    let agent = agent.map(|it| it.profile());
    let make =
        move |state: &mut State, params: NewPane| create(state, &params, launch, agent, finish);
    make_and_start(server, params, make, start, environment).await
}

/// `make` stores the pane. If it does not start, it is closed again.
pub(crate) async fn make_and_start(
    server: Shared,
    params: NewPane,
    make: impl FnOnce(&mut State, NewPane) -> Answer<PaneId> + Send + 'static,
    start: Start,
    environment: Environment,
) -> Answer<PaneView> {
    to_the_end(async move {
        let focus = params.focus;
        let id = server.store.run(move |state| make(state, params)).await?;
        let owner = Owner::of(&server, id)?;
        owner.ask(&owner.orders, |reply| life::Order::Start(start, environment, reply)).await?;
        if focus {
            server.store.run(move |state| state.ask_to_show(id)).await
        } else {
            server.view(id)
        }
    })
    .await
}

fn refused(cause: Unlaunchable) -> Error {
    let hint = match cause {
        Unlaunchable::Directory(_) => "give a directory that exists",
        Unlaunchable::NotOnPath(_) | Unlaunchable::Missing(_) => {
            "check its spelling, or give its full path"
        }
        Unlaunchable::NotExecutable(_) => "name a program; `chmod +x` makes a script one",
    };
    Error::new(Code::LaunchFailed, cause, hint)
}

pub(crate) fn create(
    state: &mut State,
    params: &NewPane,
    launch: Launch,
    agent: Option<Profile>,
    finish: impl FnOnce(&mut Pane),
) -> Answer<PaneId> {
    if let Some(name) = &params.name {
        check_name(state, name, None)?;
    }
    let mut layout = Layout::clone(&state.layout);
    let id = layout.add(placement(state, params)?);
    if params.focus {
        layout.focus_on(id);
    }
    let workspace = layout
        .workspace_of(id)
        .ok_or_else(|| Error::failed("place the pane", "its tab is gone"))?
        .id;
    let mut pane =
        Pane::new(id, workspace, launch, agent, params.size.unwrap_or_default().clamped());
    (pane.place.name, pane.place.key) = (params.name.clone(), params.key.clone());
    pane.restarts = params.restart.filter(|_| !pane.is_shell()).unwrap_or(pane.restarts);
    finish(&mut pane);
    state.add(pane, Position::default(), layout)?;
    Ok(id)
}
