//! Gathers what is known of a pane's open requests.

use std::time::Duration;

use rekindle_model::answering::{Accounts, Offer};
use rekindle_model::{Decision, DecisionId, Pane, PaneId};
use rekindle_os::{clock, process};
use rekindle_protocol::view::PaneView;
use tokio::time::timeout;

use crate::Answer;
use crate::server::Shared;

/// A dialog is recognised at most this long after its request has been told of.
const RECOGNISED_WITHIN: Duration = Duration::from_secs(2);

pub(super) fn offer(server: &Shared, pane: &Pane, decision: &Decision) -> Offer {
    let files = server.files.pane(pane.id).accounts();
    let accounts = Accounts {
        hook: decision.hook_account.and_then(|it| files.read(it)),
        screen: decision.screen_account.and_then(|it| files.read(it)),
        calls: pane.status.started_calls().filter_map(|it| files.read(it)).collect(),
        hook_waits: hook_waits(decision),
        takes_prompts: pane.is_agent_running() && !pane.status.is_yet_to_work(),
    };
    Offer::of(decision, accounts)
}

fn hook_waits(decision: &Decision) -> bool {
    decision.waiter.as_ref().is_some_and(process::is_alive)
}

/// Waits, for at most `patience`, until there is a way to answer that decision or it is over.
pub(super) async fn until_reachable(
    server: &Shared,
    id: PaneId,
    decision: DecisionId,
    patience: Duration,
) {
    let has_rules = |pane: &Pane| server.adapter_of(pane).is_some_and(|it| it.has_screen_rules());
    let is_unseen = |it: &Decision| it.id == decision && !it.is_shown() && !hook_waits(it);
    let is_reachable =
        |pane: &Pane| !(pane.status.decisions().iter().any(is_unseen) && has_rules(pane));
    _ = timeout(patience, server.until(id, |pane| is_reachable(pane).then_some(()))).await;
}

/// A pane's view, with the whole of each request.
pub(crate) async fn whole_view(server: &Shared, id: PaneId) -> Answer<PaneView> {
    let pane = server.pane(id)?;
    // A script that reads a request as soon as it is open must not find that it has no answers.
    if let Some(first) = pane.status.decisions().first() {
        let age = Duration::from_secs(clock::now().abs_diff(pane.news.since));
        until_reachable(server, id, first.id, RECOGNISED_WITHIN.saturating_sub(age)).await;
    }
    let pane = server.pane(id)?;
    let mut view = pane.view();
    for (shown, decision) in view.decisions.iter_mut().zip(pane.status.decisions()) {
        shown.complete(offer(server, &pane, decision));
    }
    Ok(view)
}
