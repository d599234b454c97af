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
use crate::background::log;
use crate::db::Durability;
use crate::server::Shared;

/// How long an agent gets to show that it has reacted to a key.
const REACTION: Duration = Duration::from_secs(1);
const LONGEST_KEY: usize = 128;

struct Errand {
    text: String,
    key: Option<String>,
    /// Whether the text still applies, once the agent is ready for it.
    check: fn(&Pane) -> Answer<()>,
}

impl Errand {
    fn to_continue() -> Self {
        Self { text: CONTINUE.to_owned(), key: None, check: require_interruption }
    }
}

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
    if params.key.as_ref().is_some_and(|key| key.len() > LONGEST_KEY) {
        return Err(Error::new(Code::Usage, "the key is too long", "use a UUID"));
    }
    let has_key = params.key.is_some();
    let given =
        give(server, id, Errand { text, key: params.key, check: |_| Ok(()) }, params.timeout_ms);
    if has_key { to_the_end(given).await } else { given.await }
}

pub(super) async fn go_on(server: Shared, params: Continue) -> Answer<Submitted> {
    let id = server.find(&params.pane)?;
    require_interruption(&server.pane(id)?)?;
    give(server, id, Errand::to_continue(), params.timeout_ms).await
}

/// For a task. If its agent cannot be told, its user is.
pub(crate) async fn continue_unasked(server: Shared, id: PaneId) -> Answer<()> {
    let given = give(server.clone(), id, Errand::to_continue(), None).await;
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

async fn give(
    server: Shared,
    id: PaneId,
    Errand { text, key, check }: Errand,
    timeout_ms: Option<u64>,
) -> Answer<Submitted> {
    let deadline = timeout_ms.and_then(|ms| Instant::now().checked_add(Duration::from_millis(ms)));
    let left_ms = || Some(deadline?.duration_since(Instant::now()).as_millis() as u64);
    let awaited = "the agent to be ready; nothing was typed";
    // A later prompt may hold the lock for a whole turn.
    if let Some(Some(outcome)) = earlier(&server, id, key.as_deref())? {
        return outcome;
    }
    let prompting = server.state().slot(id)?.prompting.clone();
    let mut last_prompt =
        within(left_ms(), awaited, async { Ok(prompting.lock_owned().await) }).await?;
    if let Some(outcome) = earlier(&server, id, key.as_deref())? {
        return outcome.unwrap_or_else(|| Err(cut_short()));
    }
    let (pane, link) = within(left_ms(), awaited, ready::until_ready(&server, id)).await?;
    check(&pane)?;
    to_the_end(async move {
        let note = |outcome| match &key {
            Some(key) => {
                server.state().commit(Durability::Synced, |db| db.save_prompt(id, key, &outcome))
            }
            None => Ok(()),
        };
        let (agent, process) = (adapter(&server, &pane), pane.agent_process().cloned());
        let mut submission = Submission { server: server.clone(), id, agent, process, link };
        submission.make_room(&last_prompt).await?;
        *last_prompt = text.chars().take(submit::LONGEST_REMEMBERED).collect();
        note(None)?;
        let outcome = submission.submit(text, deadline).await;
        log(note(Some(outcome.clone())));
        outcome
    })
    .await
}

fn earlier(
    server: &Shared,
    id: PaneId,
    key: Option<&str>,
) -> Answer<Option<Option<Answer<Submitted>>>> {
    Ok(key.map_or(Ok(None), |key| server.state().db.prompt(id, key))?)
}

fn cut_short() -> Error {
    let message = "the server ended while it typed this prompt, so it was not typed again";
    Error::new(Code::NotSubmitted, message, "look whether it arrived, or is still in the input box")
}

fn adapter(server: &Shared, pane: &Pane) -> Option<Adapter> {
    pane.shown_agent().map(|agent| server.agents().of(&agent.profile))
}

/// Whether anything tells us of the pane's turns.
fn has_turns(pane: &Pane) -> bool {
    pane.status.has_reports()
        || pane.agent.as_ref().is_some_and(|agent| agent.armed || agent.process.is_some())
}
