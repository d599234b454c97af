//! Listing, naming and closing panes.

use rekindle_model::{Host, Origin, PaneId, Record, text};
use rekindle_pane::store::Claim;
use rekindle_protocol::methods::{ClosePane, ListPanes, RenamePane, ReportSession, ShowPane};
use rekindle_protocol::view::PaneView;
use rekindle_protocol::{Code, Error};
use tokio::sync::OwnedMutexGuard;

use super::{Answer, to_the_end};
use crate::background::in_background;
use crate::server::Shared;
use crate::state::State;
use crate::{archiving, effects, fold, hosts, supervise};

const LONGEST_NAME: usize = 64;

pub(super) async fn list(server: Shared, _: ListPanes) -> Answer<Vec<PaneView>> {
    Ok(server.state().all_views())
}

pub(super) async fn show(server: Shared, params: ShowPane) -> Answer<PaneView> {
    let caught_up = hosts::catch_up_if_reachable(&server, &params.pane).await;
    let known = server.state().view_anywhere(&params.pane);
    match (caught_up, known) {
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

pub(super) async fn rename(server: Shared, params: RenamePane) -> Answer<PaneView> {
    let mut state = server.state();
    let id = state.find(&params.pane)?;
    check_name(&state, &params.name, Some(id))?;
    state.rename(id, params.name)?;
    Ok(state.slot(id)?.view())
}

pub(super) fn check_name(state: &State, name: &str, owner: Option<PaneId>) -> Answer<()> {
    let is_plain =
        (1..=LONGEST_NAME).contains(&name.chars().count()) && text::printable(name) == name;
    let is_abroad = Host::split(name).is_some_and(|(host, _)| state.mirrors.contains_key(&host));
    if !is_plain
        || is_abroad
        || name == "."
        || name.starts_with('-')
        || name.parse::<PaneId>().is_ok()
    {
        let hint = format!(
            "use up to {LONGEST_NAME} printable characters that do not look like an id or a flag"
        );
        return Err(Error::new(
            Code::Usage,
            format!("{:?} cannot be a pane's name", text::one_line(name)),
            hint,
        ));
    }
    match state.find(name) {
        Ok(other) if Some(other) != owner => {
            let hint = format!("choose another name, or `rekindle close {other}` first");
            Err(Error::new(
                Code::NameTaken,
                format!("pane {other} is already called {name:?}"),
                hint,
            ))
        }
        _ => Ok(()),
    }
}

pub(super) async fn close(server: Shared, params: ClosePane) -> Answer<()> {
    let id = server.find(&params.pane)?;
    // Its program would be ended with no record of why, and come back at the next start.
    if let Some(obstacle) = server.paths.obstacle() {
        return Err(Error::new(
            Code::Failed,
            obstacle,
            "the pane is as it was; close it afterwards",
        ));
    }
    to_the_end(async move { close_pane(&server, id, server.keeping(id).await?).await }).await
}

pub(super) async fn close_pane(
    server: &Shared,
    id: PaneId,
    _keeping: OwnedMutexGuard<()>,
) -> Answer<()> {
    supervise::stop_keepers(server, &[id]).await?;
    server.state().remove(id)?;
    in_background(archiving::sweep(server.clone()));
    let removed = server.files.pane(id).remove();
    effects::sweep_claims(server);
    removed.map_err(|cause| Error::failed("delete the pane's history", cause))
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
    let is_one_off = pane.agent.is_none() && agents.of_binary(&pane.launch.executable).is_some();
    if !pane.can_host(&agent) || is_one_off {
        let message = format!("{} holds no conversation with {agent}", pane.label());
        return Err(Error::new(Code::Failed, message, "name the pane in which that agent runs"));
    }
    if let Some(other) =
        Claim::new(&server.files, &agent, &params.conversation).running_outside(Some(pane.id))
    {
        let message = format!("conversation {} is running in pane {other}", params.conversation);
        return Err(Error::new(
            Code::AlreadyRunning,
            message,
            "check the id, or close that pane first",
        ));
    }
    fold::record(&server, pane.id, &Record::Introduced { agent: adapter.profile() })?;
    let identified =
        Record::Identified { agent, conversation: params.conversation, origin: Origin::Report };
    fold::record(&server, pane.id, &identified)?;
    server.view(pane.id)
}
