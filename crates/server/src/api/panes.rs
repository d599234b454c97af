//! Making, listing, naming and closing panes.

use rekindle_agents::environment::Environment;
use rekindle_model::{Origin, PaneId, Record, text};
use rekindle_protocol::methods::{
    ClosePane, ListPanes, NewPane, RenamePane, ReportSession, ShowPane,
};
use rekindle_protocol::view::PaneView;
use rekindle_protocol::{Code, Error};

use crate::background::log;
use crate::panes::{Owner, answering, creating};
use crate::placing::check_name;
use crate::server::Shared;
use crate::{Answer, conversations, hosts};

pub(super) async fn list(server: Shared, _: ListPanes) -> Answer<Vec<PaneView>> {
    Ok(server.world().all_views())
}

pub(super) async fn show(server: Shared, params: ShowPane) -> Answer<PaneView> {
    if let Ok(owner) = Owner::find(&server, &params.pane) {
        log(owner.measure_memory().await);
    }
    let caught_up = hosts::catch_up_if_reachable(&server, &params.pane).await;
    let known = server.world().view_anywhere(&params.pane);
    match (caught_up, known) {
        (Ok(()), Ok(view)) if !view.decisions.is_empty() => with_requests(&server, view).await,
        (Ok(()), known) => known,
        // The pane may be newer than the mirror.
        (Err(silence), Err(_)) => Err(silence),
        // `process` stays, so that a slow link does not keep anyone from attaching.
        (Err(silence), Ok(view)) => {
            let known = view.message.as_deref().map(|it| format!("{it} ")).unwrap_or_default();
            let message = format!("{known}(last known: {})", silence.message);
            Ok(PaneView { message: Some(message), ..view })
        }
    }
}

/// A mirror is stored, so it never has a host's whole requests.
async fn with_requests(server: &Shared, view: PaneView) -> Answer<PaneView> {
    let Some(host) = view.host else { return answering::whole_view(server, view.id).await };
    let Some(link) = server.hosts.link(host).filter(|it| it.is_up()) else { return Ok(view) };
    let pane = PaneId::new(view.id.number).to_string();
    let mut decisions = hosts::ask_patiently(link, ShowPane { pane }).await?.decisions;
    decisions.iter_mut().filter(|it| it.whole.is_none()).for_each(|it| it.complete_from_prompt());
    Ok(PaneView { decisions, ..view })
}

pub(super) async fn new(server: Shared, mut params: NewPane) -> Answer<PaneView> {
    let environment = creating::caller(&server, params.env.take()).await;
    let key = params.key.clone();
    server.new_panes.join(key.as_deref(), start(server.clone(), params, environment)).await
}

async fn start(server: Shared, mut params: NewPane, environment: Environment) -> Answer<PaneView> {
    if let Some(known) = creating::started_with(&server, params.key.as_deref(), params.once).await?
    {
        return server.view(known);
    }
    match params.conversation.take() {
        Some(id) => conversations::reopen(server, params, id, environment).await,
        None => creating::new_pane(server, params, environment).await,
    }
}

pub(super) async fn rename(server: Shared, params: RenamePane) -> Answer<PaneView> {
    let id = server.find(&params.pane)?;
    server
        .store
        .run(move |state| {
            check_name(state, &params.name, Some(id))?;
            state.rename(id, params.name)?;
            Ok(state.entry(id)?.view())
        })
        .await
}

pub(super) async fn close(server: Shared, params: ClosePane) -> Answer<()> {
    let owner = Owner::find(&server, &params.pane)?;
    // Its program would be ended with no record of why, and come back at the next start.
    if let Some(obstacle) = server.paths.obstacle() {
        return Err(Error::new(
            Code::Failed,
            obstacle,
            "the pane is as it was; close it afterwards",
        ));
    }
    owner.close().await
}

pub(super) async fn report_session(server: Shared, params: ReportSession) -> Answer<PaneView> {
    let pane = server.pane(server.find(&params.pane)?)?;
    let (agents, agent) = (server.agents(), super::agents::named(&server, &params.agent)?.id);
    let own = pane.agent.as_ref().map(|it| &it.profile).filter(|profile| profile.id == agent);
    let adapter = agents.named(&agent, own.map_or("", |profile| &profile.binary));
    let Some(adapter) = adapter.filter(|it| it.is_conversation_id(&params.conversation)) else {
        let message = format!(
            "{:?} is not the id of a {agent} conversation",
            text::one_line(&params.conversation)
        );
        return Err(Error::new(Code::Usage, message, "give the whole id, as the agent shows it"));
    };
    let is_one_off =
        pane.agent.is_none() && agents.of_binary(&pane.launch.program_name()).is_some();
    if !pane.can_host(&agent) || is_one_off {
        let message = format!("{} holds no conversation with {agent}", pane.label());
        return Err(Error::new(Code::Failed, message, "name the pane in which that agent runs"));
    }
    crate::panes::resuming::require_free(&server, pane.id, &agent, &params.conversation)?;
    server.store.record(pane.id, Record::Introduced { agent: adapter.profile() }).await?;
    let identified =
        Record::Identified { agent, conversation: params.conversation, origin: Origin::Report };
    server.store.record(pane.id, identified).await?;
    server.view(pane.id)
}
