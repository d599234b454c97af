//! `pane.prompt` and `pane.continue`: gives an agent some text exactly once, by itself, and never in a dialog.

pub(super) mod queue;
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
use crate::db::{Durability, Fate};
use crate::link::Link;
use crate::server::Shared;

/// How long an agent gets to show that it has reacted to a key.
const REACTION: Duration = Duration::from_secs(1);
const LONGEST_KEY: usize = 128;

struct Errand {
    text: String,
    key: Option<String>,
    /// If the agent leaves meanwhile, its shell must not get the text.
    is_for_agent: bool,
    /// Whether the text still applies, once the agent is ready for it.
    check: fn(&Pane) -> Answer<()>,
}

impl Errand {
    fn to_continue() -> Self {
        Self {
            text: CONTINUE.to_owned(),
            key: None,
            is_for_agent: true,
            check: require_interruption,
        }
    }
}

pub(super) async fn prompt(server: Shared, params: Prompt) -> Answer<Submitted> {
    let (id, text) = (server.find(&params.pane)?, checked(&params.text, params.key.as_deref())?);
    let is_for_agent = server.pane(id)?.shown_agent().is_some();
    give(
        server,
        id,
        Errand { text, key: params.key, is_for_agent, check: |_| Ok(()) },
        params.timeout_ms,
    )
    .await
}

/// As it will be typed.
fn checked(text: &str, key: Option<&str>) -> Answer<String> {
    if key.is_some_and(|key| key.len() > LONGEST_KEY) {
        return Err(Error::new(Code::Usage, "the key is too long", "use a UUID"));
    }
    let empty = || {
        Error::new(
            Code::Usage,
            "the prompt is empty",
            "give some text; `rekindle keys` presses Enter",
        )
    };
    Some(composer::submittable(text)).filter(|it| !it.is_empty()).ok_or_else(empty)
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
    Errand { text, key, is_for_agent, check }: Errand,
    timeout_ms: Option<u64>,
) -> Answer<Submitted> {
    let deadline = timeout_ms.and_then(|ms| Instant::now().checked_add(Duration::from_millis(ms)));
    let left_ms = move || Some(deadline?.duration_since(Instant::now()).as_millis() as u64);
    let awaited = "the agent to be ready; nothing was typed";
    let fate = || key.as_ref().map_or(Ok(None), |key| server.state().db.prompt(id, key));
    // A later prompt may hold the lock for a whole turn.
    if let Some(Fate::Over(outcome)) = fate()? {
        return outcome;
    }
    let prompting = server.state().slot(id)?.prompting.clone();
    let mut last_prompt =
        within(left_ms(), awaited, async { Ok(prompting.lock_owned().await) }).await?;
    let (begun, (pane, link)) = match fate()? {
        Some(Fate::Over(outcome)) => return outcome,
        Some(Fate::Typing(turn)) => {
            (Some(turn), (server.pane(id)?, Link::require(&server, id).await?))
        }
        None => {
            let follows_command = composer::is_command(&last_prompt);
            let ready = ready::until_ready(&server, id, is_for_agent, follows_command);
            (None, within(left_ms(), awaited, ready).await?)
        }
    };
    check(&pane)?;
    to_the_end(async move {
        let note = |fate| match &key {
            Some(key) => {
                server.state().commit(Durability::Synced, |db| db.save_prompt(id, key, &fate))
            }
            None => Ok(()),
        };
        let (agent, process) = (adapter(&server, &pane), pane.agent_process().cloned());
        let mut submission = Submission { server: server.clone(), id, agent, process, link };
        let outcome = match begun {
            Some(turn) => submission.take_up(&text, turn, deadline).await,
            None => {
                submission.make_room(&last_prompt).await?;
                *last_prompt = text.chars().take(submit::LONGEST_REMEMBERED).collect();
                let turn = server.pane(id)?.status.turns + 1;
                // A prompt that a dead server left half typed would take this turn for its own.
                let (cut, failed) = (Fate::Typing(turn), Fate::Over(Err(submit::cut_short())));
                log(server
                    .state()
                    .commit(Durability::Synced, |db| db.replace_fates(id, &cut, &failed)));
                note(Fate::Typing(turn))?;
                submission.submit(text, turn, deadline).await
            }
        };
        log(note(Fate::Over(outcome.clone())));
        outcome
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
