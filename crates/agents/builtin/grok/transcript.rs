//! Grok: a log of the Agent Client Protocol's updates, with a summary in a file beside it.

use std::path::Path;

use rekindle_model::text::one_line;
use rekindle_protocol::methods::{Message, Tokens};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::edits::Recorded;
use crate::format::{Format, Outcomes, Record, Then, list, text};
use crate::log::Log;
use crate::message::{self, text_of};
use crate::reader::Reader;
use crate::tool::{self, Outcome};
use crate::{Found, files};

pub(super) const READER: &dyn Reader = &Log::<Updates>::NEW;

#[derive(Default, Serialize, Deserialize)]
struct Updates {
    #[serde(skip)]
    outcomes: Outcomes,
    /// What the turn cost, until its last message has been read.
    tokens: Option<Tokens>,
    /// The user took back everything from the prompt with this index on.
    rewound_to: Option<u64>,
}

impl Format for Updates {
    fn take(&mut self, record: &Record, messages: &mut Vec<Message>) -> Then {
        let (id, update) = (&record.name, &record.json["params"]["update"]);
        if let Some(first) = self.rewound_to {
            self.rewound_to
                .take_if(|_| update["_meta"]["promptIndex"].as_u64().is_some_and(|it| it <= first));
            return Then::Next;
        }
        let words = || text_of(&update["content"]);
        match text(&update["sessionUpdate"]) {
            "user_message_chunk" => messages.extend(message::user(id, &words())),
            "agent_thought_chunk" => messages.extend(message::reasoning(id, &words())),
            "agent_message_chunk" => messages.extend(message::answer(id, &words())),
            "tool_call" => {
                let outcome = self.outcomes.claim(&update["toolCallId"]);
                messages.push(tool::call(id, text(&update["title"]), &update["rawInput"], outcome));
            }
            "tool_call_update" if matches!(text(&update["status"]), "completed" | "failed") => {
                self.outcomes.keep(&update["toolCallId"], outcome(update))
            }
            "turn_completed" => {
                let usage = &update["usage"];
                self.tokens = message::tokens_in_all(
                    &usage["inputTokens"],
                    &usage["cachedReadTokens"],
                    &usage["outputTokens"],
                );
                messages.extend(match text(&update["stop_reason"]) {
                    "cancelled" => Some(message::interruption(id)),
                    "error" => message::error(id, text(&update["agent_result"])),
                    _ => None,
                });
            }
            "auto_compact_completed" => messages.push(message::compaction(id)),
            "rewind_marker" => self.rewound_to = update["target_prompt_index"].as_u64(),
            _ => {}
        }
        if let Some(last) = messages.last_mut() {
            (last.time, last.tokens) = (record.json["timestamp"].as_i64(), self.tokens.take());
        }
        Then::Next
    }

    fn is_settled(&self) -> bool {
        self.outcomes.is_empty()
    }

    /// Only the summary says where a conversation ran, and whether it was a subagent's.
    fn complete(_: &Path, all: &mut Vec<Found>) {
        all.retain_mut(|Found { view, file }| {
            let summary = files::document(&file.with_file_name("summary.json")).unwrap_or_default();
            view.directory = summary["info"]["cwd"].as_str().map(str::to_owned);
            view.title = summary["generated_title"].as_str().map(one_line);
            !text(&summary["session_kind"]).starts_with("subagent")
        });
    }
}

fn outcome(update: &Value) -> Outcome {
    let output = Vec::from_iter(list(&update["content"]).iter().map(|it| text_of(&it["content"])));
    let has_exit_code = update["rawOutput"]["exit_code"].as_i64().is_some_and(|it| it != 0);
    let before = update["content"][0]["oldText"].as_str().map(|it| Recorded::Before(it.to_owned()));
    Outcome::new(&output.join("\n"), update["status"] == "failed" || has_exit_code).with(before)
}
