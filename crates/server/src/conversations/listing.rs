//! `conversation.list` and `conversation.show`.

use std::collections::HashMap;
use std::path::PathBuf;

use rekindle_agents::Adapter;
use rekindle_agents::environment::Environment;
use rekindle_agents::escaped::{from_os, to_path};
use rekindle_model::Pane;
use rekindle_model::text::one_line;
use rekindle_pane::evidence::AgentHome;
use rekindle_protocol::methods::{ConversationView, ListConversations, ShowConversation};

use super::sources::{Held, held_by, in_own_homes, newest_first, scan, unknown};
use super::worktrees::Worktrees;
use crate::background::blocking;
use crate::server::Shared;
use crate::{Answer, hosts};

const USUAL_LIMIT: usize = 500;

pub(crate) async fn list(
    server: Shared,
    params: ListConversations,
) -> Answer<Vec<ConversationView>> {
    let abroad = async {
        let asked = ListConversations { hosts: false, env: None, ..params.clone() };
        if params.hosts { hosts::ask_all(&server, asked).await.concat() } else { Vec::new() }
    };
    let (here, abroad) = tokio::join!(all_here(&server, params.own, params.env.clone()), abroad);
    let query = params.query.unwrap_or_default().to_lowercase();
    let mut all =
        Vec::from_iter(here?.into_values().filter(|it| matches(it, &query)).chain(abroad));
    all.sort_by(|a, b| (b.time, &b.id).cmp(&(a.time, &a.id)));
    all.truncate(params.limit.unwrap_or(USUAL_LIMIT));
    Ok(all)
}

pub(crate) async fn show(server: Shared, params: ShowConversation) -> Answer<ConversationView> {
    let id = params.conversation;
    all_here(&server, false, params.env).await?.remove(&id).ok_or_else(|| unknown(&id))
}

fn matches(view: &ConversationView, query: &str) -> bool {
    let optional = [&view.title, &view.prompt, &view.directory].into_iter().flatten();
    let fields = optional.chain([&view.agent, &view.id]).map(|it| it.to_lowercase());
    query.split_whitespace().all(|word| fields.clone().any(|it| it.contains(word)))
}

/// Conversations by their ids.
type Views = HashMap<String, ConversationView>;

/// `only_of_panes` reads no transcript.
async fn all_here(server: &Shared, only_of_panes: bool, env: Option<Environment>) -> Answer<Views> {
    let panes = newest_first(server).await?;
    let worktrees = Worktrees::known_to(server, &panes).await?;
    let mut all = Views::new();
    for pane in &panes {
        for held in held_by(pane) {
            let id = held.conversation.id.clone();
            all.entry(id).or_insert_with(|| view_of(server, pane, &held, &worktrees));
        }
    }
    if only_of_panes {
        return Ok(all);
    }
    for view in stored(server, &panes, &all, env).await? {
        let known = all.entry(view.id.clone()).or_insert_with(|| {
            let way_out =
                view.directory.as_ref().and_then(|it| worktrees.way_out(&to_path(it), None));
            ConversationView { reopens_in: way_out.map(|it| from_os(it.to)), ..view.clone() }
        });
        (known.title, known.prompt) = (known.title.take().or(view.title), view.prompt);
        known.time = view.time;
    }
    let server = server.clone();
    blocking(move || {
        add_prompts_of_copies(&server, &panes, &mut all);
        all
    })
    .await
}

fn view_of(
    server: &Shared,
    pane: &Pane,
    held: &Held<'_>,
    worktrees: &Worktrees,
) -> ConversationView {
    let (id, directory) = (&held.conversation.id, &held.launch.cwd);
    ConversationView {
        id: id.clone(),
        agent: held.agent.profile.name.clone(),
        title: pane.place.name.clone(),
        prompt: None,
        directory: Some(from_os(directory)),
        time: pane.news.since,
        pane: server.world().holder(id).map(|pane| pane.id),
        reopens_in: worktrees.way_out(directory, pane.task.as_ref()).map(|it| from_os(it.to)),
    }
}

/// What the agents' files say: in the caller's homes, and in those that panes have had.
async fn stored(
    server: &Shared,
    panes: &[Pane],
    of_panes: &Views,
    env: Option<Environment>,
) -> Answer<Vec<ConversationView>> {
    let outside = in_own_homes(server, &server.environment_or_login(env).await).await?;
    let mut stored = Vec::from_iter(outside.into_iter().map(|it| it.found.view));
    let mut homes = HashMap::<(String, PathBuf), Adapter>::new();
    for held in panes.iter().flat_map(held_by) {
        let agent = server.agents().of(&held.agent.profile);
        homes.insert((agent.id.clone(), AgentHome::of(&agent, held.launch).directory), agent);
    }
    // Another account's conversation can be opened only if a pane has had it.
    for ((_, home), agent) in homes {
        let found = scan(server, agent, home).await?.into_iter().map(|it| it.view);
        stored.extend(found.filter(|it| of_panes.contains_key(&it.id)));
    }
    Ok(stored)
}

/// For the conversations that their agents have deleted.
fn add_prompts_of_copies(server: &Shared, panes: &[Pane], all: &mut Views) {
    for Held { conversation, agent, .. } in panes.iter().flat_map(held_by) {
        let (id, profile) = (&conversation.id, &agent.profile);
        if let Some(view) = all.get_mut(id).filter(|it| it.prompt.is_none()) {
            let copies = server.files.archive().of(&profile.id, id);
            let copy = copies.stand_in(&server.agents().of(profile), id, None);
            view.prompt = copy.and_then(|it| it.first_prompt()).as_deref().map(one_line);
        }
    }
}
