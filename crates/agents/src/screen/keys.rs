//! The keys that a `[[screen]]` rule gives for each step of an answer.

use rekindle_terminal::input::Key;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

/// The number of the entry that the step is about.
pub(super) const NUMBER: &str = "{number}";
/// The keys that move the pointer to that entry.
pub(super) const ARROWS: &str = "{arrows}";
/// The user's own words.
pub(super) const TEXT: &str = "{text}";
/// Those words as one key after another, for a field that ignores a paste.
pub(super) const LETTERS: &str = "{letters}";

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Keys {
    pub(super) allow: Names,
    pub(super) always: Names,
    pub(super) deny: Names,
    pub(super) option: Names,
    /// They tick an option's box, or empty it.
    pub(super) mark: Names,
    /// They leave a question whose boxes have been ticked.
    pub(super) marked: Names,
    /// They open a field for one's own words, which another rule then fits.
    pub(super) own: Names,
    /// They end with `{text}` or `{letters}`, and type an answer or a denial's reason into that field.
    pub(super) text: Names,
    pub(super) typed: Names,
    /// They send the answers from a review of them.
    pub(super) submit: Names,
    /// They move on through a list that scrolls, while no other key takes the step.
    pub(super) scroll: Names,
}

/// The entries that those keys are for. Each is found by the start of its label, but the one that
/// allows once by the whole, since "Yes" also starts the ones that allow for good.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Labels {
    pub(super) allow: Vec<String>,
    pub(super) always: Vec<String>,
    pub(super) marked: Vec<String>,
    pub(super) own: Vec<String>,
    /// These are no options of a question, though it lists them.
    pub(super) other: Vec<String>,
}

#[derive(Debug, Default, Deserialize)]
pub(super) struct Names(#[serde(deserialize_with = "key_names")] pub(super) Vec<String>);

impl Names {
    pub(super) fn are_given(&self) -> bool {
        !self.0.is_empty()
    }

    pub(super) fn have(&self, name: &str) -> bool {
        self.0.iter().any(|it| it == name)
    }
}

impl Keys {
    /// Whether they go by a pointer alone, so that the dialog's entries have no numbers.
    pub(super) fn only_point(&self) -> bool {
        let choosing = [&self.allow, &self.always, &self.option, &self.mark];
        let any = |name| choosing.iter().any(|it| it.have(name));
        any(ARROWS) && !any(NUMBER)
    }

    pub(super) fn take_text(&self) -> bool {
        self.own.are_given() || self.text.are_given()
    }
}

pub(crate) fn key_names<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    let names = Vec::<String>::deserialize(input)?;
    let keys = names.iter().filter(|it| ![NUMBER, ARROWS, TEXT, LETTERS].contains(&it.as_str()));
    let unknown = keys.map(|it| it.parse::<Key>()).find_map(Result::err);
    unknown.map_or(Ok(names), |unknown| Err(Error::custom(unknown)))
}
