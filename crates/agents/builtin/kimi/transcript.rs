//! Kimi Code: a log of events, with one row for each part of a reply.

use rekindle_protocol::methods::{Message, Tokens};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::format::{Format, Header, Outcomes, Record, Then, text};
use crate::log::Log;
use crate::message::{self, text_of};
use crate::reader::Reader;
use crate::tool::{self, Outcome};

pub(super) const READER: &dyn Reader = &Log::<Kimi>::NEW;

#[derive(Default, Serialize, Deserialize)]
struct Kimi {
    #[serde(skip)]
    outcomes: Outcomes,
    /// What a step used. That is told at its end, and goes to its last message.
    tokens: Option<Tokens>,
    /// How many of the prompts before here the user has taken back, each with its turn.
    undone: u64,
}

impl Format for Kimi {
    fn take(&mut self, Record { json: row, name }: &Record, messages: &mut Vec<Message>) -> Then {
        let (kind, said) = (text(&row["type"]), &row["message"]);
        let is_prompt = kind == "context.append_message"
            && said["role"] == "user"
            && said["origin"]["kind"].as_str().is_none_or(|origin| origin == "user");
        match kind {
            "context.undo" => {
                self.undone = self.undone.saturating_add(row["count"].as_u64().unwrap_or(0))
            }
            _ if self.undone > 0 => self.undone -= u64::from(is_prompt),
            _ if is_prompt => messages.extend(message::user(name, &typed(&said["content"]))),
            "context.append_loop_event" => messages.extend(self.step(name, &row["event"])),
            "context.apply_compaction" => messages.push(message::compaction(name)),
            "turn.ended" => messages.extend(match text(&row["reason"]) {
                "failed" => message::error(name, text(&row["error"]["message"])),
                "cancelled" => Some(message::interruption(name)),
                _ => None,
            }),
            _ => {}
        }
        let time = row["time"].as_i64().map(|milliseconds| milliseconds / 1000);
        messages.iter_mut().for_each(|message| message.time = time);
        Then::Next
    }

    fn is_settled(&self) -> bool {
        self.outcomes.is_empty()
    }

    fn header(row: &Value) -> Header<'_> {
        Header { directory: row["environmentDisclosure"]["cwd"].as_str(), ..Header::default() }
    }
}

impl Kimi {
    fn step(&mut self, id: &str, event: &Value) -> Option<Message> {
        let (part, call) = (&event["part"], &event["toolCallId"]);
        let message = match text(&event["type"]) {
            "content.part" if part["type"] == "think" => {
                message::reasoning(id, text(&part["think"]))
            }
            "content.part" => message::answer(id, text(&part["text"])),
            "tool.call" => {
                let outcome = self.outcomes.claim(call);
                Some(tool::call(id, text(&event["name"]), &event["args"], outcome))
            }
            "tool.result" => {
                let result = &event["result"];
                let outcome = Outcome::new(&text_of(&result["output"]), result["isError"] == true);
                self.outcomes.keep(call, outcome);
                None
            }
            "step.end" => {
                let usage = &event["usage"];
                let uncached = [&usage["inputOther"], &usage["inputCacheCreation"]];
                self.tokens =
                    message::tokens(&uncached, &usage["inputCacheRead"], &usage["output"]);
                None
            }
            _ => None,
        };
        message.map(|message| Message { tokens: self.tokens.take(), ..message })
    }
}

/// What a hook has added to a prompt is a further part of the same message.
fn typed(content: &Value) -> String {
    let mut content = content.clone();
    if let Some(parts) = content.as_array_mut() {
        parts.retain(|part| !text(&part["text"]).starts_with("<hook_result "));
    }
    text_of(&content)
}
