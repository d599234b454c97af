//! The terminal on our own standard input.

use std::io;

use rekindle_terminal::Size;
use rustix::stdio::{stdin, stdout};
use rustix::termios::{OptionalActions, Termios, tcgetattr, tcgetpgrp, tcgetwinsize, tcsetattr};

pub fn terminal_size() -> Option<Size> {
    let size = tcgetwinsize(stdin()).ok().filter(|size| size.ws_col > 0 && size.ws_row > 0)?;
    Some(Size { cols: size.ws_col, rows: size.ws_row }.clamped())
}

/// Whether our process group is the one that the terminal belongs to.
pub fn has_terminal() -> bool {
    tcgetpgrp(stdout()).is_ok_and(|group| group == rustix::process::getpgrp())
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
