use std::io::{BufRead, BufReader, Read, Stdin};

use rustix::termios::{OptionalActions, tcgetattr, tcsetattr};

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Input {
    Byte(u8),
    Enter,
    Escape,
    Paste(String),
}

pub(crate) struct Keyboard(BufReader<Stdin>);

impl Keyboard {
    pub(crate) fn open() -> Self {
        let mut modes = tcgetattr(std::io::stdin()).unwrap();
        modes.make_raw();
        tcsetattr(std::io::stdin(), OptionalActions::Now, &modes).unwrap();
        Self(BufReader::new(std::io::stdin()))
    }

    /// The agent has asked for the kitty protocol, so Esc comes as a sequence too.
    pub(crate) fn next(&mut self) -> Input {
        loop {
            match self.byte() {
                b'\r' => return Input::Enter,
                0x1b => match self.sequence().as_slice() {
                    b"[27u" => return Input::Escape,
                    b"[200~" => return Input::Paste(self.paste()),
                    _ => {}
                },
                byte => return Input::Byte(byte),
            }
        }
    }

    fn sequence(&mut self) -> Vec<u8> {
        let mut sequence = vec![self.byte(), self.byte()];
        while sequence[sequence.len() - 1] < b'@' {
            sequence.push(self.byte());
        }
        sequence
    }

    fn paste(&mut self) -> String {
        let mut text = Vec::new();
        self.0.read_until(0x1b, &mut text).unwrap();
        text.pop();
        assert_eq!(self.sequence(), b"[201~");
        String::from_utf8(text).unwrap()
    }

    /// Once the terminal is gone, only a signal ends the agent.
    fn byte(&mut self) -> u8 {
        let mut byte = [0];
        while self.0.read_exact(&mut byte).is_err() {
            std::thread::park();
        }
        byte[0]
    }
}
