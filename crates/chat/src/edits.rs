//! The changes to files that a call asks for. Lines are counted only where the count is certain.

use rekindle_agents::request::fields::{CONTENT, FILE, NEW, OLD, is_everywhere};
use rekindle_agents::request::{Patch, Section, Verb};
use rekindle_diff::{FileChange, hunks};
use rekindle_model::text::printable;
use rekindle_protocol::methods::{Edit, ToolStatus};
use serde_json::Value;

use crate::format::first_text;
use crate::message::{LONGEST_TEXT, clipped};

const LONGEST_PATH: usize = 4096;
const PATCHES: [&str; 3] = ["patchText", "patch", "input"];

/// What a call's result says of the file that it changed.
pub(crate) enum Recorded {
    /// The file held this, before all of it was written.
    Before(String),
    Hunks(String),
}

impl Recorded {
    pub(crate) fn new_file_if(is_new: bool) -> Option<Self> {
        is_new.then(|| Self::Before(String::new()))
    }

    /// The hunks of one file's unified diff, without its heading.
    pub(crate) fn diff(unified: &Value) -> Option<Self> {
        let lines = unified.as_str()?.split_inclusive('\n');
        let hunks: String = lines.skip_while(|line| !line.starts_with("@@ ")).collect();
        (!hunks.is_empty()).then_some(Self::Hunks(hunks))
    }
}

pub(crate) fn path_in(input: &Value) -> Option<&str> {
    first_text(input, &FILE)
}

pub(crate) fn shown_path(path: &str) -> String {
    printable(&clipped(path, LONGEST_PATH))
}

pub(crate) fn in_input(input: &Value, recorded: Option<&Recorded>) -> Vec<Edit> {
    match input.as_str().or(first_text(input, &PATCHES)).and_then(Patch::parse) {
        Some(patch) => patch.sections.iter().map(in_section).collect(),
        None => Vec::from_iter(in_arguments(input, recorded)),
    }
}

fn in_arguments(input: &Value, recorded: Option<&Recorded>) -> Option<Edit> {
    let (path, content) = (path_in(input)?, first_text(input, &CONTENT));
    let changes = input["edits"].as_array().map_or(std::slice::from_ref(input), Vec::as_slice);
    let piece =
        |it: &Value| Some(hunks(first_text(it, &OLD).unwrap_or_default(), first_text(it, &NEW)?));
    let pieces: String = changes.iter().filter_map(piece).collect();
    Some(match (content, recorded) {
        (None, _) if pieces.is_empty() => return None,
        (_, Some(Recorded::Hunks(recorded))) => counted(path, recorded),
        (Some(content), Some(Recorded::Before(old))) => counted(path, &hunks(old, content)),
        (Some(content), None) => written(path, &hunks("", content)),
        (None, _) if changes.iter().any(is_everywhere) => {
            uncounted(path, &pieces, "It makes this change in each place that matches.")
        }
        (None, _) => counted(path, &pieces),
    })
}

fn in_section(section: &Section<'_>) -> Edit {
    match section.verb {
        Verb::Add => written(section.path, &section.hunks()),
        Verb::Delete => deleted(section.path, None),
        Verb::Update => updated(section.path, &section.hunks(), section.moved_to),
    }
}

pub(crate) fn updated(path: &str, hunks: &str, moved_to: Option<&str>) -> Edit {
    let note = moved_to.map(|target| format!("It moves the file to {}.", shown_path(target)));
    Edit { note, ..counted(path, hunks) }
}

/// For a write that may have replaced a file.
pub(crate) fn written(path: &str, hunks: &str) -> Edit {
    uncounted(path, hunks, "It writes the whole file. What was there before is not recorded.")
}

pub(crate) fn deleted(path: &str, content: Option<&str>) -> Edit {
    let edit = uncounted(path, "", "It deletes the file.");
    match content {
        Some(content) => Edit { note: edit.note, ..counted(path, &hunks(content, "")) },
        None => edit,
    }
}

/// Only an edit that is done has added or removed any lines.
pub(crate) fn settle(edit: &mut Edit, status: ToolStatus) {
    if status != ToolStatus::Done {
        (edit.added, edit.removed) = (None, None);
    }
    if status == ToolStatus::Failed {
        let words = ["This edit was denied or failed."].into_iter().chain(edit.note.as_deref());
        edit.note = Some(Vec::from_iter(words).join(" "));
    }
}

fn counted(path: &str, hunks: &str) -> Edit {
    let FileChange { added, removed, .. } = FileChange::new(path, hunks);
    Edit { path: shown_path(path), diff: clipped(hunks, LONGEST_TEXT), added, removed, note: None }
}

fn uncounted(path: &str, hunks: &str, note: &str) -> Edit {
    Edit { added: None, removed: None, note: Some(note.to_owned()), ..counted(path, hunks) }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn counts(input: &Value, recorded: Option<Recorded>) -> Option<(u64, u64)> {
        let edit = in_input(input, recorded.as_ref()).remove(0);
        edit.added.zip(edit.removed)
    }

    #[test]
    fn a_write_is_counted_only_against_what_it_replaced() {
        let write = json!({ "path": "a", "content": "new\n" });
        assert_eq!(counts(&write, None), None);
        assert_eq!(counts(&write, Recorded::new_file_if(true)), Some((1, 0)));
        // Its diff is too long to be kept whole.
        let old = "a long line of the old file\n".repeat(9000);
        assert_eq!(counts(&write, Some(Recorded::Before(old))), Some((1, 9000)));
    }

    #[test]
    fn a_change_in_each_place_is_counted_only_from_its_result() {
        let edit = json!({ "path": "a", "oldText": "x", "newText": "y", "replace_all": true });
        assert_eq!(counts(&edit, None), None);
        let diff = json!("--- a\n+++ a\n@@ -1,2 +1,2 @@\n-x\n-x\n+y\n+y\n");
        assert_eq!(counts(&edit, Recorded::diff(&diff)), Some((2, 2)));
    }

    #[test]
    fn a_patch_has_an_edit_for_each_file() {
        let patch = "*** Begin Patch\n*** Update File: a\n*** Move to: b\n@@\n-x\n+*** Add File: y\n\
                     *** Delete File: c\n*** Add File: d\n+z\n*** End Patch";
        let all = [
            updated("a", "@@\n-x\n+*** Add File: y\n", Some("b")),
            deleted("c", None),
            written("d", "+z\n"),
        ];
        assert_eq!(in_input(&json!({ "patchText": patch }), None), all);
    }
}
