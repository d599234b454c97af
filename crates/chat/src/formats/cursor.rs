//! Cursor: plain messages, with no ids, times or results.

use rekindle_protocol::methods::Message;
use serde::{Deserialize, Serialize};

use super::{Format, Record, Then, list, text};
use crate::message::{self, Outcome, text_of, within};

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Cursor {
    /// Something has followed, so a call before it is over.
    has_gone_on: bool,
}

impl Format for Cursor {
    fn take(&mut self, Record { json: row, name }: &Record, messages: &mut Vec<Message>) -> Then {
        let content = &row["message"]["content"];
        let has_gone_on = std::mem::replace(&mut self.has_gone_on, true);
        match text(&row["role"]) {
            "user" => {
                let said = text_of(content);
                messages.extend(message::user(name, within(&said, "user_query").unwrap_or(&said)));
            }
            "assistant" => {
                for (index, block) in list(content).iter().enumerate() {
                    let (id, outcome) =
                        (&format!("{name}.{index}"), has_gone_on.then(|| Outcome::new("", false)));
                    messages.extend(match text(&block["type"]) {
                        "text" => message::answer(id, text(&block["text"])),
                        "tool_use" => {
                            Some(message::call(id, text(&block["name"]), &block["input"], outcome))
                        }
                        _ => None,
                    });
                }
            }
            _ if row["type"] == "turn_ended" && row["status"] == "error" => messages
                .extend(message::error(name, row["error"].as_str().unwrap_or("The turn failed."))),
            _ => {}
        }
        Then::Next
    }
}
