//! Holds what is typed to a sleeping agent, and types it once that has woken.

use std::time::Instant;

use rekindle_model::Record;
use rekindle_model::sleep::{HeldKeys, KeyStep};
use rekindle_model::typing::Look;
use rekindle_terminal::{Modes, Screen, Switches};

use super::Keeper;

pub(super) struct Held {
    keys: HeldKeys,
    /// When the agent last drew.
    pub(super) drawn: Instant,
    pub(super) due: Option<Instant>,
}

impl Keeper {
    fn holds_input(&self) -> bool {
        !self.sleep.is_awake() || self.held.as_ref().is_some_and(|it| it.keys.takes_more())
    }

    pub(super) fn held_bytes(&self) -> usize {
        self.held.as_ref().filter(|it| it.keys.takes_more()).map_or(0, |it| it.keys.bytes_added())
    }

    /// The modes that input is to be encoded for. While it is held, a viewer keeps the mouse and the
    /// wheel for itself, so that looking wakes nothing, and a paste stays one.
    pub(super) fn input_modes(&self) -> Modes {
        match self.holds_input() {
            true => Modes { switches: Switches::BRACKETED_PASTE, ..Modes::default() },
            false => self.terminal.modes(),
        }
    }

    pub(super) fn screen_for_viewers(&self) -> Screen {
        Screen { modes: self.input_modes(), ..self.terminal.screen() }
    }

    /// Returns whether the bytes are not for the program now. A key wakes the agent.
    pub(super) fn hold(&mut self, bytes: &[u8]) -> bool {
        // A launcher's signal that it sleeps may be behind the first key.
        if self.may_start_asleep && self.sleep.is_awake() {
            self.reload_agent();
        }
        if !self.holds_input() {
            return false;
        }
        let now = Instant::now();
        if self.held.is_none()
            && HeldKeys::are_keys(bytes)
            && let Some(pane) = self.tracker.pane()
        {
            self.held = Some(Held { keys: HeldKeys::new(&pane, now), drawn: now, due: Some(now) });
            self.reporter.record(Record::HoldsKeys { holds: true });
            self.reporter.record(Record::Woken);
            self.follow_sleep(&self.tracker.pane().unwrap_or(pane));
        }
        self.held.iter_mut().for_each(|held| held.keys.add(bytes, now));
        true
    }

    pub(super) fn give_held_keys(&mut self, now: Instant) {
        let is_due =
            self.held.as_mut().is_some_and(|it| it.due.take_if(|due| now >= *due).is_some());
        let Some((held, pane)) =
            self.held.as_mut().zip(is_due.then(|| self.tracker.pane()).flatten())
        else {
            return;
        };
        let look =
            self.observer.agent().map(|it| Look::at(&self.terminal.screen(), it, held.drawn));
        let took_more = held.keys.takes_more();
        let step = held.keys.step(&pane, look.as_ref(), self.terminal.modes(), now);
        let has_other_modes = step == KeyStep::Over || took_more != held.keys.takes_more();
        match step {
            KeyStep::Wait(until) => held.due = until,
            KeyStep::Type(bytes) => {
                held.due = Some(now);
                self.type_to_program(&bytes);
            }
            KeyStep::Over => {
                self.held = None;
                self.reporter.record(Record::HoldsKeys { holds: false });
            }
        }
        if has_other_modes {
            self.changed();
        }
    }

    /// Keys that wait for a dialog or a resume are looked at again when the screen has settled.
    pub(super) fn reconsider_held_keys(&mut self) {
        self.held.iter_mut().for_each(|held| held.due = Some(Instant::now()));
    }
}
