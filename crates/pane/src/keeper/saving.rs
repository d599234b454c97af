//! Puts the screen on disk, and brings it back after a reboot.

use rekindle_os as os;
use rekindle_terminal::{Scrollback, Size, Terminal};

use super::Keeper;
use crate::store::{History, Scrolled};

pub(super) const RESTORED: &str = "── restored ";
pub(super) const WOKEN: &str = "── woken ";

/// Draws a line that begins with one of those, so that what is above is not read as the next agent's.
pub(super) fn divide(terminal: &mut Terminal<History>, start: &str) {
    let width = usize::from(terminal.size().cols);
    terminal.feed(format!("\x1b[2m{start:─<width$.width$}\x1b[m\r\n").as_bytes());
}

/// A new terminal that shows what the last one did, above a divider. It has none of its modes.
pub(super) fn reopen(files: Scrolled, size: Size, history_lines: u64) -> Terminal<History> {
    _ = files.clean_if_marked();
    let mut terminal = Terminal::new(size, History::open(files.clone(), history_lines));
    if let Some(saved) = files.snapshot() {
        let stored = terminal.scrollback().end();
        terminal.print(saved.lines_after(stored));
        divide(&mut terminal, RESTORED);

        let shown = terminal.snapshot();
        let history = terminal.scrollback();
        history.protect_before(shown.screen_start() + u64::from(shown.screen.cursor.row));
        _ = history.save(&shown);
    } else {
        terminal.print(files.lost_screen().iter());
    }
    terminal
}

impl Keeper {
    pub(super) fn save(&mut self) {
        if std::mem::take(&mut self.settling.is_unsaved) {
            let snapshot = self.terminal.snapshot();
            if let Err(cause) = self.terminal.scrollback().save(&snapshot) {
                self.settling.is_unsaved = true;
                self.reporter.complain("save the screen", &cause);
            }
        }
    }

    /// The output has paused, so there is time for what a reboot will need.
    pub(super) fn settle(&mut self) {
        self.save();
        self.examine();
        self.reconsider_held_keys();
        self.hook_inner_shell();
        self.terminal.shrink();
        os::release_memory();
    }
}
