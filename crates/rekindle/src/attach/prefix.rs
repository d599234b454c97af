//! Finds our chords in what a terminal sends, in whichever encoding the pane has asked for.

use rekindle_terminal::input::{PASTE_END, PASTE_START};

const CONTROL: u32 = 4;
/// Caps Lock and Num Lock, which the kitty protocol reports as modifiers.
const LOCKS: u32 = 64 | 128;

#[derive(Debug, PartialEq, Eq)]
enum Input {
    Prefix,
    Detach,
    Resume,
    Key,
    /// This ends no chord, nor does `Other`.
    Focus(bool),
    /// A key's release, or the mouse.
    Other,
}

/// What one read from the terminal comes to.
#[derive(Default)]
pub(super) struct Typed {
    /// For the pane.
    pub(super) input: Vec<u8>,
    pub(super) has_focus: Option<bool>,
    pub(super) resumes: bool,
    pub(super) detaches: bool,
}

#[derive(Default)]
pub(super) struct Prefix {
    /// The prefix as it was typed, until the next key shows whom it was for.
    held: Option<Vec<u8>>,
    in_paste: bool,
    /// How much of the next paste marker has come. A read may end inside one.
    matched: usize,
}

impl Prefix {
    /// With `wants_focus`, the pane has asked to be told of the focus too.
    pub(super) fn filter(&mut self, mut bytes: &[u8], wants_focus: bool) -> Typed {
        let mut typed = Typed::default();
        while !bytes.is_empty() {
            let token;
            (token, bytes) = bytes.split_at(token_length(bytes));
            let input = if self.in_paste { Input::Other } else { classify(token) };
            token.iter().for_each(|&byte| self.follow_paste(byte));
            match (input, self.held.take()) {
                (Input::Detach, Some(_)) => return Typed { detaches: true, ..typed },
                (Input::Resume, Some(_)) => typed.resumes = true,
                (Input::Focus(has_focus), held) => {
                    (self.held, typed.has_focus) = (held, Some(has_focus));
                    typed.input.extend(token.iter().filter(|_| wants_focus));
                }
                (Input::Prefix, None) => self.held = Some(token.to_vec()),
                (Input::Prefix, Some(held)) => typed.input.extend(held),
                (Input::Other, held) => {
                    self.held = held;
                    typed.input.extend(token);
                }
                (Input::Key | Input::Detach | Input::Resume, held) => {
                    typed.input.extend(held.iter().flatten().chain(token))
                }
            }
        }
        typed
    }

    fn follow_paste(&mut self, byte: u8) {
        let marker = if self.in_paste { PASTE_END } else { PASTE_START }.as_bytes();
        self.matched = if marker[self.matched] == byte {
            self.matched + 1
        } else {
            usize::from(byte == marker[0])
        };
        if self.matched == marker.len() {
            (self.in_paste, self.matched) = (!self.in_paste, 0);
        }
    }
}

/// A whole control sequence, or else one byte.
fn token_length(bytes: &[u8]) -> usize {
    let last = bytes
        .strip_prefix(b"\x1b[")
        .and_then(|rest| rest.iter().position(|byte| !(b' '..b'@').contains(byte)));
    last.map_or(1, |last| last + 3)
}

fn classify(token: &[u8]) -> Input {
    let fields = |parameters| -> Vec<Vec<u32>> {
        let numbers =
            |field: &str| field.split(':').map(|number| number.parse().unwrap_or(0)).collect();
        str::from_utf8(parameters).unwrap_or_default().split(';').map(numbers).collect()
    };
    let (key, modifiers) = match token {
        [0x02] => return Input::Prefix,
        [b'd'] => return Input::Detach,
        [b'r'] => return Input::Resume,
        [_, b'[', last @ (b'I' | b'O')] => return Input::Focus(*last == b'I'),
        [_, b'[', b'<', ..] => return Input::Other,
        [_, b'[', parameters @ .., b'u'] => match fields(parameters).as_slice() {
            [_, modifiers, ..] if modifiers.get(1) == Some(&3) => return Input::Other,
            [key, modifiers, ..] => (key[0], modifiers[0]),
            fields => (fields[0][0], 1),
        },
        [_, b'[', b'2', b'7', b';', parameters @ .., b'~'] => match fields(parameters).as_slice() {
            [modifiers, key] => (key[0], modifiers[0]),
            _ => return Input::Key,
        },
        _ => return Input::Key,
    };
    match (char::from_u32(key), modifiers.saturating_sub(1) & !LOCKS) {
        (Some('b'), CONTROL) => Input::Prefix,
        (Some('d'), 0) => Input::Detach,
        (Some('r'), 0) => Input::Resume,
        _ => Input::Key,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn typed(reads: &[&str]) -> (String, bool) {
        let mut prefix = Prefix::default();
        let (passed, detached): (Vec<_>, Vec<_>) = reads
            .iter()
            .map(|read| prefix.filter(read.as_bytes(), false))
            .map(|it| (it.input, it.detaches))
            .unzip();
        (String::from_utf8(passed.concat()).unwrap(), detached.contains(&true))
    }

    #[test]
    fn detaches_in_every_encoding() {
        assert_eq!(typed(&["a\x02", "d"]), ("a".into(), true));
        assert!(typed(&["\x1b[27;5;98~", "d"]).1);
        assert!(typed(&["\x1b[98;133u", "\x1b[98;5:3u", "\x1b[<35;1;1M", "\x1b[100u"]).1);
    }

    #[test]
    fn other_chords_reach_the_pane() {
        assert_eq!(typed(&["\x02\x02d", "\x02x\x1b"]), ("\x02d\x02x\x1b".into(), false));
    }

    #[test]
    fn a_paste_is_never_a_chord_wherever_it_is_cut() {
        let paste = "\x1b[200~a\x02d\x1b[201~";
        for cut in 1..paste.len() {
            assert_eq!(typed(&[&paste[..cut], &paste[cut..]]), (paste.into(), false));
            assert_eq!(typed(&[&paste[..cut], &paste[cut..], "\x02d"]), (paste.into(), true));
        }
    }
}
