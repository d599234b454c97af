//! The addresses and file paths in a pane's text.

mod passage;

use std::ops::Range;
use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex::Regex;
use rekindle_terminal::{Line, Span};

pub(crate) use self::passage::{Passage, Point, SEPARATORS, continuation};

/// Terminals ignore a longer link, and each of its rows would carry all of it.
const LONGEST_ADDRESS: usize = 4096;

/// How compilers, tracebacks and agents put a line's number after a path.
static LINE_NUMBER: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#"^(?::|#L?|\(|", line )([0-9]+)"#).ok());

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Link {
    Address(String),
    File { path: String, line: u32 },
}

impl Link {
    /// A link that the program has made comes first. Any other word may be a file's name.
    pub(crate) fn at(lines: &[Line], (row, column): Point, cols: usize) -> Option<Self> {
        if let Some(address) = lines.get(row)?.cut(column..column + 1).find_map(|it| it.link) {
            return Some(Self::of_address(address));
        }
        let passage = Passage::around(lines, row, cols);
        let word = passage.word_at((row, column))?;
        if passage.addresses().any(|address| address == word) {
            return Some(Self::of_address(&passage.text[word]));
        }
        let (path, rest) = split_path(&passage.text[word.start..], word.len());
        let path = path.trim_start_matches('@').trim_end_matches(['.', '!', '?']).to_owned();
        (!path.is_empty()).then(|| Self::File { path, line: line_number(rest) })
    }

    /// Whether it is more than a word that might name a file.
    pub(crate) fn is_evident(&self) -> bool {
        !matches!(self, Self::File { path, .. } if !path.contains(['/', '.']))
    }

    fn of_address(address: &str) -> Self {
        let local = address.strip_prefix("file://").and_then(|it| it.get(it.find('/')?..));
        let Some((path, rest)) = local.map(|it| split_path(it, it.len())) else {
            return Self::Address(address.to_owned());
        };
        let path = percent_decode_str(path).decode_utf8_lossy().into_owned();
        Self::File { path, line: line_number(rest) }
    }
}

/// `text` begins with a word of this length, of which the path is the part before any line number.
fn split_path(text: &str, length: usize) -> (&str, &str) {
    text.split_at(text[..length].find([':', '#']).unwrap_or(length))
}

fn line_number(after_path: &str) -> u32 {
    let found = LINE_NUMBER.as_ref().and_then(|pattern| pattern.captures(after_path));
    found.and_then(|it| it[1].parse().ok()).unwrap_or(1)
}

/// The addresses that take several rows. The user's terminal finds the others by itself, but to it
/// the rows of a pane are unrelated.
#[derive(Default)]
pub(crate) struct WrappedAddresses {
    parts: Vec<(usize, Range<usize>, String)>,
    /// A change to one row may change the link on another.
    pub(crate) joins_rows: bool,
}

impl WrappedAddresses {
    pub(crate) fn on(lines: &[Line], shown: Range<usize>, cols: usize) -> Self {
        let (mut found, mut row) = (Self::default(), shown.start);
        while row < shown.end.min(lines.len()) {
            // An address may begin above what is shown, or be cut in its scheme.
            let text = lines[row].text();
            let may_have_one = row == shown.start && row > 0
                || text.contains("://")
                || text.ends_with([':', '/'])
                || text.starts_with("://");
            let goes_on = |row| continuation(lines, row, cols).is_some();
            if may_have_one && (row.saturating_sub(1)..=row).any(goes_on) {
                let passage = Passage::around(lines, row, cols);
                found.add(&passage);
                row = passage.rows.end;
            } else {
                row += 1;
            }
        }
        found
    }

    fn add(&mut self, passage: &Passage) {
        self.joins_rows = true;
        for range in passage.addresses().filter(|it| it.len() <= LONGEST_ADDRESS) {
            let (address, places) = (&passage.text[range.clone()], passage.places(range));
            if places.len() > 1 {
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
            let linked =
                old.cut(columns.clone()).map(|it| Span { link: it.link.or(Some(address)), ..it });
            let spans =
                old.cut(0..columns.start).chain(linked).chain(old.cut(columns.end..usize::MAX));
            spans.for_each(|span| new.push(span));
            marked = Some(new);
        }
        marked
    }
}

#[cfg(test)]
mod tests;
