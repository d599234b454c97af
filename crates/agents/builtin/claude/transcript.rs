//! Claude Code: a tree of rows, with one row for each block of a reply.

use rekindle_protocol::methods::Message;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::edits::Recorded;
use crate::format::{
    Format, Header, Outcomes, Record, Then, Title, blocks, list, one_or_more, text,
};
use crate::log::Log;
use crate::message::{self, text_of, within};
use crate::reader::Reader;
use crate::tool::{self, Outcome};

/// These tags start text that Claude Code itself, or its editor extension, adds to the user's messages.
const INJECTED: [&str; 6] = [
    "<ide_",
    "<command-name>",
    "<command-message>",
    "<local-command-",
    "<system-reminder>",
    "<task-notification>",
];

pub(super) const READER: &dyn Reader = &Log::<Claude>::NEW;

#[derive(Default, Serialize, Deserialize)]
struct Claude {
    #[serde(skip)]
    outcomes: Outcomes,
    /// Each row of a reply repeats its usage.
    counted: String,
}

impl Format for Claude {
    const ID: &str = "uuid";
    const TITLE: Option<Title> =
        Some(Title { mark: "Title\"", fields: &["/customTitle", "/aiTitle"] });

    fn take(&mut self, record: &Record, messages: &mut Vec<Message>) -> Then {
        let (row, id) = (&record.json, text(&record.json["uuid"]));
        if id.is_empty() || row["isSidechain"] == true {
            return Then::Next;
        }
        let content = &row["message"]["content"];
        let results = list(content).iter().filter(|block| block["type"] == "tool_result");
        let is_result = results.clone().next().is_some();
        for block in results {
            let outcome = Outcome::new(&text_of(&block["content"]), block["is_error"] == true);
            self.outcomes.keep(&block["tool_use_id"], outcome.with(change(&row["toolUseResult"])));
        }
        let is_injected = row["isMeta"] == true
            || row["isCompactSummary"] == true
            || row["origin"]["kind"] == "task-notification";
        match text(&row["type"]) {
            "user" if !is_injected && !is_result => messages.extend(self.typed(id, content)),
            "assistant" if row["isApiErrorMessage"] == true => {
                messages.extend(message::error(id, &text_of(content)))
            }
            "assistant" => self.reply(id, &row["message"], messages),
            "system" if row["subtype"] == "compact_boundary" => {
                messages.push(message::compaction(id))
            }
            // A prompt that was typed during a turn.
            "attachment" if row["attachment"]["type"] == "queued_command" => {
                messages.extend(self.typed(id, &row["attachment"]["prompt"]))
            }
            _ => {}
        }
        record.stamp(messages);
        // Tools that run side by side make branches too, and all of those count.
        match row.get("parentUuid") {
            _ if is_result
                || row["type"] == "assistant"
                || row["type"] == "progress"
                || !self.is_settled() =>
            {
                Then::Next
            }
            Some(Value::String(parent)) => Then::Seek(parent.clone()),
            _ if let Some(parent) = row["logicalParentUuid"].as_str() => {
                Then::Seek(parent.to_owned())
            }
            Some(Value::Null) if row["type"] == "user" => Then::Stop,
            _ => Then::Next,
        }
    }

    fn is_settled(&self) -> bool {
        self.outcomes.is_empty()
    }

    fn header(row: &Value) -> Header<'_> {
        Header { id: None, directory: row["cwd"].as_str(), is_subagent: row["isSidechain"] == true }
    }
}

impl Claude {
    fn typed(&mut self, id: &str, content: &Value) -> Option<Message> {
        let mut parts: Vec<_> = one_or_more(content).iter().map(text_of).collect();
        parts.retain(|part| !INJECTED.iter().any(|tag| part.trim_start().starts_with(tag)));
        let (said, shell) = (parts.join("\n"), json!("!"));
        if said.starts_with("<bash-stdout>") {
            let [output, errors] =
                ["bash-stdout", "bash-stderr"].map(|tag| within(&said, tag).unwrap_or_default());
            self.outcomes.keep(&shell, Outcome::new(&[output, errors].concat(), false));
            return None;
        }
        match within(&said, "bash-input").filter(|_| said.starts_with('<')) {
            Some(command) => {
                Some(tool::call(id, "Shell", &json!(command), self.outcomes.claim(&shell)))
            }
            None if said.starts_with("[Request interrupted by user") => {
                Some(message::interruption(id))
            }
            None => message::user(id, &unwrap_pastes(&said)),
        }
    }

    fn reply(&mut self, id: &str, reply: &Value, messages: &mut Vec<Message>) {
        // Such as "No response requested.", which no model has said.
        if reply["model"] == "<synthetic>" {
            return;
        }
        messages.extend(blocks(id, &reply["content"], ("tool_use", "input"), &mut self.outcomes));
        if let Some(last) = messages.last_mut().filter(|_| reply["id"] != self.counted) {
            let usage = &reply["usage"];
            let uncached = [&usage["input_tokens"], &usage["cache_creation_input_tokens"]];
            last.tokens = message::tokens(
                &uncached,
                &usage["cache_read_input_tokens"],
                &usage["output_tokens"],
            );
            self.counted = text(&reply["id"]).to_owned();
        }
    }
}

fn change(result: &Value) -> Option<Recorded> {
    let hunk = |it: &Value| {
        let range = |start, count| format!("{},{}", it[start], it[count]);
        let (old, new) = (range("oldStart", "oldLines"), range("newStart", "newLines"));
        format!("@@ -{old} +{new} @@\n{}\n", text_of(&it["lines"]))
    };
    match list(&result["structuredPatch"]) {
        [] => Recorded::new_file_if(result["type"] == "create"),
        hunks => Some(Recorded::Hunks(hunks.iter().map(hunk).collect())),
    }
}

fn unwrap_pastes(said: &str) -> String {
    let is_tag = |line: &&str| {
        line.trim_start_matches(['<', '/']).starts_with("pasted_content") && line.ends_with('>')
    };
    said.lines().filter(|line| !is_tag(line)).collect::<Vec<_>>().join("\n")
}
