//! Whom each key is for: a chord of ours, a dialog, the scrollback, or the pane.

use std::time::{Duration, Instant};

use rekindle_config::{Action, Binding};
use rekindle_model::PaneId;
use rekindle_protocol::methods::Seen;
use rekindle_protocol::view::{PaneView, Process};
use rekindle_terminal::input::{Gesture, Input, Key, Keystroke};

use super::{App, Effect, Link};
use crate::dialogs::layout::{self, Cyrillic};
use crate::dialogs::{Dialog, Flow};
use crate::scroll::Scroll;

/// Someone who knows the keys is done before the hints would show.
const HINTS_AFTER: Duration = Duration::from_millis(300);
const REPEAT_WITHIN: Duration = Duration::from_millis(500);
/// After this long without input, someone may have typed at another client.
const IN_USE: Duration = Duration::from_secs(2);
/// For this long after the focus has moved by itself, keys were meant for where it was.
const REACTION_TIME: Duration = Duration::from_millis(1500);
/// What `attach` keeps for itself. All else goes to its pane.
const ATTACH_ACTIONS: [Action; 7] = [
    Action::Detach,
    Action::Resume,
    Action::Scroll,
    Action::ScrollUp,
    Action::Search,
    Action::Paste,
    Action::Redraw,
];

#[derive(Default)]
pub(crate) enum Chord {
    #[default]
    None,
    /// The prefix as it was typed, and when to show the hints if they are not shown yet.
    Begun(Keystroke, Option<Instant>),
    /// Until then a border can be moved further with no prefix.
    Repeating(Instant),
}

pub(crate) struct Keyboard {
    pub(crate) chord: Chord,
    last_used: Instant,
    /// Until then nothing that is typed reaches this pane's open question.
    guard: Option<(PaneId, Instant)>,
    /// The pane that was last marked as seen, until the server has news. It may still need the
    /// user, and each key would otherwise mark it again.
    pub(super) attended: Option<PaneId>,
    pub(crate) cyrillic: Cyrillic,
}

impl Default for Keyboard {
    /// Opening a client counts as typing in it.
    fn default() -> Self {
        Self {
            chord: Chord::None,
            last_used: Instant::now(),
            guard: None,
            attended: None,
            cyrillic: Cyrillic::Unasked,
        }
    }
}

impl Keyboard {
    pub(super) fn is_in_use(&self) -> bool {
        self.last_used.elapsed() < IN_USE
    }

    pub(super) fn due(&self) -> Option<Instant> {
        let hints = if let Chord::Begun(_, hints) = self.chord { hints } else { None };
        hints.into_iter().chain(self.guard.map(|(_, until)| until)).min()
    }

    pub(super) fn guard(&mut self, pane: PaneId) {
        self.guard = Some((pane, Instant::now() + REACTION_TIME));
    }

    pub(super) fn keep_time(&mut self, now: Instant) {
        self.guard.take_if(|(_, until)| *until <= now);
        if let Chord::Begun(_, hints) = &mut self.chord {
            hints.take_if(|due| *due <= now);
        }
    }
}

impl App {
    pub(super) fn take(&mut self, input: Input) {
        let is_deliberate = match &input {
            Input::Key(stroke) => stroke.key.is_some(),
            Input::Mouse(mouse) => matches!(mouse.gesture(), Gesture::Press(_) | Gesture::Wheel(_)),
            Input::Paste(_) => true,
            Input::Focus(_) | Input::Reply(_) => false,
        };
        if is_deliberate {
            self.attend();
        }
        match input {
            Input::Focus(has_focus) => self.here.has_focus = has_focus,
            input if self.popup.is_some() => self.popup_input(input),
            Input::Key(stroke) => self.keystroke(stroke),
            Input::Mouse(mouse) => self.mouse(mouse),
            Input::Paste(bytes) => self.pasted(&bytes),
            Input::Reply(_) => {}
        }
    }

    fn attend(&mut self) {
        self.claim_sizes(!self.keyboard.is_in_use());
        self.keyboard.last_used = Instant::now();
        self.is_dirty |= self.toast.take().is_some();
        let is_unseen =
            |it: &&PaneView| self.is_looking() && it.needs_you() && it.decisions.is_empty();
        if let Some(pane) = self.focused().filter(is_unseen).map(|pane| pane.id)
            && self.keyboard.attended.replace(pane) != Some(pane)
        {
            self.tell(Seen { pane: pane.to_string() });
        }
    }

    /// Whether someone can see the focused pane.
    pub(super) fn is_looking(&self) -> bool {
        self.here.has_focus && self.popup.is_none()
    }

    fn keystroke(&mut self, stroke: Keystroke) {
        let Some(key) = stroke.key else {
            let is_ours = self.dialog.is_some() || matches!(self.keyboard.chord, Chord::Begun(..));
            if let Some(pane) =
                self.focus().filter(|pane| !is_ours && !self.scrolls.contains_key(pane))
            {
                self.relay(pane, &stroke);
            }
            return;
        };
        let (after_prefix, is_prefix) =
            (self.bound(Binding::AfterPrefix, &stroke), self.is_prefix(&stroke));
        match (std::mem::take(&mut self.keyboard.chord), after_prefix) {
            (Chord::Begun(prefix, _), _) if is_prefix => {
                self.is_dirty = true;
                self.deliver(&prefix, key);
            }
            (Chord::Begun(..), Some(action)) => self.chord(action),
            (Chord::Begun(prefix, _), None) => self.unbound(&prefix, &stroke, key),
            (Chord::Repeating(until), Some(action @ Action::Resize(..)))
                if Instant::now() < until =>
            {
                self.chord(action)
            }
            _ if is_prefix => {
                self.keyboard.chord = Chord::Begun(stroke, Some(Instant::now() + HINTS_AFTER));
                self.is_dirty = true;
            }
            _ => match self.bound(Binding::Chord, &stroke).filter(|_| self.dialog.is_none()) {
                Some(action) => self.act(action),
                None => self.deliver(&stroke, key),
            },
        }
    }

