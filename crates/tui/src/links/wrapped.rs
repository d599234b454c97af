//! The addresses that take several rows. The user's terminal finds the others by itself, but to it
//! the rows of a pane are unrelated.

use std::ops::Range;

use rekindle_terminal::{Line, Span};

use super::{Passage, Wrapping};

/// Terminals ignore a longer link, and each of its rows would carry all of it.
const LONGEST_ADDRESS: usize = 4096;

#[derive(Default, PartialEq)]
pub(crate) struct WrappedAddresses {
    /// A row, its columns, and the whole address that they are a part of.
    pub(super) parts: Vec<(usize, Range<usize>, String)>,
}

impl WrappedAddresses {
    pub(crate) fn on(lines: &[Line], shown: Range<usize>, wrapping: Wrapping) -> Self {
        let (mut found, mut row) = (Self::default(), shown.start);
        while row < shown.end.min(lines.len()) {
            // An address may begin above what is shown, or be cut in its scheme.
            let text = lines[row].text();
            let may_have_one =
                row == shown.start && row > 0 || text.contains("://") || text.ends_with([':', '/']);
            let goes_on = |row| wrapping.continuation(lines, row).is_some();
            if may_have_one && (row.saturating_sub(1)..=row).any(goes_on) {
                let passage = Passage::around(lines, row, wrapping);
                found.add(lines, &passage);
                row = passage.rows.end;
            } else {
                row += 1;
            }
        }
        found
    }

    fn add(&mut self, lines: &[Line], passage: &Passage) {
        // A program that makes its own link knows better where the address ends.
        let is_linked = |(row, columns): &(usize, Range<usize>)| {
            lines[*row].cut(columns.clone()).any(|span| span.link.is_some())
        };
        for range in passage.addresses().filter(|it| it.len() <= LONGEST_ADDRESS) {
            let (address, places) = (&passage.text[range.clone()], passage.places(range));
            if places.len() > 1 && !places.iter().any(is_linked) {
                let part = |(row, columns)| (row, columns, address.to_owned());
                self.parts.extend(places.into_iter().map(part));
            }
        }
    }

    /// A row with its links, if it has any of these.
    pub(crate) fn marked(&self, row: usize, line: &Line) -> Option<Line> {
        let mut marked = None;
        for (_, columns, address) in self.parts.iter().filter(|part| part.0 == row) {
            let (old, mut new) = (marked.as_ref().unwrap_or(line), Line::default());
            let linked = old.cut(columns.clone()).map(|it| Span { link: Some(address), ..it });
            let spans =
                old.cut(0..columns.start).chain(linked).chain(old.cut(columns.end..usize::MAX));
            spans.for_each(|span| new.push(span));
            marked = Some(new);
        }
        marked
    }
}
