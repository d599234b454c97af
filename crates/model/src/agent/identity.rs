//! Which conversation a pane holds. Identity comes from evidence, never from a guess.

use rekindle_agents::{HookPayload, Meaning, Template};

use super::{Agent, Conversation, Current, Hooks, Origin, push_bounded};
use crate::{HookCall, Launch};

const MOST_ELSEWHERE: usize = 50;

/// Where a hook's event belongs.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Placed {
    Here,
    /// Here, but the resume that we started was never confirmed.
    Instead(String),
    /// The agent opened the wrong conversation.
    Strayed,
    Elsewhere,
}

impl Agent {
    /// Whether its process, showing this conversation, would tell us anything. A hook knows better,
    /// unless hooks tell of a new conversation only at its first prompt.
    fn would_learn_from_process(&self, id: &str) -> bool {
        let is_settled = |known: &Conversation| known.id == id || known.origin == Origin::Report;
        let is_known = self.run.identified && self.conversation().is_none_or(is_settled);
        let is_hooked = self.run.heard_hook && self.profile.announces_itself;
        !(is_known || is_hooked || self.run.strayed_to.is_some() || self.is_parent(id))
    }

    /// Evidence from the agent's process, or from `report-session`.
    pub(crate) fn identify(&mut self, id: &str, origin: Origin, launch: &Launch) -> Placed {
        if origin == Origin::Process {
            self.run.held = Some(id.to_owned());
            if self.is_gone() || !self.would_learn_from_process(id) {
                return Placed::Elsewhere;
            }
        }
        match self.run.expected.take() {
            Some(expected) if origin == Origin::Process && expected == id => {}
            Some(expected) if origin == Origin::Process && !self.run.used => {
                return self.stray(expected, id);
            }
            _ => self.enter(id, origin, launch, |_| {}),
        }
        self.run.identified = true;
        Placed::Here
    }

    /// With its hooks gone, the conversation that the agent's process holds open is the best evidence.
    pub(crate) fn lost_hooks(&mut self, launch: &Launch) {
        (self.run.heard_hook, self.run.used) = (false, true);
        if let Some(held) = self.run.held.take() {
            self.identify(&held, Origin::Process, launch);
        }
    }

    pub(crate) fn place(&mut self, call: &HookCall, launch: &Launch) -> Placed {
        if self.run.strayed_to.is_some() || (self.is_gone() && !call.cue.meaning.is_start()) {
            return Placed::Elsewhere;
        }
        let (meaning, payload) = (call.cue.meaning, &call.payload);
        let placed = match payload.conversation.as_deref() {
            Some(id) if call.is_relayed && self.conversation_id() != Some(id) => Placed::Elsewhere,
            // A prompt there is news, though: the user has gone back to it.
            Some(id) if self.is_parent(id) && meaning != Meaning::Prompted => Placed::Here,
            Some(id) if !payload.is_from_subagent() => self.follow(id, meaning, payload, launch),
            Some(id) if self.is_elsewhere(id) => Placed::Elsewhere,
            // The next conversation has no id until its first prompt.
            None if meaning == Meaning::Cleared && !call.is_relayed => {
                (self.run.expected, self.run.identified) = (None, true);
                if self.conversation().is_some() {
                    self.leave_for(Current::Blank);
                }
                Placed::Here
            }
            _ => Placed::Here,
        };
        if matches!(placed, Placed::Here | Placed::Instead(_)) {
            (self.run.heard_hook, self.hooks) = (true, Hooks::Armed);
        }
        placed
    }

    fn follow(
        &mut self,
        id: &str,
        meaning: Meaning,
        payload: &HookPayload,
        launch: &Launch,
    ) -> Placed {
        let is_current = self.conversation_id() == Some(id);
        if matches!(meaning, Meaning::Left | Meaning::Quit) {
            self.run.left |= is_current;
            return if is_current || self.conversation().is_none() {
                Placed::Here
            } else {
                Placed::Elsewhere
            };
        }
        if !is_current
            && (self.run.heard_hook || self.is_elsewhere(id))
            && !self.moves_to(id, meaning)
        {
            return Placed::Elsewhere;
        }
        // A copy has a past, but nothing of its own is lost with it.
        let is_copy = self.run.forks.is_some();
        let placed = match self.run.expected.take().filter(|expected| expected != id) {
            Some(expected) if self.profile.announces_itself && meaning == Meaning::Started => {
                return self.stray(expected, id);
            }
            Some(expected) => Placed::Instead(expected),
            None => Placed::Here,
        };
        (self.run.identified, self.run.left, self.run.forks) = (true, false, None);
        self.run.held.take_if(|_| !is_current);
        self.enter(id, Origin::Hook, launch, |conversation| {
            conversation.transcript = payload.transcript.clone().or(conversation.transcript.take());
            conversation.directory = conversation.directory.take().or(payload.directory.clone());
            conversation.context_window = payload.context_window.or(conversation.context_window);
            conversation.has_past |= meaning == Meaning::Resumed && !is_copy;
            if let Some(transcript) = &conversation.transcript {
                conversation.resume = Template::complete(&conversation.resume, transcript);
            }
        });
        placed
    }

    /// Whether an event from another conversation means that the terminal has moved there.
    fn moves_to(&mut self, id: &str, meaning: Meaning) -> bool {
        match meaning {
            start if start.is_start() && self.run.left => {
                self.elsewhere.retain(|other| other != id);
                true
            }
            _ if self.is_elsewhere(id) => false,
            Meaning::Forked if self.conversation().is_some() => {
                push_bounded(&mut self.elsewhere, id.to_owned(), MOST_ELSEWHERE);
                false
            }
            // The user has chosen what their own scripts send, so any event counts.
            _ if self.profile.has_scripted_hooks() => true,
            _ => meaning.is_start() || meaning == Meaning::Prompted,
        }
    }

    fn is_elsewhere(&self, id: &str) -> bool {
        self.elsewhere.iter().any(|other| other == id)
    }

    fn stray(&mut self, expected: String, opened: &str) -> Placed {
        self.run.expected = Some(expected);
        self.run.strayed_to = Some(opened.to_owned());
        Placed::Strayed
    }

    /// Whether this is the conversation that it was launched to fork.
    fn is_parent(&self, id: &str) -> bool {
        self.run.forks.as_deref() == Some(id)
    }
}
