//! Waits and prompts, across a server that dies.

use std::io::Write;

use rekindle_testkit::{Fake, Gate, Instance, Run, Signal, signal, until};
use serde_json::json;

use crate::{assert_holds, chat};

#[test]
fn prompt_wait_prints_its_own_turns_whole_answer_across_a_restart() {
    let instance = Instance::default();
    let claude = Fake::plain(&instance, "bin/claude", 1);
    chat(&instance, "a", "claude");
    let gate = Gate::new(instance.path("gate"));
    let first = instance.call("prompt a '@gate ~/gate' --wait").start();
    instance.run("wait a --until working");
    let second = instance.call("prompt a next --wait").start();
    instance.run("server restart");
    let answer = format!("# Plan\n\n  {}\nthe end\n", "word ".repeat(200));
    gate.open(&answer);
    assert_eq!((first.finish().stdout, second.finish().stdout), (answer, "re: next\n".to_owned()));
    assert_eq!(claude.prompts().len(), 3);
}

#[test]
fn a_prompt_that_a_dead_server_had_pasted_is_entered_and_not_pasted_again() {
    let instance = Instance::default();
    let claude =
        Fake::install(&instance, "bin/claude", &[Run { lost_enters: 2, ..Run::default() }]);
    instance.run("new --name a -- claude");
    let prompt = instance.call("prompt a once --wait").start();
    until("it is pasted", || claude.pastes().len() == 1);
    instance.kill_server();
    assert_eq!(prompt.finish().stdout, "re: once\n");
    assert_eq!(
        (claude.pastes(), claude.prompts()),
        (vec!["once".to_owned()], vec!["once".to_owned()])
    );
}

#[test]
fn a_prompt_that_was_cut_short_does_not_count_the_next_ones_turn_as_its_own() {
    let instance = Instance::default();
    let runs = [Run { lost_enters: u32::MAX, ..Run::default() }, Run::default()];
    let claude = Fake::install(&instance, "bin/claude", &runs);
    instance.run("new --name a -- claude");
    let request = r#"{"v":1,"method":"pane.prompt","params":{"pane":"a","text":"cut","key":"k"}}"#;
    let mut socket = instance.socket();
    writeln!(socket, "{request}").unwrap();
    until("it is pasted", || claude.pastes().len() == 1);
    instance.kill_server();
    signal(&instance.show("a")["agent"]["pid"], Signal::KILL);
    claude.invocation(1);
    instance.run("prompt a next --wait");
    assert_eq!(instance.request(request)["error"]["code"], "not_submitted");
    assert_eq!(claude.prompts(), ["next"]);
}

#[test]
fn a_state_or_a_turn_that_has_passed_is_not_missed() {
    let instance = Instance::default();
    Fake::plain(&instance, "bin/claude", 1);
    chat(&instance, "a", "claude");
    let cursor = instance.ask("events.follow", json!({}))["result"]["cursor"].take();
    instance.error(1, "prompt a @fail --wait");
    instance.run("prompt a third --wait");
    instance.kill_server();
    instance.run("server start");

    let wait = |since| {
        instance.ask(
            "pane.wait",
            json!({ "pane": "a", "until": ["failed"], "since": since, "timeout_ms": 0 }),
        )
    };
    assert_eq!(wait(cursor)["result"]["lifecycle"], "failed");
    assert_eq!(wait(json!(null))["error"]["code"], "timeout");
    let end = |turn| {
        let params = json!({ "pane": "a", "turn": turn, "answer": true });
        instance.ask("pane.wait_turn", params)["result"].take()
    };
    assert_eq!(
        [&end(1)["answer"], &end(2)["outcome"], &end(3)["answer"]],
        ["re: hello", "failed", "re: third"]
    );
}

#[test]
fn output_that_scrolled_away_since_a_wait_began_is_matched() {
    let instance = Instance::default();
    instance.run("new --name a -- sh -c 'seq -f line%g. 500; exec cat'");
    instance.await_text("a", "line500.");
    let wait_from = |line| {
        let params =
            json!({ "pane": "a", "pattern": r"line7\.", "from_line": line, "timeout_ms": 0 });
        instance.ask("pane.wait_match", params)
    };
    assert_eq!(wait_from(0)["result"]["text"], "line7.");
    assert_eq!(wait_from(100)["error"]["code"], "timeout");
}

#[test]
fn both_kinds_of_wait_fail_if_the_agent_dies() {
    let instance = Instance::default();
    Fake::plain(&instance, "bin/claude", 1);
    instance.run("new --name a --no-restart -- claude");
    let prompt = instance.call("prompt a @hang --wait").start();
    instance.run("wait a --until working");
    let wait = instance.call("wait a --until done").start();
    signal(&instance.show("a")["agent"]["pid"], Signal::KILL);
    assert_holds(&prompt.finish().stderr, "no longer running");
    assert_eq!(wait.finish().status, 1);
}

#[test]
fn a_wait_for_a_turn_fails_if_its_agent_dies_even_though_that_comes_back() {
    let instance = Instance::default();
    Fake::plain(&instance, "bin/claude", 2);
    chat(&instance, "a", "claude");
    instance.run("prompt a @hang");
    let since = instance.request(r#"{"v":1,"method":"events.follow"}"#)["result"]["cursor"].take();
    signal(&instance.show("a")["agent"]["pid"], Signal::KILL);
    let params = json!({ "pane": "a", "until": ["done", "failed"], "since": since });
    let reply = instance.ask("pane.wait", params);
    assert_holds(reply["error"]["message"].as_str().unwrap(), "died in its turn");
}
