use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A closed set. An agent of the user's own is `Generic`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Claude,
    Codex,
    OpenCode,
    Gemini,
    Pi,
    Cursor,
    Generic,
}

impl Kind {
    pub const BUILT_IN: [Self; 6] =
        [Self::Claude, Self::Codex, Self::OpenCode, Self::Gemini, Self::Pi, Self::Cursor];

    pub(crate) fn built_in(name: &str) -> Option<Self> {
        Self::BUILT_IN.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(name))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::OpenCode => "opencode",
            Self::Gemini => "gemini",
            Self::Pi => "pi",
            Self::Cursor => "cursor",
            Self::Generic => "generic",
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
