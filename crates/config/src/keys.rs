//! `[keys]`.

use std::collections::BTreeMap;

use rekindle_terminal::input::Key;
use serde::Deserialize;
use toml::Spanned;

use crate::{ACTIONS, Action, Fault, Run};

const PREFIX: &str = "prefix";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    AfterPrefix(Key),
    /// A key with no prefix. No program in a pane gets it.
    Chord(Key),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Keymap {
    pub prefix: Key,
    bindings: Vec<(Binding, Action)>,
}

#[derive(Debug, thiserror::Error)]
enum BadBinding {
    #[error(transparent)]
    UnknownKey(<Key as std::str::FromStr>::Err),
    #[error("{0:?} is neither one key, nor \"prefix\" and a key")]
    Malformed(String),
    #[error("{0} is bound to `{1}` too")]
    Taken(String, &'static str),
    #[error("{0} is the prefix")]
    IsPrefix(String),
    #[error("{0} could no longer be typed; write \"prefix {0}\"")]
    TextAsChord(String),
    #[error("{0} could no longer be typed")]
    TextAsPrefix(String),
    #[error("the prefix is one key")]
    SeveralPrefixes,
}

pub(crate) type Written = BTreeMap<Spanned<String>, Spellings>;

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(untagged, expecting = r#"a binding is such as "prefix z" or "M-z", or a list of those"#)]
pub(crate) enum Spellings {
    One(String),
    Many(Vec<String>),
}

impl Default for Keymap {
    fn default() -> Self {
        let key = |name: &str| name.parse().expect("the name of a key");
        let bindings = ACTIONS.iter().flat_map(|it| {
            it.keys.split_whitespace().map(move |name| (Binding::AfterPrefix(key(name)), it.action))
        });
        Self { prefix: key("C-b"), bindings: bindings.collect() }
    }
}

impl Keymap {
    pub fn action(&self, binding: Binding) -> Option<Action> {
        self.bindings.iter().find(|it| it.0 == binding).map(|it| it.1)
    }

    pub fn bindings(&self, action: Action) -> impl Iterator<Item = Binding> {
        self.bindings.iter().filter(move |it| it.1 == action).map(|it| it.0)
    }

    /// The action's keys, written as a user types them.
    pub fn spellings(&self, action: Action) -> Vec<String> {
        self.bindings(action).map(|binding| self.spell(binding)).collect()
    }

    /// Whether the terminal has to be asked for an extended encoding.
    pub fn needs_extended_keys(&self) -> bool {
        let key = |&(Binding::AfterPrefix(key) | Binding::Chord(key), _): &(_, _)| key;
        !self.bindings.iter().map(key).chain([self.prefix]).all(Key::has_legacy_form)
    }

    fn spell(&self, binding: Binding) -> String {
        match binding {
            Binding::AfterPrefix(key) => format!("{} {key}", self.prefix),
            Binding::Chord(key) => key.to_string(),
        }
    }

    /// The defaults under the user's bindings, and the names that are no action's.
    pub(crate) fn from_written(
        written: &Written,
        commands: &[Run],
    ) -> Result<(Self, Vec<Fault>), Fault> {
        let (mut keymap, mut unknown) = (Self::default(), Vec::new());
        let mut entries = Vec::from_iter(written);
        entries.sort_by_key(|(name, _)| (name.get_ref() != PREFIX, name.span().start));
        let mut taken = Vec::new();
        for (name, spellings) in entries {
            let known = ACTIONS.iter().find(|it| it.name == name.get_ref());
            let bound = match (known, spellings) {
                (Some(known), _) => keymap.rebind(known.action, known.name, spellings, &mut taken),
                (None, _) if name.get_ref() != PREFIX => {
                    let what = format!("unknown key `{name}`; the list of keys has their names");
                    unknown.push((name.span(), what));
                    continue;
                }
                (None, Spellings::One(key)) => prefix(key).map(|key| keymap.prefix = key),
                (None, Spellings::Many(_)) => Err(BadBinding::SeveralPrefixes),
            };
            bound.map_err(|what| (name.span(), what.to_string()))?;
        }
        for (index, run) in commands.iter().enumerate() {
            if let Some(key) = &run.key {
                let bound = keymap.rebind(Action::Run(index), "[[run]]", key.get_ref(), &mut taken);
                bound.map_err(|what| (key.span(), what.to_string()))?;
            }
        }
        Ok((keymap, unknown))
    }

    fn rebind(
        &mut self,
        action: Action,
        name: &'static str,
        spellings: &Spellings,
        taken: &mut Vec<(Binding, &'static str)>,
    ) -> Result<(), BadBinding> {
        self.bindings.retain(|it| it.1 != action);
        let spellings = match spellings {
            Spellings::One(one) => std::slice::from_ref(one),
            Spellings::Many(many) => many,
        };
        for spelling in spellings {
            let binding = self.parse(spelling)?;
            if let Some((_, other)) = taken.iter().find(|it| it.0 == binding) {
                return Err(BadBinding::Taken(self.spell(binding), other));
            }
            taken.push((binding, name));
            self.bindings.retain(|it| it.0 != binding);
            self.bindings.push((binding, action));
        }
        Ok(())
    }

    fn parse(&self, spelling: &str) -> Result<Binding, BadBinding> {
        let is_prefix = |word: &str| word == PREFIX || word.parse().ok() == Some(self.prefix);
        match spelling.split_whitespace().collect::<Vec<_>>()[..] {
            [prefix, name] if is_prefix(prefix) => key(name).map(Binding::AfterPrefix),
            [name] if is_prefix(name) => Err(BadBinding::IsPrefix(name.into())),
            [name] if key(name)?.text().is_some() => Err(BadBinding::TextAsChord(name.into())),
            [name] => key(name).map(Binding::Chord),
            _ => Err(BadBinding::Malformed(spelling.into())),
        }
    }
}

fn key(name: &str) -> Result<Key, BadBinding> {
    name.parse().map_err(BadBinding::UnknownKey)
}

/// Punctuation such as a backtick is allowed, since typing the prefix twice sends it.
fn prefix(name: &str) -> Result<Key, BadBinding> {
    let key = key(name)?;
    let is_letter = key.text().is_some_and(|it| it.is_alphanumeric() || it == ' ');
    if is_letter { Err(BadBinding::TextAsPrefix(name.into())) } else { Ok(key) }
}
