//! The part of an owner that gives prompts to the pane's agent. It carries out what a [`Typist`]
//! decides.

mod errors;
mod records;
pub(super) mod screen;

use std::task::Poll;
use std::time::Instant;

use rekindle_model::Record;
use rekindle_model::sleep::WhyAwake;
use rekindle_model::supervision::RETRY;
use rekindle_model::text::one_line;
use rekindle_model::typing::{Action, Event, Fault, Prompt, Reached, Typist};
use rekindle_protocol::Error;
use rekindle_protocol::methods::{Submitted, TakenBack};
use rekindle_protocol::view::Queued;
use tokio::sync::mpsc;

use self::records::Records;
pub(super) use self::screen::Screen;
use super::sleeping::{self, Bedtime};
use super::{Owner, Reply};
use crate::background::{log, sleep_until};
use crate::db::PromptState;
use crate::{Answer, chat, journals};

pub(super) enum Request {
    /// Replies once the agent has taken it.
    Give(Prompt, Reply<Submitted>),
    /// Replies once it is stored.
    Queue(Prompt, Queued, Reply<()>),
    /// Replies with the waiting prompt or the draft that has this key.
    TakeBack(String, Reply<TakenBack>),
    /// Replies with what keeps the agent awake, if anything does.
    Sleep(Bedtime, Reply<Option<WhyAwake>>),
}

impl Owner {
    fn note_to_type(&self) -> Option<String> {
        self.pane().ok()?.addressee()?;
        self.server.files.pane(self.id).note().read()
    }

    pub(crate) async fn give(&self, prompt: Prompt) -> Answer<Submitted> {
        self.ask(&self.prompts, |reply| Request::Give(prompt, reply)).await
    }

    pub(crate) async fn queue(&self, prompt: Prompt, sender: Option<&str>) -> Answer<()> {
        let view = Queued {
            key: prompt.key.clone(),
            text: one_line(&prompt.text),
            attachments: prompt.attachments.clone(),
            sender: sender.map(one_line),
            ..Queued::default()
        };
        self.ask(&self.prompts, |reply| Request::Queue(prompt, view, reply)).await
    }

    pub(crate) async fn take_back(&self, key: String) -> Answer<TakenBack> {
        self.ask(&self.prompts, |reply| Request::TakeBack(key, reply)).await
    }
}

/// Runs until the pane is closed.
pub(super) async fn drive(owner: &Owner, mut requests: mpsc::Receiver<Box<Request>>) -> Answer<()> {
    let (mut driver, mut changes) = (Driver::new(owner), owner.pane()?.changed.subscribe());
    let unfinished = loop {
        match driver.records.unfinished().await {
            Ok(prompts) => break prompts,
            Err(error) => tracing::error!("{error}"),
        }
        tokio::time::sleep(RETRY).await;
    };
    for prompt in unfinished {
        driver.typist.step(Event::Asked(prompt.into()), Instant::now());
    }
    loop {
        changes.mark_unchanged();
        Box::pin(driver.observe()).await?;
        let retry = driver.records.is_behind().then(|| Instant::now() + RETRY);
        tokio::select! {
            biased;
            key = abandoned(&mut driver.waiters) => driver.withdraw(&key),
            Some(request) = requests.recv() => Box::pin(driver.take(*request)).await,
            _ = changes.changed() => {}
            () = sleep_until(driver.typist.wake().into_iter().chain(retry).min()) => {}
            () = driver.screen.next_frame() => {}
        }
    }
}

/// Waits until a caller has left, and returns its prompt's key.
async fn abandoned(waiters: &mut Vec<(String, Reply<Submitted>)>) -> String {
    std::future::poll_fn(|context| {
        let left = waiters.iter_mut().position(|(_, reply)| reply.poll_closed(context).is_ready());
        left.map_or(Poll::Pending, |index| Poll::Ready(waiters.remove(index).0))
    })
    .await
}

struct Driver<'a> {
    owner: &'a Owner,
    typist: Typist,
    records: Records<'a>,
    screen: Screen<'a>,
    /// By their prompts' keys. A caller that has lost its connection may send the same key again.
    waiters: Vec<(String, Reply<Submitted>)>,
    /// Why the last action failed.
    fault: Option<Error>,
}

impl<'a> Driver<'a> {
    fn new(owner: &'a Owner) -> Self {
        let (typist, waiters, fault) = Default::default();
        Self {
            owner,
            records: Records::new(owner),
            screen: Screen::new(owner),
            typist,
            waiters,
            fault,
        }
    }

    async fn take(&mut self, request: Request) {
        match request {
            Request::Give(prompt, reply) if self.typist.prompt(&prompt.key).is_some() => {
                self.waiters.push((prompt.key, reply));
            }
            Request::Give(mut prompt, reply) => {
                prompt.attempt = match self.records.state(&prompt.key).await {
                    Ok(None) => None,
                    Ok(Some(PromptState::Begun(attempt))) => Some(attempt),
                    Ok(Some(PromptState::Over(outcome))) => return drop(reply.send(outcome)),
                    Err(error) => return drop(reply.send(Err(error))),
                };
                self.waiters.push((prompt.key.clone(), reply));
                self.typist.step(Event::Asked(prompt.into()), Instant::now());
            }
            Request::Queue(prompt, _, reply) if self.typist.prompt(&prompt.key).is_some() => {
                _ = reply.send(Ok(()));
            }
            Request::Queue(prompt, view, reply) => {
                let added = self.records.enqueue(prompt.clone(), view).await;
                if added == Ok(true) {
                    self.typist.step(Event::Asked(prompt.into()), Instant::now());
                }
                _ = reply.send(added.map(drop));
            }
            Request::Sleep(bedtime, reply) => {
                let has_prompts = self.owner.pane().is_ok_and(|it| self.typist.has_prompts(&it));
                _ = reply.send(sleeping::attempt(self.owner, bedtime, has_prompts).await);
            }
            Request::TakeBack(key, reply) => _ = reply.send(self.take_back(&key).await),
        }
    }

