//! How a hook tells an agent of an undo. The check `undo` in `tests/agents` runs the real agents.

use rekindle_testkit::{Fake, Instance};
use serde_json::{Value, json};

/// The pane `a` runs `command`, whose one turn has made a file.
fn after_a_turn(command: &str) -> Instance {
    let instance = Instance::default();
    instance.repository("project");
    Fake::plain(&instance, "bin/claude", 1);
    instance.run(&format!("new --name a -- {command}"));
    instance.run("prompt a --wait '@tool echo 1 >made'");
    instance
}

#[test]
fn a_hook_hands_the_note_over_once_and_only_with_the_terminals_own_prompt() {
    let instance = after_a_turn("claude");
    let id = instance.show("a")["agent"]["conversation"].take();
    let hook = |mut payload: Value| {
        payload["session_id"] = id.clone();
        let call = instance.call("hook claude UserPromptSubmit").env("REKINDLE_PANE", "p1");
        call.stdin(payload.to_string()).succeed()
    };
    assert_eq!(instance.json("undo a")["warnings"], json!([]));

    assert_eq!(hook(json!({ "prompt": "look around", "agent_id": "helper" })), "");
    assert_eq!(hook(json!({ "prompt": "/review" })), "");
    let reply: Value = serde_json::from_str(&hook(json!({ "prompt": "go on" }))).unwrap();
    let note = reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap();
    assert!(note.contains("The user undid") && note.contains("`made`"), "{note}");
    assert_eq!(hook(json!({ "prompt": "and on" })), "");
}

#[test]
fn an_undo_warns_of_an_agent_that_no_hook_can_tell() {
    let instance = after_a_turn("claude --safe-mode");
    let warnings = instance.json("undo a")["warnings"].to_string();
    assert!(warnings.contains("runs without hooks, so it is told of this with the"), "{warnings}");
    // The two cancel out, so nothing is left to tell.
    assert_eq!(instance.json("undo a --redo")["warnings"], json!([]));
}
