//! Copilot: a log of events, in which those of subagents lie among the conversation's own.

use rekindle_model::text::one_line;
use rekindle_protocol::methods::Message;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::edits::Recorded;
use crate::format::{Format, Header, Outcomes, Record, Then, list, text};
use crate::log::Log;
use crate::message;
use crate::reader::Reader;
use crate::tool::{self, Outcome};

pub(super) const READER: &dyn Reader = &Log::<Copilot>::NEW;

#[derive(Default, Serialize, Deserialize)]
struct Copilot {
    #[serde(skip)]
    outcomes: Outcomes,
    /// The turn was stopped, so a call of it that has no result will get none.
    is_aborted: bool,
}

impl Format for Copilot {
    fn take(&mut self, record: &Record, messages: &mut Vec<Message>) -> Then {
        let (event, id, data) = (&record.json, text(&record.json["id"]), &record.json["data"]);
        if event.get("agentId").is_some() {
            return Then::Next;
        }
        match text(&event["type"]) {
            "user.message" => {
                self.is_aborted = false;
                messages.extend(message::user(id, text(&data["content"])));
            }
            "assistant.message" => self.reply(id, data, messages),
            "tool.execution_complete" => self.outcomes.keep(&data["toolCallId"], outcome(data)),
            "abort" => {
                self.is_aborted = true;
                messages.push(message::interruption(id));
            }
            "session.error" => messages.extend(message::error(id, text(&data["message"]))),
            "session.compaction_complete" if data["success"] == true => {
                messages.push(message::compaction(id))
            }
            _ => {}
        }
        record.stamp(messages);
        Then::Next
    }

    fn is_settled(&self) -> bool {
        self.outcomes.is_empty()
    }

    fn header(row: &Value) -> Header<'_> {
        Header { directory: row["data"]["context"]["cwd"].as_str(), ..Header::default() }
    }
}

impl Copilot {
    fn reply(&mut self, id: &str, reply: &Value, messages: &mut Vec<Message>) {
        messages
            .extend(message::reasoning(&format!("{id}.reasoning"), text(&reply["reasoningText"])));
        messages.extend(message::answer(id, text(&reply["content"])));
        for (index, call) in list(&reply["toolRequests"]).iter().enumerate() {
            let cut_short = self.is_aborted.then(|| Outcome::new("", true));
            let outcome = self.outcomes.claim(&call["toolCallId"]).or(cut_short);
            let (id, arguments) = (format!("{id}.{index}"), &call["arguments"]);
            let mut message = tool::call(&id, text(&call["name"]), arguments, outcome);
            if message.text.is_empty() {
                message.text = one_line(text(&arguments["message"]));
            }
            messages.push(message);
        }
    }
}

fn outcome(result: &Value) -> Outcome {
    let output = result["result"]["content"].as_str().or(result["error"]["message"].as_str());
    let has_exit_code = result["shellExecution"]["exitCode"].as_i64().is_some_and(|it| it != 0);
    let change = Recorded::diff(&result["result"]["detailedContent"])
        .or(Recorded::new_file_if(result["fileEdits"][0]["kind"] == "create"));
    Outcome::new(output.unwrap_or_default().trim(), result["success"] != true || has_exit_code)
        .with(change)
}
