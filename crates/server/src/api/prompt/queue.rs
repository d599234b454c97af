//! Prompts that wait for their agent with no caller, such as those from a phone that has gone to sleep.

use rekindle_model::text::one_line;
use rekindle_model::{Attention, Notice, NoticeKind, Pane, PaneId, Phase};
use rekindle_protocol::methods::{PaneText, QueuePrompt, UnqueuePrompt};
use rekindle_protocol::view::{PaneView, Queued};
use rekindle_protocol::{Code, Error};

use super::{Answer, Errand, checked, give};
use crate::background::{in_background, log};
use crate::db::{DbResult, Durability, Fate, Writer};
use crate::hosts;
use crate::server::Shared;

const MOST_QUEUED: usize = 20;

pub(crate) async fn add(
    server: Shared,
    QueuePrompt { pane, text, key, sender }: QueuePrompt,
) -> Answer<PaneView> {
    let (id, text) = (server.find(&pane)?, checked(&text, Some(&key))?);
    let view = server.view(id)?;
    if view.queue.iter().any(|it| it.key == key) || server.state().db.prompt(id, &key)?.is_some() {
        return Ok(view);
    }
    if view.agent.is_none() {
        return Err(Error::new(
            Code::NotRunning,
            format!("{id} has no agent"),
            "start one there first",
        ));
    }
    if view.queue.len() >= MOST_QUEUED {
        let message = format!("{MOST_QUEUED} prompts wait for {id} already");
        return Err(Error::new(Code::TooLarge, message, "take some back, or wait"));
    }
    let queued = Queued {
        key,
        text: one_line(&text),
        sender: sender.as_deref().map(one_line),
        problem: None,
    };
    change(&server, id, |db| db.enqueue(id, &queued, &text))?;
    in_background(work(server.clone(), id));
    server.view(id)
}

pub(crate) async fn remove(
    server: Shared,
    UnqueuePrompt { pane, key }: UnqueuePrompt,
) -> Answer<PaneText> {
    let id = server.find(&pane)?;
    let is_typing = matches!(server.state().db.prompt(id, &key)?, Some(Fate::Typing(_)));
    let has_failed = server.view(id)?.queue.iter().any(|it| it.key == key && it.problem.is_some());
    let text = server.state().db.queued_text(id, &key)?.filter(|_| has_failed || !is_typing);
    let text = text.ok_or_else(|| {
        Error::new(Code::Failed, "that prompt no longer waits", "the agent may have it already")
    })?;
    change(&server, id, |db| db.dequeue(id, Some(&key)))?;
    Ok(PaneText { text })
}

/// On every machine that answers.
pub(crate) async fn remove_all_from(server: &Shared, sender: &str) {
    let panes = server.state().all_views();
    for pane in panes {
        for Queued { key, .. } in
            pane.queue.into_iter().filter(|it| it.sender.as_deref() == Some(sender))
        {
            let params = UnqueuePrompt { pane: PaneId::new(pane.id.number).to_string(), key };
            match pane.host.and_then(|host| server.hosts.link(host)) {
                Some(link) => _ = hosts::ask(link, params).await,
                None => _ = remove(server.clone(), params).await,
            }
        }
    }
}

/// For a server that starts.
pub(crate) fn take_up_queues(server: &Shared) {
    let waiting = server
        .state()
        .slots
        .values()
        .filter(|it| !it.findings.queue.is_empty())
        .map(|it| it.pane.id)
        .collect::<Vec<_>>();
    waiting.into_iter().for_each(|id| in_background(work(server.clone(), id)));
}

async fn work(server: Shared, id: PaneId) -> Answer<()> {
    let dequeuing = server.state().slot(id)?.dequeuing.clone();
    let _alone = dequeuing.lock().await;
    while let Some(next) = server.view(id)?.queue.into_iter().find(|it| it.problem.is_none()) {
        let text = server.state().db.queued_text(id, &next.key)?.unwrap_or_default();
        let given = tokio::select! {
            biased;
            taken_back = until_gone(&server, id, &next.key) => taken_back,
            given = give_patiently(&server, id, &next.key, &text) => given,
        };
        let Err(problem) = given else {
            change(&server, id, |db| db.dequeue(id, Some(&next.key)))?;
            continue;
        };
        let title = format!("{} did not get a prompt", server.pane(id)?.label());
        log(server.state().notify(
            Some(id),
            &Notice::new(NoticeKind::Message, Attention::Warning, &title, &problem.message),
        ));
        change(&server, id, |db| {
            db.enqueue(id, &Queued { problem: Some(problem), ..next }, &text)
        })?;
    }
    Ok(())
}

async fn give_patiently(server: &Shared, id: PaneId, key: &str, text: &str) -> Answer<()> {
    let must_wait = |pane: &Pane| {
        !pane.status.decisions().is_empty() || pane.phase == Phase::Stopped || server.is_stopping()
    };
    loop {
        server.until(id, |pane| (!must_wait(pane)).then_some(())).await?;
        let errand = Errand {
            text: text.to_owned(),
            key: Some(key.to_owned()),
            is_for_agent: true,
            check: |_| Ok(()),
        };
        match give(server.clone(), id, errand, None).await {
            Err(_)
                if must_wait(&server.pane(id)?) && server.state().db.prompt(id, key)?.is_none() => {
            }
            given => return given.map(drop),
        }
    }
}

async fn until_gone(server: &Shared, id: PaneId, key: &str) -> Answer<()> {
    let mut changes = server.changes();
    while server.state().slot(id)?.findings.queue.iter().any(|it| it.key == key) {
        _ = changes.changed().await;
    }
    Ok(())
}

fn change(
    server: &Shared,
    id: PaneId,
    edit: impl FnOnce(&Writer<'_>) -> DbResult<()>,
) -> Answer<()> {
    let mut state = server.state();
    state.commit(Durability::Synced, edit)?;
    let queue = state.db.queue(id)?;
    state.find_out(id, |findings| findings.queue = queue);
    Ok(())
}
