//! Reads off an agent's screen what the user chooses inside it, such as its permission mode.

use std::time::{Duration, Instant};

use rekindle_agents::{Adapter, Choices};
use rekindle_model::Record;
use rekindle_terminal::Line;

/// The time between looks at a changing screen, just after input and otherwise. What an agent
/// changes by itself is rare, and a spinner would have it read all the time.
const LOOK_AFTER_INPUT: Duration = Duration::from_millis(150);
const LOOK_OTHERWISE: Duration = Duration::from_secs(1);
/// How long after a key the screen may still be showing what that did.
const REACTION: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(super) struct ChoiceWatch {
    recorded: Choices,
    last_input: Option<Instant>,
    /// What follows an Enter may be the agent's own words.
    ended_with_enter: bool,
    next_look: Option<Instant>,
}

impl ChoiceWatch {
    pub(super) fn input(&mut self, bytes: &[u8], now: Instant) {
        (self.last_input, self.ended_with_enter) = (Some(now), bytes.ends_with(b"\r"));
        self.next_look = self.next_look.map(|due| due.min(now + LOOK_AFTER_INPUT));
    }

    pub(super) fn output(&mut self, agent: &Adapter, now: Instant) {
        if self.next_look.is_none() && agent.shows_choices() {
            let pause = if self.follows_input(now) { LOOK_AFTER_INPUT } else { LOOK_OTHERWISE };
            self.next_look = Some(now + pause);
        }
    }

    fn follows_input(&self, now: Instant) -> bool {
        self.last_input.is_some_and(|typed| now < typed + REACTION)
    }

    pub(super) fn due(&self) -> Option<Instant> {
        self.next_look
    }

    pub(super) fn is_due(&mut self, now: Instant) -> bool {
        self.next_look.take_if(|due| now >= *due).is_some()
    }

    pub(super) fn look(&mut self, agent: &Adapter, lines: &[Line], now: Instant) -> Option<Record> {
        let follows_key = self.follows_input(now) && !self.ended_with_enter;
        let choices = agent.choices_on_screen(lines, follows_key).news_to(&self.recorded);
        self.recorded = std::mem::take(&mut self.recorded).under(choices.clone());
        (!choices.is_empty()).then_some(Record::Chose { choices })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_screen_is_read_soon_after_input_and_seldom_otherwise() {
        let agent = rekindle_agents::Catalog::default().of_binary("claude").unwrap();
        let (mut watch, now) = (ChoiceWatch::default(), Instant::now());
        watch.output(&agent, now);
        assert_eq!(watch.due(), Some(now + LOOK_OTHERWISE));
        watch.input(b"\r", now);
        assert!(watch.is_due(now + LOOK_AFTER_INPUT));
        for (drawn, pause) in
            [(now + REACTION / 2, LOOK_AFTER_INPUT), (now + REACTION, LOOK_OTHERWISE)]
        {
            watch.output(&agent, drawn);
            assert_eq!(watch.next_look.take(), Some(drawn + pause));
        }
    }
}
