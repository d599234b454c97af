//! How a hook hands its agent a note for the model, by `adds_note` in the `[lifecycle]` tables.

use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::field;
use crate::Adapter;
use crate::composer::is_command;

const PLACE: &str = "{note}";

impl Adapter {
    /// Whether any of its hooks can add a note to a prompt.
    pub fn takes_notes(&self) -> bool {
        self.events().into_iter().any(|event| self.note_form(event).is_some())
    }

    /// The text of the prompt to which this hook can add a note. A command takes none, since it may
    /// never reach the model.
    pub fn prompt_open_to_note(&self, event: &str, payload: &Value) -> Option<String> {
        self.note_form(event)?;
        self.prompt_in(payload).filter(|it| !is_command(it))?;
        // An agent may give the prompt twice, and a long paste in only one of those places.
        let texts = self.listed(|it| &it.prompt).filter_map(|path| field(payload, path)?.as_str());
        Some(Vec::from_iter(texts).join("\n"))
    }

    /// What this hook prints to add `note`.
    pub fn note_reply(&self, event: &str, note: &str) -> Option<String> {
        Some(match filled(self.note_form(event)?, note) {
            Value::String(text) => text,
            json => json.to_string(),
        })
    }

    fn note_form(&self, event: &str) -> Option<&Value> {
        let form = self.hook_layers().find_map(|it| it.lifecycle.get(event)?.adds_note.as_ref());
        form.filter(|it| **it != false)
    }
}

/// A form with no place for the note would use it up untold. `false` hides a lower manifest's form.
pub(super) fn form<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Value>, D::Error> {
    let form = Value::deserialize(from)?;
    if form != false && filled(&form, "") == form {
        return Err(D::Error::custom(format!("adds_note must hold {PLACE:?}, or be false")));
    }
    Ok(Some(form))
}

fn filled(form: &Value, note: &str) -> Value {
    match form {
        Value::String(text) => text.replace(PLACE, note).into(),
        Value::Array(items) => items.iter().map(|it| filled(it, note)).collect(),
        Value::Object(fields) => fields.iter().map(|(name, it)| (name, filled(it, note))).collect(),
        other => other.clone(),
    }
}
