//! Gives a pane's prompts to its agent: each exactly once, in order, and never into a dialog.
//!
//! A [`Typist`] only decides. Its driver in the server tells it what happens, and carries out the
//! actions that it returns, in order, up to the first that fails.
//!
//! A prompt goes through these stages:
//!
//! 1. It waits until the agent is ready and the input box is free (`ready`). A queued one also
//!    waits for an agent that has to be resumed (`absence`), and for a limit to reset.
//! 2. Its [`Attempt`] is stored, it is pasted, and Enter is pressed until a turn begins (`submit`).
//! 3. If it was queued, it is remembered until that turn has been saved.
//!
//! After a crash, the stored attempt says where to look. While the same agent runs, its input box
//! shows how far the prompt got. Once that agent is gone, only its transcript can tell (`recover`).

mod absence;
pub mod interrupt;
mod look;
mod prompt;
mod ready;
mod recover;
mod submit;

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use rekindle_agents::composer::Attachment;

pub use self::look::Look;
pub use self::prompt::{Anchor, Attempt, Failure, Given, Needs, Prompt, Reached, Sender};
pub(crate) use self::ready::{Readiness, Ready};
use self::ready::{Situation, Wait};
pub use self::recover::Said;
use crate::{CONTINUE, Pane, ProcessId};

/// How long an agent gets to show that it has reacted to a key.
const REACTION: Duration = Duration::from_secs(1);

pub enum Event<'a> {
    Asked(Box<Prompt>),
    /// The prompt with this key is no longer wanted. One that is being typed goes on.
    Withdrawn(&'a str),
    /// The pane as it is now, with its screen if [`Typist::wants_screen`].
    Observed(&'a Pane, Option<&'a Look>),
    /// The answer to [`Action::ReadTranscript`], oldest first. `None` if it cannot be read.
    Read(Option<Vec<Said>>),
    /// An action failed, or the screen could not be read.
    Failed(Fault),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The keeper typed nothing, because a dialog has just opened or the program has just ended.
    NotNow,
    /// The keeper or the disk is out of reach. Input may have been typed all the same.
    Outage,
    /// The keeper typed nothing, and would refuse again.
    Refusal,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// Stores how far the prompt with this key has got, or that none of it was typed after all.
    Store(String, Option<Attempt>),
    /// Stores which conversation the prompt with this key awaits, or that it no longer does.
    Await(String, Option<String>),
    Type(Input),
    /// Reads the user's last messages in the pane's conversation, back to the one with this id.
    ReadTranscript(Option<String>),
    /// Keeps this text for the user, before it is erased from the input box.
    KeepDraft(String),
    /// Records that the launch's prompt is not to be typed again.
    NoteLaunchPrompt,
    /// Records that the sleeping agent is wanted.
    Wake,
    /// Records that a queued prompt's turn has met a limit, so that it is taken up at the reset.
    NoteLimitedTurn,
    Finish(Prompt, Result<Given, Failure>),
}

/// The agent's manifest says which keys do each.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Input {
    Paste(String),
    PasteWithFiles(String, Vec<Attachment>),
    Enter,
    /// Lets the agent read the files that were attached.
    Consent,
    /// The key with this index among those that stop a turn.
    Interrupt(usize),
    /// The first of those again, or a stronger key if the agent has one.
    InterruptHarder,
    /// Empties the input box into the agent's own history. On an empty box, it may quit the agent.
    Shelve,
    Erase,
    LeaveMode,
    FocusGained,
}

/// Starts the key of a launch's own prompt.
const LAUNCH_KEY: &str = "launch-";

/// Where the first prompt stands.
#[derive(Clone, Debug, Default)]
enum Stage {
    #[default]
    Unseen,
    Waiting(Wait),
    /// The transcript is being read, to tell this prompt from earlier ones with the same text.
    Anchoring(Attempt),
    /// The attempt is stored, and nothing has been typed.
    Stored,
    Pasted(Instant),
    Entered {
        presses: usize,
        at: Instant,
    },
    /// Its turn has begun.
    Taken,
    /// Typing was cut short, and the agent is given time to show what it got.
    Recovering(Instant),
    /// The transcript is being searched for it.
    Searching,
}

/// What follows for the first prompt.
enum Next {
    /// Until the pane or its screen changes, or until this time.
    Wait(Option<Instant>),
    Go(Stage, Vec<Action>),
    Finish(Result<Given, Failure>),
}

