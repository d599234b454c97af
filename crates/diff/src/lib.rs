//! A file's changes, as every client shows them. No I/O.

use std::fmt;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use similar::TextDiff;

/// After this long, the search for the shortest diff gives way to a longer one that is as true.
const PATIENCE: Duration = Duration::from_millis(50);

/// A binary file has no counts of lines.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct FileChange {
    pub path: String,
    pub added: Option<u64>,
    pub removed: Option<u64>,
    /// Its path before it was moved.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    /// What its lines do not show, in words: that it is new, deleted, moved or binary, for example.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// It is too large, so neither the patch nor `lines` has its changes.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub left_out: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lines: Vec<DiffLine>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct DiffLine {
    pub kind: LineKind,
    /// As the unified format has it, with its sign.
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum LineKind {
    Hunk,
    Context,
    Added,
    Removed,
}

impl DiffLine {
    /// `line` is from inside a hunk, or is the first line of one.
    pub fn new(line: &str) -> Self {
        let kind = match line.as_bytes() {
            [b'@', ..] => LineKind::Hunk,
            [b'+', ..] => LineKind::Added,
            [b'-', ..] => LineKind::Removed,
            _ => LineKind::Context,
        };
        Self { kind, text: line.to_owned() }
    }
}

/// The hunks, in the unified format, that turn `old` into `new`.
pub fn hunks(old: &str, new: &str) -> String {
    let changes = TextDiff::configure().timeout(PATIENCE).diff_lines(old, new);
    changes.unified_diff().missing_newline_hint(false).to_string()
}

impl FileChange {
    pub fn new(path: &str, hunks: &str) -> Self {
        let lines = Vec::from_iter(hunks.lines().map(DiffLine::new));
        let count = |kind| Some(lines.iter().filter(|line| line.kind == kind).count() as u64);
        let (added, removed) = (count(LineKind::Added), count(LineKind::Removed));
        Self { path: path.to_owned(), added, removed, lines, ..Self::default() }
    }

    pub fn noting(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }
}

/// The unified format, with the notes where git would put a file's modes.
impl fmt::Display for FileChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.notes.iter().try_for_each(|note| writeln!(f, "{}: {note}", self.path))?;
        writeln!(f, "--- {}\n+++ {}", self.from.as_ref().unwrap_or(&self.path), self.path)?;
        self.lines.iter().try_for_each(|line| writeln!(f, "{}", line.text))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_is_counted_and_printed_with_its_notes() {
        let change = FileChange::new("a", &hunks("1\n2\n3\n", "1\n-\n")).noting("new");
        assert_eq!((change.added, change.removed), (Some(1), Some(2)));
        assert_eq!(change.to_string(), "a: new\n--- a\n+++ a\n@@ -1,3 +1,2 @@\n 1\n-2\n-3\n+-\n");
    }
}
