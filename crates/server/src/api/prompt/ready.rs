//! Waiting until an agent can take a prompt.

use std::time::Duration;

use rekindle_agents::Adapter;
use rekindle_agents::screen::{self, Focus};
use rekindle_model::{Agent, Lifecycle, Outcome, Pane, PaneId, Phase};
use rekindle_protocol::stream::Typing;
use rekindle_protocol::{Code, Error};
use rekindle_terminal::{Screen, Switches};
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

/// Its first hook, its input box or its idle screen has not come, so it is likelier still loading
/// than redesigned. OpenCode drops what is typed until then.
const STILL_AND_UNSEEN: Duration = Duration::from_secs(45);

/// How long Gemini CLI lets a hook run, unless the hook says otherwise.
const SLOWEST_HOOK: Duration = Duration::from_secs(60);
/// From leaving one conversation to announcing the next, which ends the wait.
const SLOWEST_SWITCH: Duration = Duration::from_secs(6);

const FOCUS_GAINED: &str = "\x1b[I";

/// `None` while the pane is starting or working.
fn readiness(pane: &Pane, is_for_agent: bool) -> Option<Answer<Pane>> {
    // An agent whose first hook fires at launch is not up until it has said something.
    let is_silent = pane.status.lifecycle() == Lifecycle::Unknown && should_announce_itself(pane);
    match pane.phase {
        Phase::Held(_) | Phase::Stopped | Phase::Exited(_) => Some(Err(not_running(pane))),
        // The shell would run the text as a command.
        _ if pane.guest_hold().is_some() || (is_for_agent && pane.shown_agent().is_none()) => {
            Some(Err(not_running(pane)))
        }
        _ if !pane.is_agent_running()
            || is_silent
            || !pane.unsaved.is_empty()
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
    follows_command: bool,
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
        let listening = async {
            if has_taken_turn(&pane) && !pane.status.has_reports() {
                until_wound_down(&pane, agent.as_ref(), &mut link, follows_command).await;
            }
            until_listening(&pane, agent.as_ref(), &mut link).await
        };
        tokio::select! {
            biased;
            _ = moved_on => {}
            result = listening => return result.map(|()| (pane.clone(), link)),
        }
    }
}

/// Hooks tell that a turn is over, but not of what keeps the agent busy after it. Each wait has a
/// limit, since a screen may look busy for good.
async fn until_wound_down(
    pane: &Pane,
    agent: Option<&Adapter>,
    link: &mut Link,
    follows_command: bool,
) {
    // Gemini CLI refuses commands while the user's own hooks outlast ours.
    let hooks_end = async {
        while shows_work(agent, &link.screen)
            && matches!(timeout(STILL, link.next_frame()).await, Ok(Ok(_)))
        {}
    };
    _ = timeout(SLOWEST_HOOK, hooks_end).await;
    // On a busy machine, it still shows its box when a command has begun, and would drop the text.
    if pane.agent.as_ref().is_some_and(Agent::is_between_conversations) {
        sleep(SLOWEST_SWITCH).await;
    } else if follows_command {
        let_settle(link).await;
    }
}

/// For an agent that is not known to be busy, which is not always the same as ready.
async fn until_listening(pane: &Pane, agent: Option<&Adapter>, link: &mut Link) -> Answer<()> {
    // Gemini CLI takes the cursor out of its box, and so hides a draft, while the user looks away.
    if lacks_box(agent, &link.screen) && link.screen.modes.switches.contains(Switches::FOCUS) {
        link.type_in(Typing::Text(FOCUS_GAINED.to_owned()), true).await?;
    }
    if pane.status.prompt_is_due {
        sleep(LAUNCH_PROMPT).await;
    }
    // Claude Code puts an interrupted prompt back in its box a moment after it reports `idle`.
    if matches!(pane.status.last_ended(), Some((_, Outcome::Interrupted))) {
        let_settle(link).await;
    }
    // Gemini CLI also takes its box away while it runs a command, and drops what is typed meanwhile.
    let has_loaded = has_taken_turn(pane) || pane.status.has_reports();
    if !has_turns(pane) || (has_loaded && !lacks_box(agent, &link.screen)) {
        return Ok(());
    }
    // Only a still screen counts: in a half-drawn one, the cursor may seem to be in a box.
    while let Ok(frame) = timeout(stillness(pane, agent, &link.screen), link.next_frame()).await {
        frame?;
    }
    if lacks_box(agent, &link.screen) { Err(no_box(pane.id)) } else { Ok(()) }
}

/// Gives up on a screen that keeps drawing.
async fn let_settle(link: &mut Link) {
    _ = timeout(STILL_AND_SILENT, link.until_still(STILL)).await;
}

/// It may show a picker that no screen rule knows, where Enter would choose something.
fn no_box(id: PaneId) -> Error {
    let hint = format!(
        "look with `rekindle read {id}`; `rekindle send {id} --paste TEXT` types without this check"
    );
    Error::new(Code::NotSubmitted, "nothing was typed, because the agent shows no input box", hint)
}

fn lacks_box(agent: Option<&Adapter>, screen: &Screen) -> bool {
    agent.is_some_and(Adapter::keeps_cursor_in_box)
        && screen::focus(screen, agent) == Focus::Unknown
}

fn shows_work(agent: Option<&Adapter>, screen: &Screen) -> bool {
    agent.is_some_and(|agent| agent.sight(screen, &screen.lines).lifecycle == Lifecycle::Working)
}

/// How long `screen` has to stay as it is, before the agent counts as ready.
fn stillness(pane: &Pane, agent: Option<&Adapter>, screen: &Screen) -> Duration {
    let is_heard = pane.agent.as_ref().is_some_and(Agent::heard_hook);
    let is_vouched_for = is_heard
        && screen.modes.switches.contains(Switches::BRACKETED_PASTE)
        && !agent.is_some_and(|agent| agent.is_loading(screen));
    let is_unseen =
        pane.status.lifecycle() == Lifecycle::Unknown && agent.is_some_and(Adapter::shows_idle);
    if lacks_box(agent, screen) || (should_announce_itself(pane) && !is_heard) {
        STILL_AND_UNSEEN
    } else if is_vouched_for {
        STILL
    } else if is_unseen {
        STILL_AND_UNSEEN
    } else {
        STILL_AND_SILENT
    }
}

fn has_taken_turn(pane: &Pane) -> bool {
    matches!(pane.status.lifecycle(), Lifecycle::Done | Lifecycle::Failed)
}

fn should_announce_itself(pane: &Pane) -> bool {
    pane.agent.as_ref().is_some_and(|agent| agent.armed && agent.profile.announces_itself)
}
