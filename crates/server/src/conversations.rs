//! Past conversations, from panes and from the agents' own files, and opening one again.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::PoisonError;

use rekindle_agents::environment::Environment;
use rekindle_agents::escaped::{from_os, to_path};
use rekindle_agents::{Adapter, Kind};
use rekindle_archive::Copies;
use rekindle_chat::Found;
use rekindle_model::plan::Wish;
use rekindle_model::text::one_line;
use rekindle_model::{Agent, Pane};
use rekindle_pane::evidence::AgentHome;
use rekindle_pane::launcher::Order;
use rekindle_pane::shell;
use rekindle_protocol::methods::{
    ConversationView, ForgetConversation, ListConversations, NewPane,
};
use rekindle_protocol::view::PaneView;
use rekindle_protocol::{Code, Error, Remedy};

use crate::Answer;
use crate::background::{blocking, to_the_end};
use crate::db::Db;
use crate::panes::creating::{self, Start};
use crate::panes::{environment_for, with_archive};
use crate::server::Shared;
use crate::store::{State, World};

const USUAL_LIMIT: usize = 500;

pub(crate) async fn list(
    server: Shared,
    ListConversations { query, own, limit, env }: ListConversations,
) -> Answer<Vec<ConversationView>> {
    let (mut all, homes) = of_panes(&server).await?;
    if !own {
        let outside = in_own_homes(&server, &server.environment_or_login(env).await).await?;
        let mut stored: Vec<_> = outside.into_iter().map(|(_, found)| found.view).collect();
        // Another account's conversation can be opened only if a pane has had it.
        for ((_, home), adapter) in homes {
            let found = scan(&server, adapter, home).await?.into_iter().map(|it| it.view);
            stored.extend(found.filter(|it| all.contains_key(&it.id)));
        }
        for view in stored {
            let known = all.entry(view.id.clone()).or_insert_with(|| view.clone());
            (known.title, known.prompt) = (known.title.take().or(view.title), view.prompt);
            known.time = view.time;
        }
    }
    let query = query.unwrap_or_default().to_lowercase();
    let mut all: Vec<_> = all.into_values().filter(|it| matches(it, &query)).collect();
    all.sort_by(|a, b| (b.time, &b.id).cmp(&(a.time, &a.id)));
    all.truncate(limit.unwrap_or(USUAL_LIMIT));
    Ok(all)
}

fn matches(view: &ConversationView, query: &str) -> bool {
    let optional = [&view.title, &view.prompt, &view.directory].into_iter().flatten();
    let fields = optional.chain([&view.agent, &view.id]).map(|it| it.to_lowercase());
    query.split_whitespace().all(|word| fields.clone().any(|it| it.contains(word)))
}

/// Each agent, by its id and a home that it has had.
type Homes = HashMap<(String, PathBuf), Adapter>;

/// The panes' conversations by their ids, and the homes that they are in.
async fn of_panes(server: &Shared) -> Answer<(HashMap<String, ConversationView>, Homes)> {
    let (world, catalog) = (server.world(), server.agents());
    let (mut all, mut homes) = (HashMap::new(), Homes::new());
    for pane in newest_first(server).await? {
        for agent in pane.agents() {
            let launch = agent.guest.as_ref().map_or(&pane.launch, |it| &it.launch);
            let adapter = catalog.of(&agent.profile);
            homes.insert((adapter.id.clone(), AgentHome::of(&adapter, launch).directory), adapter);
            for id in agent.past().map(|it| &it.id) {
                all.entry(id.clone()).or_insert_with(|| ConversationView {
                    id: id.clone(),
                    agent: agent.profile.name.clone(),
                    title: pane.place.name.clone(),
                    prompt: None,
                    directory: Some(from_os(&launch.cwd)),
                    time: pane.news.since,
                    pane: holder(&world, id).map(|pane| pane.id),
                });
            }
        }
    }
    Ok((all, homes))
}

/// What the agents have, where `environment` would lead them. A wrapper has no home of its own.
async fn in_own_homes(server: &Shared, environment: &Environment) -> Answer<Vec<(Adapter, Found)>> {
    let mut all = Vec::new();
    let is_wrapper = |it: &Adapter| it.listed_by().is_some() && it.kind != Kind::Generic;
    let mut agents = server.agents().all();
    agents.retain(|it| it.has_home() && !is_wrapper(it));
    // A fork may read its original's home too. The first to list a conversation opens it.
    agents.sort_by_cached_key(|it| {
        (shell::found_on_path(&it.binary, environment).is_none(), it.format() != Some(&it.id))
    });
    for adapter in agents {
        let (home, name) = (
            AgentHome::new(&adapter, environment, Path::new("/")).directory,
            adapter.profile().name,
        );
        for mut found in scan(server, adapter.clone(), home).await? {
            found.view.agent.clone_from(&name);
            all.extend(
                adapter.is_conversation_id(&found.view.id).then(|| (adapter.clone(), found)),
            );
        }
    }
    Ok(all)
}

