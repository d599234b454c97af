//! A key: its name, and its bytes in the encoding that a program has asked for.

use std::fmt;
use std::str::FromStr;

use super::layouts::{is_foreign, us_key_of};
use crate::{Modes, Switches};

/// The bits of the modifier parameter, less one.
pub(super) const SHIFT: u8 = 1;
pub(super) const ALT: u8 = 2;
pub(super) const CONTROL: u8 = 4;
const SUPER: u8 = 8;

const KITTY_DISAMBIGUATE: u8 = 1;
pub(super) const KITTY_ALL_KEYS: u8 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Code {
    Char(char),
    /// `CSI letter`, or `SS3 letter` in application cursor mode.
    Cursor(char),
    /// F1 to F4: `SS3 letter`.
    Function(char),
    /// `CSI number ~`.
    Numbered(u8),
}

/// The first name is the one that is shown.
const NAMES: &[(&[&str], Code)] = &[
    (&["Enter", "return"], Code::Char('\r')),
    (&["Esc", "escape"], Code::Char('\x1b')),
    (&["Tab"], Code::Char('\t')),
    (&["Space"], Code::Char(' ')),
    (&["Backspace", "bspace"], Code::Char('\x7f')),
    (&["Up"], Code::Cursor('A')),
    (&["Down"], Code::Cursor('B')),
    (&["Right"], Code::Cursor('C')),
    (&["Left"], Code::Cursor('D')),
    (&["Home"], Code::Cursor('H')),
    (&["End"], Code::Cursor('F')),
    (&["Insert", "ic"], Code::Numbered(2)),
    (&["Delete", "del", "dc"], Code::Numbered(3)),
    (&["PageUp", "pgup", "ppage"], Code::Numbered(5)),
    (&["PageDown", "pgdn", "npage"], Code::Numbered(6)),
    (&["F1"], Code::Function('P')),
    (&["F2"], Code::Function('Q')),
    (&["F3"], Code::Function('R')),
    (&["F4"], Code::Function('S')),
    (&["F5"], Code::Numbered(15)),
    (&["F6"], Code::Numbered(17)),
    (&["F7"], Code::Numbered(18)),
    (&["F8"], Code::Numbered(19)),
    (&["F9"], Code::Numbered(20)),
    (&["F10"], Code::Numbered(21)),
    (&["F11"], Code::Numbered(23)),
    (&["F12"], Code::Numbered(24)),
];

/// A key in tmux's notation: `Enter`, `a`, `C-c`, `S-Enter`, `C-M-Up`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    code: Code,
    modifiers: u8,
}

#[derive(Debug, thiserror::Error)]
#[error("there is no key called {0:?}")]
pub struct UnknownKey(String);

impl FromStr for Key {
    type Err = UnknownKey;

    fn from_str(text: &str) -> Result<Self, UnknownKey> {
        let (mut name, mut modifiers) = (text, 0);
        while let Some((prefix, rest)) = name.split_once('-').filter(|(_, rest)| !rest.is_empty()) {
            modifiers |= match prefix.to_ascii_lowercase().as_str() {
                "s" | "shift" => SHIFT,
                "m" | "a" | "alt" => ALT,
                "c" | "ctrl" => CONTROL,
                "super" => SUPER,
                _ => return Err(UnknownKey(text.to_owned())),
            };
            name = rest;
        }
        let named = NAMES
            .iter()
            .find(|(names, _)| names.iter().any(|known| known.eq_ignore_ascii_case(name)));
        // As in tmux, `C-A` is `C-a`.
        let letter = |it: char| if modifiers & CONTROL == 0 { it } else { it.to_ascii_lowercase() };
        let code = named.map(|&(_, code)| code).or(name.parse().ok().map(letter).map(Code::Char));
        code.map(|code| Self::new(code, modifiers)).ok_or_else(|| UnknownKey(text.to_owned()))
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { code, modifiers } = if self.holds(CONTROL) { self.unshifted() } else { *self };
        for (modifier, name) in [(SUPER, "Super-"), (CONTROL, "C-"), (ALT, "M-"), (SHIFT, "S-")] {
            f.write_str(if modifiers & modifier == 0 { "" } else { name })?;
        }
        match (NAMES.iter().find(|&&(_, known)| known == code), code) {
            (Some((names, _)), _) => f.write_str(names[0]),
            (None, Code::Char(character)) => write!(f, "{character}"),
            (None, _) => f.write_str("?"),
        }
    }
}

impl Key {
    /// A capital letter stands for its Shift, so that each key has one form.
    pub(super) fn new(code: Code, modifiers: u8) -> Self {
        match code {
            Code::Char(letter) if letter.is_ascii_alphabetic() && modifiers & SHIFT != 0 => {
                let code = Code::Char(letter.to_ascii_uppercase());
                Self { code, modifiers: modifiers & !SHIFT }
            }
            _ => Self { code, modifiers },
        }
    }

    pub(super) fn with_alt(self) -> Self {
        Self { modifiers: self.modifiers | ALT, ..self }
    }

