use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::registry::Folder;

/// The name of a built-in agent, or `generic` for one of the user's own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, JsonSchema)]
#[schemars(with = "String")]
pub enum Kind {
    BuiltIn(&'static str),
    #[default]
    Generic,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::BuiltIn(name) => name,
            Self::Generic => "generic",
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl Serialize for Kind {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        output.serialize_str(self.name())
    }
}

/// An agent that only a later release builds in reads as generic, so that a journal or a host that
/// names it stays readable.
impl<'de> Deserialize<'de> for Kind {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        Ok(Folder::named(&String::deserialize(input)?).map_or(Self::Generic, Folder::kind))
    }
}
