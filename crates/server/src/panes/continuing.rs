//! The part of an owner that takes up an unfinished turn, when it is asked to or its time has come.

use jiff::Zoned;
use rekindle_agents::setback::Moment;
use rekindle_model::continuing::{self, Due};
use rekindle_model::supervision::RETRY;
use rekindle_model::typing::{Needs, Prompt, Sender};
use rekindle_model::{Pane, Record};
use rekindle_os::clock;
use rekindle_protocol::methods::{self, Submitted};
use rekindle_protocol::{Code, Error, Remedy};
use tokio::io::Interest;

use super::{Owner, answering, lock};
use crate::background::{log, register};
use crate::{Answer, chat};

impl Owner {
    pub(crate) async fn go_on(&self, sender: Sender) -> Answer<Submitted> {
        if let Some(turn) = self.leave_limit_dialog().await? {
            return Ok(Submitted { pane: self.id, turn: Some(turn), is_command: false });
        }
        let prompt = Prompt::new(uuid::Uuid::new_v4().to_string(), self.words().await?, sender);
        self.give(Prompt { needs: Needs::UnfinishedTurn, ..prompt }).await
    }

    pub(crate) async fn go_on_at(&self, at: Option<i64>) -> Answer<()> {
        let pane = self.pane()?;
        if !pane.has_unfinished_turn() {
            return Err(nothing_to_continue(&pane));
        }
        let moment = |at| {
            let hint = "give a time within the next year";
            let unlikely = || Error::new(Code::Usage, "that time is too far from now", hint);
            Moment::new(at, &Zoned::now()).ok_or_else(unlikely)
        };
        self.record(Record::ContinueAt { at: at.map(moment).transpose()? }).await
    }

    /// Returns the turn's number, if the dialog had an entry that goes on with it.
    async fn leave_limit_dialog(&self) -> Answer<Option<u64>> {
        let pane = self.pane()?;
        let Some(dialog) = pane.limit_dialog() else { return Ok(None) };
        let agent = self.server.adapter_of(&pane).unwrap_or_default();
        let retry =
            agent.retry_option().filter(|label| dialog.options.iter().any(|it| it == label));
        let answer = methods::Answer {
            pane: self.id.to_string(),
            decision: Some(dialog.id),
            choice: retry.unwrap_or("deny").to_owned(),
            ..methods::Answer::default()
        };
        answering::answer(self.server.clone(), answer).await?;
        Ok(retry.map(|_| pane.status.turns))
    }

    async fn words(&self) -> Answer<String> {
        let pane = self.pane()?;
        let mut said =
            match self.server.adapter_of(&pane).is_some_and(|it| it.forgets_failed_prompt()) {
                true => chat::said_by_user(&self.server, self.id, None).await.unwrap_or_default(),
                false => Vec::new(),
            };
        Ok(continuing::words(&pane, said.pop().as_ref().map(|it| it.text.as_str())))
    }

    /// The prompt is stored before the record, so that a crash between them loses nothing.
    async fn carry_out(&self, due: Due) -> Answer<()> {
        if let Due::GoOn(at) = due {
            // The prompt waits for a dialog that could not be left.
            let turn = self.leave_limit_dialog().await.inspect_err(|it| tracing::warn!("{it}"));
            if turn.ok().flatten().is_none() {
                let turn = self.pane()?.unfinished_turn();
                self.queue(continuing::queued(self.words().await?, turn, at), None).await?;
            }
        }
        self.record(Record::Waited { until: due.at() }).await
    }
}

/// Runs until the pane is closed.
pub(super) async fn follow(owner: &Owner) -> Answer<()> {
    let mut changes = owner.pane()?.changed.subscribe();
    loop {
        changes.mark_unchanged();
        let Some(due) = Due::of(&*owner.pane()?) else {
            _ = changes.changed().await;
            continue;
        };
        let changed = owner.server.until(owner.id, |it| (Due::of(it) != Some(due)).then_some(()));
        let done = tokio::select! {
            biased;
            changed = changed => changed,
            waited = Box::pin(wait_for(owner, due)) => match waited {
                Ok(()) => Box::pin(owner.carry_out(due)).await,
                failed => failed,
            },
        };
        if done.is_err() {
            log(done);
            tokio::time::sleep(RETRY).await;
        }
    }
}

async fn wait_for(owner: &Owner, due: Due) -> Answer<()> {
    until_time(due.at()).await?;
    if matches!(due, Due::GoOn(_)) {
        let slot = lock(&owner.server.panes.stagger).slot(clock::now());
        until_time(slot).await?;
    }
    Ok(())
}

async fn until_time(time: i64) -> Answer<()> {
    let wait =
        async { register(clock::alarm(time)?, Interest::READABLE)?.readable().await.map(drop) };
    wait.await.map_err(|cause| Error::failed("wait for a time", cause))
}

pub(super) fn nothing_to_continue(pane: &Pane) -> Error {
    let label = pane.label();
    if pane.retry().is_some() {
        let message = format!("{label} is still in its turn, and tries again by itself");
        return Error::new(Code::NotInterrupted, message, Remedy::Wait { pane: pane.id });
    }
    let message = format!("{label} has no interrupted or failed turn; nothing was typed");
    Error::new(Code::NotInterrupted, message, "give it a new prompt")
}
