//! `pane.prompt`: gives an agent some text exactly once, by itself, and never in a dialog.

mod ready;
mod submit;

use std::time::Duration;

use rekindle_agents::{Adapter, composer};
use rekindle_model::Pane;
use rekindle_protocol::methods::{Prompt, Submitted};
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
    let deadline =
        params.timeout_ms.and_then(|ms| Instant::now().checked_add(Duration::from_millis(ms)));
    let prompting = server.state().slot(id)?.prompting.clone();
    let ready =
        async { Ok((prompting.lock_owned().await, ready::until_ready(&server, id).await?)) };
    let (mut last_prompt, (pane, link)) =
        within(params.timeout_ms, "the agent to be ready; nothing was typed", ready).await?;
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
