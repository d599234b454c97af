//! Values that are checked as they are read, so that a mistake is reported with its line.

use serde::de::Error;
use serde::{Deserialize, Deserializer};

use super::FolderName;
use crate::registry::{FOLDERS, Folder};
use crate::{Kind, Template, base_name};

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
            Self::Uuid => id.parse::<uuid::fmt::Hyphenated>().is_ok(),
        }
    }
}

/// Where an agent has a file for each conversation.
#[derive(Clone, Debug, Deserialize)]
pub struct Store {
    /// Under the agent's home.
    pub directory: String,
    /// How many levels below that a file may be.
    #[serde(default = "Store::usual_depth")]
    pub depth: usize,
    pub(crate) ending: String,
    /// That of a file that an earlier release wrote, and that the agent converts when it opens it.
    older_ending: Option<String>,
}

impl Store {
    /// How the path of this conversation's file ends.
    pub fn ending(&self, id: &str) -> String {
        with_id(&self.ending, id)
    }

    pub fn older_ending(&self, id: &str) -> Option<String> {
        Some(with_id(self.older_ending.as_ref()?, id))
    }

    /// The part of a file's name that ends with its conversation's id, if the path is of this shape.
    pub fn name_in<'a>(&self, path: &'a str) -> Option<&'a str> {
        path.strip_suffix(self.ending.rsplit('}').next()?).map(base_name)
    }

    fn usual_depth() -> usize {
        4
    }
}

fn with_id(ending: &str, id: &str) -> String {
    ending.replace("{session_id}", id).replace("{short_id}", id.get(..8).unwrap_or(id))
}

/// An SQLite database that holds all of an agent's conversations.
#[derive(Clone, Debug, Deserialize)]
pub struct Database {
    /// Under the agent's home.
    pub file: String,
    /// It names another file, by a path that is absolute or under the agent's home.
    pub(crate) variable: Option<String>,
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
    #[serde(default)]
    is: Vec<String>,
    /// A text that has this in it fits too. Any text has the empty one.
    holds: Option<String>,
}

impl FieldTest {
    pub fn fits(&self, json: &serde_json::Value) -> bool {
        let value = crate::hook::field(json, &self.field).and_then(serde_json::Value::as_str);
        value.is_some_and(|value| {
            self.is.iter().any(|wanted| wanted == value)
                || self.holds.as_ref().is_some_and(|part| value.contains(part))
        })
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

pub(super) fn kind<'de, D: Deserializer<'de>>(input: D) -> Result<Kind, D::Error> {
    let kinds = FOLDERS.iter().map(Folder::kind).chain([Kind::Generic]);
    one_of(input, kinds, Kind::name)
}

pub(super) fn dialect<'de, D: Deserializer<'de>>(input: D) -> Result<Option<FolderName>, D::Error> {
    one_of(input, FOLDERS.iter().filter(|it| it.dialect.is_some()), |it| it.name)
        .map(|it| Some(it.name))
}

pub(super) fn format<'de, D: Deserializer<'de>>(input: D) -> Result<Option<FolderName>, D::Error> {
    one_of(input, FOLDERS.iter().filter(|it| it.has_format), |it| it.name).map(|it| Some(it.name))
}

/// Reads a name as serde reads an enum's, for a set that only the registry knows.
fn one_of<'de, D: Deserializer<'de>, T: Copy>(
    input: D,
    known: impl Iterator<Item = T> + Clone,
    name: fn(T) -> &'static str,
) -> Result<T, D::Error> {
    let given = String::deserialize(input)?;
    known.clone().find(|&it| name(it) == given).ok_or_else(|| {
        let names = Vec::from_iter(known.map(name)).join("`, `");
        Error::custom(format!("unknown variant `{given}`, expected one of `{names}`"))
    })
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
