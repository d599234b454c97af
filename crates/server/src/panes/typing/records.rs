//! What the database knows of a pane's prompts.

use std::collections::VecDeque;

use rekindle_model::text::one_line;
use rekindle_model::typing::{Attempt, Failure, Prompt, Reached, Sender};
use rekindle_model::{Attention, Notice, NoticeKind, Pane};
use rekindle_os::clock;
use rekindle_protocol::methods::{Submitted, TakenBack};
use rekindle_protocol::view::Queued;
use rekindle_protocol::{Code, Error};

use super::errors;
use crate::Answer;
use crate::background::log;
use crate::db::{Durability, PromptState};
use crate::panes::Owner;
use crate::store::State;

const MOST_QUEUED: usize = 20;

pub(super) struct Records<'a> {
    owner: &'a Owner,
    /// Outcomes that are yet to be stored, oldest first. Nothing more is typed until they are.
    finished: VecDeque<Finished>,
}

#[derive(Clone)]
struct Finished {
    prompt: Prompt,
    failure: Option<Failure>,
    outcome: Answer<Submitted>,
}

impl<'a> Records<'a> {
    pub(super) fn new(owner: &'a Owner) -> Self {
        Self { owner, finished: VecDeque::new() }
    }

    pub(super) async fn unfinished(&self) -> Answer<Vec<Prompt>> {
        let id = self.owner.id;
        self.owner.server.store.read(move |db| db.unfinished_prompts(id)).await
    }

    pub(super) async fn state(&mut self, key: &str) -> Answer<Option<PromptState>> {
        self.catch_up().await?;
        let (id, key) = (self.owner.id, key.to_owned());
        self.owner.server.store.read(move |db| db.prompt(id, &key)).await
    }

    /// Returns whether its key is new.
    pub(super) async fn enqueue(&mut self, prompt: Prompt, view: Queued) -> Answer<bool> {
        let (is_known, pane) = (self.state(&prompt.key).await?.is_some(), self.owner.pane()?);
        let (id, queue) = (pane.id, &pane.findings.queue);
        if is_known || queue.iter().any(|it| it.key == prompt.key) {
            return Ok(false);
        } else if pane.addressee().is_none() {
            return Err(Error::new(
                Code::NotRunning,
                format!("{id} has no agent"),
                "start one there first",
            ));
        } else if queue.len() >= MOST_QUEUED && !prompt.is_continuation() {
            let message = format!("{MOST_QUEUED} prompts wait for {id} already");
            return Err(Error::new(Code::TooLarge, message, "take some back, or wait"));
        }
        self.run(move |state| {
            state.change_prompts(id, Durability::Synced, |db| db.enqueue(id, &view, &prompt))
        })
        .await?;
        Ok(true)
    }

    /// For a key that is not being typed. `unstored` is the prompt of a caller that waits with it.
    /// The key is used up, since the prompt that has it may still be on its way here.
    pub(super) async fn withdraw(
        &mut self,
        key: &str,
        unstored: Option<TakenBack>,
    ) -> Answer<TakenBack> {
        let (id, key) = (self.owner.id, key.to_owned());
        self.run(move |state| {
            let (taken, past) =
                (state.db.queued(id, &key)?.or(unstored), state.db.prompt(id, &key)?);
            state.change_prompts(id, Durability::Synced, |db| {
                if past.is_none() {
                    db.save_prompt(id, &key, Some(&PromptState::Over(Err(errors::taken_back()))))?;
                }
                db.withdraw(id, &key)
            })?;
            taken.ok_or_else(|| match past {
                Some(PromptState::Over(Err(error))) if error.code == Code::UnknownPrompt => {
                    errors::unknown_prompt(id)
                }
                Some(past) => errors::too_late(id, matches!(past, PromptState::Over(Ok(_)))),
                None => errors::unknown_prompt(id),
            })
        })
        .await
    }