/// A prompt that was entered, and the turn that it was to begin.
#[derive(Debug)]
struct Submission {
    prompt: Prompt,
    turn: u64,
}

#[derive(Debug, Default)]
pub struct Typist {
    prompts: VecDeque<Prompt>,
    stage: Stage,
    /// The pane as it was last seen, and since when it has been so.
    situation: Option<(Situation, Instant)>,
    last: Option<Submission>,
    /// The agent that was last told to take up an interrupted turn.
    continued: Option<ProcessId>,
    /// The agent for which its launch's prompt was last taken up.
    briefed: Option<ProcessId>,
    /// After a fault, nothing is tried before this time.
    paused_until: Option<Instant>,
    wake: Option<Instant>,
}

impl Typist {
    pub fn step(&mut self, event: Event<'_>, now: Instant) -> Vec<Action> {
        self.wake = Some(now);
        let next = match event {
            Event::Asked(prompt) => return self.admit(*prompt),
            Event::Withdrawn(key) => {
                self.remove(|it| it.key == key && it.attempt.is_none());
                return Vec::new();
            }
            Event::Observed(pane, look) => return self.observed(pane, look, now),
            Event::Read(messages) => self.read(messages),
            Event::Failed(fault) => self.failed(fault, now),
        };
        self.follow(next)
    }

    /// When the pane is to be observed again, even if nothing has changed.
    pub fn wake(&self) -> Option<Instant> {
        self.wake
    }

    pub fn wants_screen(&self, pane: &Pane, now: Instant) -> bool {
        let is_typing = matches!(self.stage, Stage::Pasted(_) | Stage::Entered { .. });
        let is_due = self.has_prompts(pane) && !matches!(self.stage, Stage::Taken);
        let is_paused = self.paused_until.is_some_and(|until| now < until);
        pane.is_agent_running() && !is_paused && (is_typing || is_due && ready::is_at_rest(pane))
    }

    /// Those that wait for a limit or a time do not count.
    pub fn has_prompts(&self, pane: &Pane) -> bool {
        self.prompts.iter().any(|it| !it.is_held_by(pane))
    }

    pub fn prompt(&self, key: &str) -> Option<&Prompt> {
        self.prompts.iter().find(|prompt| prompt.key == key)
    }

    /// Adds a paragraph to the prompt that is about to be pasted. A command takes none.
    pub fn add_note(&mut self, note: &str) {
        let prompt = self.prompts.front_mut().filter(|_| matches!(self.stage, Stage::Stored));
        if let Some(prompt) = prompt.filter(|it| !it.is_command() && !it.text.ends_with(note)) {
            prompt.text = format!("{}\n\n{note}", prompt.text);
        }
    }

    /// A caller's prompt that the last server had begun goes first, since it may be in the box.
    fn admit(&mut self, prompt: Prompt) -> Vec<Action> {
        match prompt.attempt.is_some() && !prompt.is_queued() {
            true => self.put_first(prompt),
            false => self.prompts.push_back(prompt),
        }
        Vec::new()
    }

    /// Returns whether it was added. A dialog, such as one about trust, makes that prompt fail, so it
    /// is taken up again after one.
    fn admit_launch_prompt(&mut self, pane: &Pane) -> bool {
        let Some(text) = ready::untyped_prompt(pane) else { return false };
        let key = format!("{LAUNCH_KEY}{}-{}", pane.status.turns, ready::pid(pane));
        let reader = pane.agent_process().filter(|_| pane.status.decisions().is_empty()).cloned();
        let is_new = reader.is_some() && reader != self.briefed && self.prompt(&key).is_none();
        self.briefed = reader;
        if is_new {
            self.put_first(Prompt::new(key, text.to_owned(), Sender::Task));
        }
        is_new
    }

    /// A prompt that is being typed stays ahead of the new one.
    fn put_first(&mut self, prompt: Prompt) {
        if matches!(self.stage, Stage::Unseen | Stage::Waiting(_) | Stage::Recovering(_)) {
            self.prompts.push_front(prompt);
            self.stage = Stage::Unseen;
        } else {
            self.prompts.insert(1, prompt);
        }
    }

