//! Prompts, and interrupting the turns that they begin.

use std::time::{Duration, Instant};

use rekindle_agents::composer;
use rekindle_model::typing::{Needs, Prompt, Sender};
use rekindle_protocol::methods::{
    self, Continue, ContinueAt, FixTask, Fixing, Interrupt, QueuePrompt, Submitted, TakenBack,
    UnqueuePrompt,
};
use rekindle_protocol::view::{Attachment, PaneView};
use rekindle_protocol::{Code, Error};

use crate::panes::Owner;
use crate::server::Shared;
use crate::{Answer, attachments, tasks};

const LONGEST_KEY: usize = 128;

pub(super) async fn prompt(server: Shared, params: methods::Prompt) -> Answer<Submitted> {
    let owner = Owner::find(&server, &params.pane)?;
    let files = attachments::claim(&server, params.attachments).await?;
    let prompt = checked(params.key, &params.text, files, caller(params.timeout_ms))?;
    let has_agent = owner.pane()?.addressee().is_some();
    if !has_agent && !prompt.attachments.is_empty() {
        let message = format!("{} has no agent to take a file; nothing was typed", owner.id);
        return Err(Error::new(Code::NotRunning, message, "start one there first"));
    }
    let needs = if has_agent { Needs::Agent } else { Needs::Terminal };
    owner.give(Prompt { needs, replaces_draft: params.replace, ..prompt }).await
}

pub(super) async fn go_on(server: Shared, params: Continue) -> Answer<Submitted> {
    Owner::find(&server, &params.pane)?.go_on(caller(params.timeout_ms)).await
}

pub(super) async fn go_on_at(server: Shared, params: ContinueAt) -> Answer<PaneView> {
    let owner = Owner::find(&server, &params.pane)?;
    owner.go_on_at(params.at).await?;
    server.view(owner.id)
}

pub(super) async fn queue(server: Shared, params: QueuePrompt) -> Answer<PaneView> {
    let owner = Owner::find(&server, &params.pane)?;
    let files = attachments::claim(&server, params.attachments).await?;
    let prompt = checked(Some(params.key), &params.text, files, Sender::Queue)?;
    owner
        .queue(Prompt { replaces_draft: params.replace, ..prompt }, params.sender.as_deref())
        .await?;
    server.view(owner.id)
}

pub(super) async fn fix_task(server: Shared, mut params: FixTask) -> Answer<Fixing> {
    let key = params.key.take().unwrap_or_else(|| uuid::Uuid::new_v4().to_string());
    let sender = params.sender.take();
    let (prompt, pane) = tasks::prompt_for(&server, params).await?;
    if let Some(pane) = pane {
        let (pane, text) = (pane.to_string(), prompt.clone());
        queue(server, QueuePrompt { pane, text, key, sender, ..QueuePrompt::default() }).await?;
    }
    Ok(Fixing { pane, prompt })
}

pub(super) async fn unqueue(server: Shared, params: UnqueuePrompt) -> Answer<TakenBack> {
    let taken = Owner::find(&server, &params.pane)?.take_back(checked_key(params.key)?).await?;
    // The text goes back to its user even if a file has been deleted.
    _ = attachments::renew(&server, &taken.attachments).await;
    Ok(taken)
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

fn checked(
    key: Option<String>,
    text: &str,
    attachments: Vec<Attachment>,
    sender: Sender,
) -> Answer<Prompt> {
    let key = checked_key(key.unwrap_or_else(|| uuid::Uuid::new_v4().to_string()))?;
    let text = composer::submittable(text);
    if text.is_empty() && attachments.is_empty() {
        Err(Error::new(Code::Usage, "the prompt is empty", "give some text"))
    } else if composer::is_command(text.trim_start()) && !attachments.is_empty() {
        // After `!`, a file's path would be run.
        let message = "a command that starts with / or ! takes no files";
        Err(Error::new(Code::Usage, message, "send them with a prompt of their own"))
    } else {
        Ok(Prompt { attachments, ..Prompt::new(key, text, sender) })
    }
}

fn checked_key(key: String) -> Answer<String> {
    let too_long = || Error::new(Code::Usage, "the key is too long", "use a UUID");
    (key.len() <= LONGEST_KEY).then_some(key).ok_or_else(too_long)
}
