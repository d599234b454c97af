//! What one token from a terminal means.

use super::key::{ALT, CONTROL, Code, Key, SHIFT};
use super::mouse::Mouse;
use crate::Modes;
use crate::palette::{Rgb, Slot};

/// Caps Lock and Num Lock, which the kitty protocol reports as modifiers.
const LOCKS: u32 = 64 | 128;
/// The kitty protocol numbers the keys that have no character from here on.
const PRIVATE_USE: u32 = 0xe000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Input {
    Key(Keystroke),
    Paste(Vec<u8>),
    Mouse(Mouse),
    Focus(bool),
    Reply(Reply),
}

/// What a terminal says of itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reply {
    Color(Slot, Rgb),
    /// It has turned from light to dark, or back.
    SchemeChanged,
    /// The parameters of the rendition that is in force.
    Rendition(String),
    HasKittyKeys,
    /// Every terminal answers this, so it ends a round of questions.
    Attributes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Dialect {
    Legacy,
    Kitty,
    /// xterm's `modifyOtherKeys`.
    Xterm,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Keystroke {
    /// `None` for a key's release, a modifier by itself, and whatever has no name.
    pub key: Option<Key>,
    bytes: Vec<u8>,
    dialect: Dialect,
}

impl Keystroke {
    /// As it came, if the program speaks its dialect, so that nothing is lost in translation.
    pub fn encode(&self, modes: Modes) -> Vec<u8> {
        let is_understood = match self.dialect {
            // Its plain form would make the program wait for a sequence.
            Dialect::Legacy => self.bytes != b"\x1b",
            Dialect::Kitty => modes.kitty_keys != 0,
            Dialect::Xterm => modes.kitty_keys == 0 && modes.other_keys == 2,
        };
        let translated = || self.key.map(|key| key.encode(modes)).unwrap_or_default().into();
        if is_understood { self.bytes.clone() } else { translated() }
    }
}

pub(super) fn key_in(token: &[u8]) -> Option<Key> {
    if let Input::Key(keystroke) = input(token)? { keystroke.key } else { None }
}

pub(super) fn input(token: &[u8]) -> Option<Input> {
    let text = |bytes| str::from_utf8(bytes).unwrap_or_default();
    let (key, dialect) = match token {
        [] => return None,
        b"\x1b[I" | b"\x1b[O" => return Some(Input::Focus(token.ends_with(b"I"))),
        [0x1b, b'[', b'<' | b'M', ..] => return Mouse::decode(&token[2..]).map(Input::Mouse),
        [0x1b, b'[', b'?' | b'>', ..] | [0x1b, b']', _, ..] | [0x1b, b'P', _, b'$', ..] => {
            return reply(text(&token[1..])).map(Input::Reply);
        }
        [0x1b, b'[', b'[', letter @ b'A'..=b'E'] => {
            (format!("F{}", letter - b'@').parse().ok(), Dialect::Legacy)
        }
        [0x1b, b'[' | b'O', parameters @ .., last] => sequence(text(parameters), *last),
        [0x1b, rest @ ..] if !rest.is_empty() => {
            (character(text(rest)).map(Key::with_alt), Dialect::Legacy)
        }
        _ => (character(text(token)), Dialect::Legacy),
    };
    Some(Input::Key(Keystroke { key, bytes: token.to_vec(), dialect }))
}

fn character(text: &str) -> Option<Key> {
    let (character, modifiers) = match text.parse().ok()? {
        named @ ('\r' | '\t' | '\x1b') => (named, 0),
        '\0' => (' ', CONTROL),
        control @ ..' ' => (char::from(control as u8 | 0x40).to_ascii_lowercase(), CONTROL),
        character => (character, 0),
    };
    Some(Key::new(Code::Char(character), modifiers))
}

fn sequence(parameters: &str, last: u8) -> (Option<Key>, Dialect) {
    let number = |field: usize, part: usize| -> Option<u32> {
        parameters.split(';').nth(field)?.split(':').nth(part)?.parse().ok()
    };
    let held = number(1, 0).unwrap_or(1).saturating_sub(1);
    let mut modifiers = (held & !LOCKS & 0x3f) as u8;
    let is_kitty = last == b'u' || number(1, 1).is_some() || held & LOCKS != 0;
    let mut dialect = if is_kitty { Dialect::Kitty } else { Dialect::Legacy };
    let code = match (last, number(0, 0)) {
        (b'A'..=b'D' | b'F' | b'H', _) => Some(Code::Cursor(last.into())),
        (b'P'..=b'S', _) => Some(Code::Function(last.into())),
        (b'Z', _) => {
            modifiers |= SHIFT;
            Some(Code::Char('\t'))
        }
        (b'M', _) => Some(Code::Char('\r')),
        (b'~', Some(27)) => {
            dialect = Dialect::Xterm;
            let character = number(2, 0).and_then(char::from_u32);
            // It is the shifted character already.
            if character.is_some_and(|it| it.is_ascii_punctuation()) {
                modifiers &= !SHIFT;
            }
            character.map(Code::Char)
        }
        (b'~', Some(1 | 7)) => Some(Code::Cursor('H')),
        (b'~', Some(4 | 8)) => Some(Code::Cursor('F')),
        (b'~', Some(number @ 11..=14)) => {
            Some(Code::Function(char::from(number as u8 - 11 + b'P')))
        }
        (b'~', Some(number)) => number.try_into().ok().map(Code::Numbered),
        (b'u', Some(plain)) => {
            let shifted = number(0, 1).filter(|_| modifiers & SHIFT != 0);
            // A chord goes by the key's place, on a keyboard of another alphabet too.
            let latin = number(0, 2).filter(|_| modifiers & (CONTROL | ALT) != 0 && plain > 127);
            if shifted.is_some() && latin.is_none() {
                modifiers &= !SHIFT;
            }
            kitty_code(latin.or(shifted).unwrap_or(plain))
        }
        _ => None,
    };
    let is_release = number(1, 1) == Some(3);
    (code.filter(|_| !is_release).map(|code| Key::new(code, modifiers)), dialect)
}

fn kitty_code(number: u32) -> Option<Code> {
    const KEYPAD: u32 = 57399;
    let on_keypad = |index: u32| {
        let characters = "0123456789./*-+\r=,".chars().map(Code::Char);
        let [arrows, ends] = ["DCAB", "HF"].map(|letters| letters.chars().map(Code::Cursor));
        let [pages, edits] = [[5, 6], [2, 3]].map(|numbers| numbers.map(Code::Numbered));
        characters.chain(arrows).chain(pages).chain(ends).chain(edits).nth(index as usize)
    };
    match number {
        PRIVATE_USE..=0xf8ff => on_keypad(number.checked_sub(KEYPAD)?),
        _ => char::from_u32(number).map(Code::Char),
    }
}

/// `text` follows the Esc.
fn reply(text: &str) -> Option<Reply> {
    let text = text.trim_end_matches(['\x07', '\x1b', '\\']);
    if let Some(command) = text.strip_prefix(']') {
        let (slot, color) = command.rsplit_once(';')?;
        return Some(Reply::Color(slot.parse().ok()?, color.parse().ok()?));
    }
    match text.as_bytes() {
        [b'P', b'1', b'$', b'r', ..] => Some(Reply::Rendition(text[4..].to_owned())),
        [b'[', b'?', .., b'u'] => Some(Reply::HasKittyKeys),
        [b'[', b'?', .., b'c'] => Some(Reply::Attributes),
        _ => text.starts_with("[?997;").then_some(Reply::SchemeChanged),
    }
}
