//! Text from outside: bytes that are not UTF-8, and words that may hold escape sequences.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;

use unicode_truncate::UnicodeTruncateStr;

/// Byte `b` travels as this private-use character plus `b`.
const ESCAPED_BYTES: u32 = 0x10_fe00;
const LONGEST_LINE: usize = 300;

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

/// Untrusted text as one line that is safe to print.
pub fn printable(text: &str) -> String {
    let words = text.split(|c: char| c.is_control() || c == ' ').filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ")
}

/// [`printable`], and short enough for a message.
pub fn one_line(text: &str) -> String {
    let mut line = printable(text);
    if let Some((cut, _)) = line.char_indices().nth(LONGEST_LINE) {
        line.replace_range(cut.., "…");
    }
    line
}

/// Cuts text to a width in columns, and marks the cut with an ellipsis.
pub fn fit(text: &str, width: usize) -> String {
    let (whole, _) = text.unicode_truncate(width);
    if whole == text || width == 0 {
        return whole.to_owned();
    }
    format!("{}…", text.unicode_truncate(width - 1).0)
}

/// An API's own JSON, which some agents pass on, is reduced to its message.
pub fn error_message(text: &str) -> String {
    let json = text.find('{').zip(text.rfind('}')).and_then(|(start, end)| text.get(start..=end));
    let json: serde_json::Value =
        json.and_then(|it| serde_json::from_str(it).ok()).unwrap_or_default();
    json["error"]["message"].as_str().unwrap_or(text).to_owned()
}

/// Enough of an id to tell it from others in a log, and too little to resume it.
pub fn short_id(id: &str) -> &str {
    let kept = (id.chars().count() / 2).min(8);
    id.char_indices().nth(kept).map_or(id, |(cut, _)| &id[..cut])
}

/// The word that JSON has for a variant, such as `permission_required`.
pub fn word(variant: impl serde::Serialize) -> String {
    let value = serde_json::to_value(variant).unwrap_or_default();
    value.as_str().unwrap_or_default().to_owned()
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

    #[test]
    fn a_message_holds_no_control_characters() {
        assert_eq!(one_line(" a\r\n\x1b[31mb\u{9b}c "), "a [31mb c");
        assert_eq!(one_line(&"é".repeat(999)).chars().count(), LONGEST_LINE + 1);
    }
}
