//! Ids such as `p7`. A number is never used twice.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, thiserror::Error)]
#[error("{0:?} is not an id of this kind")]
pub struct NotAnId(String);

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
)]
#[schemars(inline)]
#[serde(into = "String", try_from = "String")]
pub struct Id<const PREFIX: char>(pub u32);

pub type PaneId = Id<'p'>;
pub type TabId = Id<'t'>;
pub type WorkspaceId = Id<'w'>;
pub type DecisionId = Id<'d'>;
pub type NotificationId = Id<'n'>;

impl<const PREFIX: char> Id<PREFIX> {
    pub fn new(number: u32) -> Self {
        Self(number)
    }
}

impl<const PREFIX: char> fmt::Display for Id<PREFIX> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{PREFIX}{}", self.0)
    }
}

impl<const PREFIX: char> FromStr for Id<PREFIX> {
    type Err = NotAnId;

    fn from_str(text: &str) -> Result<Self, NotAnId> {
        let number = text.strip_prefix(PREFIX).and_then(|digits| digits.parse().ok());
        number.map(Self).ok_or_else(|| NotAnId(text.to_owned()))
    }
}

impl<const PREFIX: char> TryFrom<String> for Id<PREFIX> {
    type Error = NotAnId;

    fn try_from(text: String) -> Result<Self, NotAnId> {
        text.parse()
    }
}

impl<const PREFIX: char> From<Id<PREFIX>> for String {
    fn from(id: Id<PREFIX>) -> Self {
        id.to_string()
    }
}
