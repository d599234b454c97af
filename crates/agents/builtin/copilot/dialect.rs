//! Copilot takes hooks from a plugin directory.

use serde_json::json;

use crate::hook::{Arming, Delivery, Dialect, HOOK_FILES, Unarmed};

pub(super) const DIALECT: Dialect =
    Dialect { delivery: Delivery::PerLaunch(arm), last_words: Some(last_words), ..Dialect::PLAIN };

fn arm(launch: &Unarmed<'_>) -> Option<Arming> {
    Some(Arming {
        argv: launch.with_flag(launch.directory())?,
        files: vec![
            launch.file(".claude-plugin/plugin.json", json!({ "name": HOOK_FILES })),
            launch.file("hooks/hooks.json", json!({ "hooks": launch.hook_groups() })),
        ],
        ..Arming::default()
    })
}

/// The hook at the end of a turn does not have the answer, and may run before that is written. A
/// message that calls a tool is then the last one, and is no answer.
fn last_words(transcript: &str) -> Option<String> {
    let rows = transcript.lines().rev().filter_map(|line| crate::parse_object(line.as_bytes()));
    let own = rows.filter(|row| row.get("agentId").is_none());
    let mut of_turn = own.take_while(|row| row["type"] != "user.message");
    let last = of_turn.find(|row| row["type"] == "assistant.message")?;
    let calls_tool = last["data"]["toolRequests"].get(0).is_some();
    last["data"]["content"].as_str().filter(|_| !calls_tool).map(str::to_owned)
}
