//! The part of a hook's payload that is kept.

use std::path::PathBuf;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::field;
use crate::escaped::Escaped;
use crate::request::{AccountId, Patch, first_file};
use crate::{Adapter, base_name, secret};

/// Texts are cut to this many characters; they only ever become a one-line message.
const LONGEST_TEXT: usize = 500;
const LONGEST_PATH: usize = 4096;
const LONGEST_LIST: usize = 20;

/// A manifest's `[payload]` table. Each list has the paths at which a hook may give that thing.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct PayloadTable {
    transcript: Vec<String>,
    directory: Vec<String>,
    pub(super) prompt: Vec<String>,
    pub(crate) tool: Vec<String>,
    /// All that the tool was given.
    input: Vec<String>,
    /// It is true if the agent has cut that input short.
    pub(crate) is_cut: Vec<String>,
    pub(crate) text: Vec<String>,
    subagent: Vec<String>,
    request: Vec<String>,
    pub(crate) questions: Vec<String>,
    background: Vec<String>,
    context_window: Vec<String>,
    scheduled: Vec<String>,
    /// These are not paths, but the names of the tools that run a shell command, change files, put
    /// a plan to the user, or schedule work.
    pub(crate) shell_tools: Vec<String>,
    pub(crate) edit_tools: Vec<String>,
    pub(crate) plan_tools: Vec<String>,
    scheduling_tools: Vec<String>,
    /// These are the fields of a tool's input that tell its user nothing.
    pub(crate) unshown: Vec<String>,
    /// These are the ids that the agent gives itself where a subagent's would be.
    main_agent: Vec<String>,
}

/// Picks one list of that table.
pub(crate) type List = fn(&PayloadTable) -> &Vec<String>;

/// The table that every agent has below its own.
static USUAL: LazyLock<PayloadTable> = LazyLock::new(|| {
    let list = |words: &str| words.split_whitespace().map(str::to_owned).collect();
    PayloadTable {
        transcript: list("transcript_path"),
        directory: list("cwd"),
        prompt: list("prompt"),
        tool: list("tool_name"),
        input: list("tool_input"),
        text: list(
            "tool_input.command tool_input.file_path tool_input.url tool_input.questions.0.question
             last_assistant_message error_details error text message",
        ),
        subagent: list("agent_id"),
        request: list("request_id"),
        questions: list("tool_input.questions"),
        background: list("background_tasks"),
        context_window: list("context_window"),
        scheduled: list("session_crons"),
        scheduling_tools: list("CronCreate ScheduleWakeup"),
        shell_tools: list("Bash"),
        edit_tools: list("Write Edit MultiEdit apply_patch"),
        plan_tools: list("ExitPlanMode"),
        ..PayloadTable::default()
    }
});

/// The few fields of a hook's payload that are journalled. Prompts and tool output are not.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct HookPayload {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub conversation: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none", with = "Escaped")]
    pub transcript: Option<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none", with = "Escaped")]
    pub directory: Option<PathBuf>,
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
    /// The name of the file that an edit is about, or of its first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// Where the whole request or call is kept.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub account: Option<AccountId>,
    /// The agent's reviewer or another hook may yet settle the request, with no word to its user.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_tentative: bool,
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
    /// How many tokens the model can be given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context_window: Option<u64>,
    /// The work that is to begin at a later time, if the hook tells of that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scheduled: Option<Vec<String>>,
}

impl HookPayload {
    pub fn is_text_cut(&self) -> bool {
        self.text.as_ref().is_some_and(|text| text.chars().count() >= LONGEST_TEXT)
    }

    pub fn is_from_subagent(&self) -> bool {
        self.subagent.is_some()
    }
}

