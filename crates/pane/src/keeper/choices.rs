//! Reads off an agent's screen what the user chooses inside it, such as its permission mode.

use std::time::{Duration, Instant};

use rekindle_agents::{Adapter, Choices};
use rekindle_model::Record;
use rekindle_terminal::Line;

/// The time between looks at a changing screen.
const LOOK_INTERVAL: Duration = Duration::from_millis(150);
/// How long after a key the screen may still be showing what that did.
const REACTION: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(super) struct ChoiceWatch {
    recorded: Choices,
    last_key: Option<Instant>,
    next_look: Option<Instant>,
}

impl ChoiceWatch {
    /// What follows an Enter may be the agent's own words.
    pub(super) fn input(&mut self, bytes: &[u8], now: Instant) {
        self.last_key = (!bytes.ends_with(b"\r")).then_some(now);
    }

    pub(super) fn output(&mut self, agent: &Adapter, now: Instant) {
        if self.next_look.is_none() && agent.shows_choices() {
            self.next_look = Some(now + LOOK_INTERVAL);
        }
    }

    pub(super) fn due(&self) -> Option<Instant> {
        self.next_look
    }

    pub(super) fn is_due(&mut self, now: Instant) -> bool {
        self.next_look.take_if(|due| now >= *due).is_some()
    }

    pub(super) fn look(&mut self, agent: &Adapter, lines: &[Line], now: Instant) -> Option<Record> {
        let follows_key = self.last_key.is_some_and(|typed| now < typed + REACTION);
        let choices = agent.choices_on_screen(lines, follows_key).news_to(&self.recorded);
        self.recorded = std::mem::take(&mut self.recorded).under(choices.clone());
        (!choices.is_empty()).then_some(Record::Chose { choices })
    }
}
