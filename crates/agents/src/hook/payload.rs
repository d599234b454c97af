//! The part of a hook's payload that is kept.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::field;
use crate::{Adapter, secret};

/// Texts are cut to this many characters; they only ever become a one-line message.
const LONGEST_TEXT: usize = 500;
const LONGEST_PATH: usize = 4096;
const LONGEST_LIST: usize = 20;

/// Where the agents put a tool's subject, a question, an answer or an error.
const TEXTS: [&str; 12] = [
    "tool_input.command",
    "tool_input.file_path",
    "tool_input.url",
    "tool_input.questions.0.question",
    "details.command",
    "details.filePath",
    "details.title",
    "last_assistant_message",
    "error_details",
    "error",
    "text",
    "message",
];

/// The few fields of a hook's payload that are journalled. Prompts and tool output are not.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct HookPayload {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub conversation: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transcript: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub directory: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    /// The tool's subject, the question, the answer or the error.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// The id of the subagent that it comes from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subagent: Option<String>,
    /// The text is a shell command.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_command: bool,
    /// Tells which call a hook is about, without storing what the tool was given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call: Option<u32>,
    /// The agent's own id for a request.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request: Option<String>,
    /// What can be answered, if there is just one question.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub options: Vec<String>,
    /// The work that goes on after the turn.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub background: Vec<String>,
}

impl HookPayload {
    pub fn is_text_cut(&self) -> bool {
        self.text.as_ref().is_some_and(|text| text.chars().count() >= LONGEST_TEXT)
    }

    pub fn is_from_subagent(&self) -> bool {
        self.subagent.is_some()
    }
}

/// `None` unless `json` is an object.
pub fn parse_payload(json: &[u8]) -> Option<Value> {
    let parsed = serde_json::from_slice(json).or_else(|_| serde_json::from_str(&mend(json)));
    parsed.ok().filter(Value::is_object)
}

impl Adapter {
    pub fn trim(&self, payload: &Value) -> HookPayload {
        let keys = self.layers.iter().filter_map(|manifest| manifest.session.key.as_deref());
        let id = keys.chain(["session_id"]).find_map(|key| match field(payload, key)? {
            Value::Number(number) => Some(number.to_string()),
            other => other.as_str().map(str::to_owned),
        });
        let words = |value, paths| text(value, paths, LONGEST_TEXT);
        let each = |path| field(payload, path).and_then(Value::as_array).into_iter().flatten();
        let has_one_question = each("tool_input.questions").count() == 1;
        let options = each("tool_input.questions.0.options").filter(|_| has_one_question);
        let describe = |task| words(task, &["description", "command", "type"]).unwrap_or_default();
        let subject = words(payload, &TEXTS).map(|text| secret::redact_text(&text));
        HookPayload {
            conversation: id.filter(|id| self.is_conversation_id(id)),
            transcript: text(payload, &["transcript_path"], LONGEST_PATH),
            directory: text(payload, &["cwd"], LONGEST_PATH),
            tool: words(payload, &["tool_name", "details.type"]),
            call: subject.as_ref().map(|text| checksum(text)),
            text: subject,
            subagent: words(payload, &["agent_id"]),
            is_command: words(payload, &["tool_name"]).is_some_and(|tool| tool == "Bash"),
            request: words(payload, &["request_id"]),
            options: options.filter_map(|it| words(it, &["label"])).take(LONGEST_LIST).collect(),
            background: each("background_tasks")
                .map(|task| secret::redact_text(&describe(task)))
                .take(LONGEST_LIST)
                .collect(),
        }
    }
}

fn checksum(text: &str) -> u32 {
    Sha256::digest(text).iter().take(4).fold(0, |sum, &byte| sum << 8 | u32::from(byte))
}

/// The first of these fields that holds any.
fn text(value: &Value, paths: &[&str], longest: usize) -> Option<String> {
    let text = paths.iter().find_map(|it| field(value, it)?.as_str().filter(|it| !it.is_empty()));
    text.map(|text| text.chars().take(longest).collect())
}

/// JavaScript writes half of a surrogate pair where it has cut a string, which is not valid text.
fn mend(json: &[u8]) -> String {
    let mut text = String::from_utf8_lossy(json).into_owned();
    let is_surrogate = |digits: &str| {
        u16::from_str_radix(digits, 16).is_ok_and(|unit| (0xd800..0xe000).contains(&unit))
    };
    let escapes: Vec<_> = text.match_indices("\\u").map(|(at, _)| at + 2..at + 6).collect();
    for digits in escapes {
        if text.get(digits.clone()).is_some_and(is_surrogate) {
            text.replace_range(digits, "fffd");
        }
    }
    text
}
