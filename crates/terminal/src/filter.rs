//! One bounded pass over a program's output, ahead of the emulator.
//!
//! The emulator acts on kitty graphics commands, which can name files to read and delete. So no
//! control string reaches it from here: an escape byte is held back until the byte after it shows
//! that it starts none, and operating system commands are handed over whole, to be vetted.

const ESC: u8 = 0x1b;
const BEL: u8 = 0x07;
const CAN: u8 = 0x18;
const SUB: u8 = 0x1a;

/// A longer control sequence is dropped; the longest real ones are a few dozen bytes.
const LONGEST_SEQUENCE: usize = 1024;
/// A longer command is dropped. This leaves room for a large copy to the clipboard.
const LONGEST_COMMAND: usize = 1 << 20;

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Token<'a> {
    /// Text and whole sequences, for the emulator as they are.
    Plain(&'a [u8]),
    /// A whole sequence that may reset the terminal, switch screens, clear history or repeat.
    Control(&'a [u8]),
    /// The body of an operating system command, and the terminator that ended it.
    Command(&'a [u8], &'static str),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum State {
    #[default]
    Ground,
    Escape,
    Sequence,
    Command,
    /// Inside a string that is thrown away. Only a command may end with BEL.
    Discard {
        until_bell: bool,
    },
}

#[derive(Debug, Default)]
pub(crate) struct Filter {
    state: State,
    held: Vec<u8>,
}

impl Filter {
    pub(crate) fn feed(&mut self, mut bytes: &[u8], emit: &mut impl FnMut(Token<'_>)) {
        while let Some(&first) = bytes.first() {
            let used = match self.state {
                State::Ground => self.ground(bytes, emit),
                State::Escape => self.escape(first, emit),
                State::Sequence => self.sequence(first, emit),
                State::Command | State::Discard { .. } => self.string(bytes, emit),
            };
            bytes = &bytes[used..];
        }
    }

    /// Passes on text and ordinary sequences in one piece, without copying.
    fn ground(&mut self, bytes: &[u8], emit: &mut impl FnMut(Token<'_>)) -> usize {
        let special = memchr::memchr_iter(ESC, bytes).find(|&at| !starts_ordinary(&bytes[at..]));
        let end = special.unwrap_or(bytes.len());
        if end > 0 {
            emit(Token::Plain(&bytes[..end]));
        }
        if special.is_none() {
            return end;
        }
        self.state = State::Escape;
        end + 1
    }

    fn escape(&mut self, byte: u8, emit: &mut impl FnMut(Token<'_>)) -> usize {
        self.state = match byte {
            b'[' => {
                self.held = vec![ESC, byte];
                State::Sequence
            }
            b']' => {
                self.held.clear();
                State::Command
            }
            b'P' | b'X' | b'^' | b'_' => State::Discard { until_bell: false },
            b'\\' | CAN | SUB => State::Ground,
            b'c' => {
                emit(Token::Control(&[ESC, byte]));
                State::Ground
            }
            b' '..=b'~' => {
                emit(Token::Plain(&[ESC, byte]));
                State::Ground
            }
            ESC | 0x7f.. => State::Escape,
            _ => {
                emit(Token::Plain(&[byte]));
                State::Escape
            }
        };
        1
    }

    fn sequence(&mut self, byte: u8, emit: &mut impl FnMut(Token<'_>)) -> usize {
        match byte {
            ESC => self.state = State::Escape,
            CAN | SUB => self.state = State::Ground,
            ..b' ' => emit(Token::Plain(&[byte])),
            b'@'..=b'~' => {
                self.state = State::Ground;
                if self.held.len() < LONGEST_SEQUENCE {
                    self.held.push(byte);
                    emit(Token::Control(&self.held));
                }
            }
            _ if self.held.len() < LONGEST_SEQUENCE => self.held.push(byte),
            _ => {}
        }
        1
    }

    fn string(&mut self, bytes: &[u8], emit: &mut impl FnMut(Token<'_>)) -> usize {
        let until_bell = self.state != State::Discard { until_bell: false };
        let end = bytes
            .iter()
            .position(|&byte| matches!(byte, ESC | CAN | SUB) || (until_bell && byte == BEL));
        if self.state == State::Command {
            self.held.extend_from_slice(&bytes[..end.unwrap_or(bytes.len())]);
            if self.held.len() > LONGEST_COMMAND {
                self.state = State::Discard { until_bell };
            }
        }
        let Some(end) = end else { return bytes.len() };
        match (self.state, bytes[end]) {
            (State::Command, BEL) => emit(Token::Command(&self.held, "\x07")),
            (State::Command, ESC) => emit(Token::Command(&self.held, "\x1b\\")),
            _ => {}
        }
        self.held.clear();
        self.held.shrink_to(LONGEST_SEQUENCE);
        self.state = if bytes[end] == ESC { State::Escape } else { State::Ground };
        end + 1
    }
}

/// Whether `bytes` starts with a whole control sequence that needs no second look.
fn starts_ordinary(bytes: &[u8]) -> bool {
    let [ESC, b'[', rest @ ..] = bytes else { return false };
    let last = rest.iter().find(|byte| !(b' '..b'@').contains(byte));
    matches!(last, Some(last @ b'@'..=b'~') if !b"bhlJp".contains(last))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn passed_on(chunks: &[Vec<u8>]) -> Vec<u8> {
        let (mut filter, mut passed) = (Filter::default(), Vec::new());
        for chunk in chunks {
            filter.feed(chunk, &mut |token| {
                if let Token::Plain(bytes) | Token::Control(bytes) = token {
                    passed.extend_from_slice(bytes);
                }
            });
        }
        passed
    }

    #[test]
    fn an_endless_command_takes_bounded_memory_and_ends_at_its_terminator() {
        let mut filter = Filter::default();
        filter.feed(b"\x1b]0;", &mut |_| {});
        for _ in 0..1000 {
            filter.feed(&[b'a'; 4096], &mut |token| panic!("{token:?}"));
        }
        assert!(filter.held.len() <= LONGEST_COMMAND + 4096);
        let mut tokens = 0;
        filter.feed(b"\x07after", &mut |token| {
            assert_eq!(token, Token::Plain(b"after"));
            tokens += 1;
        });
        assert_eq!(tokens, 1);
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(4000))]

        #[test]
        fn no_control_string_is_ever_passed_on(
            chunks in prop::collection::vec(
                prop::collection::vec(prop::sample::select(b"\x1b\x1b\x1b_]PX^[\\\x07\n\x18\x7f\x9fG1;m (".to_vec()), 0..8),
                0..8,
            )
        ) {
            let passed = passed_on(&chunks);
            prop_assert_ne!(passed.last(), Some(&ESC));
            for pair in passed.windows(2).filter(|pair| pair[0] == ESC) {
                prop_assert!((b' '..=b'~').contains(&pair[1]) && !b"_]PX^".contains(&pair[1]));
            }
        }
    }
}
