//! The keys of the scrollback: those of vi and of emacs, as tmux has them.

use rekindle_terminal::input::Key;

use super::{Scroll, Unit};

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    Stay,
    Leave,
    /// Copy this, and leave the scrollback.
    Copy(String),
    /// Open the address or the file that is at the cursor.
    Open,
    /// Leave, and give the key to the pane.
    PassOn,
}

impl Scroll {
    pub(crate) fn awaits_command(&self) -> bool {
        !self.is_casual && !self.is_typing()
    }

    fn is_typing(&self) -> bool {
        self.search.as_ref().is_some_and(|search| search.is_typing)
    }

    pub(crate) fn key(&mut self, key: Key) -> Outcome {
        let name = key.to_string();
        self.end_afterglow();
        if self.is_typing() {
            self.search_key(key);
            return Outcome::Stay;
        }
        match name.as_str() {
            "PageUp" | "M-v" => self.page(-2),
            "PageDown" => self.page(2),
            // It must not reach an agent, whose turn it would end.
            "Esc" if self.is_casual && !self.is_at_bottom() => return Outcome::Leave,
            _ if self.is_casual => return Outcome::PassOn,
            "Esc" | "C-g" if self.selection.is_some() => self.selection = None,
            "Esc" | "q" | "C-c" => return Outcome::Leave,
            "y" | "Enter" | "M-w" | "C-w" => {
                return self.selected_text().map_or(Outcome::Leave, Outcome::Copy);
            }
            "o" => return Outcome::Open,
            "v" | "Space" | "C-Space" => self.select(Unit::Cell),
            "V" => self.select(Unit::Line),
            "?" | "C-r" => self.begin_search(true),
            "/" | "C-s" => self.begin_search(false),
            "n" | "N" => self.search_again(name == "N"),
            motion => self.motion(motion),
        }
        Outcome::Stay
    }

    fn motion(&mut self, name: &str) {
        let (row, col) = self.cursor;
        let (last, cells) = (self.lines.len() - 1, || self.lines[row].cells().map(|it| it.0));
        let width = self.lines[row].width();
        self.cursor = match name {
            "C-u" => return self.page(-1),
            "C-d" => return self.page(1),
            "C-b" => return self.page(-2),
            "C-f" | "C-v" => return self.page(2),
            "C-y" | "C-Up" => return self.shift(-1),
            "C-Down" => return self.shift(1),
            "g" | "M-<" => return self.go_to_top(),
            "G" | "M->" => (last, 0),
            "k" | "Up" | "C-p" => (row.saturating_sub(1), col),
            "j" | "Down" | "C-n" => (last.min(row + 1), col),
            "h" | "Left" => (row, cells().filter(|&it| it < col).last().unwrap_or(0)),
            "l" | "Right" => (row, cells().find(|&it| it > col).unwrap_or(col)),
            "0" | "Home" | "C-a" => (row, 0),
            "^" => (row, self.words(row).first().map_or(0, |word| word.start)),
            "$" | "End" | "C-e" => (row, width.saturating_sub(1)),
            "w" | "M-f" => self.next_word(|word| word.start),
            "e" => self.next_word(|word| word.end - 1),
            "b" | "M-b" => self.previous_word(),
            _ => return,
        };
        self.owed = 0;
        self.reveal_cursor();
    }
}
