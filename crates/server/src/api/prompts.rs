//! Prompts, and interrupting the turns that they begin.

use std::time::{Duration, Instant};

use rekindle_agents::composer;
use rekindle_model::CONTINUE;
use rekindle_model::text::one_line;
use rekindle_model::typing::{Needs, Prompt, Sender};
use rekindle_protocol::methods::{
    self, Continue, Interrupt, PaneText, QueuePrompt, Submitted, UnqueuePrompt,
};
use rekindle_protocol::view::{PaneView, Queued};
use rekindle_protocol::{Code, Error};

use crate::Answer;
use crate::panes::Owner;
use crate::server::Shared;

const LONGEST_KEY: usize = 128;

pub(super) async fn prompt(server: Shared, params: methods::Prompt) -> Answer<Submitted> {
    let owner = Owner::find(&server, &params.pane)?;
    let prompt = checked(params.key, &params.text, caller(params.timeout_ms))?;
    let needs = if owner.pane()?.shown_agent().is_some() { Needs::Agent } else { Needs::Terminal };
    owner.give(Prompt { needs, replaces_draft: params.replace, ..prompt }).await
}

pub(super) async fn go_on(server: Shared, params: Continue) -> Answer<Submitted> {
    let prompt = checked(None, CONTINUE, caller(params.timeout_ms))?;
    Owner::find(&server, &params.pane)?
        .give(Prompt { needs: Needs::InterruptedTurn, ..prompt })
        .await
}

pub(super) async fn queue(server: Shared, params: QueuePrompt) -> Answer<PaneView> {
    let owner = Owner::find(&server, &params.pane)?;
    let prompt = checked(Some(params.key), &params.text, Sender::Queue)?;
    let (key, sender) = (prompt.key.clone(), params.sender.as_deref().map(one_line));
    let view = Queued { key, text: one_line(&prompt.text), sender, problem: None };
    owner.queue(Prompt { replaces_draft: params.replace, ..prompt }, view).await?;
    server.view(owner.id)
}

pub(super) async fn unqueue(server: Shared, params: UnqueuePrompt) -> Answer<PaneText> {
    Ok(PaneText { text: Owner::find(&server, &params.pane)?.take_back(params.key).await? })
}

pub(super) async fn interrupt(server: Shared, params: Interrupt) -> Answer<()> {
    Owner::find(&server, &params.pane)?.interrupt().await
}

fn caller(timeout_ms: Option<u64>) -> Sender {
    let asked = Instant::now();
    Sender::Caller {
        asked,
        deadline: timeout_ms.and_then(|ms| asked.checked_add(Duration::from_millis(ms))),
    }
}

fn checked(key: Option<String>, text: &str, sender: Sender) -> Answer<Prompt> {
    let key = key.unwrap_or_else(|| uuid::Uuid::new_v4().to_string());
    let text = composer::submittable(text);
    if key.len() > LONGEST_KEY {
        Err(Error::new(Code::Usage, "the key is too long", "use a UUID"))
    } else if text.is_empty() {
        Err(Error::new(Code::Usage, "the prompt is empty", "give some text"))
    } else {
        Ok(Prompt::new(key, text, sender))
    }
}
