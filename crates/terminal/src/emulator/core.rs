//! A thin cover over the emulator's parser and grid.

use rio_vt::ansi::CursorShape;
use rio_vt::crosswords::grid::storage::Storage;
use rio_vt::crosswords::pos::Line as Row;
use rio_vt::crosswords::{Crosswords, CrosswordsSize, Mode};
use rio_vt::event::WindowId;
use rio_vt::performer::handler::Processor;

use super::convert::{self, RowReader};
use super::corrected::Corrected;
use super::replies::{CELL_HEIGHT, CELL_WIDTH, Outbox};
use crate::{Cursor, Line, Modes, Palette, Screen, Scrollback, Size};

/// The emulator keeps this much history, so that growing a pane brings lines back on screen.
const RECENT_ROWS: usize = 64;
/// More than any emoji or script has in one cell.
const MOST_MARKS: usize = 32;
/// Room for all that one step of output can scroll.
const MOST_ROWS: usize = 8192;

pub(super) struct Core {
    parser: Processor,
    corrected: Corrected,
    outbox: Outbox,
    reader: RowReader,
    /// What [`Self::followed_screen`] last returned. With no lines, every row must be read.
    followed: Screen,
    pub(super) palette: Palette,
}

impl Core {
    pub(super) fn boxed(size: Size) -> Box<Self> {
        let outbox = Outbox::default();
        // The emulator reports the default cursor as this shape, which tells it from a chosen one.
        let unchosen = CursorShape::Hidden;
        let term = Crosswords::new(
            dimensions(size),
            unchosen,
            outbox.clone(),
            WindowId::from(0),
            0,
            MOST_ROWS,
        );
        let (parser, reader, followed, palette) = Default::default();
        let corrected = Corrected::new(term, outbox.clone());
        Box::new(Self { parser, corrected, outbox, reader, followed, palette })
    }

    pub(super) fn advance(&mut self, bytes: &[u8]) {
        self.parser.advance(&mut self.corrected, bytes);
    }

    pub(super) fn outbox(&self) -> &Outbox {
        self.outbox.collect(self.term().colors(), &self.palette, self.size());
        &self.outbox
    }

    pub(super) fn resize(&mut self, size: Size) {
        self.corrected.resize(dimensions(size));
    }

    pub(super) fn size(&self) -> Size {
        Size { cols: self.term().columns() as u16, rows: self.term().screen_lines() as u16 }
    }

    pub(super) fn is_alternate(&self) -> bool {
        self.term().mode().contains(Mode::ALT_SCREEN)
    }

    pub(super) fn is_drawing(&self) -> bool {
        self.term().synchronized_output()
    }

    pub(super) fn modes(&self) -> Modes {
        Modes {
            switches: convert::switches(self.term().mode()),
            kitty_keys: self.term().keyboard_mode().bits(),
            other_keys: self.term().modify_other_keys().unwrap_or(0),
        }
    }

    pub(super) fn cursor(&self) -> Cursor {
        let position = self.term().grid.cursor.pos;
        let blinking = u8::from(self.term().blinking_cursor);
        Cursor {
            row: position.row.0 as u16,
            col: position.col.0 as u16,
            visible: self.term().mode().contains(Mode::SHOW_CURSOR),
            shape: match self.term().cursor_shape {
                CursorShape::Hidden => 0,
                CursorShape::Block => 2 - blinking,
                CursorShape::Underline => 4 - blinking,
                CursorShape::Beam => 6 - blinking,
            },
        }
    }

    pub(super) fn screen(&self) -> Screen {
        self.screen_with(self.lines(0..self.term().screen_lines() as i32))
    }

    pub(super) fn followed_screen(&mut self) -> &Screen {
        let mut lines = std::mem::take(&mut self.followed.lines);
        // Scrolling, resizing and a change of screens mark no row, but all of the grid.
        let is_new = lines.is_empty() || self.term().is_fully_damaged();
        self.corrected.term.reset_damage();
        lines.resize_with(self.size().rows.into(), Line::default);
        let grid = &mut self.corrected.term.grid;
        for (row, line) in (0..).map(Row).zip(&mut lines) {
            if std::mem::take(&mut grid[row].dirty) || is_new {
                line.clone_from(self.reader.read(grid, row));
            }
        }
        self.followed = self.screen_with(lines);
        &self.followed
    }

    fn screen_with(&self, lines: Vec<Line>) -> Screen {
        Screen {
            size: self.size(),
            lines,
            cursor: self.cursor(),
            modes: self.modes(),
            title: self.term().title.replace(char::is_control, ""),
        }
    }

