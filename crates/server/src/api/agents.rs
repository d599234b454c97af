//! The agents that are known, and their installed hooks.

use std::path::Path;

use rekindle_agents::environment::Environment;
use rekindle_agents::escaped::from_os;
use rekindle_agents::{Adapter, Route};
use rekindle_model::text::one_line;
use rekindle_os::{self as os, LOOK_AGAIN, process};
use rekindle_pane::install::Installation;
use rekindle_pane::shell;
use rekindle_protocol::methods::{AgentEntry, InstallHooks, ListAgents};
use rekindle_protocol::{Code, Error, Remedy};

use crate::Answer;
use crate::manifests::{Manifests, name_of};
use crate::panes::arming;
use crate::server::{Server, Shared};

pub(super) async fn list(server: Shared, params: ListAgents) -> Answer<Vec<AgentEntry>> {
    if params.reload {
        server.reload_manifests();
        let world = server.world();
        let keepers = world.panes().filter_map(|pane| pane.processes.keeper.as_ref());
        keepers.for_each(|keeper| process::nudge(keeper, LOOK_AGAIN));
    }
    let (manifests, environment) =
        (server.manifests(), server.environment_or_login(params.env).await);
    let agents = manifests.catalog.all().into_iter().map(|it| entry(&it, &manifests, &environment));
    let rejected = manifests.rejected.iter().map(|(path, error)| AgentEntry {
        name: name_of(path),
        manifests: vec![from_os(path)],
        error: Some(error.clone()),
        ..AgentEntry::default()
    });
    Ok(agents.chain(rejected).collect())
}

fn entry(adapter: &Adapter, manifests: &Manifests, environment: &Environment) -> AgentEntry {
    let (profile, binaries) = (adapter.profile(), adapter.binaries());
    let is_installed = || Installation::new(adapter, environment, Path::new("/")).is_complete();
    let file = |name| from_os(manifests.directory.join(format!("{name}.toml")));
    AgentEntry {
        name: adapter.listed_by().unwrap_or(&adapter.id).to_owned(),
        kind: Some(adapter.kind),
        display_name: Some(profile.name),
        binaries: binaries.to_vec(),
        executable: binaries
            .iter()
            .find_map(|it| shell::found_on_path(it, environment))
            .map(from_os),
        hooks: Some(adapter.route()),
        installed: (adapter.route() == Route::Installed).then(is_installed),
        resume: profile.resume.fill("{session_id}", None),
        capabilities: adapter.capabilities().filter(|_| adapter.listed_by().is_none()),
        manifests: adapter.manifests().map(file).collect(),
        error: None,
    }
}

pub(super) async fn install(server: Shared, params: InstallHooks) -> Answer<Vec<String>> {
    let adapter = named(&server, &params.agent)?;
    if adapter.route() == Route::Manual {
        let hint = Remedy::command(
            format!("hook {} EVENT", adapter.id),
            "is for it to run, with JSON on stdin",
        );
        return Err(Error::new(
            Code::Failed,
            format!("the settings of {} are not known", adapter.id),
            hint,
        ));
    }
    let installation =
        Installation::new(&adapter, &params.env.unwrap_or_else(os::environment), Path::new("/"));
    let changed = if params.remove {
        installation.uninstall(&server.files)
    } else {
        installation.install(&server.files)
    };
    Ok(changed.map_err(arming::not_installed)?.into_iter().map(from_os).collect())
}

pub(super) fn named(server: &Server, name: &str) -> Answer<Adapter> {
    let agents = server.agents();
    agents.named(name, "").ok_or_else(|| {
        let mut known: Vec<_> = agents.all().into_iter().map(|agent| agent.id).collect();
        known.sort();
        known.dedup();
        let message = format!("there is no agent called {:?}", one_line(name));
        Error::new(Code::Usage, message, format!("use one of {}", known.join(", ")))
    })
}
