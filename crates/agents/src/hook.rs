//! What agents send to their hooks, and what it means.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::secret;

/// Texts are cut to this many characters; they only ever become a one-line message.
const LONGEST_TEXT: usize = 500;
const LONGEST_PATH: usize = 4096;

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
    /// Why a conversation started or ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    /// The tool's subject, the question, the answer or the error.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub from_subagent: bool,
    /// Work goes on in the background, after the turn.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub background_work: bool,
}

impl HookPayload {
    /// `None` unless `json` is an object.
    pub fn trim(json: &[u8]) -> Option<Self> {
        let payload: Value = serde_json::from_slice(json)
            .or_else(|_| serde_json::from_str(&mend(json)))
            .ok()
            .filter(Value::is_object)?;
        let first = |pointers: &[&str], longest| {
            let text = pointers.iter().find_map(|pointer| {
                payload.pointer(pointer)?.as_str().filter(|text| !text.is_empty())
            });
            text.map(|text| text.chars().take(longest).collect())
        };
        let texts = [
            "/tool_input/command",
            "/tool_input/file_path",
            "/tool_input/url",
            "/tool_input/questions/0/question",
            "/last_assistant_message",
            "/error_details",
            "/error",
        ];
        Some(Self {
            conversation: first(&["/session_id"], LONGEST_TEXT),
            transcript: first(&["/transcript_path"], LONGEST_PATH),
            directory: first(&["/cwd"], LONGEST_PATH),
            cause: first(&["/reason", "/source"], LONGEST_TEXT),
            tool: first(&["/tool_name"], LONGEST_TEXT),
            text: first(&texts, LONGEST_TEXT).map(|text: String| secret::redact_text(&text)),
            from_subagent: first(&["/agent_id"], 1).is_some(),
            background_work: payload.pointer("/background_tasks/0").is_some(),
        })
    }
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Start {
    /// A conversation with nothing in it, at launch.
    Blank,
    /// One that the user emptied.
    Cleared,
    /// One with a past.
    Existing,
    /// A fork that runs in the background, unless the terminal has just left its conversation.
    MaybeElsewhere,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    Started(Start),
    Prompted,
    ToolStarted,
    AsksPermission,
    AsksQuestion,
    ToolEnded,
    Finished,
    Failed,
    Interrupted,
    /// The conversation was closed, for whatever reason.
    Left,
    /// The user quit the agent.
    Quit,
    Nothing,
}

impl Meaning {
    /// Whether the event can change what a reboot restores, or what is unread after one.
    pub fn must_survive_power_loss(self) -> bool {
        matches!(
            self,
            Self::Started(_) | Self::Prompted | Self::Finished | Self::Failed | Self::Quit
        )
    }

    /// The events that Claude Code and Codex name alike.
    pub(crate) fn of_common_event(event: &str, payload: &HookPayload) -> Self {
        match (event, payload.cause.as_deref()) {
            ("SessionStart", Some("resume" | "fork" | "compact")) => Self::Started(Start::Existing),
            ("SessionStart", Some("clear")) => Self::Started(Start::Cleared),
            ("SessionStart", _) => Self::Started(Start::Blank),
            ("UserPromptSubmit", _) => Self::Prompted,
            ("PreToolUse", _) => Self::ToolStarted,
            ("PermissionRequest", _) => Self::AsksPermission,
            ("PostToolUse" | "PostToolUseFailure", _) => Self::ToolEnded,
            ("Stop", _) => Self::Finished,
            ("StopFailure", _) => Self::Failed,
            ("Interrupt", _) => Self::Interrupted,
            ("SessionEnd", _) => Self::Left,
            _ => Self::Nothing,
        }
    }
}