    /// A continuation comes before the queue, and no prompt waits behind one that is held.
    fn overtake(&mut self, pane: &Pane) {
        let is_waiting = matches!(self.stage, Stage::Unseen | Stage::Waiting(_));
        let yields = |it: &&Prompt| is_waiting && it.attempt.is_none() && !it.is_continuation();
        let Some(first) = self.prompts.front().filter(yields) else { return };
        let goes_first = |it: &Prompt| {
            first.is_queued() && it.is_continuation()
                || first.is_held_by(pane) && !it.is_held_by(pane)
        };
        let index = self.prompts.iter().position(goes_first);
        if let Some(prompt) = index.and_then(|index| self.prompts.remove(index)) {
            self.put_first(prompt);
        }
    }

    fn remove(&mut self, is_over: impl Fn(&Prompt) -> bool) -> VecDeque<Prompt> {
        if self.prompts.front().is_some_and(&is_over) {
            self.stage = Stage::Unseen;
        }
        let removed;
        (removed, self.prompts) = self.prompts.drain(..).partition(is_over);
        removed
    }

    fn observed(&mut self, pane: &Pane, look: Option<&Look>, now: Instant) -> Vec<Action> {
        let situation = Situation::of(pane);
        self.situation.take_if(|(last, _)| *last != situation);
        let changed = self.situation.get_or_insert((situation, now)).1;
        let goes_on = pane.is_due_to_continue() && self.continued.as_ref() != pane.agent_process();
        if goes_on {
            self.continued = pane.agent_process().cloned();
            let key = format!("continue-{}-{}", pane.status.turns, ready::pid(pane));
            let prompt = Prompt::new(key, CONTINUE.to_owned(), Sender::Task);
            self.put_first(Prompt { needs: Needs::UnfinishedTurn, ..prompt });
        }
        // The screen is read only while a prompt waits, so the pane must be observed once more.
        if self.admit_launch_prompt(pane) || (goes_on && look.is_none()) {
            return Vec::new();
        }
        let awaits = self.follow_absence(pane);
        if !awaits.is_empty() {
            return awaits;
        }

        self.overtake(pane);
        let refusals = self.prompts.iter().enumerate().filter_map(|(index, prompt)| {
            ready::refusal(prompt, pane, changed).map(|(time, failure)| (time, index, failure))
        });
        let first_refusal = match refusals.min_by_key(|&(time, index, _)| (time, index)) {
            Some((time, index, failure)) if time <= now => return self.finish(index, Err(failure)),
            later => later.map(|(time, ..)| time),
        };
        let next = match self.paused_until.filter(|&until| now < until) {
            Some(until) => Next::Wait(Some(until)),
            None => self.advance(pane, look, changed, now),
        };
        let is_limited = pane.limit().is_some() && pane.retry().is_none();
        let is_spent = matches!((&self.stage, &next), (Stage::Taken, Next::Finish(Ok(_))));
        let noted = (is_limited && is_spent).then_some(Action::NoteLimitedTurn);
        let actions = noted.into_iter().chain(self.follow(next)).collect();
        self.wake = self.wake.into_iter().chain(first_refusal).min();
        actions
    }

    fn follow_absence(&mut self, pane: &Pane) -> Vec<Action> {
        let changes = self.prompts.iter_mut().filter_map(|prompt| {
            let awaited = absence::awaited(prompt, pane).map(str::to_owned);
            (std::mem::replace(&mut prompt.awaits, awaited.clone()) != awaited)
                .then(|| Action::Await(prompt.key.clone(), awaited))
        });
        changes.collect()
    }

    fn advance(
        &mut self,
        pane: &Pane,
        look: Option<&Look>,
        changed: Instant,
        now: Instant,
    ) -> Next {
        let first = self.prompts.front().filter(|it| !it.is_held_by(pane));
        let Some(prompt) = first else { return Next::Wait(None) };
        if pane.is_asleep() {
            return Next::Go(Stage::Unseen, vec![Action::Wake]);
        }
        let Some(attempt) = &prompt.attempt else {
            let is_due = ready::is_at_rest(pane) && prompt.awaits.is_none() && !pane.holds_keys;
            return match (&mut self.stage, look.filter(|_| is_due)) {
                (Stage::Anchoring(_), _) | (_, None) => Next::Wait(None),
                (Stage::Waiting(wait), Some(look)) if changed <= wait.since() => {
                    let last = self.last.as_ref();
                    wait.advance(ready::Moment { prompt, pane, look, last, now })
                }
                (_, Some(_)) => Next::Go(Stage::Waiting(Wait::new(now)), Vec::new()),
            };
        };
        let typing = submit::Typing { prompt, attempt, pane, look, now };
        match self.stage {
            Stage::Searching => Next::Wait(None),
            Stage::Stored => typing.paste(),
            _ if typing.has_lost_agent() => typing.without_agent(),
            Stage::Pasted(at) => typing.after_paste(at),
            Stage::Entered { presses, at } => typing.after_enter(presses, at),
            Stage::Taken => typing.until_saved(),
            Stage::Recovering(since) => typing.recover(since.max(changed)),
            Stage::Unseen | Stage::Waiting(_) | Stage::Anchoring(_) => typing.take_up(),
        }
    }

