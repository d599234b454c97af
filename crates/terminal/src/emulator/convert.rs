//! From the emulator's cells and modes to ours.

use rio_vt::config::colors::AnsiColor;
use rio_vt::crosswords::Mode;
use rio_vt::crosswords::grid::Grid;
use rio_vt::crosswords::pos::Line as Row;
use rio_vt::crosswords::square::{Square, Wide};
use rio_vt::crosswords::style::StyleFlags;

use crate::{Attributes, Color, Line, Shape, Span, Style, Switches};

/// The bits of a cell that hold its character; the others say how it looks.
const CHARACTER: u64 = (1 << 21) - 1;

/// Reads rows into one reused line, since all output passes through here on its way to history.
#[derive(Default)]
pub(super) struct RowReader {
    line: Line,
    text: String,
}

impl RowReader {
    pub(super) fn read(&mut self, grid: &Grid<Square>, row: Row) -> &Line {
        let cells = &grid[row].inner[..];
        self.line.clear();
        self.line.wrapped = cells.last().is_some_and(|cell| cell.wrapline());
        let mut rest =
            &cells[..cells.iter().rposition(|&cell| !is_blank(cell)).map_or(0, |last| last + 1)];
        while let Some(&first) = rest.first() {
            let used = if first.wide() == Wide::Narrow && !first.has_grapheme() {
                self.narrow_run(grid, rest)
            } else {
                self.special_cell(grid, first)
            };
            rest = &rest[used..];
        }
        &self.line
    }

    fn narrow_run(&mut self, grid: &Grid<Square>, cells: &[Square]) -> usize {
        let look = cells[0].raw() & !CHARACTER;
        let length =
            cells.iter().position(|cell| cell.raw() & !CHARACTER != look).unwrap_or(cells.len());
        let run = &cells[..length];
        self.text.clear();
        if run.iter().fold(0, |bits, cell| bits | cell.raw()) & CHARACTER < 0x80 {
            // Written this way, the loop is vectorized.
            let mut bytes = std::mem::take(&mut self.text).into_bytes();
            bytes.extend(run.iter().map(|cell| (cell.raw() as u8).clamp(b' ', b'~')));
            self.text = String::from_utf8(bytes).unwrap_or_default();
        } else {
            self.text.extend(run.iter().map(|&cell| character(cell)));
        }
        self.push(grid, cells[0], Shape::Narrow);
        length
    }

    fn special_cell(&mut self, grid: &Grid<Square>, cell: Square) -> usize {
        if !cell.is_spacer() && !cell.is_leading_spacer() {
            let extras = cell.extras_id_checked().and_then(|id| grid.extras_table.get(id));
            let marks = extras.map_or(&[][..], |extras| &extras.zerowidth);
            self.text.clear();
            self.text.push(character(cell));
            self.text.extend(marks.iter().filter(|mark| !mark.is_control()));
            let shape = match (marks.is_empty(), cell.is_wide()) {
                (true, true) => Shape::Wide,
                (true, false) => Shape::Narrow,
                (false, wide) => Shape::Cluster { wide },
            };
            self.push(grid, cell, shape);
        }
        1
    }

    fn push(&mut self, grid: &Grid<Square>, cell: Square, shape: Shape) {
        let extras = cell.extras_id_checked().and_then(|id| grid.extras_table.get(id));
        let link = extras.and_then(|extras| extras.hyperlink.as_ref()).map(|link| link.uri());
        let link = link.filter(|uri| !uri.contains(char::is_control));
        self.line.push(Span { text: &self.text, shape, style: style(grid, cell), link });
    }
}

fn is_blank(cell: Square) -> bool {
    cell.raw() & !u64::from(b' ') == 0
}

/// Untouched cells hold NUL, and those that a tab skipped hold the tab.
fn character(cell: Square) -> char {
    Some(cell.c()).filter(|character| !character.is_control()).unwrap_or(' ')
}

fn style(grid: &Grid<Square>, cell: Square) -> Style {
    const ATTRIBUTES: [(StyleFlags, Attributes); 12] = [
        (StyleFlags::BOLD, Attributes::BOLD),
        (StyleFlags::DIM, Attributes::DIM),
        (StyleFlags::ITALIC, Attributes::ITALIC),
        (StyleFlags::UNDERLINE, Attributes::UNDERLINE),
        (StyleFlags::DOUBLE_UNDERLINE, Attributes::DOUBLE_UNDERLINE),
        (StyleFlags::UNDERCURL, Attributes::CURLY_UNDERLINE),
        (StyleFlags::DOTTED_UNDERLINE, Attributes::DOTTED_UNDERLINE),
        (StyleFlags::DASHED_UNDERLINE, Attributes::DASHED_UNDERLINE),
        (StyleFlags::ALL_BLINK, Attributes::BLINK),
        (StyleFlags::INVERSE, Attributes::INVERSE),
        (StyleFlags::HIDDEN, Attributes::HIDDEN),
        (StyleFlags::STRIKEOUT, Attributes::STRIKE),
    ];
    let theirs = grid.style_of(&cell);
    let set = ATTRIBUTES.iter().filter(|(flag, _)| theirs.flags.intersects(*flag));
    Style {
        foreground: color(theirs.fg),
        background: color(theirs.bg),
        underline: theirs.underline_color.map_or(Color::Default, color),
        attributes: set.map(|&(_, ours)| ours).collect(),
    }
}

fn color(theirs: AnsiColor) -> Color {
    match theirs {
        AnsiColor::Named(name) => u8::try_from(name as u16).map_or(Color::Default, Color::Indexed),
        AnsiColor::Indexed(index) => Color::Indexed(index),
        AnsiColor::Spec(rgb) => Color::Rgb(rgb.r, rgb.g, rgb.b),
    }
}

pub(super) fn switches(mode: Mode) -> Switches {
    const SWITCHES: [(Mode, Switches); 12] = [
        (Mode::ALT_SCREEN, Switches::ALTERNATE_SCREEN),
        (Mode::APP_CURSOR, Switches::APPLICATION_CURSOR),
        (Mode::APP_KEYPAD, Switches::APPLICATION_KEYPAD),
        (Mode::BRACKETED_PASTE, Switches::BRACKETED_PASTE),
        (Mode::FOCUS_IN_OUT, Switches::FOCUS),
        (Mode::MOUSE_REPORT_X10, Switches::MOUSE_PRESS),
        (Mode::MOUSE_REPORT_CLICK, Switches::MOUSE_CLICK),
        (Mode::MOUSE_DRAG, Switches::MOUSE_DRAG),
        (Mode::MOUSE_MOTION, Switches::MOUSE_MOTION),
        (Mode::UTF8_MOUSE, Switches::MOUSE_UTF8),
        (Mode::SGR_MOUSE, Switches::MOUSE_SGR),
        (Mode::ALTERNATE_SCROLL.union(Mode::ALT_SCREEN), Switches::WHEEL_AS_ARROWS),
    ];
    SWITCHES.iter().filter(|(theirs, _)| mode.contains(*theirs)).map(|&(_, ours)| ours).collect()
}
