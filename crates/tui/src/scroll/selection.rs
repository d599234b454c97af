//! What is selected, as text and on the screen.

use std::ops::Range;

use rekindle_terminal::{Attributes, Line, Span, Style};

use super::{Point, Scroll};
use crate::links::{Passage, SEPARATORS, Wrapping};

/// What a selection grows by.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unit {
    Cell,
    Word,
    Line,
}

impl Scroll {
    pub(crate) fn select(&mut self, unit: Unit) {
        self.selection = Some((self.cursor, unit));
    }

    pub(crate) fn end_afterglow(&mut self) {
        if self.expires.take().is_some() {
            self.selection = None;
        }
    }

    /// A line that was wrapped is whole again, and so is a word that an agent has cut.
    pub(crate) fn selected_text(&self) -> Option<String> {
        let (start, end) = self.selected()?;
        let mut text = String::new();
        for (row, line) in self.lines.iter().enumerate().take(end.0 + 1).skip(start.0) {
            let mut columns = columns_of(row, (start, end));
            if row > start.0 {
                columns.start = self.word_goes_on(row - 1).unwrap_or(0);
            }
            let mut cells = line.cells().peekable();
            while let Some((col, cell)) = cells.next() {
                let next = cells.peek().map_or(line.width(), |next| next.0);
                text += if col < columns.end && next > columns.start { cell } else { "" };
            }
            if !line.wrapped {
                text.truncate(text.trim_end_matches(' ').len());
                text += if row < end.0 && self.word_goes_on(row).is_none() { "\n" } else { "" };
            }
        }
        Some(text)
    }

    /// The column from which the next row goes on, if words are being selected.
    fn word_goes_on(&self, row: usize) -> Option<usize> {
        self.selection.filter(|(_, unit)| *unit == Unit::Word)?;
        self.wrapping().continuation(&self.lines, row)
    }

    fn wrapping(&self) -> Wrapping {
        Wrapping { cols: self.size.cols.into(), at_marks: self.wraps_at_marks }
    }

    /// A row of the window, with what is selected or found marked.
    pub(crate) fn row(&self, row: u16, found: Style) -> Line {
        let row = self.top + usize::from(row);
        let Some(mut line) = self.lines.get(row).cloned() else { return Line::default() };
        for (start, end) in self.matches_around(row) {
            let extra = if start == self.cursor {
                Attributes::BOLD | Attributes::UNDERLINE
            } else {
                Attributes::empty()
            };
            let style = Style { attributes: found.attributes | extra, ..found };
            line = restyled(&line, columns_of(row, (start, end)), |_| style);
        }
        let invert = |it: Style| Style { attributes: it.attributes ^ Attributes::INVERSE, ..it };
        match self.selected() {
            Some(selected) => restyled(&line, columns_of(row, selected), invert),
            None => line,
        }
    }

    /// From its first cell to just past its last.
    fn selected(&self) -> Option<(Point, Point)> {
        let (anchor, unit) = self.selection?;
        let (start, end) = (anchor.min(self.cursor), anchor.max(self.cursor));
        Some(match unit {
            Unit::Cell => (start, (end.0, end.1 + 1)),
            Unit::Word => (self.word_at(start).0, self.word_at(end).1),
            Unit::Line => (
                (*self.whole_line(start.0).start(), 0),
                (*self.whole_line(end.0).end(), usize::MAX),
            ),
        })
    }

    fn word_at(&self, (row, col): Point) -> (Point, Point) {
        let passage = Passage::around(&self.lines, row, self.wrapping());
        let places = passage.places(passage.word_at((row, col)).unwrap_or_default());
        match places.first().zip(places.last()) {
            Some((first, last)) => ((first.0, first.1.start), (last.0, last.1.end)),
            None => ((row, col), (row, col + 1)),
        }
    }

    /// Their columns.
    pub(super) fn words(&self, row: usize) -> Vec<Range<usize>> {
        let (line, mut words, mut start) = (&self.lines[row], Vec::new(), None);
        for (col, cell) in line.cells().chain([(line.width(), " ")]) {
            if SEPARATORS.contains(cell) {
                words.extend(start.take().map(|start| start..col));
            } else {
                start.get_or_insert(col);
            }
        }
        words
    }

    pub(super) fn next_word(&self, edge: impl Fn(Range<usize>) -> usize) -> Point {
        let edges = |row| self.words(row).into_iter().map(&edge).map(move |col| (row, col));
        (self.cursor.0..self.lines.len())
            .flat_map(edges)
            .find(|&it| it > self.cursor)
            .unwrap_or(self.cursor)
    }

    pub(super) fn previous_word(&self) -> Point {
        let starts = |row| self.words(row).into_iter().map(move |word| (row, word.start));
        (0..=self.cursor.0).flat_map(starts).rfind(|&it| it < self.cursor).unwrap_or(self.cursor)
    }
}

/// The part of a stretch of text that is on this row.
fn columns_of(row: usize, (start, end): (Point, Point)) -> Range<usize> {
    let edge = |point: Point| match point.0.cmp(&row) {
        std::cmp::Ordering::Less => 0,
        std::cmp::Ordering::Equal => point.1,
        std::cmp::Ordering::Greater => usize::MAX,
    };
    edge(start)..edge(end)
}

/// A wide cell that is half in `columns` counts as in.
fn restyled(line: &Line, columns: Range<usize>, change: impl Fn(Style) -> Style) -> Line {
    let edges = || line.cells().map(|cell| cell.0).chain([line.width()]);
    let start = edges().take_while(|&edge| edge <= columns.start).last().unwrap_or(0);
    let end = edges().find(|&edge| edge >= columns.end).unwrap_or(line.width());
    let marked = line.cut(start..end).map(|span| Span { style: change(span.style), ..span });
    let mut out = Line::default();
    line.cut(0..start)
        .chain(marked)
        .chain(line.cut(end..usize::MAX))
        .for_each(|span| out.push(span));
    out
}