    async fn take_back(&mut self, key: &str) -> Answer<TakenBack> {
        let prompt = self.typist.prompt(key).cloned();
        if let Some(attempt) = prompt.as_ref().and_then(|it| it.attempt.as_ref()) {
            return Err(errors::too_late(self.owner.id, attempt.reached == Reached::Turn));
        }
        let held = prompt.map(|Prompt { text, attachments, .. }| TakenBack { text, attachments });
        let taken = self.records.withdraw(key, held).await?;
        self.typist.step(Event::Withdrawn(key), Instant::now());
        self.reply(key, &Err(errors::taken_back()));
        Ok(taken)
    }

    fn withdraw(&mut self, key: &str) {
        let is_wanted = self.waiters.iter().any(|(awaited, _)| awaited == key);
        if !is_wanted && self.typist.prompt(key).is_some_and(|it| !it.is_queued()) {
            self.typist.step(Event::Withdrawn(key), Instant::now());
        }
    }

    /// The screen is read first, so that the pane is at least as recent. A dialog that a hook has
    /// told of is then never missed.
    async fn observe(&mut self) -> Answer<()> {
        log(self.records.catch_up().await);
        let pane = self.owner.pane()?;
        let look = match self.typist.wants_screen(&pane, Instant::now()) {
            true => self.screen.look(&pane).await,
            false => {
                self.screen.close();
                Ok(None)
            }
        };
        if !matches!(look, Ok(None)) {
            journals::catch_up(&self.owner.server).await;
        }
        let now = self.owner.pane()?;
        let mut actions = match look {
            Ok(look) => {
                let look = look.filter(|_| now.processes.keeper == pane.processes.keeper);
                self.typist.step(Event::Observed(&now, look.as_ref()), Instant::now())
            }
            Err(error) => self.fail(Fault::Outage, error),
        };
        while !actions.is_empty() {
            actions = match self.perform(actions).await {
                Ok(next) => next,
                Err((fault, error)) => self.fail(fault, error),
            };
        }
        Ok(())
    }

    fn fail(&mut self, fault: Fault, error: Error) -> Vec<Action> {
        self.fault = Some(error);
        self.screen.close();
        self.typist.step(Event::Failed(fault), Instant::now())
    }

    /// Returns the actions that follow from these.
    async fn perform(&mut self, actions: Vec<Action>) -> Result<Vec<Action>, (Fault, Error)> {
        let (outage, mut next) = (|error| (Fault::Outage, error), Vec::new());
        for action in actions {
            match action {
                Action::Store(key, attempt) => {
                    if attempt.as_ref().is_some_and(|it| it.reached == Reached::Paste) {
                        self.owner.checkpointing.expect_prompt();
                        self.owner.note_to_type().inspect(|note| self.typist.add_note(note));
                    }
                    let is_synced = self.typist.prompt(&key).is_some_and(Prompt::needs_sync);
                    self.records.store(key, attempt, is_synced).await.map_err(outage)?
                }
                Action::Await(key, conversation) => {
                    self.records.note_awaited(key, conversation).await.map_err(outage)?
                }
                Action::KeepDraft(text) => self.records.keep_draft(text).await.map_err(outage)?,
                Action::NoteLaunchPrompt => {
                    self.owner.record(Record::LaunchPromptTyped).await.map_err(outage)?
                }
                Action::Wake => self.owner.record(Record::Woken).await.map_err(outage)?,
                Action::NoteLimitedTurn => {
                    self.owner.record(Record::QueuedTurnLimited).await.map_err(outage)?
                }
                Action::Type(input) => self.screen.type_in(input).await?,
                Action::ReadTranscript(back_to) => {
                    let said = chat::said_by_user(&self.owner.server, self.owner.id, back_to).await;
                    next = self.typist.step(Event::Read(said), Instant::now());
                }
                Action::Finish(prompt, outcome) => {
                    let pane = self.owner.pane().map_err(outage)?;
                    let worded = errors::word(&pane, &prompt, &outcome, &mut self.fault);
                    if worded.is_ok() {
                        self.owner.server.files.pane(pane.id).note().was_told(&prompt.text);
                    }
                    self.reply(&prompt.key, &worded);
                    self.records.finish(prompt, outcome.err(), worded);
                }
            }
        }
        Ok(next)
    }

    fn reply(&mut self, key: &str, outcome: &Answer<Submitted>) {
        for (_, reply) in self.waiters.extract_if(.., |(awaited, _)| awaited == key) {
            _ = reply.send(outcome.clone());
        }
    }
}
