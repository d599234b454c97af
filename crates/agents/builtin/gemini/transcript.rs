//! Gemini CLI: a log of operations, in which a later record replaces an earlier one.

use std::fs;
use std::path::Path;

use rekindle_protocol::methods::{Message, MessageKind, Role};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Found;
use crate::format::{Format, Header, Record, Then, Title, list, one_or_more, text};
use crate::log::Log;
use crate::message::{self, Outcome, text_of};
use crate::reader::Reader;

const MOST_REMEMBERED: usize = 256;
const INJECTED: [&str; 2] = ["<session_context>", "<hook_context>"];

pub(super) const READER: &dyn Reader = &Log::<Gemini>::NEW;

#[derive(Default, Serialize, Deserialize)]
struct Gemini {
    /// The ids of the records that a later one has replaced, the latest first.
    superseded: Vec<String>,
}

impl Format for Gemini {
    const TITLE: Option<Title> = Some(Title { mark: "\"summary\"", fields: &["/$set/summary"] });

    fn take(&mut self, record: &Record, messages: &mut Vec<Message>) -> Then {
        let row = &record.json;
        if let Some(target) = row["$rewindTo"].as_str() {
            self.supersede(target);
            return Then::Seek(target.to_owned());
        }
        // A `$patch` only changes what the model is told: it drops turns that failed or were stopped.
        let id = text(&row["id"]);
        if id.is_empty() || !self.supersede(id) {
            return Then::Next;
        }
        match text(&row["type"]) {
            "user" => {
                let content = row.get("displayContent").unwrap_or(&row["content"]);
                let typed = one_or_more(content)
                    .iter()
                    .map(text_of)
                    .filter(|it| !INJECTED.iter().any(|tag| it.starts_with(tag)));
                messages.extend(message::user(id, &typed.collect::<Vec<_>>().join("\n")));
            }
            "gemini" => reply(id, row, messages),
            "error" => messages.extend(message::error(id, &text_of(&row["content"]))),
            "info" if row["content"] == "Request cancelled." => {
                messages.push(message::interruption(id))
            }
            "info" => messages.extend(message::said(
                id,
                Role::System,
                MessageKind::Text,
                &text_of(&row["content"]),
            )),
            _ => {}
        }
        record.stamp(messages);
        Then::Next
    }

    fn header(row: &Value) -> Header<'_> {
        Header {
            id: row["sessionId"].as_str(),
            directory: None,
            is_subagent: row["kind"] == "subagent",
        }
    }

    /// One file maps each project's path to the name of its directory in `tmp`.
    fn complete(home: &Path, all: &mut Vec<Found>) {
        let json = fs::read(home.join("projects.json")).unwrap_or_default();
        let known: Value = serde_json::from_slice(&json).unwrap_or_default();
        for Found { view, file } in all {
            let mut projects = known["projects"].as_object().into_iter().flatten();
            let project =
                projects.find(|(_, name)| file.starts_with(home.join("tmp").join(text(name))));
            view.directory = project.map(|(path, _)| path.clone());
        }
    }
}

impl Gemini {
    /// Returns whether it was not so already.
    fn supersede(&mut self, id: &str) -> bool {
        let is_new = !self.superseded.iter().any(|other| other == id);
        if is_new {
            self.superseded.insert(0, id.to_owned());
            self.superseded.truncate(MOST_REMEMBERED);
        }
        is_new
    }
}

fn reply(id: &str, row: &Value, messages: &mut Vec<Message>) {
    let thought = |it: &Value| match (text(&it["subject"]), text(&it["description"])) {
        ("", description) => description.to_owned(),
        (subject, description) => format!("**{subject}** {description}"),
    };
    let thoughts: Vec<_> = list(&row["thoughts"]).iter().map(thought).collect();
    messages.extend(message::reasoning(&format!("{id}.thoughts"), &thoughts.join("\n\n")));
    let parts = one_or_more(&row["content"]);
    let said: String = parts.iter().filter(|part| part["thought"] != true).map(text_of).collect();
    messages.extend(message::answer(id, &said));
    for (index, call) in list(&row["toolCalls"]).iter().enumerate() {
        let response = &call["result"][0]["functionResponse"]["response"];
        let output = [&call["resultDisplay"], &response["output"], &response["error"]]
            .into_iter()
            .find_map(Value::as_str);
        // The output has an exit code only if that is not zero.
        let has_exit_code = text(&response["output"]).contains("\nExit Code: ");
        let has_ended = matches!(text(&call["status"]), "success" | "error" | "cancelled");
        let output = output.map_or("", |it| message::within(it, "untrusted_context").unwrap_or(it));
        let outcome = has_ended.then(|| {
            Outcome::new(
                output.trim_start_matches('\n'),
                call["status"] != "success" || has_exit_code,
            )
        });
        messages.push(message::call(
            &format!("{id}.{index}"),
            text(&call["name"]),
            &call["args"],
            outcome,
        ));
    }
    if let Some(last) = messages.last_mut() {
        let usage = &row["tokens"];
        last.tokens = message::tokens_in_all(&usage["input"], &usage["cached"], &usage["output"]);
    }
}
