//! Qwen Code: a tree of whole messages. Its last record is the tip of the branch that counts.

use rekindle_protocol::methods::Message;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::edits::Recorded;
use crate::format::{Format, Header, Outcomes, Record, Then, Title, list, text};
use crate::log::Log;
use crate::message::{self, text_of};
use crate::reader::Reader;
use crate::tool::{self, Outcome};

pub(super) const READER: &dyn Reader = &Log::<Qwen>::NEW;

#[derive(Default, Serialize, Deserialize)]
struct Qwen {
    #[serde(skip)]
    outcomes: Outcomes,
}

impl Format for Qwen {
    const TITLE: Option<Title> =
        Some(Title { mark: "\"custom_title\"", fields: &["/systemPayload/customTitle"] });
    const ID: &str = "uuid";

    fn take(&mut self, record: &Record, messages: &mut Vec<Message>) -> Then {
        let (row, id) = (&record.json, text(&record.json["uuid"]));
        let (parts, details) = (&row["message"]["parts"], &row["systemPayload"]);
        match (text(&row["type"]), text(&row["subtype"])) {
            ("user", _) if row.get("provenance").is_none_or(|it| it == "real_user") => {
                // The parts also have what hooks added to the prompt.
                let typed = details["displayText"].as_str().map(str::to_owned);
                messages.extend(message::user(id, &typed.unwrap_or_else(|| text_of(parts))));
            }
            ("assistant", _) => self.reply(id, row, messages),
            ("tool_result", _) => self.keep_results(row),
            ("system", "chat_compression") => messages.push(message::compaction(id)),
            ("system", "ui_telemetry") if is_error_of_turn(&details["uiEvent"]) => {
                messages.extend(message::error(id, text(&details["uiEvent"]["error_message"])))
            }
            _ => {}
        }
        record.stamp(messages);
        Then::parent_in(row, "parentUuid")
    }

    fn is_settled(&self) -> bool {
        self.outcomes.is_empty()
    }

    fn header(row: &Value) -> Header<'_> {
        Header { id: None, directory: row["cwd"].as_str(), is_subagent: row["isSidechain"] == true }
    }
}

impl Qwen {
    fn reply(&mut self, id: &str, row: &Value, messages: &mut Vec<Message>) {
        for (index, part) in list(&row["message"]["parts"]).iter().enumerate() {
            let id = &format!("{id}.{index}");
            messages.extend(match part.get("functionCall") {
                Some(call) => {
                    let outcome = self.outcomes.claim(&call["id"]);
                    Some(tool::call(id, text(&call["name"]), &call["args"], outcome))
                }
                None if part["thought"] == true => message::reasoning(id, text(&part["text"])),
                None => message::answer(id, text(&part["text"])),
            });
        }
        if let Some(last) = messages.last_mut() {
            let usage = &row["usageMetadata"];
            last.tokens = message::tokens_in_all(
                &usage["promptTokenCount"],
                &usage["cachedContentTokenCount"],
                &usage["candidatesTokenCount"],
            );
        }
    }

    fn keep_results(&mut self, row: &Value) {
        let shown = &row["toolCallResult"];
        let parts = list(&row["message"]["parts"]).iter();
        for result in parts.filter_map(|part| part.get("functionResponse")) {
            let response = &result["response"];
            let mut outputs =
                [&shown["resultDisplay"], &response["output"], &response["error"]].into_iter();
            let output = outputs.find_map(Value::as_str).unwrap_or_default();
            let has_failed = response.get("error").is_some()
                || matches!(text(&shown["status"]), "error" | "cancelled");
            // In place of a long diff, it saves a few lines that say so.
            let display = &shown["resultDisplay"];
            let change = Recorded::diff(&display["fileDiff"]);
            let change = change.filter(|_| display["truncatedForSession"] != true);
            self.outcomes.keep(&result["id"], Outcome::new(output, has_failed).with(change));
        }
    }
}

/// Requests for a title or a suggestion fail in the same way, but only a turn's id has this mark.
fn is_error_of_turn(event: &Value) -> bool {
    event["event.name"] == "qwen-code.api_error" && text(&event["prompt_id"]).contains("########")
}