    pub(super) async fn note_awaited(
        &mut self,
        key: String,
        conversation: Option<String>,
    ) -> Answer<()> {
        let id = self.owner.id;
        self.run(move |state| {
            state.change_prompts(id, Durability::Synced, |db| {
                db.note_awaited(id, &key, conversation.as_deref())
            })
        })
        .await
    }

    pub(super) async fn store(
        &mut self,
        key: String,
        attempt: Option<Attempt>,
        is_synced: bool,
    ) -> Answer<()> {
        let id = self.owner.id;
        let new_turn = attempt.as_ref().filter(|it| it.reached == Reached::Paste).map(|it| it.turn);
        let durability = if is_synced { Durability::Synced } else { Durability::Replayable };
        self.run(move |state| {
            state.change_prompts(id, durability, |db| {
                new_turn
                    .map_or(Ok(()), |turn| db.fail_attempts_at(id, turn, errors::cut_short()))?;
                db.save_prompt(id, &key, attempt.map(PromptState::Begun).as_ref())
            })
        })
        .await
    }

    pub(super) async fn keep_draft(&mut self, text: String) -> Answer<()> {
        let (id, key) = (self.owner.id, format!("draft-{:x}", clock::now_ms()));
        let view = Queued { key, text: one_line(&text), ..Queued::default() };
        self.run(move |state| {
            state.change_prompts(id, Durability::Synced, |db| db.keep_draft(id, &view, &text))
        })
        .await
    }

    pub(super) fn finish(
        &mut self,
        prompt: Prompt,
        failure: Option<Failure>,
        outcome: Answer<Submitted>,
    ) {
        self.finished.push_back(Finished { prompt, failure, outcome });
    }

    pub(super) fn is_behind(&self) -> bool {
        !self.finished.is_empty()
    }

    pub(super) async fn catch_up(&mut self) -> Answer<()> {
        while let Some(finished) = self.finished.front().cloned() {
            let pane = self.owner.pane()?;
            self.owner.server.store.run(move |state| finished.save(state, &pane)).await?;
            self.finished.pop_front();
        }
        Ok(())
    }

    async fn run<T: Send + 'static>(
        &mut self,
        job: impl FnOnce(&mut State) -> Answer<T> + Send + 'static,
    ) -> Answer<T> {
        self.catch_up().await?;
        self.owner.server.store.run(job).await
    }
}

impl Finished {
    /// A key of which nothing was typed may be sent again.
    fn save(self, state: &mut State, pane: &Pane) -> Answer<()> {
        let Self { prompt, failure, outcome } = self;
        let (id, key) = (pane.id, &prompt.key);
        let was_typed = prompt.attempt.is_some() && failure != Some(Failure::Fault);
        // Its user or the agent itself has taken the turn up meanwhile.
        let is_needless = failure == Some(Failure::NothingToContinue);
        if prompt.attempt.is_some() || prompt.is_queued() {
            // After a power cut, the stored attempt is enough to keep a caller's key from being typed again.
            let durability =
                if prompt.is_queued() { Durability::Synced } else { Durability::Replayable };
            state.change_prompts(id, durability, |db| {
                match &outcome {
                    Err(problem) if !is_needless => db.note_problem(id, key, problem)?,
                    _ => db.dequeue(id, key)?,
                }
                db.save_prompt(
                    id,
                    key,
                    was_typed.then(|| PromptState::Over(outcome.clone())).as_ref(),
                )
            })?;
        }
        let notice = match (prompt.sender, outcome) {
            _ if is_needless => return Ok(()),
            (Sender::Queue, Err(problem)) if failure != Some(Failure::EarlierFailed) => {
                let title = format!("{} did not get a prompt", pane.label());
                Notice::new(NoticeKind::Message, Attention::Warning, &title, &problem.message)
            }
            (Sender::Task, Err(_)) if pane.is_interrupted() && pane.is_agent_running() => {
                pane.interruption_notice()
            }
            _ => return Ok(()),
        };
        log(state.notify(Some(id), &notice));
        Ok(())
    }
}
