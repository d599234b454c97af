//! `pane.new`.

use rekindle_agents::environment::{self, Environment};
use rekindle_agents::{Brief, Profile};
use rekindle_model::{Launch, Pane, PaneId, Program};
use rekindle_pane::launcher::{self, Described, Order, Unlaunchable};
use rekindle_pane::store::Position;
use rekindle_protocol::methods::NewPane;
use rekindle_protocol::view::PaneView;
use rekindle_protocol::{Code, Error};

use super::layout::placement;
use super::panes::{check_name, close_pane};
use super::{Answer, conversations, to_the_end};
use crate::background::{in_background, log};
use crate::server::Shared;
use crate::state::{Slot, State};
use crate::supervise::{self, Start};
use crate::{archiving, fold};

pub(super) async fn new_pane(server: Shared, mut params: NewPane) -> Answer<PaneView> {
    let environment = caller(&server, params.env.take()).await;
    let has_key = |it: &&Slot| it.pane.key.is_some() && it.pane.key == params.key;
    if let Some(slot) = server.state().slots.values().find(has_key) {
        return Ok(slot.view());
    }
    if let Some(conversation) = params.conversation.take() {
        return conversations::reopen(server, params, conversation, environment).await;
    }
    let mut described = describe(&server, &params.argv, &params.cwd, &environment)?;
    if let Some(prompt) = params.prompt.take() {
        described = describe(&server, &prompted(&described, prompt)?, &params.cwd, &environment)?;
    }
    start_pane(server, params, described, environment, |_| {}).await
}

fn prompted(Described { argv, agent, .. }: &Described, prompt: String) -> Answer<Vec<String>> {
    let refused = |why: String| Error::new(Code::Usage, why, "start it with no prompt");
    let agent = agent.as_ref().ok_or_else(|| refused("that command is no agent".to_owned()))?;
    let (brief, argv) = (Brief { role: None, prompt: Some(prompt) }, argv.expose());
    brief.check(agent, argv).map_err(|cause| refused(cause.to_string()))?;
    Ok(brief.for_start(agent, argv))
}

/// The environment that a new pane gets from whoever asks for it.
pub(super) async fn caller(server: &Shared, given: Option<Environment>) -> Environment {
    let mut environment = server.environment_or_login(given).await;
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
    finish: impl FnOnce(&mut Pane),
) -> Answer<PaneView> {
    let start = match launch.program {
        Program::Command if params.restart != Some(true) => Start::Program(argv),
        _ => Start::Launcher(Order::Start(argv)),
    };
    let id = create(&mut server.state(), &params, launch, agent.map(|it| it.profile()), finish)?;
    start_created(server, id, start, environment, params.focus).await
}

/// If it does not start, it is closed again.
pub(super) async fn start_created(
    server: Shared,
    id: PaneId,
    start: Start,
    environment: Environment,
    focus: bool,
) -> Answer<PaneView> {
    to_the_end(async move {
        let keeping = server.keeping(id).await?;
        let started = match fold::follow(&server, id) {
            Ok(()) => {
                in_background(archiving::follow(server.clone(), id));
                supervise::start_keeper(&server, id, start, environment).await
            }
            Err(error) => Err(error),
        };
        let error = match started.map(|pane| pane.failed_launch().map(str::to_owned)) {
            Ok(None) if focus => return server.state().ask_to_show(id),
            Ok(None) => return server.view(id),
            Ok(Some(reason)) => Error::new(
                Code::LaunchFailed,
                reason,
                "put that right and try again; no pane was made",
            ),
            Err(error) => error,
        };
        log(close_pane(&server, id, keeping).await);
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

pub(super) fn create(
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
        layout.focus_on(id);
    }
    let workspace = layout
        .workspace_of(id)
        .ok_or_else(|| Error::failed("place the pane", "its tab is gone"))?
        .id;
    let mut pane =
        Pane::new(id, workspace, launch, agent, params.size.unwrap_or_default().clamped());
    (pane.name, pane.key) = (params.name.clone(), params.key.clone());
    pane.restarts = params.restart.filter(|_| !pane.is_shell()).unwrap_or(pane.restarts);
    finish(&mut pane);
    state.add(pane, Position::default(), layout)?;
    Ok(id)
}
