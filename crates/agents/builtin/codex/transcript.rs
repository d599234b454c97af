//! Codex: events for what has been completed, beside the model's own items, which repeat them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use rekindle_agents::Store;
use rekindle_model::text::one_line;
use rekindle_protocol::methods::{Edit, Message, Role, Tokens};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::format::{Format, Header, Outcomes, Record, Then, list, text};
use crate::log::{self, Log};
use crate::message::{self, text_of};
use crate::reader::Reader;
use crate::tool::{self, Outcome};
use crate::{Found, edits, files, uncompressed};

const MOST_REMEMBERED: usize = 32;
const LONGEST_INDEX: u64 = 32 << 20;
/// A transcript is filed under its year, month and day.
const DEPTH: usize = 4;
/// The most lines that the heading of a call's output has.
const HEADING: usize = 5;
/// A call that Codex did not carry out has no event. Its output starts like one of these.
const REFUSALS: [&str; 10] = [
    "aborted",
    "execution error",
    "failed to ",
    "Script failed",
    "Script terminated",
    "This action was rejected",
    "Tool call blocked",
    "unable to ",
    "unsupported ",
    "write_stdin failed",
];

pub(super) const READER: &dyn Reader = &Log::<Codex>::NEW;

#[derive(Default, Serialize, Deserialize)]
struct Codex {
    #[serde(skip)]
    outcomes: Outcomes<Output>,
    /// The calls that an event has told of.
    completed: Vec<String>,
    /// Codex counts tokens in a record that follows the reply.
    tokens: Option<Tokens>,
    /// How many turns are still to be passed over, because the user took them back.
    undone: u64,
}

/// What the model was told of a call.
enum Output {
    /// It says how the call went.
    Judged(Outcome),
    /// It has no mark of success or failure. For a command or a patch, that means that Codex did not
    /// run it to its end.
    Bare(Outcome),
}

impl Format for Codex {
    fn take(&mut self, record: &Record, messages: &mut Vec<Message>) -> Then {
        let (payload, name) = (&record.json["payload"], &record.name);
        match (text(&record.json["type"]), text(&payload["type"])) {
            ("session_meta", _) => {
                let end = payload["history_base"]["end_byte_offset"].as_u64();
                return end.map_or(Then::Stop, |end| Then::Parent { end });
            }
            (_, "thread_rolled_back") => {
                self.undone = self.undone.saturating_add(payload["num_turns"].as_u64().unwrap_or(0))
            }
            _ if self.undone > 0 => {
                self.undone -= u64::from(
                    payload["item"]["type"] == "UserMessage" || payload["type"] == "user_message",
                )
            }
            ("event_msg", "item_completed") => messages.extend(self.item(&payload["item"], name)),
            // Releases from before there were items write these four.
            ("event_msg", "user_message") => {
                messages.extend(message::user(name, request(text(&payload["message"]))))
            }
            ("event_msg", "agent_reasoning") => {
                messages.extend(message::reasoning(name, text(&payload["text"])))
            }
            ("event_msg", "context_compacted") => messages.push(message::compaction(name)),
            ("event_msg", "agent_message") => {
                messages.extend(message::answer(name, text(&payload["message"])))
            }
            ("event_msg", "task_complete") => {
                messages.extend(message::error(name, text(&payload["error"]["message"])))
            }
            ("event_msg", "turn_aborted") => messages.push(message::interruption(name)),
            ("event_msg", "token_count") => {
                let usage = &payload["info"]["last_token_usage"];
                self.tokens = message::tokens_in_all(
                    &usage["input_tokens"],
                    &usage["cached_input_tokens"],
                    &usage["output_tokens"],
                );
            }
            ("response_item", "function_call_output" | "custom_tool_call_output") => {
                self.outcomes.keep(&payload["call_id"], output(&text_of(&payload["output"])))
            }
            ("response_item", "function_call" | "custom_tool_call" | "local_shell_call") => {
                messages.extend(self.call(payload))
            }
            _ => {}
        }
        if let Some(last) = messages.last_mut() {
            last.tokens =
                self.tokens.take().filter(|_| matches!(last.role, Role::Assistant | Role::Tool));
        }
        record.stamp(messages);
        Then::Next
    }

    fn is_settled(&self) -> bool {
        self.outcomes.is_empty()
    }

    fn header(row: &Value) -> Header<'_> {
        if row["type"] != "session_meta" {
            return Header::default();
        }
        let meta = &row["payload"];
        let is_subagent =
            meta["thread_source"] == "subagent" || meta["source"]["subagent"] != Value::Null;
        Header { id: meta["id"].as_str(), directory: meta["cwd"].as_str(), is_subagent }
    }

    fn complete(home: &Path, all: &mut Vec<Found>) {
        let titles: HashMap<_, _> = log::rows(&home.join("session_index.jsonl"), LONGEST_INDEX)
            .map(|it| (text(&it["id"]).to_owned(), one_line(text(&it["thread_name"]))))
            .collect();
        all.iter_mut().for_each(|it| it.view.title = titles.get(&it.view.id).cloned());
    }

    /// After a rewind, Codex goes on in a file whose name has a second id after the conversation's.
    fn continuation(store: &Store, home: &Path, id: &str) -> Option<PathBuf> {
        let part = format!("-{id}_");
        let is_it = |name: &str| name.contains(&part) && store.name_in(name).is_some();
        files::in_store(store, home).filter(|it| is_it(&uncompressed(it).to_string_lossy())).max()
    }

    /// The parent is looked for beside the file too, which is where the archive keeps it.
    fn parent_of(file: &Path) -> Option<PathBuf> {
        let header = log::first_row(file)?;
        let ending = format!("{}.jsonl", header["payload"]["history_base"]["thread_id"].as_str()?);
        let below = |directory, depth| files::with_ending(files::below(directory, depth), &ending);
        let sessions = file.ancestors().nth(DEPTH).filter(|it| it.ends_with("sessions"));
        below(file.parent()?, 1).or_else(|| below(sessions?, DEPTH)).filter(|it| it != file)
    }
}

