//! Brings the index up to date for a caller, and reads it.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use rekindle_agents::environment::Environment;
use rekindle_agents::escaped::from_os;
use rekindle_archive::index::{self, Done, Held, Indexed, Shelf};
use rekindle_model::Pane;
use rekindle_model::text::one_line;
use rekindle_pane::evidence::AgentHome;
use rekindle_protocol::methods::{Indexing, SkippedHost};
use rekindle_protocol::{Code, Error, Method, Qualify};
use rusqlite::Connection;
use tokio::sync::oneshot;
use tokio::time::timeout;

use super::sources::{held_by, last_to_have, own_homes};
use crate::Answer;
use crate::background::blocking;
use crate::hosts::{self, Link};
use crate::server::Shared;

const LEAST_PATIENCE: Duration = Duration::from_millis(50);
/// What a host may take, beyond the wait for its index.
const HOST_PATIENCE: Duration = Duration::from_secs(3);

/// Where the conversations are that the caller can list and open. `panes` are open and closed ones,
/// newest first.
pub(super) async fn shelves(
    server: &Shared,
    panes: &[Pane],
    env: Option<Environment>,
) -> Vec<Shelf> {
    let shelf = |agent, home, is_own| Shelf { agent, home, is_own, held: Default::default() };
    let own = own_homes(server, &server.environment_or_login(env).await).into_iter();
    let (mut all, agents) =
        (Vec::from_iter(own.map(|it| shelf(it.0, it.1, true))), server.agents());
    for held in panes.iter().flat_map(held_by) {
        let agent = agents.of(&held.agent.profile);
        let home = AgentHome::of(&agent, held.launch).directory;
        let known = all.iter().position(|it| it.agent.id == agent.id && it.home == home);
        let at = known.unwrap_or_else(|| {
            all.push(shelf(agent, home, false));
            all.len() - 1
        });
        all[at].held.entry(held.conversation.id.clone()).or_insert_with(|| Held {
            named: held.conversation.transcript.clone(),
            directory: from_os(&held.launch.cwd),
        });
    }
    all.retain(|it| it.agent.format().is_some());
    all
}

/// A pane may have had the conversation under a manifest with a name of its own.
pub(super) fn agent_name(panes: &[Pane], shelves: &[Shelf], conversation: &Indexed) -> String {
    match last_to_have(panes, &conversation.view.id) {
        Some((_, held)) => held.agent.profile.name.clone(),
        None => {
            let shelf = shelves.iter().find(|shelf| shelf.shows(conversation));
            shelf.map(|it| it.agent.profile().name).unwrap_or_default()
        }
    }
}

/// Puts a query to a host's index, for which that has `patience`. `done` is a word like `searched`.
pub(super) async fn ask_host<M: Method<Reply: Qualify>>(
    link: Arc<Link>,
    params: M,
    patience: Duration,
    done: &str,
) -> Result<M::Reply, SkippedHost> {
    let (host, is_up) = (link.host, link.is_up());
    let answer =
        async { if is_up { Some(hosts::ask_patiently(link, params).await) } else { None } };
    let reason = match timeout(patience.saturating_add(HOST_PATIENCE), answer).await {
        Ok(Some(Ok(reply))) => return Ok(reply),
        Ok(Some(Err(error))) if error.code == Code::UnknownMethod => {
            "its Rekindle is too old for that".to_owned()
        }
        Ok(Some(Err(error))) => one_line(&error.message),
        Ok(None) => "it cannot be reached".to_owned(),
        Err(_) => "it did not answer in time".to_owned(),
    };
    Err(SkippedHost { host, message: format!("{host} was not {done}: {reason}.") })
}

/// Runs `queries` once the index has all that is on the shelves, or has had `patience` for that. In
/// the second case it also returns how far the index has come, which goes on.
pub(super) async fn read_current<T: Default + Send + 'static>(
    server: &Shared,
    shelves: &[Shelf],
    patience: Duration,
    queries: impl Fn(&Connection) -> index::Result<T> + Clone + Send + 'static,
) -> Answer<(T, Option<Indexing>)> {
    let mut was_rebuilt = false;
    loop {
        let progress = update(server, shelves, patience).await?;
        let (shared, queries) = (server.clone(), queries.clone());
        match blocking(move || shared.indexer.read(queries)).await? {
            Ok(result) => return Ok((result.unwrap_or_default(), progress)),
            Err(cause) if cause.is_damage() && !was_rebuilt => server.indexer.discard(),
            Err(cause) => return Err(Error::failed("read the index of conversations", cause)),
        }
        was_rebuilt = true;
    }
}

/// Returns the progress if conversations are still to be read after `patience`, or if the first listing
/// has not yet counted them. A later listing is waited for, since on a slow disk it may always take longer.
async fn update(
    server: &Shared,
    shelves: &[Shelf],
    patience: Duration,
) -> Answer<Option<Indexing>> {
    let mut updated = pin!(until_done(|done| server.indexer.update(shelves.to_vec(), done)));
    loop {
        if let Ok(result) = timeout(patience.max(LEAST_PATIENCE), &mut updated).await {
            return result.map(|()| None);
        }
        let progress = server.indexer.progress();
        if progress.done < progress.total || progress.total == 0 {
            return Ok(Some(progress));
        }
    }
}

/// Has the index, if there is one, forget the conversations whose files are gone, now and as they go.
pub(crate) async fn sweep_index(server: Shared) -> Answer<()> {
    if !server.indexer.exists() {
        return Ok(());
    }
    until_done(|done| server.indexer.sweep(done)).await
}

async fn until_done(order: impl FnOnce(Done)) -> Answer<()> {
    let (sender, result) = oneshot::channel();
    order(Box::new(move |result| _ = sender.send(result)));
    let result = result.await.unwrap_or_else(|cause| Err(cause.to_string()));
    result.map_err(|cause| Error::failed("update the index of conversations", cause))
}
