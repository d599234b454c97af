//! Each agent's chat, from the files that it really writes.

use rekindle_testkit::{Instance, in_private_network, until};
use serde_json::Value;

use super::{CLAUDE, with_agents};
use crate::{assert_holds, chat, conversation};

fn told(line: &str) -> String {
    let message: Value = serde_json::from_str(line).unwrap();
    format!("{}: {}", message["role"].as_str().unwrap(), message["text"].as_str().unwrap())
}

fn said(instance: &Instance, arguments: &str) -> Vec<String> {
    instance.run(&format!("--json chat {arguments}")).lines().map(told).collect()
}

fn is_read_followed_and_found(command: &str) {
    let (mut instance, _model) = with_agents();
    instance.run("agents install gemini");
    let id = chat(&instance, "a", command);
    let first = ["user: hello", "assistant: mock reply"];
    until("the turn is saved", || said(&instance, "a") == first);

    let follower = instance.call("--json chat a --follow --last 1").start();
    assert_eq!(told(&follower.next_line()), first[1]);
    instance.kill_server();
    instance.run("prompt a '%say second' --wait");
    while told(&follower.next_line()) != "assistant: second" {}

    // Before any turn in the resumed conversation, and while the pane waits for a key.
    let all = [first[0], first[1], "user: %say second", "assistant: second"];
    instance.reboot();
    assert_eq!(said(&instance, "a"), all);
    instance.configure("restore = 'ask'");
    instance.reboot();
    instance.await_field("a", "/process", "resumable");
    assert_eq!(said(&instance, "a"), all);

    // To another Rekindle, it is a conversation from outside.
    instance.power_off();
    instance.set("REKINDLE_HOME", instance.path("another"));
    assert_eq!(instance.json("conversations HELLO nowhere"), serde_json::json!([]));
    let found = instance.json("conversations HELLO project")[0].take();
    assert_eq!((&found["id"], &found["prompt"]), (&id.as_str().into(), &"hello".into()));
    instance.run(&format!("new --name b --conversation {id}"));
    instance.run("prompt b '%say third' --wait");
    assert_eq!(conversation(&instance, "b"), id);
    assert_eq!(instance.show("b")["cwd"], instance.expand("~/project"));
    until("the turn is saved", || said(&instance, "b").len() == 6);
    assert_holds(&instance.run("chat b"), "> %say second\n\nsecond\n");
}

#[test]
fn claude() {
    in_private_network(|| is_read_followed_and_found(CLAUDE));
}

#[test]
fn codex() {
    in_private_network(|| is_read_followed_and_found("codex"));
}

#[test]
fn opencode() {
    in_private_network(|| is_read_followed_and_found("opencode"));
}

#[test]
fn gemini() {
    in_private_network(|| is_read_followed_and_found("gemini"));
}

#[test]
fn pi() {
    in_private_network(|| is_read_followed_and_found("pi"));
}
