//! Letta Code's local backend: a chain of whole messages, in a directory for each conversation.
//! Its replies have the form of Pi's.

use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use rekindle_agents::Store;
use rekindle_protocol::methods::Message;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::pi;
use crate::format::{Format, Header, Outcomes, Record, Then, one_or_more, text};
use crate::log::Log;
use crate::message::{self, text_of};
use crate::reader::Reader;
use crate::tool::Outcome;
use crate::{Found, files};

/// These tags enclose text that Letta Code itself adds to the user's messages.
const INJECTED: [&str; 3] = ["system-reminder", "system-alert", "task-notification"];
const FAILURES: [&str; 7] = [
    "Command timed out",
    "Exit code: ",
    "Foreground `sleep` is blocked",
    "Interrupted by user",
    "No shell available",
    "Terminated by signal",
    "Tool not found: ",
];

pub(super) const READER: &dyn Reader = &Log::<Letta>::NEW;

#[derive(Default, Serialize, Deserialize)]
struct Letta {
    #[serde(skip)]
    outcomes: Outcomes,
    /// A message that has changed is written again, and only its last row counts.
    later: String,
}

impl Format for Letta {
    fn take(&mut self, record: &Record, messages: &mut Vec<Message>) -> Then {
        let (row, said) = (&record.json, &record.json["message"]);
        let (id, content) = (text(&row["id"]), &said["content"]);
        let later = std::mem::replace(&mut self.later, text(&said["id"]).to_owned());
        match (text(&row["type"]), text(&said["role"])) {
            ("compaction", _) => messages.push(message::compaction(id)),
            _ if said["id"] == later => {}
            ("message", "user") => {
                let mut parts = Vec::from_iter(one_or_more(content).iter().map(text_of));
                parts.retain(|part| !is_injected(part));
                messages.extend(message::user(id, &parts.join("\n")));
            }
            ("message", "assistant") => pi::reply(id, said, &mut self.outcomes, messages),
            ("message", "toolResult") => self.outcomes.keep(&said["toolCallId"], outcome(said)),
            _ => {}
        }
        record.stamp(messages);
        Then::Next
    }

    fn is_settled(&self) -> bool {
        self.outcomes.is_empty()
    }

    /// An agent's default conversation goes by the agent's id.
    fn header(row: &Value) -> Header<'_> {
        let id = match row["id"].as_str().filter(|_| row["type"] == "session") {
            None if row["message"]["metadata"]["conversation_id"] == "default" => {
                row["message"]["metadata"]["agent_id"].as_str()
            }
            id => id,
        };
        Header { id, directory: row["cwd"].as_str(), is_subagent: false }
    }

    /// A subagent's log looks like any other. Only a file beside it says that it is hidden.
    fn complete(_: &Path, all: &mut Vec<Found>) {
        all.retain(|Found { file, .. }| {
            let about = files::document(&file.with_file_name("conversation.json"));
            about.unwrap_or_default()["hidden"] != true
        });
    }

    /// The directory's name holds the id only in Base64, so no search by name would find it.
    fn continuation(store: &Store, home: &Path, id: &str) -> Option<PathBuf> {
        let kind = if id.starts_with("agent-") { "default" } else { "conversation" };
        let name = BASE64_URL_SAFE_NO_PAD.encode(format!("{kind}:{id}"));
        Some(home.join(&store.directory).join(store.ending(&name))).filter(|it| it.is_file())
    }
}

/// Only a call that was denied is marked as an error, so any other is judged by its first words.
fn outcome(result: &Value) -> Outcome {
    let output = text_of(&result["content"]);
    let has_failed = match text(&result["toolName"]) {
        "Write" | "Edit" | "ApplyPatch" => !output.starts_with("Success"),
        _ => FAILURES.iter().any(|start| output.starts_with(start)),
    };
    Outcome::new(&output, has_failed || result["isError"] == true)
}

fn is_injected(part: &str) -> bool {
    let encloses = |tag: &&str| {
        part.trim_start().starts_with(&format!("<{tag}>"))
            || part.trim_end().ends_with(&format!("</{tag}>"))
    };
    INJECTED.iter().any(encloses)
}
