//! Pi: a tree of whole messages. Its last entry is the tip of the branch that counts.

use rekindle_protocol::methods::{Message, MessageKind, Role};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::format::{Format, Header, Outcomes, Record, Then, Title, blocks, text};
use crate::log::Log;
use crate::message::{self, text_of};
use crate::reader::Reader;
use crate::tool::{self, Outcome};

pub(super) const READER: &dyn Reader = &Log::<Pi>::NEW;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Pi {
    #[serde(skip)]
    outcomes: Outcomes,
}

impl Format for Pi {
    const TITLE: Option<Title> = Some(Title { mark: "\"session_info\"", fields: &["/name"] });

    fn take(&mut self, record: &Record, messages: &mut Vec<Message>) -> Then {
        let (entry, said) = (&record.json, &record.json["message"]);
        // The first version of the format is a plain list, whose entries have no ids.
        let id = entry["id"].as_str().unwrap_or(&record.name);
        let notice = |words: &str| message::said(id, Role::System, MessageKind::Text, words);
        match (text(&entry["type"]), text(&said["role"])) {
            ("message", "user") => messages.extend(message::user(id, &text_of(&said["content"]))),
            ("message", "assistant") => reply(id, said, &mut self.outcomes, messages),
            ("message", "toolResult") => self.outcomes.keep(
                &said["toolCallId"],
                Outcome::new(&text_of(&said["content"]), said["isError"] == true),
            ),
            ("message", "bashExecution") => {
                let outcome = Outcome::new(text(&said["output"]), said["exitCode"] != 0);
                messages.push(tool::call(id, "Shell", &said["command"], Some(outcome)));
            }
            ("message", "hookMessage" | "custom") if said["display"] == true => {
                messages.extend(notice(&text_of(&said["content"])))
            }
            ("compaction", _) => messages.push(message::compaction(id)),
            ("branch_summary", _) => messages.extend(notice(text(&entry["summary"]))),
            ("custom_message", _) if entry["display"] == true => {
                messages.extend(notice(&text_of(&entry["content"])))
            }
            _ => {}
        }
        record.stamp(messages);
        Then::parent_in(entry, "parentId")
    }

    fn is_settled(&self) -> bool {
        self.outcomes.is_empty()
    }

    fn header(row: &Value) -> Header<'_> {
        let id = row["id"].as_str().filter(|_| row["type"] == "session");
        Header { id, directory: row["cwd"].as_str(), is_subagent: false }
    }
}

pub(super) fn reply(id: &str, reply: &Value, outcomes: &mut Outcomes, messages: &mut Vec<Message>) {
    messages.extend(blocks(id, &reply["content"], ("toolCall", "arguments"), outcomes));
    if let Some(last) = messages.last_mut() {
        let usage = &reply["usage"];
        last.tokens = message::tokens(
            &[&usage["input"], &usage["cacheWrite"]],
            &usage["cacheRead"],
            &usage["output"],
        );
    }
    messages.extend(match text(&reply["stopReason"]) {
        "aborted" => Some(message::interruption(id)),
        "error" => message::error(id, text(&reply["errorMessage"])),
        _ => None,
    });
}
