//! The keys that submit, interrupt and erase, also where the user has bound others.

use rekindle_terminal::input::Key;
use serde::Deserialize;
use serde_json::Value;

use crate::Adapter;
use crate::environment::Environment;
use crate::escaped::to_path;

/// One round of erasing removes this many lines on each side of the cursor.
const LINES_AT_ONCE: usize = 40;

/// Where an agent keeps its user's key bindings, and what it calls two of its actions there.
#[derive(Debug, Deserialize)]
pub(super) struct KeyMapSource {
    /// The first that exists counts. Each is in the agent's home, or starts with a `$VARIABLE`.
    files: Vec<String>,
    submit: Option<String>,
    interrupt: Option<String>,
}

/// How a draft is moved to the agent's history.
pub enum Shelving<'a> {
    Keys(&'a [String]),
    /// It is put on a line of its own before the draft, and submitted.
    Command(&'a str),
}

/// The contents of that file.
#[derive(Debug)]
pub struct KeyMap(pub Value);

impl Adapter {
    pub fn key_map_files(&self, environment: &Environment) -> Vec<std::path::PathBuf> {
        let files = self.key_map_source().into_iter().flat_map(|source| &source.files);
        files.filter_map(|file| crate::adapter::expand(file, environment)).map(to_path).collect()
    }

    pub fn submit_keys(&self, map: Option<&KeyMap>) -> Vec<String> {
        self.bound(map, |source| &source.submit, "Enter")
    }

    /// Each is pressed a moment after the one before, and may be a chord.
    pub fn interrupt_keys(&self, map: Option<&KeyMap>) -> Vec<Vec<String>> {
        let usual =
            self.first(|it| it.agent.interrupt.clone()).unwrap_or_else(|| vec!["Esc".to_owned()]);
        usual.iter().map(|key| self.bound(map, |source| &source.interrupt, key)).collect()
    }

    pub fn harder_interrupt_key(&self) -> Option<String> {
        self.first(|it| it.agent.interrupt_harder.clone())
    }

    /// They do nothing in an empty box.
    pub fn erase_keys(&self) -> Vec<String> {
        if let Some(own) = self.first(|it| Some(&it.composer.erase).filter(|it| !it.is_empty())) {
            return own.clone();
        }
        let [after, before] =
            [["C-k", "Delete"], ["C-u", "Backspace"]].map(|it| it.repeat(LINES_AT_ONCE));
        let first = self.merged(|it| &it.composer.before_erasing).cloned();
        first.chain(after.into_iter().chain(before).map(str::to_owned)).collect()
    }

    pub fn shelving(&self) -> Option<Shelving<'_>> {
        self.first(|it| match &it.composer.shelve[..] {
            [] => it.composer.shelve_command.as_deref().map(Shelving::Command),
            keys => Some(Shelving::Keys(keys)),
        })
    }

    fn key_map_source(&self) -> Option<&KeyMapSource> {
        self.first(|it| it.composer.key_map.as_ref())
    }

    /// The usual key, unless the user has bound the action to others only.
    fn bound(
        &self,
        map: Option<&KeyMap>,
        action: fn(&KeyMapSource) -> &Option<String>,
        usual: &str,
    ) -> Vec<String> {
        let mut chords = Vec::new();
        if let Some((KeyMap(map), action)) =
            map.zip(self.key_map_source().and_then(|it| action(it).as_ref()))
        {
            chords
                .extend(bindings(map, action).into_iter().flat_map(alternatives).filter_map(chord));
        }
        let is_usual = |chord: &Vec<String>| matches!(&chord[..], [key] if key.parse::<Key>().ok() == usual.parse().ok());
        chords
            .first()
            .filter(|_| !chords.iter().any(is_usual))
            .cloned()
            .unwrap_or_else(|| vec![usual.to_owned()])
    }
}

/// Agents write a binding as `ACTION: KEYS`, as `KEY: ACTION`, or as an object with a `key`. The
/// name of an action may start with those of the tables that it is in.
fn bindings<'a>(value: &'a Value, action: &str) -> Vec<&'a str> {
    let texts = |value: &'a Value| {
        let list = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        Vec::from_iter(list.iter().filter_map(Value::as_str))
    };
    let of_field = |(name, field): (&'a String, &'a Value)| match action.strip_prefix(name.as_str())
    {
        Some("") => texts(field),
        Some(rest) if let Some(rest) = rest.strip_prefix('.') => bindings(field, rest),
        _ if field == action => value.get("key").map_or(vec![name.as_str()], texts),
        _ => bindings(field, action),
    };
    match value {
        Value::Array(items) => items.iter().flat_map(|item| bindings(item, action)).collect(),
        Value::Object(fields) => fields.iter().flat_map(of_field).collect(),
        _ => Vec::new(),
    }
}

fn alternatives(binding: &str) -> impl Iterator<Item = &str> {
    binding.split(',')
}

/// From `ctrl+x enter` to our names for those keys. `None` if one of them is not known.
fn chord(binding: &str) -> Option<Vec<String>> {
    let name =
        |key: &str| key.replace('+', "-").replace("meta-", "alt-").replace("control-", "ctrl-");
    let keys = Vec::from_iter(binding.split_whitespace().map(name));
    (!keys.is_empty() && keys.iter().all(|key| key.parse::<Key>().is_ok())).then_some(keys)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::{Catalog, Source};

    #[test]
    fn a_binding_is_found_in_each_way_of_writing_it() {
        let text =
            "[agent]\nkind = 'generic'\n[composer]\nkey_map = { files = [], submit = 'box.send' }";
        let agent = Catalog::new(&[Source { name: "own".into(), text: text.into() }])
            .of_binary("own")
            .unwrap();
        for (map, expected) in [
            (
                json!({ "bindings": [{ "bindings": { "ctrl+x enter": "box.send", "enter": "newline" } }] }),
                "ctrl-x enter",
            ),
            (
                json!([{ "command": "-box.send", "key": "enter" }, { "command": "box.send", "key": "f2" }]),
                "f2",
            ),
            (json!({ "box.send": ["hyper+j", "alt+enter"] }), "alt-enter"),
            (json!({ "tui": { "box": { "send": "f11" }, "other": { "send": "f1" } } }), "f11"),
            (json!({ "box.send": "ctrl+s,return" }), "Enter"),
            (json!({ "box.send": "<leader>s" }), "Enter"),
        ] {
            assert_eq!(agent.submit_keys(Some(&KeyMap(map))).join(" "), expected);
        }
    }
}
