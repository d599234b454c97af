//! A file's changes, as every client shows them. No I/O.

mod comment;

use std::fmt;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use similar::TextDiff;

pub use self::comment::Comment;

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
    /// It stays the same for as long as the file's changes do.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct DiffLine {
    pub kind: LineKind,
    /// As the unified format has it, with its sign.
    pub text: String,
    /// Its number in the new file, or in the old one if it was removed. Only a checkout's diff has it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub number: Option<u32>,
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
        Self { kind, text: line.to_owned(), number: None }
    }

    /// Numbers a file's lines, from what the first line of each hunk says.
    pub fn numbered(mut lines: Vec<Self>) -> Vec<Self> {
        let (mut old, mut new) = (0u32.., 0u32..);
        for line in &mut lines {
            let start = |sign| {
                line.text.split([' ', ',']).find_map(|it| it.strip_prefix(sign)?.parse().ok())
            };
            line.number = match line.kind {
                LineKind::Hunk => {
                    (old, new) = (start('-').unwrap_or(0).., start('+').unwrap_or(0)..);
                    None
                }
                // This is git's remark that a file has no newline at its end.
                LineKind::Context if line.text.starts_with('\\') => None,
                LineKind::Context => old.next().and(new.next()),
                LineKind::Added => new.next(),
                LineKind::Removed => old.next(),
            };
        }
        lines
    }

    /// Its index among its file's `lines` of a later diff, in which an edit above may have moved it.
    pub fn place_in(&self, lines: &[Self]) -> Option<usize> {
        let is_removed = |line: &Self| line.kind == LineKind::Removed;
        let is_alike =
            |line: &Self| line.code() == self.code() && is_removed(line) == is_removed(self);
        let alike = lines.iter().enumerate().filter(|(_, line)| is_alike(line));
        let distances =
            alike.filter_map(|(at, line)| Some((line.number?.abs_diff(self.number?), at)));
        Some(distances.min()?.1)
    }

    /// Without its sign.
    pub fn code(&self) -> &str {
        self.text.get(1..).unwrap_or_default()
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
    fn a_removed_line_has_its_old_number_and_any_other_its_new_one() {
        let hunks = "@@ -7,3 +9,2 @@ x = -1\n a\n-b\n-c\n\\ No newline\n+d\n@@ -20 +21 @@\n-e\n+f";
        let lines = DiffLine::numbered(FileChange::new("a", hunks).lines);
        let numbers = Vec::from_iter(lines.iter().map(|it| it.number.unwrap_or(0)));
        assert_eq!(numbers, [0, 9, 8, 9, 0, 10, 0, 20, 21]);
    }

    #[test]
    fn a_change_is_counted_and_printed_with_its_notes() {
        let change = FileChange::new("a", &hunks("1\n2\n3\n", "1\n-\n")).noting("new");
        assert_eq!((change.added, change.removed), (Some(1), Some(2)));
        assert_eq!(change.to_string(), "a: new\n--- a\n+++ a\n@@ -1,3 +1,2 @@\n 1\n-2\n-3\n+-\n");
    }
}
