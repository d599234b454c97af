//! The conversations that panes have had, and opening one again.

use std::collections::HashSet;

use rekindle_agents::environment::Environment;
use rekindle_model::plan::Wish;
use rekindle_model::text::one_line;
use rekindle_model::{Agent, Pane};
use rekindle_pane::launcher::Order;
use rekindle_protocol::methods::{ConversationView, ListConversations, NewPane};
use rekindle_protocol::view::PaneView;
use rekindle_protocol::{Code, Error};

use super::{Answer, new};
use crate::server::Shared;
use crate::state::State;
use crate::supervise::{self, Start};

pub(super) async fn list(server: Shared, _: ListConversations) -> Answer<Vec<ConversationView>> {
    let (state, mut listed) = (server.state(), HashSet::new());
    let view = |pane: &Pane, agent: &Agent, id: &String| ConversationView {
        id: id.clone(),
        agent: agent.profile.name.clone(),
        title: pane.name.clone(),
        directory: agent.guest.as_ref().map_or(&pane.launch, |it| &it.launch).cwd.clone(),
        time: pane.since,
        pane: holder(&state, id).map(|pane| pane.id),
    };
    let panes = newest_first(&state)?;
    let agents = panes.iter().flat_map(|pane| pane.agents().map(move |agent| (pane, agent)));
    let all = agents.flat_map(|(pane, agent)| agent.past().map(|it| view(pane, agent, &it.id)));
    Ok(all.filter(|it| listed.insert(it.id.clone())).collect())
}

pub(super) async fn reopen(
    server: Shared,
    mut params: NewPane,
    id: String,
    caller: &Environment,
) -> Answer<PaneView> {
    let earlier = owner(&server.state(), &id)?;
    let environment = supervise::environment_for(&server, &earlier, caller).await;
    let pane = {
        let mut state = server.state();
        if let Some(pane) = holder(&state, &id) {
            let message = format!("conversation {id} is open in pane {}", pane.id);
            let hint = format!("`rekindle attach {}` shows it", pane.id);
            return Err(Error::new(Code::AlreadyRunning, message, hint));
        }
        let (tasks, mut open) = (state.db.tasks()?, state.slots.values());
        let task = earlier.task.clone().filter(|task| {
            tasks.iter().any(|it| it.assignment == *task)
                && open.all(|it| it.pane.task != earlier.task)
        });
        params.name = params.name.or(earlier.name.clone().filter(|it| state.find(it).is_err()));
        params.cwd.clone_from(&earlier.launch.cwd);
        new::create(&mut state, &params, earlier.launch.clone(), None, |pane| {
            earlier.bequeath(&id, pane);
            pane.task = task;
        })?
    };
    let start = Start::Launcher(Order::Follow(Wish::Resume(Some(id))));
    new::start_created(server, pane, start, environment, params.focus).await
}

/// Open and closed ones.
fn newest_first(state: &State) -> Answer<Vec<Pane>> {
    let mut panes = state.db.closed_panes()?;
    panes.extend(state.slots.values().map(|slot| slot.pane.clone()));
    panes.sort_by_key(|pane| -pane.since);
    Ok(panes)
}

fn owner(state: &State, id: &str) -> Answer<Pane> {
    let had_it = |pane: &Pane| pane.agents().flat_map(Agent::past).any(|it| it.id == id);
    newest_first(state)?.into_iter().find(had_it).ok_or_else(|| {
        let message = format!("no pane has had a conversation {:?}", one_line(id));
        Error::new(Code::UnknownConversation, message, "`rekindle conversations` lists them")
    })
}

fn holder<'a>(state: &'a State, id: &str) -> Option<&'a Pane> {
    let mut panes = state.slots.values().map(|slot| &slot.pane);
    panes.find(|pane| pane.agent.as_ref().and_then(Agent::conversation_id) == Some(id))
}
