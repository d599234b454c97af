//! Bytes that are not UTF-8, as text. JSON holds paths in this form, and arguments and variables
//! are always in it, because flags and secrets are recognised in text.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Byte `b` travels as this private-use character plus `b`.
const ESCAPED_BYTES: u32 = 0x10_fe00;

/// Any path, argument or variable as a string that [`to_os`] turns back into the same bytes.
pub fn from_os(bytes: impl AsRef<OsStr>) -> String {
    let escape = |byte: &u8| char::from_u32(ESCAPED_BYTES + u32::from(*byte));
    let mut text = String::new();
    for chunk in bytes.as_ref().as_bytes().utf8_chunks() {
        for character in chunk.valid().chars() {
            match escaped_byte(character) {
                Some(_) => text.extend(character.to_string().as_bytes().iter().filter_map(escape)),
                None => text.push(character),
            }
        }
        text.extend(chunk.invalid().iter().filter_map(escape));
    }
    text
}

pub fn to_os(text: impl AsRef<str>) -> OsString {
    let mut bytes = Vec::new();
    for character in text.as_ref().chars() {
        match escaped_byte(character) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    OsString::from_vec(bytes)
}

pub fn to_path(text: impl AsRef<str>) -> PathBuf {
    to_os(text).into()
}

fn escaped_byte(character: char) -> Option<u8> {
    u8::try_from(u32::from(character).checked_sub(ESCAPED_BYTES)?)
        .ok()
        .filter(|byte| !byte.is_ascii())
}

/// A path needs `#[serde(with = "Escaped")]`, because serde alone refuses one that is not UTF-8.
#[derive(JsonSchema)]
#[schemars(inline, with = "String", description = "")]
pub struct Escaped;

impl Escaped {
    pub fn serialize<S: Serializer>(paths: &impl Paths, output: S) -> Result<S::Ok, S::Error> {
        paths.to_text().serialize(output)
    }

    pub fn deserialize<'de, P: Paths, D: Deserializer<'de>>(input: D) -> Result<P, D::Error> {
        P::Text::deserialize(input).map(P::from_text)
    }
}

/// The types of field that [`Escaped`] serves.
pub trait Paths {
    type Text: Serialize + DeserializeOwned;
    fn to_text(&self) -> Self::Text;
    fn from_text(text: Self::Text) -> Self;
}

impl Paths for PathBuf {
    type Text = String;
    fn to_text(&self) -> String {
        from_os(self)
    }
    fn from_text(text: String) -> Self {
        to_path(text)
    }
}

impl<P: Paths> Paths for Option<P> {
    type Text = Option<P::Text>;
    fn to_text(&self) -> Self::Text {
        self.as_ref().map(P::to_text)
    }
    fn from_text(text: Self::Text) -> Self {
        text.map(P::from_text)
    }
}

impl<P: Paths> Paths for Vec<P> {
    type Text = Vec<P::Text>;
    fn to_text(&self) -> Self::Text {
        self.iter().map(P::to_text).collect()
    }
    fn from_text(text: Self::Text) -> Self {
        text.into_iter().map(P::from_text).collect()
    }
}

impl<P: Paths> Paths for (P, P) {
    type Text = (P::Text, P::Text);
    fn to_text(&self) -> Self::Text {
        (self.0.to_text(), self.1.to_text())
    }
    fn from_text(text: Self::Text) -> Self {
        (P::from_text(text.0), P::from_text(text.1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_bytes_come_back_unchanged() {
        for bytes in [&b"plain"[..], b"caf\xe9 \xff\xfe", "日本\u{10fee9}\u{10fe41}".as_bytes()] {
            assert_eq!(to_os(from_os(OsStr::from_bytes(bytes))).as_bytes(), bytes);
        }
        assert_eq!(from_os("日本"), "日本");
    }
}
