//! `pane.prompt` and `pane.continue`: gives an agent some text exactly once, by itself, and never in a dialog.

mod ready;
mod submit;

use std::time::Duration;

use rekindle_agents::{Adapter, composer};
use rekindle_model::{CONTINUE, Pane, PaneId};
use rekindle_protocol::methods::{Continue, Prompt, Submitted};
use rekindle_protocol::{Code, Error};
use tokio::time::Instant;

use self::submit::Submission;
use super::{Answer, to_the_end, within};
use crate::server::Shared;

/// How long an agent gets to show that it has reacted to a key.
const REACTION: Duration = Duration::from_secs(1);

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
    give(server, id, text, params.timeout_ms, |_| Ok(())).await
}

pub(super) async fn go_on(server: Shared, params: Continue) -> Answer<Submitted> {
    let id = server.find(&params.pane)?;
    require_interruption(&server.pane(id)?)?;
    give(server, id, CONTINUE.to_owned(), params.timeout_ms, require_interruption).await
}

/// For a task. If its agent cannot be told, its user is.
pub(crate) async fn continue_unasked(server: Shared, id: PaneId) -> Answer<()> {
    let given = give(server.clone(), id, CONTINUE.to_owned(), None, require_interruption).await;
    let pane = server.pane(id)?;
    if given.is_err() && pane.is_interrupted() && pane.is_agent_running() {
        server.state().notify(Some(id), &pane.interruption_notice())?;
    }
    Ok(())
}

fn require_interruption(pane: &Pane) -> Answer<()> {
    let message = || format!("{} has no interrupted turn; nothing was typed", pane.label());
    let hint = "`rekindle prompt` gives it a new one";
    pane.is_interrupted()
        .then_some(())
        .ok_or_else(|| Error::new(Code::NotInterrupted, message(), hint))
}

/// `check` says whether the text still applies, once the agent is ready for it.
async fn give(
    server: Shared,
    id: PaneId,
    text: String,
    timeout_ms: Option<u64>,
    check: fn(&Pane) -> Answer<()>,
) -> Answer<Submitted> {
    let deadline = timeout_ms.and_then(|ms| Instant::now().checked_add(Duration::from_millis(ms)));
    let prompting = server.state().slot(id)?.prompting.clone();
    let ready =
        async { Ok((prompting.lock_owned().await, ready::until_ready(&server, id).await?)) };
    let (mut last_prompt, (pane, link)) =
        within(timeout_ms, "the agent to be ready; nothing was typed", ready).await?;
    check(&pane)?;
    to_the_end(async move {
        let (agent, process) = (adapter(&server, &pane), pane.agent_process().cloned());
        let mut submission = Submission { server, id, agent, process, link };
        submission.make_room(&last_prompt).await?;
        *last_prompt = text.chars().take(submit::LONGEST_REMEMBERED).collect();
        submission.submit(text, deadline).await
    })
    .await
}

fn adapter(server: &Shared, pane: &Pane) -> Option<Adapter> {
    pane.shown_agent().map(|agent| server.agents().of(&agent.profile))
}

/// Whether anything tells us of the pane's turns.
fn has_turns(pane: &Pane) -> bool {
    pane.status.has_reports()
        || pane.agent.as_ref().is_some_and(|agent| agent.armed || agent.process.is_some())
}
