//! `conversation.search`, here and on each host.

use std::cmp::Reverse;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use rekindle_agents::escaped::{from_os, to_path};
use rekindle_archive::index::{self, Indexed, Matching, Query, Scope, Shelf};
use rekindle_model::text::one_line;
use rekindle_model::{Host, Pane};
use rekindle_protocol::methods::{
    ConversationHits, ConversationView, Search, SearchResults, ShowConversation,
};
use rekindle_protocol::{Code, Error, Remedy};
use tokio::task::JoinSet;

use super::indexing::{agent_name, ask_host, read_current, shelves};
use super::sources::{last_to_have, newest_first};
use super::worktrees::Worktrees;
use crate::Answer;
use crate::hosts::Link;
use crate::server::Shared;

const USUAL_LIMIT: u16 = 20;
const USUAL_WAIT_MS: u64 = 1000;
const MOST_HITS: usize = 3;
const LONGEST_QUERY: usize = 1000;

pub(crate) async fn search(server: Shared, params: Search) -> Answer<SearchResults> {
    let usage = |message, hint| Error::new(Code::Usage, message, hint);
    if params.words.chars().count() > LONGEST_QUERY {
        return Err(usage("that is too long to search for", "give a few words of it"));
    }
    let query = Query::parse(&params.words);
    let query = query.ok_or_else(|| usage("there is nothing to search for", "give some words"))?;
    let links = server.hosts.links().into_iter();
    let links = links.filter(|_| params.hosts && params.conversation.is_none());
    let asked = Search { hosts: false, env: None, ..params.clone() };
    let abroad = JoinSet::from_iter(links.map(|link| on_host(link, asked.clone())));
    let mut all = vec![here(server.clone(), query, params.clone()).await?];
    all.extend(abroad.join_all().await);
    let results = merged(all, limit(&params));
    if results.conversations.is_empty() && results.indexing.is_none() {
        check_filters(server, params).await?;
    }
    Ok(results)
}

/// A name that is misspelt must not pass for words that were never said.
async fn check_filters(server: Shared, params: Search) -> Answer<()> {
    let Search { agent, conversation, env, hosts, .. } = params;
    let is_known = |name: &String| {
        let mut names = server.agents().all().into_iter().flat_map(|it| [it.profile().name, it.id]);
        names.any(|it| it.eq_ignore_ascii_case(name))
    };
    // Another machine may have agents that this one does not know.
    if let Some(name) = agent.filter(|it| hosts && server.hosts.links().is_empty() && !is_known(it))
    {
        let message = format!("there is no agent {:?}", one_line(&name));
        return Err(Error::new(Code::Usage, message, Remedy::command("agents", "lists them")));
    }
    match conversation {
        Some(conversation) => {
            super::show(server, ShowConversation { conversation, env }).await.map(drop)
        }
        None => Ok(()),
    }
}

fn limit(params: &Search) -> usize {
    params.limit.unwrap_or(USUAL_LIMIT).max(1).into()
}

fn patience(params: &Search) -> Duration {
    Duration::from_millis(params.wait_ms.unwrap_or(USUAL_WAIT_MS))
}

async fn on_host(link: Arc<Link>, params: Search) -> SearchResults {
    let patience = patience(&params);
    let answer = ask_host(link, params, patience, "searched").await;
    answer.unwrap_or_else(|host| SearchResults { skipped: vec![host], ..SearchResults::default() })
}

fn merged(machines: Vec<SearchResults>, limit: usize) -> SearchResults {
    let mut all = SearchResults::default();
    for SearchResults { conversations, has_more, indexing, skipped } in machines {
        all.conversations.extend(conversations);
        all.has_more |= has_more;
        all.skipped.extend(skipped);
        all.indexing = all.indexing.into_iter().chain(indexing).reduce(|a, b| a + b);
    }
    all.conversations
        .sort_by_key(|it| (it.is_scattered, Reverse(it.hits.first().map(|it| it.time))));
    all.has_more |= all.conversations.len() > limit;
    all.conversations.truncate(limit);
    all.skipped.sort_by_key(|it| it.host);
    all
}

