//! The terminal on our own standard input.

use std::io;

use rekindle_terminal::Size;
use rustix::stdio::stdin;
use rustix::termios::{OptionalActions, Termios, tcgetattr, tcgetwinsize, tcsetattr};

pub fn terminal_size() -> Option<Size> {
    let size = tcgetwinsize(stdin()).ok().filter(|size| size.ws_col > 0 && size.ws_row > 0)?;
    Some(Size { cols: size.ws_col, rows: size.ws_row }.clamped())
}

/// The terminal's modes as they were found. Dropping this puts them back.
pub struct TtyModes(Termios);

impl TtyModes {
    pub fn save() -> io::Result<Self> {
        Ok(Self(tcgetattr(stdin())?))
    }

    pub fn make_raw(&self) -> io::Result<()> {
        let mut raw = self.0.clone();
        raw.make_raw();
        Ok(tcsetattr(stdin(), OptionalActions::Now, &raw)?)
    }
}

impl Drop for TtyModes {
    fn drop(&mut self) {
        // This fails only if the terminal is gone.
        _ = tcsetattr(stdin(), OptionalActions::Now, &self.0);
    }
}
