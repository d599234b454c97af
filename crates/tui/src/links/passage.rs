//! Rows that go on with each other, read as one text.

use std::ops::Range;

use linkify::{LinkFinder, LinkKind};
use rekindle_terminal::Line;

/// A row, and a column.
pub(crate) type Point = (usize, usize);

/// A path or an address is one word.
pub(crate) const SEPARATORS: &str = " \"'`()[]{}<>,;│";
/// How far from the pane's right edge an agent that wraps its own text may end a full row.
const WIDEST_MARGIN: usize = 5;
/// No more rows than these, above and below, are read around a point.
const MOST_ROWS: usize = 200;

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
    let head = line.text().trim_end().rsplit(' ').next().filter(|it| it.is_ascii())?;
    let tail = next.text()[indent..].split(' ').next().filter(|it| it.is_ascii())?;
    let end = line.width().saturating_sub(line.text().len() - line.text().trim_end().len());
    let is_cut = end + WIDEST_MARGIN >= cols && indent + head.len() + tail.len() > end;
    let is_another = tail.contains("://") && head.contains("://") || tail.get(..8) == head.get(..8);
    (is_cut && !is_another && indent + head.len() <= end).then_some(indent)
}

impl Passage {
    pub(crate) fn around(lines: &[Line], row: usize, cols: usize) -> Self {
        let goes_on = |row: &usize| continuation(lines, *row, cols).is_some();
        let first = row - (0..row).rev().take(MOST_ROWS).take_while(goes_on).count();
        let last = row + (row..).take(MOST_ROWS).take_while(goes_on).count();
        let mut passage = Self { text: String::new(), rows: first..last + 1, cells: Vec::new() };
        for (row, line) in lines.iter().enumerate().take(last + 1).skip(first) {
            let start = (row > first).then(|| continuation(lines, row - 1, cols)).flatten();
            let used = if line.wrapped { line.text() } else { line.text().trim_end() };
            let end = line.width().saturating_sub(line.text().len() - used.len());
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
        let is_separator = |it| SEPARATORS.contains(it);
        let word = || {
            let before = self.text[..at].rsplit(is_separator).next()?;
            let after = self.text[at..].split(is_separator).next().filter(|it| !it.is_empty())?;
            Some(at - before.len()..at + after.len())
        };
        self.addresses().find(|address| address.contains(&at)).or_else(word)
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
