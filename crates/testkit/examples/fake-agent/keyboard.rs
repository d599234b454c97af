use std::io::{BufRead, BufReader, Read, Stdin};
use std::os::fd::AsFd;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::process::Signal;
use rustix::termios::{OptionalActions, Termios, tcgetattr, tcsetattr};

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Input {
    Byte(u8),
    Enter,
    Escape,
    Paste(String),
}

pub(crate) struct Keyboard(BufReader<Stdin>, Termios);

impl Keyboard {
    pub(crate) fn open() -> Self {
        let keyboard = Self(BufReader::new(std::io::stdin()), tcgetattr(std::io::stdin()).unwrap());
        keyboard.set_raw(true);
        keyboard
    }

    pub(crate) fn set_raw(&self, is_raw: bool) {
        let mut modes = self.1.clone();
        if is_raw {
            modes.make_raw();
        }
        tcsetattr(std::io::stdin(), OptionalActions::Now, &modes).unwrap();
    }

    /// Waits for a key or for `other` to have something to read, and returns whether it was a key.
    pub(crate) fn comes_before(&self, other: &impl AsFd) -> bool {
        let mut fds =
            [PollFd::new(self.0.get_ref(), PollFlags::IN), PollFd::new(other, PollFlags::IN)];
        !self.0.buffer().is_empty()
            || (poll(&mut fds, None).is_ok() && !fds[0].revents().is_empty())
    }

    fn suspend(&self) {
        self.set_raw(false);
        crate::draw("\x1b[?1049;2004;1003l\x1b[<u");
        rustix::process::kill_current_process_group(Signal::TSTP).unwrap();
        self.set_raw(true);
        crate::draw("\x1b[?2004h\x1b[>1ucontinued\n");
    }

    /// The agent has asked for the kitty protocol, so Esc comes as a sequence too.
    pub(crate) fn next(&mut self) -> Input {
        loop {
            match self.byte() {
                b'\r' => return Input::Enter,
                0x1a => self.suspend(),
                0x1b => match self.sequence().as_slice() {
                    b"[27u" => return Input::Escape,
                    b"[122;5u" => self.suspend(),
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
