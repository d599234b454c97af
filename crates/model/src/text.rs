//! Text from outside: words that may hold escape sequences.

use rekindle_terminal::without_direction_controls;
use unicode_truncate::UnicodeTruncateStr;

const LONGEST_LINE: usize = 300;

/// Untrusted text as one line that is safe to print.
pub fn printable(text: &str) -> String {
    let text = without_direction_controls(text);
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
    json["error"]["message"].as_str().or(json["message"].as_str()).unwrap_or(text).to_owned()
}

/// As in `1 file` and `2 files`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// As in `640 KiB`, `212 MiB` and `6.1 GiB`.
pub fn bytes(count: u64) -> String {
    match count >> 20 {
        0 => format!("{} KiB", count >> 10),
        mib @ ..1000 => format!("{mib} MiB"),
        mib => format!("{:.1} GiB", mib as f64 / 1024.0),
    }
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
    fn a_message_holds_no_control_characters() {
        assert_eq!(one_line(" a\r\n\x1b[31mb\u{9b}c "), "a [31mb c");
        assert_eq!(one_line("fdp\u{202e}.exe \u{2067}שלום\u{200f}"), "fdp.exe שלום\u{200f}");
        assert_eq!(one_line(&"é".repeat(999)).chars().count(), LONGEST_LINE + 1);
    }
}
