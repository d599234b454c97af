//! What each agent's records mean. They come newest first, so a result comes before its call.

mod claude;
mod codex;
mod cursor;
mod gemini;
mod pi;

use std::collections::HashMap;

use rekindle_protocol::methods::Message;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub(crate) use self::claude::Claude;
pub(crate) use self::codex::Codex;
pub(crate) use self::cursor::Cursor;
pub(crate) use self::gemini::Gemini;
pub(crate) use self::pi::Pi;
use crate::message::Outcome;

/// What it remembers goes into the cursor of the next page.
pub(crate) trait Format: Default + Serialize + DeserializeOwned {
    /// The field by which [`Then::Seek`] knows a record.
    const ID: &str = "id";

    /// Adds the record's messages, oldest first. One that it does not know adds none.
    fn take(&mut self, record: &Record, messages: &mut Vec<Message>) -> Then;

    /// No result waits for its call.
    fn is_settled(&self) -> bool {
        true
    }
}

pub(crate) enum Then {
    Next,
    /// What is between here and that record was abandoned.
    Seek(String),
    /// The history goes on in the file that this one was forked from, before this byte.
    Parent {
        end: u64,
    },
    Stop,
}

pub(crate) struct Record {
    pub(crate) json: Value,
    /// After its place, for one that has no id.
    pub(crate) name: String,
}

impl Record {
    /// Gives its time to its messages.
    fn stamp(&self, messages: &mut [Message]) {
        let time =
            self.json["timestamp"].as_str().and_then(|it| it.parse::<jiff::Timestamp>().ok());
        messages.iter_mut().for_each(|message| message.time = time.map(jiff::Timestamp::as_second));
    }
}

/// The results whose calls are yet to be read.
#[derive(Default)]
struct Outcomes(HashMap<String, Outcome>);

impl Outcomes {
    const MOST: usize = 256;

    fn keep(&mut self, call: &Value, outcome: Outcome) {
        if self.0.len() < Self::MOST {
            self.0.insert(text(call).to_owned(), outcome);
        }
    }

    fn claim(&mut self, call: &Value) -> Option<Outcome> {
        self.0.remove(text(call))
    }
}

/// It is empty for anything but a string.
pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(crate) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