    fn read(&self, messages: Option<Vec<Said>>) -> Next {
        match (&self.stage, self.prompts.front()) {
            (Stage::Anchoring(attempt), Some(prompt)) => {
                let last = messages
                    .map(|mut all| all.pop().map_or(Anchor::Start, |it| Anchor::After(it.id)));
                submit::store(
                    prompt,
                    Attempt { anchor: last.unwrap_or(Anchor::Unknown), ..attempt.clone() },
                )
            }
            (Stage::Searching, Some(prompt)) => recover::judge(prompt, messages),
            _ => Next::Wait(self.wake),
        }
    }

    /// A queued prompt outlasts a passing fault. A caller is told at once.
    fn failed(&mut self, fault: Fault, now: Instant) -> Next {
        let Some(prompt) = self.prompts.front() else { return Next::Wait(None) };
        let is_untyped = match self.stage {
            Stage::Pasted(_) => fault != Fault::Outage,
            Stage::Stored => true,
            _ => prompt.attempt.is_none(),
        };
        let is_typed_command = prompt.is_command() && matches!(self.stage, Stage::Entered { .. });
        if is_typed_command && fault == Fault::Outage {
            // The command may have ended the agent, and its terminal with it.
            return Next::Finish(Ok(Given { turn: None }));
        }
        if !prompt.is_queued() || fault == Fault::Refusal {
            return Next::Finish(Err(if is_untyped {
                Failure::Fault
            } else {
                Failure::EnterFailed
            }));
        }
        self.paused_until = Some(now + REACTION);
        match is_untyped {
            true if prompt.attempt.is_some() => submit::start_over(prompt),
            _ => Next::Go(Stage::Unseen, Vec::new()),
        }
    }

    fn follow(&mut self, next: Next) -> Vec<Action> {
        match next {
            Next::Wait(until) => {
                self.wake = until;
                Vec::new()
            }
            Next::Go(stage, actions) => {
                self.stage = stage;
                actions.iter().for_each(|action| self.remember(action));
                actions
            }
            Next::Finish(outcome) => self.finish(0, outcome),
        }
    }

    fn remember(&mut self, action: &Action) {
        let Some(prompt) = self.prompts.front_mut() else { return };
        match (action, &prompt.attempt) {
            (Action::Store(_, attempt), _) => prompt.attempt.clone_from(attempt),
            (Action::Type(Input::Enter), Some(attempt)) => {
                self.last = Some(Submission { prompt: prompt.clone(), turn: attempt.turn });
            }
            _ => {}
        }
    }

    /// The prompts behind a queued one that failed may build on it, so they are not given either.
    /// They are finished from the last, so that a crash in between leaves none to overtake it.
    fn finish(&mut self, index: usize, outcome: Result<Given, Failure>) -> Vec<Action> {
        if index == 0 {
            self.stage = Stage::Unseen;
        }
        let Some(prompt) = self.prompts.remove(index) else { return Vec::new() };
        let has_failed = outcome.as_ref().is_err_and(|it| *it != Failure::NothingToContinue);
        let takes_others = prompt.is_queued() && has_failed;
        let behind = self.remove(|it| takes_others && it.is_queued() && it.attempt.is_none());
        let behind =
            behind.into_iter().rev().map(|it| Action::Finish(it, Err(Failure::EarlierFailed)));
        let was_entered = prompt.attempt.as_ref().is_some_and(|it| it.reached != Reached::Paste);
        let is_launchs = prompt.sender == Sender::Task && prompt.key.starts_with(LAUNCH_KEY);
        let noted = (is_launchs && was_entered).then_some(Action::NoteLaunchPrompt);
        behind.chain(noted).chain([Action::Finish(prompt, outcome)]).collect()
    }
}
