//! What one token from a terminal means.

use std::ops::RangeInclusive;

use super::key::{ALT, CONTROL, Code, KITTY_ALL_KEYS, Key, SHIFT};
use super::layouts::{has_several_places, us_shifted};
use super::mouse::Mouse;
use crate::Modes;
use crate::palette::{Rgb, Slot};

/// Caps Lock and Num Lock, which the kitty protocol reports as modifiers.
const LOCKS: u32 = 64 | 128;
const KITTY_ALTERNATES: u8 = 4;
/// The kitty protocol numbers the keys that have no character from here on.
const PRIVATE_USE: u32 = 0xe000;
/// Its numbers for Caps Lock and Num Lock, and for Shift and the other modifiers by themselves.
const MODIFIER_KEYS: [RangeInclusive<u32>; 2] = [57358..=57360, 57441..=57454];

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
    /// What the kitty protocol sends only to a program that has asked for every key.
    KittyInFull,
    /// xterm's `modifyOtherKeys`.
    Xterm,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Keystroke {
    /// `None` for a key's release, a modifier by itself, and whatever has no name.
    pub key: Option<Key>,
    /// What a US keyboard would have typed, if the terminal has told that.
    place: Option<char>,
    bytes: Vec<u8>,
    dialect: Dialect,
}

impl Keystroke {
    /// The key as a command. A letter of another alphabet stands for the Latin one in its place.
    pub fn command(&self) -> Option<Key> {
        self.key.map(|key| key.on_us_keyboard(self.place))
    }

    /// Whether [`Self::command`] may be wrong, because layouts differ and the terminal has told no place.
    pub fn is_command_guessed(&self) -> bool {
        self.place.is_none() && self.key.and_then(Key::text).is_some_and(has_several_places)
    }

    /// As it came, if the program speaks its dialect, so that nothing is lost in translation.
    pub fn encode(&self, modes: Modes) -> Vec<u8> {
        let is_understood = match self.dialect {
            // Its plain form would make the program wait for a sequence.
            Dialect::Legacy => self.bytes != b"\x1b",
            Dialect::Kitty => modes.kitty_keys != 0,
            Dialect::KittyInFull => modes.kitty_keys & KITTY_ALL_KEYS != 0,
            Dialect::Xterm => modes.kitty_keys == 0 && modes.other_keys == 2,
        };
        let translated = || self.key.map(|key| key.encode(modes)).unwrap_or_default().into();
        match is_understood {
            true if modes.kitty_keys & KITTY_ALTERNATES == 0 => self.without_alternates(),
            true => self.bytes.clone(),
            false => translated(),
        }
    }

    /// We ask the terminal for a key's shifted form and its place also where the program has not.
    fn without_alternates(&self) -> Vec<u8> {
        let end = self.bytes.iter().position(|byte| b";u".contains(byte)).unwrap_or(0);
        let start = self.bytes[..end].iter().position(|&byte| byte == b':').unwrap_or(end);
        [&self.bytes[..start], &self.bytes[end..]].concat()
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
        [0x1b, b'[', parameters @ .., b'u'] => {
            return Some(Input::Key(kitty_key(Parameters(text(parameters)), token)));
        }
        [0x1b, b'[' | b'O', parameters @ .., last] => sequence(Parameters(text(parameters)), *last),
        [0x1b, rest @ ..] if !rest.is_empty() => {
            (character(text(rest)).map(Key::with_alt), Dialect::Legacy)
        }
        _ => (character(text(token)), Dialect::Legacy),
    };
    Some(Input::Key(Keystroke { key, place: None, bytes: token.to_vec(), dialect }))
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

/// Numbers, in fields between semicolons and parts between colons.
#[derive(Clone, Copy)]
struct Parameters<'a>(&'a str);

impl Parameters<'_> {
    fn number(self, field: usize, part: usize) -> Option<u32> {
        self.0.split(';').nth(field)?.split(':').nth(part)?.parse().ok()
    }

    fn character(self, field: usize, part: usize) -> Option<char> {
        self.number(field, part).and_then(char::from_u32)
    }

    fn held(self) -> u32 {
        self.number(1, 0).unwrap_or(1).saturating_sub(1)
    }

    fn modifiers(self) -> u8 {
        (self.held() & !LOCKS & 0x3f) as u8
    }

    fn is_release(self) -> bool {
        self.number(1, 1) == Some(3)
    }
}

fn sequence(parameters: Parameters<'_>, last: u8) -> (Option<Key>, Dialect) {
    let mut modifiers = parameters.modifiers();
    let is_kitty = parameters.number(1, 1).is_some() || parameters.held() & LOCKS != 0;
    let mut dialect = if is_kitty { Dialect::Kitty } else { Dialect::Legacy };
    let code = match (last, parameters.number(0, 0)) {
        (b'A'..=b'D' | b'F' | b'H', _) => Some(Code::Cursor(last.into())),
        (b'P'..=b'S', _) => Some(Code::Function(last.into())),
        (b'Z', _) => {
            modifiers |= SHIFT;
            Some(Code::Char('\t'))
        }
        (b'M', _) => Some(Code::Char('\r')),
        (b'~', Some(27)) => {
            dialect = Dialect::Xterm;
            let character = parameters.character(2, 0);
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
        _ => None,
    };
    (code.filter(|_| !parameters.is_release()).map(|code| Key::new(code, modifiers)), dialect)
}

/// `CSI plain:shifted:place ; modifiers:event ; text u`.
fn kitty_key(parameters: Parameters<'_>, token: &[u8]) -> Keystroke {
    let (plain, held) = (parameters.number(0, 0).unwrap_or_default(), parameters.modifiers());
    let (has_shift, is_chord) = (held & SHIFT != 0, held & (CONTROL | ALT) != 0);
    let place = parameters.character(0, 2);
    // Only the text shows what Caps Lock or AltGr has made of a key.
    let typed = parameters.character(2, 0).filter(|_| !is_chord);
    let typed = typed.or(parameters.character(0, 1).filter(|_| has_shift));
    let key = match (place.filter(|_| is_chord && plain > 127), typed) {
        _ if parameters.is_release() => None,
        // A chord goes by the key's place, on a keyboard of another alphabet too.
        (Some(latin), _) => Some(Key::new(Code::Char(latin), held)),
        (None, Some(typed)) => Some(Key::new(Code::Char(typed), held & !SHIFT)),
        (None, None) => kitty_code(plain).map(|code| Key::new(code, held)),
    };
    let is_ordinary = match key {
        Some(key) => {
            plain < PRIVATE_USE && key.text().is_some()
                || held == 0 && matches!(plain, 9 | 13 | 127)
        }
        None => MODIFIER_KEYS.iter().any(|keys| keys.contains(&plain)),
    };
    Keystroke {
        key,
        place: place.map(|it| if has_shift { us_shifted(it) } else { it }),
        bytes: token.to_vec(),
        dialect: if is_ordinary { Dialect::KittyInFull } else { Dialect::Kitty },
    }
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
