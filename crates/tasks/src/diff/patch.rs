//! Takes a patch apart. A file's part is found by its header, and never by its position.

use std::collections::HashMap;
use std::ops::Range;

use rekindle_agents::request::spelled_out;
use rekindle_protocol::methods::{DiffLine, FileChange};

/// No line of a file's contents starts so, since each has a sign.
const START: &str = "diff --git ";

/// The files' parts, by their first lines. A file that became a link has two parts in a row, which
/// count as one.
pub(super) fn sections(patch: &str) -> HashMap<&str, &str> {
    let (mut ranges, mut header, mut at) = (HashMap::<_, Range<usize>>::new(), "", 0);
    for line in patch.split_inclusive('\n') {
        if line.starts_with(START) {
            header = line.trim_end_matches('\n');
        }
        ranges.entry(header).or_insert(at..at).end = at + line.len();
        at += line.len();
    }
    ranges.into_iter().map(|(header, range)| (header, &patch[range])).collect()
}

pub(super) fn header(FileChange { from, path, .. }: &FileChange) -> String {
    format!("{START}{} {}", quoted("a/", from.as_ref().unwrap_or(path)), quoted("b/", path))
}

/// Quotes a path as git does with `core.quotePath` off.
fn quoted(side: &str, path: &str) -> String {
    let escape = |character| match "\x07\x08\t\n\x0b\x0c\r\"\\".find(character) {
        Some(at) => format!("\\{}", &"abtnvfr\"\\"[at..=at]),
        None if char::is_ascii_control(&character) => format!("\\{:03o}", u32::from(character)),
        None => character.to_string(),
    };
    let escaped: String = path.chars().map(escape).collect();
    if escaped == path { format!("{side}{path}") } else { format!("\"{side}{escaped}\"") }
}

/// A part's lines, without the headers that only `git apply` needs, and with nothing invisible in them.
pub(super) fn lines(section: &str) -> Vec<DiffLine> {
    let mut is_in_hunk = false;
    let classify = |line: &str| {
        is_in_hunk = line.starts_with("@@ ") || (is_in_hunk && !line.starts_with(START));
        is_in_hunk.then(|| DiffLine::new(&spelled_out(line)))
    };
    DiffLine::numbered(section.lines().filter_map(classify).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_change_is_under_its_own_file() {
        let patch = "diff --git a/link b/link\n--- a/link\n@@ -1 +0,0 @@\n--- old\n\
            diff --git a/link b/link\n+++ b/link\n@@ -0,0 +1 @@\n+new\n\
            diff --git a/a b/c \"b/t\\t\\\"\\001\"\n@@ -1 +1 @@\n+diff --git a/link b/link\n";
        let sections = sections(patch);
        let texts = |from: Option<&str>, path: &str| {
            let file =
                FileChange { from: from.map(Into::into), path: path.into(), ..Default::default() };
            Vec::from_iter(lines(sections[header(&file).as_str()]).into_iter().map(|it| it.text))
        };
        assert_eq!(texts(None, "link"), ["@@ -1 +0,0 @@", "--- old", "@@ -0,0 +1 @@", "+new"]);
        assert_eq!(texts(Some("a b/c"), "t\t\"\x01"), ["@@ -1 +1 @@", "+diff --git a/link b/link"]);
    }
}