    pub(super) fn recent_rows(&self) -> usize {
        self.term().history_size()
    }

    /// The history that has not been drained.
    pub(super) fn recent(&self) -> Vec<Line> {
        self.lines(-(self.term().history_size() as i32)..0)
    }

    pub(super) fn drain_old(&mut self, scrollback: &mut impl Scrollback) {
        self.drain(RECENT_ROWS, scrollback);
    }

    pub(super) fn drain_all(&mut self, scrollback: &mut impl Scrollback) {
        self.drain(0, scrollback);
    }

    /// The emulator copies all of a cell's marks for each that it adds. Returns whether any were cut.
    pub(super) fn trim_marks(&mut self) -> bool {
        let (rows, grid, mut has_cut) = (self.size().rows, &mut self.corrected.term.grid, false);
        for row in (0..rows).map(|row| Row(row.into())) {
            for column in 0..if grid[row].has_extras { grid[row].inner.len() } else { 0 } {
                let id = grid[row].inner[column].extras_id_checked();
                let extras = id.and_then(|id| grid.extras_table.get(id));
                if let Some(mut extras) =
                    extras.filter(|it| it.zerowidth.len() > MOST_MARKS).cloned()
                {
                    extras.zerowidth.truncate(MOST_MARKS);
                    let id = grid.alloc_extras(extras);
                    grid[row].inner[column].set_extras_id(Some(id).filter(|&id| id != 0));
                    grid[row].dirty = true;
                    has_cut = true;
                }
            }
        }
        has_cut
    }

    /// Frees the thousand spare rows that the grid allocates when it first scrolls, and their links.
    pub(super) fn shrink(&mut self) {
        self.followed = Screen::default();
        let mut rows = self.corrected.term.grid.raw.take_all();
        rows.shrink_to_fit();
        self.corrected.term.grid.raw = Storage::with_capacity(self.term().screen_lines(), 1);
        self.corrected.term.grid.raw.replace_inner(rows);
        self.corrected.term.grid.reclaim_extras();
    }

    fn term(&self) -> &Crosswords<Outbox> {
        &self.corrected.term
    }

    fn lines(&self, rows: std::ops::Range<i32>) -> Vec<Line> {
        let mut reader = RowReader::default();
        rows.map(|row| reader.read(&self.corrected.term.grid, Row(row)).clone()).collect()
    }

    fn drain(&mut self, keep: usize, scrollback: &mut impl Scrollback) {
        let held = self.term().history_size();
        if held > keep {
            for row in -(held as i32)..-(keep as i32) {
                scrollback.push(self.reader.read(&self.corrected.term.grid, Row(row)));
            }
            self.corrected.term.grid.update_history(keep);
            self.corrected.term.grid.update_history(MOST_ROWS);
        }
    }
}

fn dimensions(size: Size) -> CrosswordsSize {
    let (width, height) = (u32::from(CELL_WIDTH), u32::from(CELL_HEIGHT));
    let (cols, rows) = (u32::from(size.cols), u32::from(size.rows));
    CrosswordsSize::new_with_dimensions(
        size.cols.into(),
        size.rows.into(),
        cols * width,
        rows * height,
        width,
        height,
    )
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use rio_vt::performer::handler::Handler;

    use super::*;

    const CHARACTERS: &[char] = &[
        'a', 'é', 'я', '─', '⏺', '♀', '⌚', '日', '🏃', '\u{ad}', '\u{301}', '\u{200d}',
        '\u{fe0f}', '\u{600}',
    ];
    const SEQUENCES: &[&str] = &[
        "",
        "",
        "",
        "",
        "\r",
        "\x08",
        "\x1b[31m",
        "\x1b[4h",
        "\x1b[4l",
        "\x1b[?7l",
        "\x1b[?7h",
        "\x1b[?2027l",
    ];

    proptest! {
        #[test]
        fn a_simple_character_is_written_as_the_grid_would_write_it(
            steps in prop::collection::vec((prop::sample::select(SEQUENCES), prop::sample::select(CHARACTERS)), 1..60),
        ) {
            let [mut ours, mut grid] = [(); 2].map(|()| Core::boxed(Size { cols: 5, rows: 3 }));
            for (sequence, character) in steps {
                [&mut ours, &mut grid].into_iter().for_each(|it| it.advance(sequence.as_bytes()));
                ours.corrected.input(character);
                grid.corrected.term.input(character);
                prop_assert_eq!(ours.followed_screen(), &grid.screen());
            }
        }
    }
}