    /// The same key on a US keyboard, if it is of another alphabet's layout. `place` is the key's
    /// own character there, if the terminal has told it.
    pub(super) fn on_us_keyboard(self, place: Option<char>) -> Self {
        match self.code {
            Code::Char(own) if is_foreign(own, place) => {
                let latin = place.or_else(|| us_key_of(own)).unwrap_or(own);
                Self::new(Code::Char(latin), self.modifiers)
            }
            _ => self,
        }
    }

    /// The character that it types, if it is no more than that.
    pub fn text(self) -> Option<char> {
        let Code::Char(character) = self.code else { return None };
        (!character.is_control() && self.modifiers & !SHIFT == 0).then_some(character)
    }

    /// Whether a terminal can tell it from other keys without an extended encoding.
    pub fn has_legacy_form(self) -> bool {
        super::decode::key_in(self.encode(Modes::default()).as_bytes()) == Some(self)
    }

    fn holds(self, modifier: u8) -> bool {
        self.modifiers & modifier != 0
    }

    fn unshifted(self) -> Self {
        match self.code {
            Code::Char(letter @ 'A'..='Z') => {
                let code = Code::Char(letter.to_ascii_lowercase());
                Self { code, modifiers: self.modifiers | SHIFT }
            }
            _ => self,
        }
    }

    pub fn encode(self, modes: Modes) -> String {
        let parameter = self.modifiers + 1;
        let application = modes.switches.contains(Switches::APPLICATION_CURSOR);
        match (self.code, self.modifiers) {
            (Code::Char(character), _) => self.encode_character(character, modes),
            (Code::Cursor(letter), 0) if !application => format!("\x1b[{letter}"),
            (Code::Cursor(letter) | Code::Function(letter), 0) => format!("\x1bO{letter}"),
            (Code::Cursor(letter) | Code::Function(letter), _) => {
                format!("\x1b[1;{parameter}{letter}")
            }
            (Code::Numbered(number), 0) => format!("\x1b[{number}~"),
            (Code::Numbered(number), _) => format!("\x1b[{number};{parameter}~"),
        }
    }

    fn encode_character(self, character: char, modes: Modes) -> String {
        let ambiguous = self.modifiers != 0 || character == '\x1b';
        let kitty = if ambiguous { KITTY_DISAMBIGUATE | KITTY_ALL_KEYS } else { KITTY_ALL_KEYS };
        let number = u32::from(character.to_ascii_lowercase());
        let parameter = self.unshifted().modifiers + 1;
        let is_extended = match modes.other_keys {
            0 => false,
            1 => !self.has_legacy_form(),
            _ => self.modifiers != 0,
        };
        match self.modifiers {
            _ if self.text().is_some() => character.to_string(),
            0 if modes.kitty_keys & kitty != 0 => format!("\x1b[{number}u"),
            _ if modes.kitty_keys & kitty != 0 => format!("\x1b[{number};{parameter}u"),
            _ if is_extended => format!("\x1b[27;{parameter};{}~", u32::from(character)),
            _ => self.encode_legacy(character),
        }
    }

    /// Modifiers that the old encoding cannot carry are dropped, so a shell gets no stray text.
    fn encode_legacy(self, character: char) -> String {
        let character = match character {
            '\t' if self.holds(SHIFT) => return "\x1b[Z".to_owned(),
            _ if !self.holds(CONTROL) => character,
            ' ' | '@'..='_' | 'a'..='z' => char::from(character as u8 & 0x1f),
            '/' | '-' => '\x1f',
            '\x7f' => '\x08',
            _ => character,
        };
        format!("{}{character}", if self.holds(ALT) { "\x1b" } else { "" })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn encoded(names: &str, modes: Modes) -> Vec<String> {
        names.split(' ').map(|name| name.parse::<Key>().unwrap().encode(modes)).collect()
    }

    #[test]
    fn a_plain_shell_gets_the_old_encoding() {
        assert_eq!(
            encoded("Enter S-Enter Esc C-c M-x S-Tab Up C-Up F5 - S-a", Modes::default()),
            [
                "\r",
                "\r",
                "\x1b",
                "\x03",
                "\x1bx",
                "\x1b[Z",
                "\x1b[A",
                "\x1b[1;5A",
                "\x1b[15~",
                "-",
                "A"
            ]
        );
    }

    #[test]
    fn keys_follow_the_modes_that_the_program_set() {
        let kitty = Modes { kitty_keys: 7, ..Modes::default() };
        assert_eq!(
            encoded("Enter S-Enter Esc C-c y", kitty),
            ["\r", "\x1b[13;2u", "\x1b[27u", "\x1b[99;5u", "y"]
        );
        let xterm =
            Modes { other_keys: 2, switches: Switches::APPLICATION_CURSOR, ..Modes::default() };
        assert_eq!(encoded("S-Enter Esc Up", xterm), ["\x1b[27;2;13~", "\x1b", "\x1bOA"]);
    }

    #[test]
    fn unknown_names_are_refused() {
        for name in ["", "Entre", "X-a", "C-"] {
            assert!(name.parse::<Key>().is_err(), "{name}");
        }
    }
}
