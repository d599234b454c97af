//! The question of where the user's Cyrillic letters are, for a terminal that does not say.
//!
//! The letter that Russian has on the Y key is on the N key of a Serbian keyboard, so a wrong guess
//! could allow what was meant to be denied.

use rekindle_terminal::input::{Key, Keystroke};

use super::Menu;
use crate::app::{App, callback};

/// In every dialog these only move, leave or refuse, so a wrong guess costs nothing.
const HARMLESS: &str = "jkhlgGqnN";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cyrillic {
    Unasked,
    AsInRussian,
    Elsewhere,
}

impl Cyrillic {
    /// The key as a command, unless the guess at its place is known to be wrong.
    pub(crate) fn command(self, stroke: &Keystroke) -> Option<Key> {
        stroke.command().filter(|_| self != Self::Elsewhere || !stroke.is_command_guessed())
    }

    pub(crate) fn is_in_doubt(self, stroke: &Keystroke) -> bool {
        let is_harmless =
            stroke.command().and_then(Key::text).is_some_and(|it| HARMLESS.contains(it));
        self == Self::Unasked && stroke.is_command_guessed() && !is_harmless
    }
}

/// The key that raised the question is dropped, since the dialog may change before the answer.
pub(crate) fn ask(app: &mut App) {
    let Some(dialog) = app.dialog.take() else { return };
    let answer = |cyrillic| callback(move |app| app.keyboard.cyrillic = cyrillic);
    let text = "This terminal does not say which key a letter is on. Answer \
                once, and then press your key again.";
    let question = Menu::question("Is your keyboard's top row ЙЦУКЕН?", text)
        .with("1", "Yes, go by the places of its letters", answer(Cyrillic::AsInRussian))
        .with("2", "No, I will use Latin letters for commands", answer(Cyrillic::Elsewhere));
    app.open(question.with_cancel().with_letters_as_typed().over(dialog));
    app.is_dirty = true;
}
