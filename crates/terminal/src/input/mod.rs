//! Keys, the mouse and pastes: as a terminal sends them, and as a program has asked for them.

mod decode;
mod key;
mod layouts;
mod mouse;
mod reader;

pub use self::decode::{Input, Keystroke, Reply};
pub use self::key::{Key, UnknownKey};
pub use self::mouse::{Button, Gesture, Mouse};
pub use self::reader::Reader;
use crate::{Modes, Switches};

pub const FOCUS_GAINED: &str = "\x1b[I";
const PASTE_START: &str = "\x1b[200~";
const PASTE_END: &str = "\x1b[201~";

/// `text` as one paste. Control characters are dropped, so that none can end the paste early.
pub fn paste(text: &str, modes: Modes) -> String {
    let mut text = text.replace("\r\n", "\n").replace('\r', "\n");
    text.retain(|character| !character.is_control() || matches!(character, '\n' | '\t'));
    let (start, end) = brackets(modes);
    format!("{start}{text}{end}")
}

/// What a terminal has pasted, exactly.
pub fn relay_paste(bytes: &[u8], modes: Modes) -> Vec<u8> {
    let (start, end) = brackets(modes);
    [start.as_bytes(), bytes, end.as_bytes()].concat()
}

fn brackets(modes: Modes) -> (&'static str, &'static str) {
    let is_wanted = modes.switches.contains(Switches::BRACKETED_PASTE);
    if is_wanted { (PASTE_START, PASTE_END) } else { ("", "") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pasted_text_cannot_end_its_own_paste() {
        let modes = Modes { switches: Switches::BRACKETED_PASTE, ..Modes::default() };
        assert_eq!(paste("a\r\n\x1b[201~b", modes), "\x1b[200~a\n[201~b\x1b[201~");
    }
}
