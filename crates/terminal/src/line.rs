//! One row of text, as it is stored and sent.
//!
//! A line carries the width of its cells, so nothing downstream needs a width table that could
//! disagree with the emulator's.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::Style;

/// How a span's text divides into cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Shape {
    /// Each character fills one column.
    Narrow,
    /// Each character fills two columns.
    Wide,
    /// The whole text is one cell: a letter with its marks, or a joined emoji.
    Cluster { wide: bool },
}

impl Shape {
    fn cell_width(self) -> usize {
        match self {
            Self::Narrow | Self::Cluster { wide: false } => 1,
            Self::Wide | Self::Cluster { wide: true } => 2,
        }
    }

    fn is_cluster(self) -> bool {
        matches!(self, Self::Cluster { .. })
    }
}

/// Neighbouring cells that look alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span<'a> {
    pub text: &'a str,
    pub shape: Shape,
    pub style: Style,
    pub link: Option<&'a str>,
}

impl<'a> Span<'a> {
    pub fn width(&self) -> usize {
        let cells = if self.shape.is_cluster() {
            self.text.len().min(1)
        } else {
            self.text.chars().count()
        };
        cells * self.shape.cell_width()
    }

    /// The cells that fit in `columns`, and the rest.
    pub fn split_at_column(self, columns: usize) -> (Span<'a>, Span<'a>) {
        let cells = columns / self.shape.cell_width();
        let at = if self.shape.is_cluster() && cells > 0 {
            self.text.len()
        } else {
            self.text.char_indices().nth(cells).map_or(self.text.len(), |(at, _)| at)
        };
        let (head, tail) = self.text.split_at(at);
        (Span { text: head, ..self }, Span { text: tail, ..self })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Run {
    bytes: usize,
    shape: Shape,
    style: Style,
    link: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Line {
    text: String,
    runs: Vec<Run>,
    /// The text ran out of columns and continues on the next line.
    pub wrapped: bool,
}

impl Line {
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn is_blank(&self) -> bool {
        self.text.trim_end().is_empty()
    }

    pub fn width(&self) -> usize {
        self.spans().map(|span| span.width()).sum()
    }

    /// The cells in these columns. Half of a wide one is a space.
    pub fn cut(&self, columns: Range<usize>) -> impl Iterator<Item = Span<'_>> {
        let placed = self.spans().scan(0, |column, span| {
            Some((std::mem::replace(column, *column + span.width()), span))
        });
        placed.flat_map(move |(start, span)| {
            let (from, to) = (columns.start.max(start), columns.end.min(start + span.width()));
            let cell = span.shape.cell_width();
            let (left, right) = ((from - start).next_multiple_of(cell), to.saturating_sub(start));
            let whole = span.split_at_column(left).1.split_at_column(right.saturating_sub(left)).0;
            let half = Span { text: " ", shape: Shape::Narrow, ..span };
            let ends = [from - start, right].map(|edge| (edge % cell != 0).then_some(half));
            let parts = [ends[0], Some(whole), ends[1]];
            parts.into_iter().flatten().filter(move |part| from < to && !part.text.is_empty())
        })
    }

    /// Each cell's column and text.
    pub fn cells(&self) -> impl Iterator<Item = (usize, &str)> {
        let cells = self.spans().flat_map(|span| {
            let is_cluster = span.shape.is_cluster();
            let texts = span.text.split_inclusive(move |_| !is_cluster);
            texts.map(move |text| (span.shape.cell_width(), text))
        });
        cells.scan(0, |column, (width, text)| {
            Some((std::mem::replace(column, *column + width), text))
        })
    }

    /// Adds spaces until it is this wide.
    pub fn pad(&mut self, width: usize) {
        let text = " ".repeat(width.saturating_sub(self.width()));
        self.push(Span { text: &text, shape: Shape::Narrow, style: Style::default(), link: None });
    }

    pub fn spans(&self) -> impl Iterator<Item = Span<'_>> {
        self.runs.iter().scan(self.text.as_str(), |rest, run| {
            let (text, tail) = rest.split_at_checked(run.bytes)?;
            *rest = tail;
            Some(Span { text, shape: run.shape, style: run.style, link: run.link.as_deref() })
        })
    }

    pub fn push(&mut self, span: Span<'_>) {
        if span.text.is_empty() {
            return;
        }
        self.text.push_str(span.text);
        match self.runs.last_mut() {
            Some(run)
                if !span.shape.is_cluster()
                    && (run.shape, run.style) == (span.shape, span.style)
                    && run.link.as_deref() == span.link =>
            {
                run.bytes += span.text.len();
            }
            _ => self.runs.push(Run {
                bytes: span.text.len(),
                shape: span.shape,
                style: span.style,
                link: span.link.map(str::to_owned),
            }),
        }
    }

    /// Empties the line and keeps its memory.
    pub(crate) fn clear(&mut self) {
        self.text.clear();
        self.runs.clear();
        self.wrapped = false;
    }
}

/// Joins wrapped lines and breaks them again at `columns`.
pub fn rewrap(lines: impl IntoIterator<Item = Line>, columns: usize) -> Vec<Line> {
    let columns = columns.max(2);
    let mut done = Vec::new();
    let (mut row, mut room) = (Line::default(), columns);
    for line in lines {
        for mut span in line.spans() {
            loop {
                let (head, tail) = span.split_at_column(room);
                row.push(head);
                if tail.text.is_empty() {
                    room -= head.width();
                    break;
                }
                done.push(Line { wrapped: true, ..std::mem::take(&mut row) });
                (span, room) = (tail, columns);
            }
        }
        if !line.wrapped {
            done.push(std::mem::take(&mut row));
            room = columns;
        }
    }
    if room < columns {
        done.push(Line { wrapped: true, ..row });
    }
    done
}

/// `lines` without the blank ones at the end.
pub(crate) fn trim_blank_end(lines: &[Line]) -> &[Line] {
    &lines[..lines.iter().rposition(|line| !line.is_blank()).map_or(0, |last| last + 1)]
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Only a damaged file or packet holds one.
    #[test]
    fn a_cluster_with_no_text_takes_no_room() {
        let run = Run {
            bytes: 0,
            shape: Shape::Cluster { wide: false },
            style: Style::default(),
            link: None,
        };
        let line = Line { runs: vec![run; 3], ..Line::default() };
        assert_eq!(rewrap([line], 2), [Line::default()]);
    }
}
