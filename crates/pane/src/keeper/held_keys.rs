//! Holds what is typed to a sleeping agent, and types it once that has woken.

use std::fs;
use std::time::Instant;

use rekindle_model::sleep::{HeldKeys, KeyStep};
use rekindle_model::typing::Look;
use rekindle_model::{Pane, Record};
use rekindle_terminal::{Modes, Switches};

use super::Keeper;
use crate::store::replace_file;

pub(super) struct Held {
    keys: HeldKeys,
    /// When the agent last drew.
    pub(super) drawn: Instant,
    pub(super) due: Option<Instant>,
}

impl Held {
    pub(super) fn new(pane: &Pane) -> Self {
        let now = Instant::now();
        Self { keys: HeldKeys::new(pane, now), drawn: now, due: Some(now) }
    }
}

impl Keeper {
    fn holds_input(&self) -> bool {
        !self.sleep.is_awake() || self.held.as_ref().is_some_and(|it| it.keys.takes_more())
    }

    pub(super) fn held_bytes(&self) -> usize {
        self.held.as_ref().filter(|it| it.keys.takes_more()).map_or(0, |it| it.keys.weight())
    }

    /// The modes that input is to be encoded for. While it is held, a viewer keeps the mouse and the
    /// wheel for itself, so that looking wakes nothing, and a paste stays one.
    pub(super) fn input_modes(&self) -> Modes {
        match self.holds_input() {
            true => Modes { switches: Switches::BRACKETED_PASTE, ..Modes::default() },
            false => self.terminal.modes(),
        }
    }

    /// The server has found the woken agent ready for a prompt, before any key has come.
    pub(super) fn stop_expecting_keys(&mut self) {
        if self.held.take_if(|held| held.keys.is_unused()).is_some() {
            self.changed();
        }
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
        let is_first = self.held.as_ref().is_none_or(|held| held.keys.is_unused());
        if is_first {
            let Some(pane) = HeldKeys::are_keys(bytes).then(|| self.tracker.pane()).flatten()
            else {
                return true;
            };
            self.held.get_or_insert_with(|| Held::new(&pane));
            self.reporter.record(Record::HoldsKeys { holds: true });
        }
        self.held.iter_mut().for_each(|held| held.keys.add(bytes, Instant::now()));
        if !self.sleep.is_awake() && self.tracker.pane().is_some_and(|pane| pane.is_asleep()) {
            self.reporter.record(Record::Woken);
            self.reload_agent();
        }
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
                if pane.holds_keys {
                    self.reporter.record(Record::HoldsKeys { holds: false });
                }
            }
        }
        if has_other_modes {
            self.changed();
        }
    }

    /// A resume after a failed wake replaces the keeper, and must not lose what was typed.
    pub(super) fn leave_held_keys(&mut self) {
        let draft = self.held.take().map(|held| held.keys.into_draft()).unwrap_or_default();
        if !draft.is_empty() {
            _ = replace_file(&self.tracker.files().held_text_file(), draft.as_bytes());
        }
    }

    pub(super) fn take_up_held_keys(&mut self) {
        let file = self.tracker.files().held_text_file();
        if let Ok(draft) = fs::read_to_string(&file)
            && let Some(pane) = self.tracker.pane()
            && fs::remove_file(file).is_ok()
        {
            let keys = HeldKeys::left_over(draft, &pane, Instant::now());
            self.held = Some(Held { keys, ..Held::new(&pane) });
            self.reporter.record(Record::HoldsKeys { holds: true });
        }
    }

    /// Keys that wait for a resume are looked at again when the screen has settled.
    pub(super) fn reconsider_held_keys(&mut self) {
        self.held.iter_mut().for_each(|held| held.due = Some(Instant::now()));
    }
}