impl Codex {
    fn item(&mut self, item: &Value, name: &str) -> Option<Message> {
        let (id, has_failed) = (text(&item["id"]), item["status"] != "completed");
        let tool = match text(&item["type"]) {
            "UserMessage" => return message::user(name, request(&text_of(&item["content"]))),
            "AgentMessage" => return message::answer(name, &text_of(&item["content"])),
            "Reasoning" => return message::reasoning(name, &text_of(&item["summary_text"])),
            "Plan" => return message::answer(name, text(&item["text"])),
            "ContextCompaction" => return Some(message::compaction(name)),
            "CommandExecution" => {
                let command = command_line(&item["command"]);
                tool::call(
                    id,
                    "Shell",
                    &command,
                    Some(Outcome::new(text(&item["aggregated_output"]), has_failed)),
                )
            }
            "FileChange" => {
                let changes = item["changes"].as_object()?;
                let paths = Vec::from_iter(changes.keys().map(String::as_str)).join(", ");
                let edits = changes.iter().map(|(path, it)| edit(path, it)).collect();
                let outcome = Outcome::new(text(&item["stderr"]), has_failed);
                tool::call_with(edits, id, "Edit", &json!(paths), Some(outcome))
            }
            // Another tool is shown by its call, whose output has no mark of a failure.
            _ if matches!(text(&item["status"]), "failed" | "declined") => {
                let (Output::Judged(it) | Output::Bare(it)) = self.outcomes.claim(&item["id"])?;
                self.outcomes.keep(&item["id"], Output::Judged(it.failed()));
                return None;
            }
            _ => return None,
        };
        self.completed.insert(0, id.to_owned());
        self.completed.truncate(MOST_REMEMBERED);
        Some(tool)
    }

    /// Shows a call that is under way, or one of a tool that has no event.
    fn call(&mut self, item: &Value) -> Option<Message> {
        let (id, output) = (text(&item["call_id"]), self.outcomes.claim(&item["call_id"]));
        let input = serde_json::from_str(text(&item["arguments"]))
            .unwrap_or_else(|_| item.get("input").unwrap_or(&item["action"]).clone());
        let (name, input) = match text(&item["name"]) {
            _ if input["command"].is_array() => ("Shell", command_line(&input["command"])),
            "exec_command" | "shell_command" => ("Shell", input),
            name => (name, input),
        };
        let outcome = output.map(|output| match output {
            Output::Bare(it) if matches!(name, "Shell" | "apply_patch") => it.failed(),
            Output::Bare(it) | Output::Judged(it) => it,
        });
        (!self.completed.iter().any(|done| done == id))
            .then(|| tool::call(id, name, &input, outcome))
    }
}

/// The editor extension puts the open tabs and the selection before what the user typed.
fn request(prompt: &str) -> &str {
    let request = prompt.rsplit_once("## My request for Codex:");
    request.filter(|_| prompt.trim_start().starts_with('#')).map_or(prompt, |(_, it)| it.trim())
}

fn command_line(words: &Value) -> Value {
    match list(words) {
        [_shell, flag, script] if text(flag).starts_with('-') && text(flag).ends_with('c') => {
            script.clone()
        }
        words => json!(words.iter().map(text).collect::<Vec<_>>().join(" ")),
    }
}

/// A command's output is wrapped, with its exit status: in JSON by early releases, and under a few
/// lines of heading by later ones.
fn output(whole: &str) -> Output {
    let json = rekindle_agents::parse_object(whole.as_bytes()).unwrap_or_default();
    if let Some(status) = json["metadata"]["exit_code"].as_i64() {
        return Output::Judged(Outcome::new(text(&json["output"]), status != 0));
    }
    let (heading, rest) = whole.split_once("\nOutput:\n").unwrap_or((whole, ""));
    let after = |start| heading.lines().take(HEADING).find_map(|line| line.strip_prefix(start));
    let is_refusal = REFUSALS.iter().any(|start| whole.starts_with(start));
    Output::Judged(match after("Exit code: ").or(after("Process exited with code ")) {
        Some(status) => Outcome::new(rest, status != "0"),
        None if after("Process running with ").is_some() => Outcome::so_far(rest),
        None if whole.starts_with("Script running ") => Outcome::so_far(whole),
        None if whole.starts_with("Success.") => Outcome::new(whole, false),
        None if is_refusal || after("aborted by user").is_some() => Outcome::new(whole, true),
        None => return Output::Bare(Outcome::new(whole, false)),
    })
}

/// A patch that adds a file replaces any that was there, and Codex does not record that.
fn edit(path: &str, change: &Value) -> Edit {
    let content = change["content"].as_str();
    match change["unified_diff"].as_str() {
        Some(diff) => edits::updated(path, diff, change["move_path"].as_str()),
        None if change["type"] == "delete" => edits::deleted(path, content),
        None => edits::written(path, &rekindle_diff::hunks("", content.unwrap_or_default())),
    }
}
