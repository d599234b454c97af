//! What `chat` says where there is nothing to show, and what it makes of a call with no result and of
//! a hostile transcript.

use std::fs::File;
use std::io::Write;

use rekindle_testkit::{Fake, Instance};
use serde_json::{Value, json};

use crate::{assert_holds, chat};

fn transcript(instance: &Instance, pane: &str) -> String {
    instance.show(pane)["agent"]["transcript"].as_str().unwrap().to_owned()
}

#[test]
fn not_known_yet_missing_and_empty_read_differently() {
    let instance = Instance::default();
    for agent in ["claude", "codex"] {
        Fake::plain(&instance, &format!("bin/{agent}"), 1);
        instance.run(&format!("new --name {agent} -- {agent}"));
        instance.await_field(agent, "/lifecycle", "idle");
    }
    assert_eq!(instance.error(1, "chat codex")["code"], "unknown_conversation");
    instance.await_field("claude", "/agent/origin", "hook");
    assert_eq!(instance.run("chat claude"), "Nothing has been said yet.\n");
    assert_eq!(instance.run("--json chat claude"), "");

    instance.run("prompt claude hello --wait");
    let file = transcript(&instance, "claude");
    instance.run("prompt claude /exit");
    instance.await_field("claude", "/process", "resumable");
    std::fs::remove_file(file).unwrap();
    assert_holds(&instance.run("chat claude"), "re: hello");
    instance.lose_copies();
    assert_eq!(instance.error(1, "chat claude")["code"], "transcript_missing");
    instance.run("new --name shell");
    assert_holds(&instance.error(1, "chat shell").to_string(), "has no agent");
}

#[test]
fn a_call_with_no_result_is_under_way_only_until_its_turn_is_over() {
    let instance = Instance::default();
    Fake::plain(&instance, "bin/claude", 2);
    chat(&instance, "a", "claude");
    let call_in_new_turn = |command: &str| {
        instance.run("prompt a @hang");
        instance.await_field("a", "/lifecycle", "working");
        let call = json!({ "type": "tool_use", "name": "Bash", "input": { "command": command } });
        let row = json!({ "uuid": command, "type": "assistant", "message": { "content": [call] } });
        let mut file = File::options().append(true).open(transcript(&instance, "a")).unwrap();
        file.write_all(format!("{row}\n").as_bytes()).unwrap();
    };
    call_in_new_turn("make");
    assert_holds(&instance.run("chat a"), "● Bash: make");
    instance.reboot();
    instance.await_field("a", "/lifecycle", "idle");
    assert_holds(&instance.run("chat a"), "– Bash (no result): make");
    call_in_new_turn("test");
    let printed = instance.run("chat a");
    assert_holds(&printed, "– Bash (no result): make");
    assert_holds(&printed, "● Bash: test");

    // The end of the turn writes nothing to the transcript, and a follower hears of it all the same.
    let follower = instance.call("--json chat a --follow --last 1").start();
    let next = || {
        let tool = serde_json::from_str::<Value>(&follower.next_line()).unwrap()["tool"].take();
        json!([tool["command"], tool["status"], tool["under_way"]])
    };
    assert_eq!(next(), json!(["test", "pending", true]));
    instance.run("interrupt a");
    assert_eq!(next(), json!(["test", "pending", false]));
}

#[test]
fn a_long_chat_comes_whole_with_no_escape_sequence_also_once_the_agent_has_quit() {
    let instance = Instance::default();
    Fake::plain(&instance, "bin/claude", 1);
    chat(&instance, "a", "claude");
    let row = |number| {
        let content = format!("  \x1b]0;x\x07prompt {number}");
        format!(
            "{}\n",
            json!({ "uuid": format!("u{number}"), "type": "user", "message": { "content": content } })
        )
    };
    std::fs::write(transcript(&instance, "a"), String::from_iter((0..1200).map(row))).unwrap();
    instance.run("prompt a /exit");
    instance.await_field("a", "/process", "resumable");
    assert_eq!(instance.run("--json chat a").lines().count(), 1200);
    let last = instance.call("chat a --last 2").env("CLICOLOR_FORCE", "1").succeed();
    assert_holds(&last, "]0;xprompt 1198");
    assert!(!last.contains("1197") && !last.contains("\x1b]"), "{last:?}");
}
