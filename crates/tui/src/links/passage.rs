//! Rows that go on with each other, read as one text.

use std::ops::Range;
use std::sync::LazyLock;

use linkify::{LinkFinder, LinkKind};
use regex::Regex;
use rekindle_terminal::Line;

/// A row, and a column.
pub(crate) type Point = (usize, usize);

/// A path or an address is one word.
pub(crate) const SEPARATORS: &str = " \u{a0}\"'`()[]{}<>,;│";
/// How far from the pane's right edge an agent that wraps its own text may end a full row.
const WIDEST_MARGIN: usize = 5;
/// No more rows than these, above and below, are read around a point.
const MOST_ROWS: usize = 200;

/// Brackets separate words, except around a whole part of a path, as in `app/[id]/page.tsx`.
static WORD: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let (bracketed, others) = (r"/\[+[\w.-]+\]+|/\([\w.-]+\)", regex::escape(SEPARATORS));
    Regex::new(&format!("(?:{bracketed}|[^{others}])+")).ok()
});

pub(crate) struct Passage {
    pub(super) text: String,
    pub(super) rows: Range<usize>,
    cells: Vec<Cell>,
}

struct Cell {
    /// Where it starts in the text.
    offset: usize,
    row: usize,
    columns: Range<usize>,
}

/// The column from which the next row goes on with this one, if it does.
///
/// The terminal marks a row that it has wrapped. Agents wrap their own text and indent it, and cut a
/// word only if it is longer than a whole row. So a word that reaches their right margin goes on
/// below if the two parts together are that long.
pub(crate) fn continuation(lines: &[Line], row: usize, cols: usize) -> Option<usize> {
    let (line, next) = (lines.get(row)?, lines.get(row + 1)?);
    if line.wrapped {
        return Some(0);
    }
    let indent = next.text().find(|it| it != ' ').filter(|&indent| indent > 0)?;
    let head = line.text().split_whitespace().next_back().filter(|it| it.is_ascii())?;
    let tail = next.text().split_whitespace().next().filter(|it| it.is_ascii())?;
    let end = end_of_text(line);
    let is_at_margin = end + WIDEST_MARGIN >= cols && end_of_text(next) <= end;
    let is_too_long = indent + head.len() <= end && indent + head.len() + tail.len() > end;
    (is_at_margin && is_too_long && !starts_anew(head, tail)).then_some(indent)
}

/// Whether the word below `head` is an address, a sentence, a bullet or the next path of a list.
fn starts_anew(head: &str, tail: &str) -> bool {
    let is_address = ["http://", "https://"].iter().any(|scheme| tail.starts_with(scheme));
    let is_capitalised = matches!(tail.as_bytes(), [b'A'..=b'Z', rest @ ..]
        if !rest.is_empty() && rest.iter().all(u8::is_ascii_lowercase));
    let is_in_same_folder = head.get(..8).is_some_and(|start| tail.starts_with(start));
    is_address || is_capitalised || tail == "-" || is_in_same_folder
}

/// The column after the last that is not blank.
fn end_of_text(line: &Line) -> usize {
    line.width().saturating_sub(line.text().len() - line.text().trim_end_matches(' ').len())
}

impl Passage {
    pub(crate) fn around(lines: &[Line], row: usize, cols: usize) -> Self {
        let goes_on = |row: &usize| continuation(lines, *row, cols).is_some();
        let first = row - (0..row).rev().take(MOST_ROWS).take_while(goes_on).count();
        let last = row + (row..).take(MOST_ROWS).take_while(goes_on).count();
        let mut passage = Self { text: String::new(), rows: first..last + 1, cells: Vec::new() };
        for (row, line) in lines.iter().enumerate().take(last + 1).skip(first) {
            let start = (row > first).then(|| continuation(lines, row - 1, cols)).flatten();
            let end = if line.wrapped { line.width() } else { end_of_text(line) };
            let mut cells = line.cells().peekable();
            while let Some((column, text)) = cells.next() {
                if (start.unwrap_or(0)..end).contains(&column) {
                    let columns = column..cells.peek().map_or(end, |next| next.0);
                    passage.cells.push(Cell { offset: passage.text.len(), row, columns });
                    passage.text.push_str(text);
                }
            }
        }
        passage
    }

    /// The address or the word at a point, as a range of the text.
    pub(crate) fn word_at(&self, point: Point) -> Option<Range<usize>> {
        let at = self.offset_of(point)?;
        let words = WORD.iter().flat_map(|word| word.find_iter(&self.text)).map(|it| it.range());
        self.addresses().chain(words).find(|range| range.contains(&at))
    }

    pub(super) fn addresses(&self) -> impl Iterator<Item = Range<usize>> {
        LinkFinder::new().kinds(&[LinkKind::Url]).links(&self.text).map(|it| it.start()..it.end())
    }

    /// Each row that a range of the text is on, with its columns there.
    pub(crate) fn places(&self, range: Range<usize>) -> Vec<(usize, Range<usize>)> {
        let [start, end] =
            [range.start, range.end].map(|at| self.cells.partition_point(|cell| cell.offset < at));
        let place = |cells: &[Cell]| {
            (cells[0].row, cells[0].columns.start..cells[cells.len() - 1].columns.end)
        };
        self.cells[start..end].chunk_by(|one, other| one.row == other.row).map(place).collect()
    }

    fn offset_of(&self, (row, column): Point) -> Option<usize> {
        let cell = self.cells.iter().find(|it| it.row == row && it.columns.contains(&column));
        cell.map(|cell| cell.offset)
    }
}
