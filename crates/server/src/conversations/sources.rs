//! Where conversations are known from: panes, open or closed, and the agents' own files.

use std::path::{Path, PathBuf};
use std::sync::PoisonError;

use rekindle_agents::environment::Environment;
use rekindle_agents::{Adapter, Kind};
use rekindle_chat::Found;
use rekindle_model::text::one_line;
use rekindle_model::{Agent, Conversation, Launch, Pane};
use rekindle_pane::evidence::AgentHome;
use rekindle_pane::shell;
use rekindle_protocol::{Code, Error, Remedy};

use crate::Answer;
use crate::background::blocking;
use crate::db::Db;
use crate::server::Shared;

/// A conversation that a pane has had.
pub(super) struct Held<'a> {
    pub(super) conversation: &'a Conversation,
    pub(super) agent: &'a Agent,
    pub(super) launch: &'a Launch,
}

/// A conversation in an agent's own files.
pub(super) struct Outside {
    pub(super) agent: Adapter,
    pub(super) home: PathBuf,
    pub(super) found: Found,
}

/// All panes, open and closed.
pub(super) async fn newest_first(server: &Shared) -> Answer<Vec<Pane>> {
    let mut panes = server.store.read(Db::closed_panes).await?;
    panes.splice(..0, server.world().panes().cloned());
    panes.sort_by_key(|pane| -pane.news.since);
    Ok(panes)
}

pub(super) fn held_by(pane: &Pane) -> impl Iterator<Item = Held<'_>> {
    pane.agents().flat_map(move |agent| {
        let launch = agent.guest.as_ref().map_or(&pane.launch, |it| &it.launch);
        agent.past().map(move |conversation| Held { conversation, agent, launch })
    })
}

/// `panes` are newest first.
pub(super) fn last_to_have<'a>(panes: &'a [Pane], id: &str) -> Option<(&'a Pane, Held<'a>)> {
    panes.iter().find_map(|pane| Some((pane, held_by(pane).find(|it| it.conversation.id == id)?)))
}

pub(super) async fn find_outside(
    server: &Shared,
    id: &str,
    environment: &Environment,
) -> Answer<Outside> {
    let all = in_own_homes(server, environment).await?;
    all.into_iter().find(|it| it.found.view.id == id).ok_or_else(|| unknown(id))
}

pub(super) fn unknown(id: &str) -> Error {
    let message = format!("there is no conversation {:?}", one_line(id));
    Error::new(Code::UnknownConversation, message, Remedy::command("conversations", "lists them"))
}

/// Each agent, with the home to which `environment` would lead it. A wrapper has none of its own.
pub(super) fn own_homes(server: &Shared, environment: &Environment) -> Vec<(Adapter, PathBuf)> {
    let is_wrapper = |it: &Adapter| it.listed_by().is_some() && it.kind != Kind::Generic;
    let mut agents = server.agents().all();
    agents.retain(|it| it.has_home() && !is_wrapper(it));
    // A fork may read its original's home too. The first to list a conversation opens it.
    agents.sort_by_cached_key(|it| {
        (shell::found_on_path(&it.binary, environment).is_none(), it.format() != Some(&it.id))
    });
    let with_home = |agent| {
        let home = AgentHome::new(&agent, environment, Path::new("/")).directory;
        (agent, home)
    };
    agents.into_iter().map(with_home).collect()
}

/// What the agents have in their [`own_homes`].
pub(super) async fn in_own_homes(
    server: &Shared,
    environment: &Environment,
) -> Answer<Vec<Outside>> {
    let mut all = Vec::new();
    for (agent, home) in own_homes(server, environment) {
        let name = agent.profile().name;
        for mut found in scan(server, agent.clone(), home.clone()).await? {
            if agent.is_conversation_id(&found.view.id) {
                found.view.agent.clone_from(&name);
                all.push(Outside { agent: agent.clone(), home: home.clone(), found });
            }
        }
    }
    Ok(all)
}

pub(super) async fn scan(server: &Shared, agent: Adapter, home: PathBuf) -> Answer<Vec<Found>> {
    let server = server.clone();
    blocking(move || {
        server.listing.lock().unwrap_or_else(PoisonError::into_inner).scan(&agent, &home)
    })
    .await
}
