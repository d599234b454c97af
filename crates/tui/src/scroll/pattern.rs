//! The two ways to read what is typed in a search. Case counts only if it has a capital.

use regex::{Regex, RegexBuilder};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Syntax {
    Text,
    Regex,
}

#[derive(Default)]
pub(super) struct Patterns {
    /// `None` while nothing is typed.
    pub(super) text: Option<Regex>,
    /// `None` if it is no regular expression, or one that means the same as the text.
    pub(super) regex: Option<Regex>,
}

impl Syntax {
    pub(crate) fn other(self) -> Self {
        if self == Self::Text { Self::Regex } else { Self::Text }
    }

    pub(crate) fn name(self) -> &'static str {
        if self == Self::Text { "text" } else { "regex" }
    }
}

impl Patterns {
    pub(super) fn of(typed: &str) -> Self {
        let is_special = typed.contains(|it| r"\.+*?()|[{^$".contains(it));
        Self { text: literal(typed), regex: is_special.then(|| compile(typed)).flatten() }
    }
}

/// Finds the text as it stands. `None` while nothing is typed.
pub(crate) fn literal(typed: &str) -> Option<Regex> {
    (!typed.is_empty()).then(|| compile(&regex::escape(typed))).flatten()
}

fn compile(expression: &str) -> Option<Regex> {
    RegexBuilder::new(expression).case_insensitive(!has_capital(expression)).build().ok()
}

/// The letter of an escape such as `\S` does not count.
fn has_capital(expression: &str) -> bool {
    let mut characters = expression.chars();
    while let Some(character) = characters.next() {
        if character == '\\' {
            characters.next();
        } else if character.is_uppercase() {
            return true;
        }
    }
    false
}
