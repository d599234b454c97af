//! Pasting a prompt, pressing Enter, and seeing that the agent took it.

use std::time::{Duration, Instant};

use rekindle_agents::composer::InputBox;

use super::ready::{has_turns, is_at_rest, reader};
use super::{Action, Attempt, Failure, Given, Input, Look, Next, Prompt, REACTION, Reached, Stage};
use crate::Pane;

/// How long a paste may take to show.
const PASTE_SHOWS: Duration = Duration::from_millis(500);
/// If the input box does not show all of a paste, a pause this long in drawing says that it is there.
const PASTE_SETTLES: Duration = Duration::from_millis(50);
/// How long an agent on a busy machine may take to read a prompt's images.
const SLOWEST_READING: Duration = Duration::from_secs(30);
/// After each Enter, how many seconds to wait for the turn to begin. An agent may ignore an Enter
/// that comes soon after a paste.
const ENTER_WAITS: [u64; 4] = [2, 2, 3, 5];
/// How long an agent on a busy machine may take to begin a turn, unless the caller waits longer.
const SLOWEST_AGENT: Duration = Duration::from_secs(30);
/// How long an agent that has emptied its input box may take to show that it works.
const TURN_SHOWN_WITHIN: Duration = Duration::from_secs(10);

/// A prompt that has been begun, and the pane as it is now.
pub(super) struct Typing<'a> {
    pub(super) prompt: &'a Prompt,
    pub(super) attempt: &'a Attempt,
    pub(super) pane: &'a Pane,
    pub(super) look: Option<&'a Look>,
    pub(super) now: Instant,
}

pub(super) fn store(prompt: &Prompt, attempt: Attempt) -> Next {
    Next::Go(Stage::Stored, vec![Action::Store(prompt.key.clone(), Some(attempt))])
}

/// For a prompt of which the agent is known to have nothing.
pub(super) fn start_over(prompt: &Prompt) -> Next {
    Next::Go(Stage::Unseen, vec![Action::Store(prompt.key.clone(), None)])
}

