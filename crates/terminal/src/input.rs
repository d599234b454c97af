//! Named keys and pastes, encoded the way the program has asked for.

use std::str::FromStr;

use crate::{Modes, Switches};

const SHIFT: u8 = 1;
const ALT: u8 = 2;
const CONTROL: u8 = 4;

const KITTY_DISAMBIGUATE: u8 = 1;
const KITTY_ALL_KEYS: u8 = 8;

pub const PASTE_START: &str = "\x1b[200~";
pub const PASTE_END: &str = "\x1b[201~";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Code {
    Char(char),
    /// `CSI letter`, or `SS3 letter` in application cursor mode.
    Cursor(char),
    /// F1 to F4: `SS3 letter`.
    Function(char),
    /// `CSI number ~`.
    Numbered(u8),
}

const NAMES: &[(&[&str], Code)] = &[
    (&["enter", "return"], Code::Char('\r')),
    (&["esc", "escape"], Code::Char('\x1b')),
    (&["tab"], Code::Char('\t')),
    (&["space"], Code::Char(' ')),
    (&["backspace", "bspace"], Code::Char('\x7f')),
    (&["up"], Code::Cursor('A')),
    (&["down"], Code::Cursor('B')),
    (&["right"], Code::Cursor('C')),
    (&["left"], Code::Cursor('D')),
    (&["home"], Code::Cursor('H')),
    (&["end"], Code::Cursor('F')),
    (&["insert", "ic"], Code::Numbered(2)),
    (&["delete", "del", "dc"], Code::Numbered(3)),
    (&["pageup", "pgup", "ppage"], Code::Numbered(5)),
    (&["pagedown", "pgdn", "npage"], Code::Numbered(6)),
    (&["f1"], Code::Function('P')),
    (&["f2"], Code::Function('Q')),
    (&["f3"], Code::Function('R')),
    (&["f4"], Code::Function('S')),
    (&["f5"], Code::Numbered(15)),
    (&["f6"], Code::Numbered(17)),
    (&["f7"], Code::Numbered(18)),
    (&["f8"], Code::Numbered(19)),
    (&["f9"], Code::Numbered(20)),
    (&["f10"], Code::Numbered(21)),
    (&["f11"], Code::Numbered(23)),
    (&["f12"], Code::Numbered(24)),
];

/// A key in tmux's notation: `Enter`, `a`, `C-c`, `S-Enter`, `C-M-Up`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
                _ => return Err(UnknownKey(text.to_owned())),
            };
            name = rest;
        }
        let named = NAMES
            .iter()
            .find(|(names, _)| names.iter().any(|known| known.eq_ignore_ascii_case(name)));
        let code = named.map(|&(_, code)| code).or_else(|| name.parse().ok().map(Code::Char));
        code.map(|code| Self { code, modifiers }).ok_or_else(|| UnknownKey(text.to_owned()))
    }
}

impl Key {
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
        let is_text = !character.is_control() && self.modifiers & !SHIFT == 0;
        let ambiguous = !is_text && (self.modifiers != 0 || character == '\x1b');
        let kitty = if ambiguous { KITTY_DISAMBIGUATE | KITTY_ALL_KEYS } else { KITTY_ALL_KEYS };
        let (number, parameter) = (u32::from(character.to_ascii_lowercase()), self.modifiers + 1);
        match self.modifiers {
            _ if is_text => self.encode_legacy(character),
            0 if modes.kitty_keys & kitty != 0 => format!("\x1b[{number}u"),
            _ if modes.kitty_keys & kitty != 0 => format!("\x1b[{number};{parameter}u"),
            1.. if modes.other_keys == 2 => format!("\x1b[27;{parameter};{number}~"),
            _ => self.encode_legacy(character),
        }
    }

    /// Modifiers that the old encoding cannot carry are dropped, so a shell gets no stray text.
    fn encode_legacy(self, character: char) -> String {
        let held = |modifier| self.modifiers & modifier != 0;
        let character = match character {
            '\t' if held(SHIFT) => return "\x1b[Z".to_owned(),
            ' ' | '@'..='_' | 'a'..='z' if held(CONTROL) => char::from(character as u8 & 0x1f),
            _ if held(SHIFT) => character.to_ascii_uppercase(),
            _ => character,
        };
        format!("{}{character}", if held(ALT) { "\x1b" } else { "" })
    }
}

/// `text` as one paste. Control characters are dropped, so that none can end the paste early.
pub fn paste(text: &str, modes: Modes) -> String {
    let mut text = text.replace("\r\n", "\n").replace('\r', "\n");
    text.retain(|character| !character.is_control() || matches!(character, '\n' | '\t'));
    if modes.switches.contains(Switches::BRACKETED_PASTE) {
        format!("{PASTE_START}{text}{PASTE_END}")
    } else {
        text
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

    #[test]
    fn pasted_text_cannot_end_its_own_paste() {
        let modes = Modes { switches: Switches::BRACKETED_PASTE, ..Modes::default() };
        assert_eq!(paste("a\r\n\x1b[201~b", modes), "\x1b[200~a\n[201~b\x1b[201~");
    }
}
