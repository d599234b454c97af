//! `pane.prompt`: gives an agent some text exactly once, and never while a dialog is open.

use std::time::Duration;

use rekindle_agents::composer;
use rekindle_model::{Lifecycle, Pane, PaneId, Phase};
use rekindle_protocol::methods::{Prompt, Submitted};
use rekindle_protocol::stream::Typing;
use rekindle_protocol::{Code, Error};
use rekindle_terminal::Switches;
use tokio::time::{Instant, sleep, timeout};

use super::{Answer, to_the_end, within};
use crate::fold;
use crate::link::{Link, blocked, not_running};
use crate::server::Shared;

/// An agent reports `idle` a moment before it takes up the prompt that it was launched with.
const LAUNCH_PROMPT: Duration = Duration::from_secs(3);
/// With no status to go by, an agent is ready once its screen has been still for this long,
const STILL: Duration = Duration::from_secs(1);
/// or for this long if it has not even asked for pastes.
const STILL_AND_SILENT: Duration = Duration::from_secs(5);
/// How long a paste may take to show, and the pause that says it has.
const PASTE_SHOWS: Duration = Duration::from_millis(500);
const PASTE_SETTLES: Duration = Duration::from_millis(50);
/// After each Enter, how long to wait for the turn to begin. An agent may ignore an Enter that
/// comes soon after a paste; one more in an empty box does nothing.
const ENTER_WAITS: [Duration; 4] = [
    Duration::from_secs(2),
    Duration::from_secs(2),
    Duration::from_secs(3),
    Duration::from_secs(5),
];

pub(super) async fn prompt(server: Shared, params: Prompt) -> Answer<Submitted> {
    let id = server.find(&params.pane)?;
    let text = composer::submittable(&params.text);
    if text.is_empty() {
        return Err(Error::new(
            Code::Usage,
            "the prompt is empty",
            "give some text; `rekindle keys` presses Enter",
        ));
    }
    let deadline =
        params.timeout_ms.and_then(|ms| Instant::now().checked_add(Duration::from_millis(ms)));
    let prompting = server.state().slot(id)?.prompting.clone();
    let ready = async { Ok((prompting.lock_owned().await, until_ready(&server, id).await?)) };
    let (our_turn, link) =
        within(params.timeout_ms, "the agent to be ready; nothing was typed", ready).await?;
    to_the_end(async move {
        let _our_turn = our_turn;
        submit(&server, id, link, text, deadline).await
    })
    .await
}

/// Whether anything tells us of the pane's turns.
fn has_turns(pane: &Pane) -> bool {
    pane.status.has_reports()
        || pane.agent.as_ref().is_some_and(|agent| agent.armed || agent.process.is_some())
}

/// `None` while the pane is starting or working.
fn readiness(pane: &Pane) -> Option<Answer<Pane>> {
    // An agent whose first hook fires at launch is not up until it has said something.
    let is_silent = pane.status.lifecycle() == Lifecycle::Unknown
        && pane
            .agent
            .as_ref()
            .is_some_and(|agent| agent.armed && agent.kind.adapter().announces_itself);
    match pane.phase {
        Phase::Held(_) | Phase::Stopped | Phase::Exited(_) => Some(Err(not_running(pane))),
        _ if !pane.is_running() || is_silent || pane.status.lifecycle() == Lifecycle::Working => {
            None
        }
        _ => Some(Ok(pane.clone())),
    }
}

async fn until_ready(server: &Shared, id: PaneId) -> Answer<Link> {
    loop {
        let pane = server.until(id, readiness).await??;
        let moved_on =
            server.until(id, |now| (now.status != pane.status || !now.is_running()).then_some(()));
        if let Some(decision) = &pane.status.decision {
            // The caller may have answered it a moment ago.
            timeout(STILL, moved_on).await.map_err(|_| blocked(id, &decision.prompt))??;
            continue;
        }
        let mut link = Link::require(server, id).await?;
        link.watch().await?;
        tokio::select! {
            biased;
            _ = moved_on => {}
            result = until_listening(&pane, &mut link) => return result.map(|()| link),
        }
    }
}

/// For an agent that is not known to be busy, which is not always the same as ready.
async fn until_listening(pane: &Pane, link: &mut Link) -> Answer<()> {
    let has_taken_turn = matches!(pane.status.lifecycle(), Lifecycle::Done | Lifecycle::Failed);
    if pane.status.prompt_is_due {
        sleep(LAUNCH_PROMPT).await;
    }
    if !has_turns(pane) || has_taken_turn || pane.status.has_reports() {
        return Ok(());
    }
    loop {
        let takes_pastes = link.screen.modes.switches.contains(Switches::BRACKETED_PASTE);
        let still = if takes_pastes { STILL } else { STILL_AND_SILENT };
        let Ok(frame) = timeout(still, link.next_frame()).await else { return Ok(()) };
        frame?;
    }
}

async fn submit(
    server: &Shared,
    id: PaneId,
    mut link: Link,
    text: String,
    deadline: Option<Instant>,
) -> Answer<Submitted> {
    let pane = server.pane(id)?;
    let (turn, is_command) = (pane.status.turns + 1, composer::is_command(&text));
    let submitted = |turn| Ok(Submitted { pane: id, turn, is_command });

    link.type_in(Typing::Paste(text), true).await?;
    let shown = async {
        let mut more = link.next_frame().await.is_ok();
        while more {
            more = matches!(timeout(PASTE_SETTLES, link.next_frame()).await, Ok(Ok(())));
        }
    };
    _ = timeout(PASTE_SHOWS, shown).await;

    for wait in ENTER_WAITS {
        press_enter(server, id, &mut link)
            .await
            .map_err(|error| left_in_box(id, &error.message))?;
        if !has_turns(&pane) {
            return submitted(None);
        }
        let has_begun = |now: &Pane| now.status.turns >= turn;
        let reacted = server.until(id, |now| (has_begun(now) || !now.is_running()).then_some(()));
        _ = timeout(if is_command { STILL } else { wait }, reacted).await;
        fold::catch_up(server, id)?;
        if has_begun(&server.pane(id)?) {
            return submitted(Some(turn));
        } else if is_command {
            // It may have opened a menu, in which another Enter would choose something.
            return submitted(None);
        } else if deadline.is_some_and(|deadline| deadline <= Instant::now()) {
            return Err(Error {
                code: Code::Timeout,
                ..left_in_box(id, "time ran out before a turn began")
            });
        }
    }
    Err(left_in_box(id, "the agent began no turn"))
}

/// The keeper knows of the dialogs that the terminal reports, and we of those that hooks do.
async fn press_enter(server: &Shared, id: PaneId, link: &mut Link) -> Answer<()> {
    fold::catch_up(server, id)?;
    let pane = server.pane(id)?;
    match &pane.status.decision {
        Some(decision) => Err(blocked(id, &decision.prompt)),
        None if !pane.is_running() => Err(not_running(&pane)),
        None => link.type_in(Typing::Keys(vec!["Enter".to_owned()]), true).await,
    }
}

fn left_in_box(id: PaneId, cause: &str) -> Error {
    let hint = format!(
        "do not send it again: look with `rekindle read {id}`, and submit with `rekindle keys {id} Enter`"
    );
    Error::new(Code::NotSubmitted, format!("the prompt is still in the input box: {cause}"), hint)
}