async fn scan(server: &Shared, agent: Adapter, home: PathBuf) -> Answer<Vec<Found>> {
    let server = server.clone();
    blocking(move || {
        server.index.lock().unwrap_or_else(PoisonError::into_inner).scan(&agent, &home)
    })
    .await
}

pub(crate) async fn forget(server: Shared, params: ForgetConversation) -> Answer<()> {
    let id = params.conversation;
    if let Some(pane) = holder(&server.world(), &id).filter(|it| it.agent_process().is_some()) {
        let message =
            format!("conversation {id} runs in pane {}, and would be copied again", pane.id);
        let hint = Remedy::Close { pane: pane.id }.after("quit its agent first");
        return Err(Error::new(Code::AlreadyRunning, message, hint));
    }
    let (archive, panes) = (server.files.archive(), newest_first(&server).await?);
    let agents = panes.iter().flat_map(Pane::agents).filter(|it| it.known(&id).is_some());
    let copies =
        agents.map(|it| archive.of(&it.profile.id, &id)).find(Copies::exist).ok_or_else(|| {
            let message = format!("there is no copy of a conversation {:?}", one_line(&id));
            Error::new(
                Code::UnknownConversation,
                message,
                Remedy::command("conversations", "lists their ids"),
            )
        })?;
    let deleted = with_archive(&server, move |_| copies.delete()).await?;
    deleted.map_err(|cause| Error::failed("delete the copy", cause))
}

pub(crate) async fn reopen(
    server: Shared,
    params: NewPane,
    id: String,
    caller: Environment,
) -> Answer<PaneView> {
    // A pane holds a conversation from outside only once its agent runs.
    let alone = server.conversation_locks.lock(&id).await;
    to_the_end(async move {
        let _alone = alone;
        let had_it = |pane: &Pane| pane.agents().flat_map(Agent::past).any(|it| it.id == id);
        let earlier = newest_first(&server).await?.into_iter().find(had_it);
        match earlier {
            Some(earlier) => inherit(server, params, id, earlier, &caller).await,
            None => adopt(server, params, &id, caller).await,
        }
    })
    .await
}

/// Opens a conversation from outside Rekindle, whose flags nobody knows.
async fn adopt(
    server: Shared,
    mut params: NewPane,
    id: &str,
    caller: Environment,
) -> Answer<PaneView> {
    let stored = in_own_homes(&server, &caller).await?.into_iter().find(|it| it.1.view.id == id);
    let (adapter, Found { view, file }) = stored.ok_or_else(|| {
        let message = format!("there is no conversation {:?}", one_line(id));
        Error::new(
            Code::UnknownConversation,
            message,
            Remedy::command("conversations", "lists them"),
        )
    })?;
    params.cwd = view.directory.map_or(params.cwd, to_path);
    if !params.cwd.is_dir() {
        let message = format!(
            "the conversation's directory {} is gone",
            one_line(&params.cwd.to_string_lossy())
        );
        return Err(Error::new(Code::LaunchFailed, message, "make it again, even empty"));
    }
    let argv = adapter.profile().resume.fill(id, Some(&file));
    let described = creating::describe(&server, &argv, &params.cwd, &caller)?;
    creating::start_pane(server, params, described, caller, |_| {}).await
}

/// Opens a conversation with the flags, the directory and the account that `earlier` had.
async fn inherit(
    server: Shared,
    params: NewPane,
    id: String,
    earlier: Pane,
    caller: &Environment,
) -> Answer<PaneView> {
    let environment = environment_for(&server, &earlier, caller).await;
    let start = Start::Launcher(Order::Follow(Wish::Resume(Some(id.clone()))));
    let make = move |state: &mut State, mut params: NewPane| {
        if let Some(pane) = holder(state, &id) {
            let message = format!("conversation {id} is open in pane {}", pane.id);
            let hint = Remedy::Attach { pane: pane.id };
            return Err(Error::new(Code::AlreadyRunning, message, hint));
        }
        let tasks = state.db.tasks()?;
        let task = earlier.task.clone().filter(|task| {
            tasks.iter().any(|it| it.assignment == *task)
                && state.panes().all(|it| it.task != earlier.task)
        });
        params.name =
            params.name.or(earlier.place.name.clone().filter(|it| state.find(it).is_err()));
        params.cwd.clone_from(&earlier.launch.cwd);
        creating::create(state, &params, earlier.launch.clone(), None, |pane| {
            earlier.hand_down(&id, pane);
            pane.task = task;
        })
    };
    creating::make_and_start(server, params, make, start, environment).await
}

/// All panes, open and closed.
async fn newest_first(server: &Shared) -> Answer<Vec<Pane>> {
    let mut panes = server.store.read(Db::closed_panes).await?;
    panes.extend(server.world().panes().cloned());
    panes.sort_by_key(|pane| -pane.news.since);
    Ok(panes)
}

fn holder<'a>(world: &'a World, id: &str) -> Option<&'a Pane> {
    world.panes().find(|pane| pane.conversation_id() == Some(id))
}
