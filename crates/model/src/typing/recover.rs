//! What became of a prompt whose typing a crash, a reboot or a dialog has cut short.

use std::time::Instant;

use rekindle_agents::composer::{self, InputBox};

use super::absence::waits_for_user;
use super::ready::{has_turns, is_at_rest};
use super::submit::{Typing, start_over};
use super::{Action, Anchor, Failure, Given, Next, Prompt, REACTION, Reached, Stage};
use crate::{Agent, CONTINUE, Phase};

/// A message of the user's in a transcript.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Said {
    pub id: String,
    pub text: String,
}

impl Typing<'_> {
    /// For an attempt that is known only from what was stored, while its agent still runs.
    pub(super) fn take_up(&self) -> Next {
        match self.attempt.reached {
            Reached::Turn => Next::Go(Stage::Taken, Vec::new()),
            Reached::Enter if self.has_begun() => self.taken(),
            _ if !has_turns(self.pane) => Next::Finish(Err(Failure::CutShort)),
            _ => self.begin_recovery(),
        }
    }

    pub(super) fn begin_recovery(&self) -> Next {
        Next::Go(Stage::Recovering(self.now), Vec::new())
    }

    /// The input box was empty before the paste, so it shows whether the paste arrived.
    pub(super) fn recover(&self, since: Instant) -> Next {
        let (is_queued, was_entered) =
            (self.prompt.is_queued(), self.attempt.reached == Reached::Enter);
        let shown = since + 2 * REACTION;
        if was_entered && self.has_begun() {
            return self.taken();
        } else if let Some(decision) = self.pane.status.decisions().first().filter(|_| !is_queued) {
            return Next::Finish(Err(Failure::BlockedAfterPaste(decision.prompt.clone())));
        } else if self.look.is_none() || !is_at_rest(self.pane) {
            return self.wait_for_agent();
        } else if self.now < shown {
            return Next::Wait(Some(shown));
        }
        match self.input() {
            _ if was_entered && self.needs_consent() => self.consent(),
            InputBox::Draft(draft) if self.prompt.may_show_as(draft) => self.first_enter(),
            InputBox::Unknown if !self.has_begun() => self.first_enter(),
            InputBox::Empty if was_entered => {
                Next::Go(Stage::Entered { presses: 1, at: since }, Vec::new())
            }
            // Somebody at the terminal may have submitted it.
            InputBox::Empty if self.has_begun() && is_queued => self.search(),
            InputBox::Empty if !self.has_begun() => start_over(self.prompt),
            _ => Next::Finish(Err(Failure::CutShort)),
        }
    }

    /// The agent that was typed into has ended, and its input box with it.
    pub(super) fn without_agent(&self) -> Next {
        let Self { prompt, attempt, pane, .. } = *self;
        let was_taken = attempt.reached == Reached::Turn;
        let was_entered = was_taken || attempt.reached == Reached::Enter;
        let was_quit = pane.agent.as_ref().is_none_or(|agent| agent.was_quit());
        let was_cut = pane.phase == Phase::Stopped || pane.is_starting();
        if was_entered && self.has_begun() && (was_quit || !prompt.is_queued()) {
            self.given()
        } else if was_entered && prompt.is_command() && !was_cut {
            // The command was one that ends the agent, such as `/exit`.
            Next::Finish(Ok(Given { turn: None }))
        } else if !prompt.is_queued() || (prompt.is_command() && was_entered) {
            Next::Finish(Err(Failure::CutShort))
        } else if is_at_rest(pane) && !was_quit {
            self.with_successor()
        } else if !was_taken && (was_quit || waits_for_user(pane)) {
            Next::Finish(Err(Failure::CutShort))
        } else {
            Next::Wait(None)
        }
    }

    /// A prompt is never given again to another conversation than the one that it was meant for.
    fn with_successor(&self) -> Next {
        let (meant, now) = (self.attempt.conversation.as_deref(), self.pane.conversation_id());
        let has_past = |id| self.pane.agents().any(|it| it.known(id).is_some_and(|it| it.has_past));
        let is_blank = |agent: &Agent| agent.is_armed() && !agent.has_unnamed_past();
        match (meant, now) {
            (Some(meant), _) if Some(meant) != now && has_past(meant) => match self.attempt.reached
            {
                Reached::Turn => self.given(),
                _ => Next::Finish(Err(Failure::CutShort)),
            },
            (_, None) if self.pane.agent.as_ref().is_some_and(is_blank) => start_over(self.prompt),
            _ => self.search(),
        }
    }

    fn wait_for_agent(&self) -> Next {
        match self.prompt.deadline() {
            Some(deadline) if deadline <= self.now => {
                Next::Finish(Err(Failure::NoTurn { is_in_box: true, is_late: true }))
            }
            deadline => Next::Wait(deadline),
        }
    }

    fn search(&self) -> Next {
        let back_to =
            if let Anchor::After(id) = &self.attempt.anchor { Some(id.clone()) } else { None };
        Next::Go(Stage::Searching, vec![Action::ReadTranscript(back_to)])
    }
}

/// A prompt is typed again only if the transcript has nothing at all where it would be.
pub(super) fn judge(prompt: &Prompt, messages: Option<Vec<Said>>) -> Next {
    let Some(attempt) = &prompt.attempt else { return start_over(prompt) };
    let since = messages.and_then(|mut all| match &attempt.anchor {
        Anchor::After(id) => Some(all.split_off(all.iter().position(|it| it.id == *id)? + 1)),
        Anchor::Start => Some(all),
        Anchor::Unknown => None,
    });
    let given = Next::Finish(Ok(Given { turn: Some(attempt.turn) }));
    // A prompt that is only attachments opens like any message.
    let is_it = |it: &Said| {
        composer::opens_alike(&it.text, &prompt.text)
            && !(prompt.text.is_empty() && it.text == CONTINUE)
    };
    match since {
        Some(since) if since.iter().any(is_it) => given,
        Some(since) if since.iter().all(|it| it.text == CONTINUE) => start_over(prompt),
        _ if attempt.reached == Reached::Turn => given,
        _ => Next::Finish(Err(Failure::CutShort)),
    }
}
