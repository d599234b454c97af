//! Rows that go on with each other, read as one text.

use std::ops::Range;
use std::sync::LazyLock;

use linkify::{LinkFinder, LinkKind};
use regex::Regex;
use rekindle_terminal::Line;

use super::wrapping::{Wrapping, end_of_text};

/// A row, and a column.
pub(crate) type Point = (usize, usize);

/// A path or an address is one word.
pub(crate) const SEPARATORS: &str = " \u{a0}\"'`()[]{}<>,;│┃*‘’“”";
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

impl Passage {
    pub(crate) fn around(lines: &[Line], row: usize, wrapping: Wrapping) -> Self {
        let goes_on = |row: &usize| wrapping.continuation(lines, *row).is_some();
        let first = row - (0..row).rev().take(MOST_ROWS).take_while(goes_on).count();
        let last = row + (row..).take(MOST_ROWS).take_while(goes_on).count();
        let mut passage = Self { text: String::new(), rows: first..last + 1, cells: Vec::new() };
        for (row, line) in lines.iter().enumerate().take(last + 1).skip(first) {
            let start = (row > first).then(|| wrapping.continuation(lines, row - 1)).flatten();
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
        let word = self.addresses().chain(words).find(|range| range.contains(&at))?;
        // A compiler puts a colon between a place and its message.
        let end = word.start + self.text[word.clone()].trim_end_matches(':').len();
        Some(if at < end { word.start..end } else { word })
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
