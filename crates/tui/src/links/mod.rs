//! The addresses and file paths in a pane's text.

mod passage;
mod wrapped;
mod wrapping;

use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex::Regex;
use rekindle_terminal::Line;

pub(crate) use self::passage::{Passage, Point, SEPARATORS};
pub(crate) use self::wrapped::WrappedAddresses;
pub(crate) use self::wrapping::Wrapping;

/// How compilers, tracebacks and agents put a line's number after a path.
static LINE_NUMBER: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#"^(?::|#L?|\(|", line )([0-9]+)"#).ok());

/// What stands before a path with no space, as in `--config=a/b` and `error:a/b`.
static LABEL: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"^(-[\w-]+=|[A-Za-z]+:)[^0-9:]").ok());

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Link {
    Address(String),
    File { path: String, line: u32 },
}

impl Link {
    /// A link that the program has made comes first. Any other word may be a file's name.
    pub(crate) fn at(lines: &[Line], (row, column): Point, wrapping: Wrapping) -> Option<Self> {
        if let Some(address) = lines.get(row)?.cut(column..column + 1).find_map(|it| it.link) {
            return Some(Self::of_address(address));
        }
        let passage = Passage::around(lines, row, wrapping);
        let word = passage.word_at((row, column))?;
        if passage.addresses().any(|address| address == word) {
            return Some(Self::of_address(&passage.text[word]));
        }
        let label = LABEL.as_ref().and_then(|it| it.captures(&passage.text[word.clone()]));
        let start = word.start + label.map_or(0, |it| it[1].len());
        let (path, rest) = split_path(&passage.text[start..], word.end - start);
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

#[cfg(test)]
mod tests;
