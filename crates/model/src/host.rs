//! The name of another machine. It is held inline, so that an id can be copied.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const LONGEST: usize = 31;

#[derive(Debug, thiserror::Error)]
#[error(
    "a host's name has up to {LONGEST} letters, digits, dots, dashes and underscores, and starts with a letter or a digit"
)]
pub struct NotAHost;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[schemars(inline)]
#[serde(into = "String", try_from = "String")]
pub struct Host(
    // ASCII, padded with zeros.
    [u8; LONGEST],
);

impl Host {
    /// `box:p7` is `p7` on `box`, and likewise a name or a path.
    pub fn split(text: &str) -> Option<(Self, &str)> {
        let (host, own) = text.split_once(':')?;
        Some((host.parse().ok()?, own))
    }
}

impl FromStr for Host {
    type Err = NotAHost;

    fn from_str(text: &str) -> Result<Self, NotAHost> {
        let is_plain = text.starts_with(|it: char| it.is_ascii_alphanumeric())
            && text.chars().all(|it| it.is_ascii_alphanumeric() || ".-_".contains(it));
        let mut name = [0; LONGEST];
        name.get_mut(..text.len())
            .filter(|_| is_plain)
            .ok_or(NotAHost)?
            .copy_from_slice(text.as_bytes());
        Ok(Self(name))
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(String::from_utf8_lossy(&self.0).trim_end_matches('\0'))
    }
}

impl fmt::Debug for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl TryFrom<String> for Host {
    type Error = NotAHost;

    fn try_from(text: String) -> Result<Self, NotAHost> {
        text.parse()
    }
}

impl From<Host> for String {
    fn from(host: Host) -> Self {
        host.to_string()
    }
}
