//! Queued prompts wait for an agent that was quit or has failed, until its user resumes it.

use std::time::Instant;

use super::ready::{STILL_WITHOUT_HOOK, is_at_rest};
use super::{Failure, Prompt};
use crate::{Agent, Pane, Phase};

impl Pane {
    /// The agent that was quit in its shell, whose chat stays and which `resume` brings back.
    pub fn quit_guest(&self) -> Option<&Agent> {
        let has_left = self.is_shell() && self.shown_agent().is_none();
        self.agent.as_ref().filter(|it| has_left && it.last_conversation().is_some())
    }

    /// The agent that a prompt for this pane is meant for, whether or not it runs.
    pub fn addressee(&self) -> Option<&Agent> {
        self.shown_agent().or(self.quit_guest())
    }

    pub(crate) fn needs_resume(&self) -> bool {
        waits_for_user(self) || is_quit(self)
    }
}

/// Nothing will run in the pane until its user asks.
pub(super) fn waits_for_user(pane: &Pane) -> bool {
    matches!(pane.phase, Phase::Exited(_)) || pane.current_hold().is_some()
}

/// Its agent is leaving or has left, and keys might reach its shell.
pub(super) fn is_quit(pane: &Pane) -> bool {
    pane.addressee().is_some_and(Agent::was_quit)
}

/// What [`Prompt::awaits`] is to be, now that the pane is like this. A conversation that has saved
/// no turn is started afresh by a resume, under another id, so it is not awaited.
pub(super) fn awaited<'a>(prompt: &'a Prompt, pane: &'a Pane) -> Option<&'a str> {
    match prompt.awaits.as_deref() {
        Some(id) if pane.conversation_id() == Some(id) && is_at_rest(pane) => None,
        None if prompt.is_queued() && prompt.attempt.is_none() && pane.needs_resume() => {
            let last = pane.addressee()?.last_conversation()?;
            (last.has_past && !last.is_in_first_turn).then_some(&last.id)
        }
        awaited => awaited,
    }
}

/// A prompt that awaits a conversation is given to no other. An agent that its user has resumed by
/// hand may need a moment to say which one it is in.
pub(super) fn refusal(
    prompt: &Prompt,
    pane: &Pane,
    changed: Instant,
) -> Option<(Instant, Failure)> {
    let awaited =
        prompt.awaits.as_deref().filter(|_| !pane.needs_resume() && pane.is_agent_running())?;
    let due = match pane.conversation_id() {
        Some(id) => (id != awaited).then_some(changed),
        None => is_at_rest(pane).then_some(changed + STILL_WITHOUT_HOOK),
    };
    Some((due?, Failure::OtherConversation))
}