async fn here(server: Shared, query: Query, mut params: Search) -> Answer<SearchResults> {
    let panes = newest_first(&server).await?;
    let shelves = shelves(&server, &panes, params.env.take()).await;
    let worktrees = Worktrees::known_to(&server, &panes).await?;
    let local = Arc::new(Local { server, query, params, panes, shelves, worktrees });
    let searcher = local.clone();
    let queries = move |db: &_| searcher.search(db);
    let (conversations, indexing) =
        read_current(&local.server, &local.shelves, patience(&local.params), queries).await?;
    Ok(SearchResults { conversations, indexing, ..SearchResults::default() })
}

/// A search of this machine.
struct Local {
    server: Shared,
    query: Query,
    params: Search,
    panes: Vec<Pane>,
    shelves: Vec<Shelf>,
    worktrees: Worktrees,
}

impl Local {
    fn search(&self, db: &rusqlite::Connection) -> index::Result<Vec<ConversationHits>> {
        let Search { since, until, conversation, .. } = &self.params;
        let most_hits = if conversation.is_some() { limit(&self.params) } else { MOST_HITS };
        // One beyond each limit tells whether there are more.
        let scope = Scope {
            admits: &|conversation| self.admits(conversation),
            times: since.unwrap_or(i64::MIN)..until.unwrap_or(i64::MAX),
            most_conversations: limit(&self.params) + 1,
            most_hits: most_hits + 1,
        };
        let shown = |Matching { conversation, is_scattered, mut hits }| {
            let has_more = hits.len() > most_hits;
            hits.truncate(most_hits);
            ConversationHits { conversation: self.view(conversation), is_scattered, hits, has_more }
        };
        Ok(index::search(db, &self.query, &scope)?.into_iter().map(shown).collect())
    }

    fn admits(&self, conversation: &Indexed) -> bool {
        let (view, Search { agent, project, conversation: only, .. }) =
            (&conversation.view, &self.params);
        let is_of_agent = |wanted: &String| {
            wanted.eq_ignore_ascii_case(&view.agent)
                || wanted.eq_ignore_ascii_case(&self.agent_name(conversation))
        };
        let is_of_project = |wanted: &String| {
            view.directory.as_deref().map(to_path).is_some_and(|directory| {
                is_in_project(&directory, wanted)
                    || self
                        .worktrees
                        .checkout_of(&directory)
                        .is_some_and(|it| is_in_project(&it, wanted))
            })
        };
        self.shelves.iter().any(|shelf| shelf.shows(conversation))
            && only.as_ref().is_none_or(|id| *id == view.id)
            && agent.as_ref().is_none_or(is_of_agent)
            && project.as_ref().is_none_or(is_of_project)
    }

    fn agent_name(&self, conversation: &Indexed) -> String {
        agent_name(&self.panes, &self.shelves, conversation)
    }

    /// As `conversation.list` has it.
    fn view(&self, conversation: Indexed) -> ConversationView {
        let (agent, view) = (self.agent_name(&conversation), conversation.view);
        let pane = last_to_have(&self.panes, &view.id).map(|(pane, _)| pane);
        let (name, task) =
            pane.map(|it| (it.place.name.clone(), it.task.as_ref())).unwrap_or_default();
        let way_out =
            view.directory.as_ref().and_then(|it| self.worktrees.way_out(&to_path(it), task));
        ConversationView {
            agent,
            title: name.or(view.title),
            pane: self.server.world().holder(&view.id).map(|pane| pane.id),
            reopens_in: way_out.map(|it| from_os(it.to)),
            ..view
        }
    }
}

/// A project is an absolute directory, or the name of one, which serves on every machine.
fn is_in_project(directory: &Path, project: &str) -> bool {
    // A search for one conversation is routed by that, so its project may still begin with `HOST:`.
    let project = to_path(Host::split(project).map_or(project, |(_, own)| own));
    directory.ancestors().any(|it| it.ends_with(&project))
}
