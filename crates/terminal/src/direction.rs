//! Characters that make text read in another order than it is stored in.

use std::borrow::Cow;

/// The embeddings, overrides and isolates, whose effect lasts to the end of the line. The marks that
/// right-to-left text needs, such as U+200F, affect only their neighbours and are not among them.
pub fn is_direction_control(character: char) -> bool {
    matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

pub fn without_direction_controls(text: &str) -> Cow<'_, str> {
    match !text.is_ascii() && text.contains(is_direction_control) {
        true => text.replace(is_direction_control, "").into(),
        false => text.into(),
    }
}
