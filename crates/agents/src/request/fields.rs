//! What agents call the fields of their tools' input. The tools differ in little else.

use serde_json::Value;

pub const FILE: [&str; 4] = ["file_path", "filePath", "filepath", "path"];
pub const CONTENT: [&str; 3] = ["content", "newContent", "file_text"];
pub const OLD: [&str; 5] = ["old_string", "oldString", "old_str", "old_text", "oldText"];
pub const NEW: [&str; 5] = ["new_string", "newString", "new_str", "new_text", "newText"];
const EVERYWHERE: [&str; 3] = ["replace_all", "replaceAll", "allow_multiple"];
pub(super) const DIRECTORY: [&str; 4] = ["workdir", "cwd", "dir_path", "directory"];
pub(super) const TAKES_SEVERAL: [&str; 4] = ["multiSelect", "multi_select", "multiple", "multi"];

/// The text under one of these names. If they hold several, it is unknown which the agent would use.
pub(super) fn only_text<'a>(input: &'a Value, names: &[&str]) -> Option<&'a str> {
    let mut texts = names.iter().filter_map(|name| input[name].as_str());
    texts.next().filter(|first| texts.all(|it| it == *first))
}

pub(super) fn has_any(input: &Value, names: &[&str]) -> bool {
    names.iter().any(|name| !input[name].is_null())
}

/// Whether an edit replaces each place that holds its old text, and not only the first.
pub fn is_everywhere(edit: &Value) -> bool {
    EVERYWHERE.iter().any(|name| edit[name] == true)
}
