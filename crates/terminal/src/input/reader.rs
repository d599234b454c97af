//! Cuts what a terminal sends into keys, pastes and reports, wherever its reads end.

use std::time::Duration;

use memchr::memmem;

use super::decode::{self, Input};
use super::{PASTE_END, PASTE_START};

const ESC: u8 = 0x1b;
/// A longer paste arrives as several.
const LONGEST_PASTE: usize = 32 << 20;
/// A longer sequence is none that we know.
const LONGEST_SEQUENCE: usize = 256;

#[derive(Debug, Default)]
pub struct Reader {
    unread: Vec<u8>,
    /// In a paste: how much of `unread` is known not to hold its end.
    searched: Option<usize>,
}

impl Reader {
    /// An Esc that is a read of its own is that key, at once.
    pub fn feed(&mut self, bytes: &[u8]) -> Vec<Input> {
        let is_lone_escape = bytes == [ESC] && self.patience().is_none();
        self.unread.extend_from_slice(bytes);
        if is_lone_escape { self.flush() } else { self.take_whole() }
    }

    /// How long to wait for the rest of something that has begun, before [`Self::flush`].
    pub fn patience(&self) -> Option<Duration> {
        match self.unread.len() {
            // A paste over ssh may stall, and its rest must not be taken for keys.
            _ if self.searched.is_some() => Some(Duration::from_secs(30)),
            0 => None,
            // It may well be a whole key, such as Alt-[.
            1 | 2 => Some(Duration::from_millis(25)),
            _ => Some(Duration::from_millis(500)),
        }
    }

    /// Takes what has come for all that will.
    pub fn flush(&mut self) -> Vec<Input> {
        let rest = std::mem::take(&mut self.unread);
        match self.searched.take() {
            Some(_) => vec![Input::Paste(rest)],
            None => Vec::from_iter(decode::input(&rest)),
        }
    }

    fn take_whole(&mut self) -> Vec<Input> {
        let (mut inputs, mut at) = (Vec::new(), 0);
        loop {
            let rest = &self.unread[at..];
            if let Some(searched) = self.searched {
                let end = memmem::find(&rest[searched..], PASTE_END.as_bytes());
                let safe = rest.len().saturating_sub(PASTE_END.len());
                let (length, marker, searched) = match end {
                    Some(end) => (searched + end, PASTE_END.len(), None),
                    None if safe > LONGEST_PASTE => (safe, 0, Some(0)),
                    None => {
                        self.searched = Some(safe);
                        break;
                    }
                };
                inputs.push(Input::Paste(rest[..length].to_vec()));
                (at, self.searched) = (at + length + marker, searched);
            } else if let Some(token) = token_length(rest).and_then(|length| rest.get(..length)) {
                self.searched = (token == PASTE_START.as_bytes()).then_some(0);
                inputs.extend(decode::input(token).filter(|_| self.searched.is_none()));
                at += token.len();
            } else {
                break;
            }
        }
        self.unread.drain(..at);
        inputs
    }
}

/// `None`, or more than there is, while the first token is incomplete.
fn token_length(bytes: &[u8]) -> Option<usize> {
    let give_up = || (bytes.len() > LONGEST_SEQUENCE).then_some(LONGEST_SEQUENCE);
    match bytes {
        [] | [ESC] | [ESC, b']' | b'P'] | [ESC, b'P', b'0' | b'1'] => None,
        // The old form of a mouse report, and the Linux console's function keys.
        [ESC, b'[', b'M', ..] => Some(6),
        [ESC, b'[', b'[', ..] => Some(4),
        [ESC, b'[', rest @ ..] => match rest.iter().position(|it| !(b' '..b'@').contains(it)) {
            Some(last) => Some(last + 2 + usize::from((b'@'..=b'~').contains(&rest[last]))),
            None => give_up(),
        },
        [ESC, b']', b'0'..=b'9', ..] | [ESC, b'P', b'0' | b'1', b'$', ..] => {
            let is_end = |pair: &[u8]| pair[1] == 0x07 || pair == b"\x1b\\";
            bytes.windows(2).position(is_end).map(|at| at + 2).or_else(give_up)
        }
        [ESC, b'O', ESC, ..] => Some(2),
        [ESC, b'O', ..] => Some(3),
        [ESC, ESC, ..] => Some(1),
        [ESC, rest @ ..] => token_length(rest).map(|length| length + 1),
        _ => match bytes[..bytes.len().min(4)].utf8_chunks().next()?.valid().chars().next() {
            Some(character) => Some(character.len_utf8()),
            None => str::from_utf8(&bytes[..bytes.len().min(4)]).err()?.error_len(),
        },
    }
}
