//! Waiting until an agent can take a prompt.

use std::time::Duration;

use rekindle_agents::Adapter;
use rekindle_model::{Agent, Lifecycle, Outcome, Pane, PaneId, Phase};
use rekindle_terminal::Switches;
use tokio::time::{sleep, timeout};

use super::{Answer, REACTION, adapter, has_turns};
use crate::link::{Link, blocked, not_running};
use crate::server::Shared;

/// An agent reports `idle` a moment before it takes up the prompt that it was launched with.
const LAUNCH_PROMPT: Duration = Duration::from_secs(3);
/// An agent that reports no status is ready once its screen has been still for this long,
const STILL: Duration = Duration::from_secs(1);
/// or for this long if no hook vouches for it either. Codex draws an input box before it has
/// decided whether to ask about trust.
const STILL_AND_SILENT: Duration = Duration::from_secs(6);

/// A rule should have known its idle screen, so it is likelier still loading than redesigned.
const STILL_AND_UNSEEN: Duration = Duration::from_secs(45);

/// `None` while the pane is starting or working.
fn readiness(pane: &Pane, is_for_agent: bool) -> Option<Answer<Pane>> {
    // An agent whose first hook fires at launch is not up until it has said something.
    let is_silent = pane.status.lifecycle() == Lifecycle::Unknown
        && pane.agent.as_ref().is_some_and(|agent| agent.armed && agent.profile.announces_itself);
    match pane.phase {
        Phase::Held(_) | Phase::Stopped | Phase::Exited(_) => Some(Err(not_running(pane))),
        // The shell would run the text as a command.
        _ if pane.guest_hold().is_some() || (is_for_agent && pane.shown_agent().is_none()) => {
            Some(Err(not_running(pane)))
        }
        _ if !pane.is_agent_running()
            || is_silent
            || pane.status.lifecycle() == Lifecycle::Working =>
        {
            None
        }
        _ => Some(Ok(pane.clone())),
    }
}

/// Returns the pane as it was then, and a link that watches its screen.
pub(super) async fn until_ready(
    server: &Shared,
    id: PaneId,
    is_for_agent: bool,
) -> Answer<(Pane, Link)> {
    loop {
        let pane = server.until(id, |pane| readiness(pane, is_for_agent)).await??;
        let has_moved = |now: &Pane| (&now.status, &now.agent) != (&pane.status, &pane.agent);
        let moved_on =
            server.until(id, |now| (has_moved(now) || !now.is_agent_running()).then_some(()));
        if let Some(decision) = pane.status.decisions().first() {
            // The caller may have answered it a moment ago.
            timeout(REACTION, moved_on).await.map_err(|_| blocked(id, &decision.prompt))??;
            continue;
        }
        let mut link = Link::require(server, id).await?;
        link.watch().await?;
        let agent = adapter(server, &pane);
        tokio::select! {
            biased;
            _ = moved_on => {}
            result = until_listening(&pane, agent.as_ref(), &mut link) => return result.map(|()| (pane.clone(), link)),
        }
    }
}

/// For an agent that is not known to be busy, which is not always the same as ready.
async fn until_listening(pane: &Pane, agent: Option<&Adapter>, link: &mut Link) -> Answer<()> {
    let has_taken_turn = matches!(pane.status.lifecycle(), Lifecycle::Done | Lifecycle::Failed);
    if pane.status.prompt_is_due {
        sleep(LAUNCH_PROMPT).await;
    }
    // Claude Code puts an interrupted prompt back in its box a moment after it reports `idle`.
    if matches!(pane.status.last_ended(), Some((_, Outcome::Interrupted))) {
        _ = timeout(STILL_AND_SILENT, link.until_still(STILL)).await;
    }
    if !has_turns(pane) || has_taken_turn || pane.status.has_reports() {
        return Ok(());
    }
    loop {
        let takes_pastes = link.screen.modes.switches.contains(Switches::BRACKETED_PASTE);
        let is_loading = agent.is_some_and(|agent| agent.is_loading(&link.screen));
        let is_vouched_for =
            takes_pastes && !is_loading && pane.agent.as_ref().is_some_and(Agent::heard_hook);
        let is_unseen =
            pane.status.lifecycle() == Lifecycle::Unknown && agent.is_some_and(Adapter::shows_idle);
        let still = match (is_vouched_for, is_unseen) {
            (true, _) => STILL,
            (false, false) => STILL_AND_SILENT,
            (false, true) => STILL_AND_UNSEEN,
        };
        let Ok(frame) = timeout(still, link.next_frame()).await else { return Ok(()) };
        frame?;
    }
}
