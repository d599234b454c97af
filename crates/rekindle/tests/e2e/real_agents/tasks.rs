//! A task whose agent is killed in the middle of a turn.

use rekindle_testkit::{Signal, in_private_network, signal, until};

use super::with_agents;
use crate::interruptions::CONTINUE;
use crate::{assert_holds, conversation};

const ROLE: &str = "Speak like a pirate; it's $(fine).";

fn survives_a_kill(agent: &str, flags: &str) {
    let (instance, model) = with_agents();
    instance.repository("project");
    instance.run("agents install gemini");
    instance.write("role.md", ROLE);
    let new =
        format!("task new fix --agent {agent} --role ~/role.md --prompt '%slow 50' -- {flags}");
    instance.run(&new);
    instance.run("wait fix --match 'tick 3'");
    let (id, pid) = (conversation(&instance, "fix"), instance.show("fix")["agent"]["pid"].take());

    signal(&pid, Signal::KILL);
    let request = model.request_with(CONTINUE).to_string();
    assert_holds(&request, ROLE);
    assert_eq!(request.matches("%slow 50").count(), 1);
    until("the turn has ended", || !instance.notifications().is_empty());
    assert_eq!(instance.notifications(), ["p1 done: mock reply"]);
    assert_eq!(conversation(&instance, "fix"), id);

    instance.run("task reset fix");
    until("it works afresh", || {
        let pane = instance.show("fix");
        pane["lifecycle"] == "working" && pane["agent"]["conversation"].as_str() > Some("")
    });
    assert_ne!(conversation(&instance, "fix"), id);
    instance.run("task rm fix");
}

#[test]
fn claude_goes_on_with_its_task() {
    in_private_network(|| survives_a_kill("claude", "--permission-mode manual"));
}

#[test]
fn codex_goes_on_with_its_task() {
    in_private_network(|| survives_a_kill("codex", ""));
}

#[test]
fn opencode_goes_on_with_its_task() {
    in_private_network(|| survives_a_kill("opencode", ""));
}

#[test]
fn gemini_goes_on_with_its_task() {
    in_private_network(|| survives_a_kill("gemini", "--skip-trust"));
}

#[test]
fn pi_goes_on_with_its_task() {
    in_private_network(|| survives_a_kill("pi", ""));
}
