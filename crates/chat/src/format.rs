//! The formats that are logs. Records come newest first, so a result comes before its call.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use rekindle_agents::Store;
use rekindle_protocol::methods::Message;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::tool::{self, Outcome};
use crate::{Found, message};

/// A fold over a log's records. Its state goes into the cursor of the next page.
pub(crate) trait Format: Default + Serialize + DeserializeOwned {
    const TITLE: Option<Title> = None;

    /// The field by which [`Then::Seek`] knows a record.
    const ID: &str = "id";

    /// Adds the record's messages, oldest first. One that it does not know adds none.
    fn take(&mut self, record: &Record, messages: &mut Vec<Message>) -> Then;

    /// No result waits for its call.
    fn is_settled(&self) -> bool {
        true
    }

    /// What a row that comes no later than the first prompt says of the whole conversation.
    fn header(_row: &Value) -> Header<'_> {
        Header::default()
    }

    /// Brings to a list of conversations what the agent keeps apart from their transcripts, such as
    /// their titles, or that one is a subagent's and is to be left out.
    fn complete(_home: &Path, _all: &mut Vec<Found>) {}

    /// The file in which conversation `id` has gone on, if it has left its first.
    fn continuation(_store: &Store, _home: &Path, _id: &str) -> Option<PathBuf> {
        None
    }

    /// The file that [`Then::Parent`] leads to.
    fn parent_of(_file: &Path) -> Option<PathBuf> {
        None
    }
}

/// Where a log has its conversation's title.
pub(crate) struct Title {
    /// Only rows that hold this text are parsed.
    pub(crate) mark: &'static str,
    /// JSON pointers, the best first.
    pub(crate) fields: &'static [&'static str],
}

#[derive(Default)]
pub(crate) struct Header<'a> {
    pub(crate) id: Option<&'a str>,
    pub(crate) directory: Option<&'a str>,
    pub(crate) is_subagent: bool,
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

impl Then {
    /// For a tree of records, in each of which `field` names its parent, or is null at the root.
    pub(crate) fn parent_in(record: &Value, field: &str) -> Self {
        match record.get(field) {
            Some(Value::String(parent)) => Self::Seek(parent.clone()),
            Some(Value::Null) => Self::Stop,
            _ => Self::Next,
        }
    }
}

pub(crate) struct Record {
    pub(crate) json: Value,
    /// A name made from its place in the file, for a record that has no id.
    pub(crate) name: String,
}

impl Record {
    /// Gives its time to its messages.
    pub(crate) fn stamp(&self, messages: &mut [Message]) {
        let time =
            self.json["timestamp"].as_str().and_then(|it| it.parse::<jiff::Timestamp>().ok());
        messages.iter_mut().for_each(|message| message.time = time.map(jiff::Timestamp::as_second));
    }
}

/// The results whose calls are yet to be read.
pub(crate) struct Outcomes<T = Outcome>(HashMap<String, T>);

impl<T> Default for Outcomes<T> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<T> Outcomes<T> {
    const MOST: usize = 256;

    pub(crate) fn keep(&mut self, call: &Value, outcome: T) {
        if self.0.len() < Self::MOST {
            self.0.insert(text(call).to_owned(), outcome);
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn claim(&mut self, call: &Value) -> Option<T> {
        self.0.remove(text(call))
    }
}

/// The messages in a reply's list of blocks. A block of type `call` is a tool call, whose input is
/// in its field `input`.
pub(crate) fn blocks(
    id: &str,
    content: &Value,
    (call, input): (&str, &str),
    outcomes: &mut Outcomes,
) -> Vec<Message> {
    let read = |(index, block): (usize, &Value)| {
        let id = &format!("{id}.{index}");
        match text(&block["type"]) {
            "text" => message::answer(id, text(&block["text"])),
            "thinking" => message::reasoning(id, text(&block["thinking"])),
            other => (other == call).then(|| {
                tool::call(id, text(&block["name"]), &block[input], outcomes.claim(&block["id"]))
            }),
        }
    };
    list(content).iter().enumerate().filter_map(read).collect()
}

/// It is empty for anything but a string.
pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The first of these fields that is a string.
pub(crate) fn first_text<'a>(object: &'a Value, keys: &[&str]) -> Option<&'a str> {
    keys.iter().find_map(|key| object[key].as_str())
}

pub(crate) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The items of a list, or else the value itself.
pub(crate) fn one_or_more(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}
