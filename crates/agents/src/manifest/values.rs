//! Values that are checked as they are read, so that a mistake is reported with its line.

use serde::de::Error;
use serde::{Deserialize, Deserializer};

use crate::{Template, base_name};

const LONGEST_ID: usize = 128;

/// The shape of an agent's conversation ids. None can pass for a flag or a path.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Ids {
    Uuid,
    Prefix(String),
    #[default]
    Word,
}

impl Ids {
    pub(crate) fn accepts(&self, id: &str) -> bool {
        let is_word = id.len() <= LONGEST_ID
            && id.starts_with(|first: char| first.is_alphanumeric() || first == '_')
            && id.chars().all(|it| it.is_alphanumeric() || "-_.:@+".contains(it));
        match self {
            Self::Word => is_word,
            Self::Prefix(prefix) => is_word && id.len() > prefix.len() && id.starts_with(prefix),
            Self::Uuid => {
                id.split('-').map(str::len).eq([8, 4, 4, 4, 12])
                    && id.bytes().all(|byte| byte == b'-' || byte.is_ascii_hexdigit())
            }
        }
    }
}

/// The file that an agent needs in order to resume a conversation.
#[derive(Clone, Debug, Deserialize)]
pub struct Store {
    /// Under the agent's home. The file may be some levels below it.
    pub directory: String,
    ending: String,
}

impl Store {
    /// How the path of this conversation's file ends.
    pub fn ending(&self, id: &str) -> String {
        self.ending.replace("{session_id}", id).replace("{short_id}", id.get(..8).unwrap_or(id))
    }

    /// Whether the file is the one that hooks name, and not one inside a directory of its own.
    pub fn is_transcript(&self) -> bool {
        !self.ending.contains('/')
    }
}

/// An SQLite database that holds all of an agent's conversations.
#[derive(Clone, Debug, Deserialize)]
pub struct Database {
    /// Under the agent's home.
    pub file: String,
    pub tables: Vec<Table>,
}

/// A table that a resume needs.
#[derive(Clone, Debug, Deserialize)]
pub struct Table {
    pub name: String,
    /// The condition for a conversation's rows, in which `?1` is its id. Without one, all count.
    pub rows: Option<String>,
    /// Other conversations use these rows too, so they are only ever added.
    #[serde(default)]
    pub shared: bool,
}

/// Where an agent notes a conversation's directory, if it will resume in no other.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DirectoryNote {
    /// In this field of the transcript's first row.
    Header(String),
    /// In a file of this name, in a directory above the transcript that is for one project.
    Project(String),
    /// In its database. This statement sets it to `?2` for conversation `?1`.
    Statement(String),
}

/// A test of one field of some JSON.
#[derive(Clone, Debug, Deserialize)]
pub struct FieldTest {
    field: String,
    is: Vec<String>,
}

impl FieldTest {
    pub fn fits(&self, json: &serde_json::Value) -> bool {
        let value = crate::hook::field(json, &self.field).and_then(serde_json::Value::as_str);
        self.is.iter().any(|wanted| Some(wanted.as_str()) == value)
    }
}

/// How a running agent shows which conversation it holds, under its home.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Presence {
    /// It writes `PID.json`, with a `sessionId`, in this directory.
    Registry(String),
    /// It holds `ID.lock` open and locked in this directory.
    Locks(String),
}

pub(super) fn binaries<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    let checked = |binary: String| match base_name(&binary) {
        name if is_program_name(name) => Ok(name.to_owned()),
        _ => Err(Error::custom(format!("{binary:?} cannot be an agent's program"))),
    };
    Vec::deserialize(input)?.into_iter().map(checked).collect()
}

pub(super) fn is_program_name(name: &str) -> bool {
    !matches!(name, "" | "rekindle")
        && !name.starts_with(['-', '.'])
        && !name.contains(|it: char| it.is_control() || it == '/')
}

pub(super) fn field_path<'de, D: Deserializer<'de>>(input: D) -> Result<Option<String>, D::Error> {
    match String::deserialize(input)? {
        path if path.is_empty() => Err(Error::custom("name a field of the hook's payload")),
        path => Ok(Some(path)),
    }
}

pub(super) fn template<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Template>, D::Error> {
    let template = Template::deserialize(input)?;
    template.fault().map_or(Ok(Some(template)), |fault| Err(Error::custom(fault)))
}
