//! Ids such as `p7`, or `box:p7` for one of another machine. A number is never used twice.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Host;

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
pub struct Id<const PREFIX: char> {
    pub host: Option<Host>,
    pub number: u32,
}

pub type PaneId = Id<'p'>;
pub type TabId = Id<'t'>;
pub type WorkspaceId = Id<'w'>;
pub type DecisionId = Id<'d'>;
pub type NotificationId = Id<'n'>;

impl<const PREFIX: char> Id<PREFIX> {
    pub fn new(number: u32) -> Self {
        Self { host: None, number }
    }
}

impl<const PREFIX: char> fmt::Display for Id<PREFIX> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.host.map_or(Ok(()), |host| write!(f, "{host}:"))?;
        write!(f, "{PREFIX}{}", self.number)
    }
}

impl<const PREFIX: char> FromStr for Id<PREFIX> {
    type Err = NotAnId;

    fn from_str(text: &str) -> Result<Self, NotAnId> {
        let (host, own) = Host::split(text).map_or((None, text), |(host, own)| (Some(host), own));
        let number = own.strip_prefix(PREFIX).and_then(|digits| digits.parse().ok());
        number.map(|number| Self { host, number }).ok_or_else(|| NotAnId(text.to_owned()))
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
