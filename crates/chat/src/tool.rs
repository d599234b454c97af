//! Makes a message of a tool's call and its result.

use rekindle_model::text::one_line;
use rekindle_protocol::methods::{Edit, Message, MessageKind, Role, Tool, ToolStatus};
use serde_json::Value;

use crate::edits::{self, Recorded};
use crate::format::first_text;
use crate::message::{clipped, notice, plain};

const LONGEST_OUTPUT: usize = 16 << 10;
const COMMANDS: [&str; 2] = ["command", "cmd"];
/// The arguments that say what a call is about, where it has no command, pattern or path.
const OTHER_SUBJECTS: [&str; 5] = ["url", "query", "question", "description", "prompt"];

/// What a transcript has of how a call went.
#[derive(Default)]
pub(crate) struct Outcome {
    status: ToolStatus,
    output: Option<String>,
    change: Option<Recorded>,
}

impl Outcome {
    pub(crate) fn new(output: &str, has_failed: bool) -> Self {
        let status = if has_failed { ToolStatus::Failed } else { ToolStatus::Done };
        Self { status, ..Self::so_far(output) }
    }

    /// For a command that was still running when this much of its output was recorded.
    pub(crate) fn so_far(output: &str) -> Self {
        Self { output: Some(clipped(&plain(output), LONGEST_OUTPUT)), ..Self::default() }
    }

    pub(crate) fn failed(self) -> Self {
        Self { status: ToolStatus::Failed, ..self }
    }

    pub(crate) fn with(self, change: Option<Recorded>) -> Self {
        Self { change, ..self }
    }
}

pub(crate) fn call(id: &str, name: &str, input: &Value, outcome: Option<Outcome>) -> Message {
    let edits = edits::in_input(input, outcome.as_ref().and_then(|it| it.change.as_ref()));
    call_with(edits, id, name, input, outcome)
}

/// For a call whose edits are not in its input.
pub(crate) fn call_with(
    mut edits: Vec<Edit>,
    id: &str,
    name: &str,
    input: &Value,
    outcome: Option<Outcome>,
) -> Message {
    let Outcome { status, output, .. } = outcome.unwrap_or_default();
    edits.iter_mut().for_each(|edit| edits::settle(edit, status));
    let command = first_text(input, &COMMANDS).filter(|_| edits.is_empty());
    let (subject, path) = subject(input, &edits);
    let shown = input.as_str().map_or_else(|| format!("{input:#}"), str::to_owned);
    let tool = Tool {
        name: one_line(name),
        status,
        under_way: status == ToolStatus::Pending,
        input: clipped(&shown, LONGEST_OUTPUT),
        command: command.map(|it| clipped(it, LONGEST_OUTPUT)),
        path,
        output,
        edits,
    };
    Message { role: Role::Tool, kind: MessageKind::Tool, tool: Some(tool), ..notice(id, &subject) }
}

/// What a call is about, in one line, and the first file if it is about files.
fn subject(input: &Value, edits: &[Edit]) -> (String, Option<String>) {
    if let Some(first) = edits.first() {
        let paths = Vec::from_iter(edits.iter().map(|it| it.path.as_str()));
        return (one_line(&paths.join(", ")), Some(first.path.clone()));
    }
    let words = first_text(input, &COMMANDS).or(input["pattern"].as_str());
    let path = edits::path_in(input).filter(|_| words.is_none());
    let question = input["questions"][0]["question"].as_str();
    let subject = words.or(path).or(first_text(input, &OTHER_SUBJECTS)).or(question);
    (one_line(subject.or(input.as_str()).unwrap_or_default()), path.map(edits::shown_path))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn tool(input: Value, output: &str) -> Tool {
        call("id", "name", &input, Some(Outcome::new(output, false))).tool.unwrap()
    }

    #[test]
    fn a_command_is_whole_and_its_output_has_no_escape_sequences() {
        let output =
            "\x1b[1;31mé\x1b[0m\t\x1b]8;;http://x\x1b\\link\x1b]8;;\x07\n\x1b]open\nlast\n";
        let tool = tool(json!({ "command": "cd a\nmake", "timeout": 5 }), output);
        assert_eq!(tool.command.unwrap(), "cd a\nmake");
        assert_eq!(tool.output.unwrap(), "é\tlink\n\nlast\n");
    }

    #[test]
    fn a_path_keeps_its_name_and_is_no_subject_of_a_search() {
        let long = format!("{}name.rs", "directory/".repeat(50));
        assert_eq!(tool(json!({ "path": long }), "").path, Some(long));
        assert_eq!(tool(json!({ "path": "src", "pattern": "a/b" }), "").path, None);
    }
}