    pub(super) fn is_prefix(&self, stroke: &Keystroke) -> bool {
        self.meanings(stroke).any(|key| key == self.config.keys.prefix)
    }

    pub(super) fn action_of(&self, how: fn(Key) -> Binding, stroke: &Keystroke) -> Option<Action> {
        self.meanings(stroke).find_map(|key| self.config.keys.action(how(key)))
    }

    /// The key itself, and then the one in its place on a US keyboard, unless it is being typed as text.
    fn meanings(&self, stroke: &Keystroke) -> impl Iterator<Item = Key> {
        let is_text = stroke.key.and_then(Key::text).is_some() && !self.awaits_command();
        stroke.key.into_iter().chain(self.keyboard.cyrillic.command(stroke).filter(|_| !is_text))
    }

    fn bound(&self, how: fn(Key) -> Binding, stroke: &Keystroke) -> Option<Action> {
        self.action_of(how, stroke).filter(|&action| self.offers(action))
    }

    /// Whether the next key is a command of ours, as against text or a key for a program.
    pub(crate) fn awaits_command(&self) -> bool {
        let scroll = || self.scrolls.get(&self.focus()?);
        match (&self.popup, &self.keyboard.chord, &self.dialog) {
            (Some(popup), ..) => popup.awaits_command(),
            (_, Chord::Begun(..), _) => true,
            (.., Some(dialog)) => !dialog.takes_text(),
            _ => scroll().is_some_and(Scroll::awaits_command),
        }
    }

    pub(super) fn offers(&self, action: Action) -> bool {
        self.only.is_none() || ATTACH_ACTIONS.contains(&action)
    }

    fn chord(&mut self, action: Action) {
        if matches!(action, Action::Resize(..)) {
            self.keyboard.chord = Chord::Repeating(Instant::now() + REPEAT_WITHIN);
        }
        self.act(action);
    }

    fn unbound(&mut self, prefix: &Keystroke, stroke: &Keystroke, key: Key) {
        self.is_dirty = true;
        match self.only {
            Some(pane) => [prefix, stroke].into_iter().for_each(|it| self.relay(pane, it)),
            None if key.to_string() == "Esc" => {}
            None => self.say(format!("{} {key} does nothing", self.config.keys.prefix)),
        }
    }

    fn deliver(&mut self, stroke: &Keystroke, key: Key) {
        let command = self.keyboard.cyrillic.command(stroke).filter(|_| self.awaits_command());
        if command.is_some() && self.keyboard.cyrillic.is_in_doubt(stroke) && self.dialog.is_some()
        {
            return layout::ask(self);
        }
        let key = command.unwrap_or(key);
        let name = || key.to_string();
        if self.in_dialog(|dialog, app| dialog.key(key, app)) {
            return;
        }
        let Some(pane) = self.focus().filter(|&pane| !self.scroll_key(pane, key)) else { return };
        let has_exited = self.focused().is_some_and(|view| view.process == Process::Exited);
        if self.link == Link::Stopped && name() == "Enter" {
            self.effects.push(Effect::StartServer);
        } else if has_exited && name() == "Enter" {
            self.act(Action::Resume);
        } else {
            self.relay(pane, stroke);
        }
    }

    fn relay(&mut self, pane: PaneId, stroke: &Keystroke) {
        self.give_unless_guarded(pane, Input::Key(stroke.clone()));
    }

    fn give_unless_guarded(&mut self, pane: PaneId, input: Input) {
        let is_guarded = self.keyboard.guard.is_some_and(|(guarded, _)| guarded == pane);
        if is_guarded && self.focused().is_some_and(|view| !view.decisions.is_empty()) {
            self.say("The focus has just moved, so that key was dropped");
            self.is_dirty = true;
        } else {
            self.give(pane, input);
        }
    }

    fn pasted(&mut self, bytes: &[u8]) {
        let text = || String::from_utf8_lossy(bytes);
        self.is_dirty |= matches!(std::mem::take(&mut self.keyboard.chord), Chord::Begun(..));
        if self.in_dialog(|dialog, app| dialog.paste(&text(), app)) {
            return;
        }
        if let Some(pane) = self.focus().filter(|&pane| !self.scroll_paste(pane, &text())) {
            self.give_unless_guarded(pane, Input::Paste(bytes.to_vec()));
        }
    }

    /// Returns whether there is one. A dialog that it opens takes its place.
    pub(super) fn in_dialog(
        &mut self,
        work: impl FnOnce(&mut dyn Dialog, &mut Self) -> Flow,
    ) -> bool {
        let Some(mut dialog) = self.dialog.take() else { return false };
        if work(dialog.as_mut(), self) == Flow::Stay {
            self.dialog.get_or_insert(dialog);
        }
        self.is_dirty = true;
        true
    }
}