impl Typing<'_> {
    /// Storing the attempt took time, in which the pane may have moved on.
    pub(super) fn paste(&self) -> Next {
        let is_free =
            !has_turns(self.pane) || matches!(self.input(), InputBox::Empty | InputBox::Unknown);
        let is_as_it_was = !self.has_lost_agent() && !self.has_begun() && is_at_rest(self.pane);
        if !(is_free && is_as_it_was && self.look.is_some()) {
            return start_over(self.prompt);
        }
        let Prompt { text, attachments, .. } = self.prompt.clone();
        let paste = match attachments.is_empty() {
            true => Input::Paste(text),
            false => Input::PasteWithFiles(text, attachments),
        };
        Next::Go(Stage::Pasted(self.now), vec![Action::Type(paste)])
    }

    pub(super) fn after_paste(&self, pasted: Instant) -> Next {
        let Some(look) = self.look else { return Next::Wait(None) };
        // A command's menu, or an image, may be drawn after the text.
        let is_whole = self.prompt.attachments.is_empty()
            && !self.prompt.is_command()
            && matches!(&look.input, InputBox::Draft(draft) if draft.is(&self.prompt.text));
        let pause = if is_whole { Duration::ZERO } else { PASTE_SETTLES };
        let settled = (look.drawn > pasted).then(|| look.drawn + pause);
        let shown = settled.into_iter().fold(pasted + PASTE_SHOWS, Instant::min);
        let is_reading = look.files.is_reading(&look.input, &self.prompt.attachments);
        match self.pane.status.decisions().first() {
            _ if self.now < shown + look.enter_delay => Next::Wait(Some(shown + look.enter_delay)),
            Some(decision) if !self.prompt.is_queued() => {
                Next::Finish(Err(Failure::BlockedAfterPaste(decision.prompt.clone())))
            }
            _ if self.has_begun() || !is_at_rest(self.pane) => self.begin_recovery(),
            _ if is_reading && self.now < pasted + SLOWEST_READING => {
                Next::Wait(Some(pasted + SLOWEST_READING))
            }
            _ => self.first_enter(),
        }
    }

    pub(super) fn first_enter(&self) -> Next {
        let turn = self.pane.status.turns + 1;
        let attempt = Attempt { turn, reached: Reached::Enter, ..self.attempt.clone() };
        let store = Action::Store(self.prompt.key.clone(), Some(attempt));
        let stage = Stage::Entered { presses: 1, at: self.now };
        Next::Go(stage, vec![store, Action::Type(Input::Enter)])
    }

    pub(super) fn after_enter(&self, presses: usize, at: Instant) -> Next {
        // A program may go straight to a request. For a queued prompt, what follows will tell.
        let asks = !self.pane.status.decisions().is_empty();
        if !has_turns(self.pane) {
            return Next::Finish(Ok(Given { turn: None }));
        } else if self.has_begun() || (asks && !self.prompt.is_queued()) {
            return self.taken();
        } else if asks {
            return self.begin_recovery();
        } else if presses <= ENTER_WAITS.len() && self.needs_consent() {
            return self.consent();
        }
        let is_unarmed = self.pane.agent.as_ref().is_some_and(|it| !it.is_armed());
        let is_command = self.prompt.is_command();
        if is_unarmed && *self.input() == InputBox::Empty {
            if self.look.is_some_and(|it| it.needs_hooks) {
                return Next::Finish(Ok(Given { turn: None }));
            } else if !is_command && !self.pane.status.has_reports() {
                return self.await_shown_turn(at);
            }
        }
        let wait = Duration::from_secs(ENTER_WAITS[presses.clamp(1, ENTER_WAITS.len()) - 1]);
        let due = self.end_of_wait(at, if is_command { REACTION } else { wait });
        if self.now < due {
            return Next::Wait(Some(due));
        }
        let is_late = self.prompt.deadline().is_some_and(|deadline| deadline <= self.now);
        let no_turn = |is_in_box| Next::Finish(Err(Failure::NoTurn { is_in_box, is_late }));
        let (presses, at) = (presses + 1, self.now);
        let again = Next::Go(Stage::Entered { presses, at }, vec![Action::Type(Input::Enter)]);
        let patience = self.prompt.deadline().unwrap_or(due + SLOWEST_AGENT);
        match self.input() {
            // The first Enter may only have completed the command's name.
            InputBox::Draft(_) if is_command && presses <= 2 => again,
            InputBox::Draft(_) if is_command => no_turn(true),
            _ if is_command => Next::Finish(Ok(Given { turn: None })),
            InputBox::Draft(_) | InputBox::Unknown | InputBox::Hidden
                if !is_late && presses <= ENTER_WAITS.len() =>
            {
                again
            }
            InputBox::Draft(_) => no_turn(true),
            InputBox::Unknown if self.prompt.deadline().is_none() => no_turn(true),
            _ if self.now < patience => Next::Wait(Some(patience)),
            input => no_turn(*input == InputBox::Unknown),
        }
    }

    /// The sender's deadline shortens a wait after Enter, but the agent always gets time to react.
    fn end_of_wait(&self, entered: Instant, wait: Duration) -> Instant {
        let due = entered + wait;
        self.prompt.deadline().map_or(due, |deadline| deadline.clamp(entered + REACTION, due))
    }

    /// Only the screen can show this agent's turn, and it misses a very short one. So a prompt that
    /// has left the box counts as given, or its sender would send it again.
    fn await_shown_turn(&self, entered: Instant) -> Next {
        let due = self.end_of_wait(entered, TURN_SHOWN_WITHIN);
        if self.now < due { Next::Wait(Some(due)) } else { Next::Finish(Ok(Given { turn: None })) }
    }

    /// The agent asks whether it may read the files that its user has just attached.
    pub(super) fn needs_consent(&self) -> bool {
        self.look.is_some_and(|it| {
            it.input.is_covered() && it.files.asks_only_for(&self.prompt.attachments)
        })
    }

    /// No key follows this one, since it could land in the agent's next dialog.
    pub(super) fn consent(&self) -> Next {
        let stage = Stage::Entered { presses: ENTER_WAITS.len() + 1, at: self.now };
        Next::Go(stage, vec![Action::Type(Input::Consent)])
    }

    /// A caller hears of it now. A queued prompt has nobody to send it again, should the agent end
    /// before it has saved it, so that one is remembered.
    pub(super) fn taken(&self) -> Next {
        if !self.prompt.is_queued() || self.prompt.is_command() {
            return self.given();
        }
        let conversation = self.pane.conversation_id().map(str::to_owned);
        let attempt = Attempt { reached: Reached::Turn, conversation, ..self.attempt.clone() };
        Next::Go(Stage::Taken, vec![Action::Store(self.prompt.key.clone(), Some(attempt))])
    }

    pub(super) fn until_saved(&self) -> Next {
        let is_at_limit = self.pane.limit_dialog().is_some() && self.pane.unsaved.is_empty();
        if is_at_limit || is_at_rest(self.pane) && !self.pane.is_interrupted() {
            self.given()
        } else if self.attempt.conversation.is_none() && self.pane.conversation_id().is_some() {
            // Some agents name their conversation only in its first turn.
            self.taken()
        } else {
            Next::Wait(None)
        }
    }

    pub(super) fn given(&self) -> Next {
        Next::Finish(Ok(Given { turn: Some(self.attempt.turn) }))
    }

    pub(super) fn has_begun(&self) -> bool {
        self.pane.status.turns >= self.attempt.turn
    }

    /// Once the agent has left, keys would go to its shell or to its successor.
    pub(super) fn has_lost_agent(&self) -> bool {
        let Self { pane, attempt, .. } = self;
        let has_quit = pane.agent.as_ref().is_some_and(|it| it.was_quit() && it.process.is_some());
        !pane.is_agent_running() || reader(pane) != attempt.process.as_ref() || has_quit
    }

    pub(super) fn input(&self) -> &InputBox {
        self.look.map_or(&InputBox::Unknown, |look| &look.input)
    }
}
