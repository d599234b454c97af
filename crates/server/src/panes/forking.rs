//! Starts a new pane in a copy of a conversation.

use std::path::PathBuf;

use rekindle_agents::environment::{self, Environment};
use rekindle_model::plan::Stored;
use rekindle_model::{Assignment, Pane};
use rekindle_os::process;
use rekindle_pane::launcher;
use rekindle_protocol::methods::{Fork, NewPane};
use rekindle_protocol::view::PaneView;
use rekindle_protocol::{Code, Error, Remedy};

use super::{agent_environment, creating};
use crate::Answer;
use crate::server::Shared;

pub(crate) async fn fork(server: Shared, params: Fork) -> Answer<PaneView> {
    let pane = server.pane(server.find(&params.pane)?)?;
    // The running agent's own variables hold its credentials, wherever they came from.
    let mut environment = match pane.agent_process().and_then(process::environment_of) {
        Some(own) => own,
        None => agent_environment(&server, &pane, &params.env).await,
    };
    environment::scrub(&mut environment, &server.agents());
    let (argv, cwd) = command(&server, &pane, &environment, params.force)?;
    let described = creating::describe(&server, &argv, &cwd, &environment)?;
    let params = NewPane {
        restart: Some(pane.restarts || !pane.launch.is_agent()),
        cwd,
        name: params.name,
        beside: Some(pane.id.to_string()),
        focus: params.focus,
        size: Some(pane.place.size),
        ..NewPane::default()
    };
    creating::start_pane(server, params, described, environment, |_| {}).await
}

/// With the directory to run it in.
fn command(
    server: &Shared,
    pane: &Pane,
    environment: &Environment,
    force: bool,
) -> Answer<(Vec<String>, PathBuf)> {
    let refused = |why: String, hint: &str| {
        Error::new(Code::LaunchFailed, format!("cannot fork {}: {why}", pane.label()), hint)
    };
    let held = pane.agent.as_ref().and_then(|agent| Some((agent, agent.conversation()?)));
    let (agent, conversation) = held.ok_or_else(|| {
        refused("it holds no conversation".to_owned(), "give its agent a prompt first")
    })?;
    let (adapter, launch) = (server.agents().of(&agent.profile), pane.agent_launch());
    let template = adapter.fork();
    if template.is_empty() {
        let hint = "if it has one, give it as `fork` under [session] in a manifest";
        return Err(refused(format!("no fork command is known for {}", agent.profile), hint));
    }
    let home = launcher::home(&adapter, &launch, environment);
    let (stored, saved) = launcher::look_up(&server.files, &home, conversation);
    let transcript = match stored {
        Stored::At(path) => Some(path),
        Stored::Unknown => None,
        Stored::OnlyPrompt(_) | Stored::Emptied | Stored::Missing => {
            return Err(refused(
                "its conversation has no transcript".to_owned(),
                "let a turn finish first",
            ));
        }
    };
    let base = template.fill(&conversation.id, transcript.as_deref());
    let (command, cwd) = conversation.command(&adapter, &launch, &base, saved);
    let doubts = command.doubts.iter().chain(agent.guest.iter().flat_map(|guest| &guest.doubt));
    let missing = launch.environment.missing_from(environment).into_iter();
    let doubts: Vec<_> = doubts
        .map(ToString::to_string)
        .chain(missing.map(|name| format!("{name} is no longer set")))
        .collect();
    if force || doubts.is_empty() {
        let with_role = |it: &Assignment| it.brief.for_resume(&adapter, &command.argv, None);
        Ok((pane.task.as_ref().map(with_role).unwrap_or(command.argv), cwd))
    } else {
        let remedy = Remedy::command(format!("fork {} --force", pane.id), "goes on");
        Err(refused(doubts.join(". "), "").with_hint(remedy))
    }
}