impl Adapter {
    pub fn trim(&self, payload: &Value) -> HookPayload {
        let keys = self.hook_layers().filter_map(|manifest| manifest.session.key.as_deref());
        let id = keys.chain(["session_id"]).find_map(|key| match field(payload, key)? {
            Value::Number(number) => Some(number.to_string()),
            other => other.as_str().map(str::to_owned),
        });
        let text = |list: List| self.text_in(payload, list);
        let words = |list: List| text(list).map(|it| cut(it, LONGEST_TEXT));
        let path = |list: List| text(list).map(|it| cut(it, LONGEST_PATH).into());
        let items = |list: List| self.items_in(payload, list);
        let options = match items(|it| &it.questions) {
            [question] => question["options"].as_array(),
            _ => None,
        };
        let labels = options.into_iter().flatten().filter_map(|it| first_text(it, ["label"]));
        let tasks = items(|it| &it.background).iter();
        let tasks =
            tasks.map(|it| first_text(it, ["description", "command", "type"]).unwrap_or_default());
        let tool = words(|it| &it.tool);
        let is = |kind: List| self.listed(kind).any(|it| tool.as_deref() == Some(it));
        let edit = Some(self.input_in(payload)).filter(|_| is(|it| &it.edit_tools));
        let is_command = is(|it| &it.shell_tools);
        let schedule =
            self.listed(|it| &it.scheduled).find_map(|it| field(payload, it)?.as_array());
        let scheduled = match schedule {
            Some(all) => Some(all.iter().map(scheduled_work).take(LONGEST_LIST).collect()),
            None => is(|it| &it.scheduling_tools).then(|| Vec::from_iter(tool.clone())),
        };
        let subject = match (edit.and_then(Patch::of), text(|it| &it.text)) {
            (Some(patch), _) => Some(excerpt(&patch.to_string())),
            (_, Some(command)) if is_command => {
                Some(secret::redact_command(&cut(command, LONGEST_TEXT)))
            }
            (_, other) => other.or(edit.and_then(first_file)).map(excerpt),
        };
        HookPayload {
            conversation: id.filter(|id| self.is_conversation_id(id)),
            transcript: path(|it| &it.transcript),
            directory: path(|it| &it.directory),
            is_command,
            file: edit.and_then(first_file).map(|it| cut(base_name(it), LONGEST_TEXT)),
            tool,
            call: subject.as_deref().map(checksum),
            text: subject,
            subagent: words(|it| &it.subagent)
                .filter(|id| !self.listed(|it| &it.main_agent).any(|main| main == id)),
            request: words(|it| &it.request),
            options: labels.map(|it| cut(it, LONGEST_TEXT)).take(LONGEST_LIST).collect(),
            background: tasks.map(excerpt).take(LONGEST_LIST).collect(),
            context_window: self
                .listed(|it| &it.context_window)
                .find_map(|path| field(payload, path)?.as_u64()),
            scheduled,
            ..HookPayload::default()
        }
    }

    /// The whole prompt that a hook tells of, which is not journalled.
    pub fn prompt_in<'a>(&self, payload: &'a Value) -> Option<&'a str> {
        self.text_in(payload, |it| &it.prompt).filter(|it| !it.trim().is_empty())
    }

    pub(crate) fn text_in<'a>(&self, payload: &'a Value, list: List) -> Option<&'a str> {
        first_text(payload, self.listed(list))
    }

    /// An object stands for a list of one.
    pub(crate) fn items_in<'a>(&self, payload: &'a Value, list: List) -> &'a [Value] {
        let found = self.listed(list).find_map(|path| match field(payload, path)? {
            Value::Array(items) => Some(items.as_slice()),
            only @ Value::Object(_) => Some(std::slice::from_ref(only)),
            _ => None,
        });
        found.unwrap_or_default()
    }

    pub(crate) fn input_in<'a>(&self, payload: &'a Value) -> &'a Value {
        self.listed(|it| &it.input).find_map(|path| field(payload, path)).unwrap_or(&Value::Null)
    }

    pub(crate) fn listed(&self, list: List) -> impl Iterator<Item = &str> {
        self.hook_layers().map(|it| &it.payload).chain([&*USUAL]).flat_map(list).map(String::as_str)
    }
}

/// Its time, and not its prompt, since prompts are not journalled.
pub(crate) fn scheduled_work(entry: &Value) -> String {
    excerpt(first_text(entry, ["schedule", "cron"]).unwrap_or("a timer"))
}

fn checksum(text: &str) -> u32 {
    Sha256::digest(text).iter().take(4).fold(0, |sum, &byte| sum << 8 | u32::from(byte))
}

/// The text at the first of these paths that holds any.
pub(crate) fn first_text<'a, 'p>(
    value: &'a Value,
    paths: impl IntoIterator<Item = &'p str>,
) -> Option<&'a str> {
    paths.into_iter().find_map(|path| field(value, path)?.as_str().filter(|it| !it.is_empty()))
}

/// The start of `text`, without its secrets.
pub(super) fn excerpt(text: &str) -> String {
    secret::redact_text(&cut(text, LONGEST_TEXT))
}

fn cut(text: &str, longest: usize) -> String {
    text.chars().take(longest).collect()
}
