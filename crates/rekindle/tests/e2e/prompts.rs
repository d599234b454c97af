//! Delivering a prompt exactly once.

use rekindle_testkit::{Fake, Gate, Instance, Run, until};
use serde_json::{Value, json};

use crate::{assert_holds, chat, conversation, type_agent};

fn lines(count: usize) -> String {
    (1..=count).map(|line| format!("line {line}")).collect::<Vec<_>>().join("\n")
}

#[test]
fn a_long_prompt_is_submitted_once_although_the_first_enter_is_lost() {
    let instance = Instance::default();
    let claude =
        Fake::install(&instance, "bin/claude", &[Run { lost_enters: 1, ..Run::default() }]);
    instance.run("new --name a -- claude");
    instance.call("prompt a - --wait").stdin(lines(120) + "\n").succeed();
    assert_eq!((claude.pastes(), claude.prompts()), (vec![lines(120)], vec![lines(120)]));
}

#[test]
fn a_prompt_that_stays_in_the_box_is_an_error_that_says_so() {
    let instance = Instance::default();
    let claude =
        Fake::install(&instance, "bin/claude", &[Run { lost_enters: u32::MAX, ..Run::default() }]);
    instance.run("new --name a -- claude");
    assert_holds(
        instance.error(124, "prompt a hello --timeout 3")["message"].as_str().unwrap(),
        "still in the input box",
    );
    assert_eq!((claude.pastes().len(), claude.prompts().len()), (1, 0));
}

#[test]
fn prompts_wait_for_the_agent_to_start_and_for_each_other() {
    let instance = Instance::default();
    let (start, turn) = (Gate::new(instance.path("start")), Gate::new(instance.path("turn")));
    let claude = Fake::install(
        &instance,
        "bin/claude",
        &[Run { gate: Some(start.path().into()), ..Run::default() }],
    );
    instance.run("new --name a -- claude '@gate ~/turn'");
    assert_eq!(instance.error(124, "prompt a never --timeout 0.1")["code"], "timeout");
    let waiting =
        ["one", "two"].map(|text| instance.call(&format!("prompt a {text} --wait")).start());
    start.open("");
    instance.run("wait a --until working");
    turn.open("first");
    assert_eq!(waiting.map(|call| call.finish().status), [0, 0]);
    let mut prompts = claude.prompts().split_off(1);
    prompts.sort();
    assert_eq!(prompts, ["one", "two"]);
}

#[test]
fn a_prompt_that_waits_for_the_input_box_can_be_taken_back() {
    let instance = Instance::default();
    let script = r#"#!/bin/bash
        hook() { echo {} | rekindle hook opencode "$1"; }
        stty -echo; printf '\e[?1004;2004hPick a theme\n\n'
        hook SessionStart; hook UserPromptSubmit; hook Stop
        read -n 3; printf 'Has focus\n\n'
        until [ -e ~/picked ]; do sleep 0.05; done
        printf '\n\na footer\e[A\r'
        read line; echo "got ${line//[^a-z]/}"; hook UserPromptSubmit; cat"#;
    instance.write_program("bin/opencode", script);
    instance.run("new --name a -- opencode");
    instance.run("wait a --until done");
    let queued = instance.run("prompt a first --queue");
    instance.await_text("a", "Has focus");
    instance.run(&format!("unqueue a {queued}"));
    instance.write("home/picked", "");
    instance.await_text("a", "a footer");
    instance.run("prompt a second");
    instance.await_text("a", "got second");
}

#[test]
fn nothing_is_typed_into_a_dialog_that_only_the_screen_shows() {
    let instance = Instance::default();
    let claude =
        Fake::install(&instance, "bin/claude", &[Run { opens_dialog: true, ..Run::default() }]);
    instance.run("new --name a -- claude");
    assert_holds(
        instance.error(1, "prompt a hello")["message"].as_str().unwrap(),
        "Trust this folder?",
    );
    instance.run("keys a Enter");
    instance.run("wait a --until idle");
    instance.run("prompt a hello --wait");
    assert_eq!(claude.prompts(), ["hello"]);
}

#[test]
fn enter_is_not_pressed_in_a_dialog_that_opens_after_the_paste() {
    let instance = Instance::default();
    let run = Run { hooks_only: true, asks_after_paste: true, ..Run::default() };
    let claude = Fake::install(&instance, "bin/claude", &[run]);
    instance.run("new --name a -- claude");
    assert_eq!(instance.error(1, "prompt a hello")["code"], "not_submitted");
    assert_eq!(claude.prompts().len(), 0);
}

#[test]
fn a_paste_arrives_whole_and_unsubmitted_through_every_client() {
    let instance = Instance::default();
    let claude = Fake::plain(&instance, "bin/claude", 1);
    instance.run("new --name a -- claude");
    let terminal = instance.call("attach a").in_terminal(80, 24);
    terminal.await_text("conversation");
    let mut sent = Vec::new();
    for count in [12, 1000] {
        let text = lines(count).replace("line 5\n", "\n");
        terminal.type_text(&format!("\x1b[200~{text}\x1b[201~"));
        rekindle_testkit::until("it has arrived", || claude.pastes().len() > sent.len());
        instance.call("send a --paste").arg(&text).succeed();
        sent.extend([text.clone(), text]);
        rekindle_testkit::until("it has arrived", || claude.pastes().len() == sent.len());
    }
    assert_eq!((claude.pastes(), claude.prompts().len()), (sent, 0));
}

#[test]
fn a_queue_that_cannot_be_read_at_first_is_given_once_it_can() {
    let instance = Instance::default();
    let turn = Gate::new(instance.path("turn"));
    let claude = Fake::plain(&instance, "bin/claude", 1);
    instance.run("new --name a -- claude '@gate ~/turn'");
    instance.run("wait a --until working");
    instance.run("prompt a later --queue");
    instance.kill_server();

    let database = rusqlite::Connection::open(instance.path("rekindle/state/rekindle.db")).unwrap();
    database.execute("ALTER TABLE queue RENAME text TO hidden", []).unwrap();
    instance.run("server start");
    until("the read has failed", || {
        instance.read("rekindle/state/server.log").is_some_and(|log| log.contains("no such column"))
    });
    database.execute("ALTER TABLE queue RENAME hidden TO text", []).unwrap();
    turn.open("");
    until("the prompt has arrived", || claude.prompts().last().is_some_and(|it| it == "later"));
}

#[test]
fn an_agent_that_was_quit_in_a_shell_keeps_its_chat_and_its_prompts_until_it_is_resumed() {
    let instance = Instance::default();
    let claude = Fake::plain(&instance, "bin/claude", 2);
    instance.run("new --name a");
    let id = type_agent(&instance, "a", "claude");
    instance.run("prompt a @hang");
    ["/exit", "'touch before'"]
        .iter()
        .for_each(|it| _ = instance.run(&format!("prompt a --queue {it}")));
    instance.run("interrupt a");
    instance.await_field("a", "/queue/0/awaits", &*id);
    instance.await_field("a", "/remedy/kind", "resume");
    assert_holds(&instance.error(1, "prompt a 'touch now'")["message"].to_string(), "was quit");
    assert_holds(&instance.call("prompt a --queue 'touch after'").finish().stderr, "resume p1");

    instance.reboot();
    instance.enter("a", "echo alone$((1+1))");
    instance.await_text("a", "alone2");
    let pane = instance.await_field("a", "/remedy/kind", "resume");
    assert_eq!((&pane["agent"], &pane["quit_agent"]["name"]), (&Value::Null, &json!("claude")));
    assert_holds(&instance.run("chat a"), "re: hello");
    assert_eq!(claude.invocations().len(), 1);

    instance.run("resume a");
    instance.run("prompt a last --wait");
    assert_eq!(conversation(&instance, "a"), id);
    assert_eq!(claude.prompts().split_off(2), ["/exit", "touch before", "touch after", "last"]);
    assert_eq!(
        ["before", "now", "after"].map(|it| instance.read(&format!("project/{it}"))),
        [None, None, None]
    );
}

#[test]
fn a_prompt_for_a_quit_agent_is_given_by_a_resume_and_not_by_a_fresh_start() {
    let instance = Instance::default();
    let claude = Fake::plain(&instance, "bin/claude", 3);
    chat(&instance, "a", "claude");
    let quit_and_queue = |text: &str| {
        instance.run("prompt a /exit");
        instance.run("wait a --until resumable");
        instance.run(&format!("prompt a --queue {text}"));
        until("it awaits the conversation", || {
            instance.show("a")["queue"][0]["awaits"].is_string()
        });
        instance.reboot();
        instance.run("wait a --until resumable");
    };
    quit_and_queue("wanted");
    instance.run("resume a");
    quit_and_queue("stale");
    instance.run("resume a --fresh");
    instance.await_field("a", "/queue/0/problem/code", "not_submitted");
    assert_holds(&instance.run("inbox"), "did not get a prompt");
    assert_eq!(instance.run("unqueue a"), "stale\n");
    assert_eq!(claude.prompts(), ["hello", "/exit", "wanted", "/exit"]);
}

#[test]
fn taking_a_prompt_back_is_truthful_and_holds_against_a_lost_reply_or_a_late_copy() {
    let instance = Instance::default();
    let claude = Fake::plain(&instance, "bin/claude", 1);
    chat(&instance, "a", "claude");
    let queue = |key: &str, text: &str| {
        let params = json!({ "pane": "a", "key": key, "text": text });
        instance.ask("pane.queue", params)
    };
    queue("taken", "@hang");
    instance.run("wait a --until working");
    queue("regretted", "two\nlines");
    assert_eq!(instance.error(1, "unqueue a taken")["code"], "too_late");
    assert_eq!(instance.error(1, "unqueue a late")["code"], "unknown_prompt");
    assert_eq!(instance.run("unqueue a"), "two\nlines\n");
    instance.kill_server();
    assert_eq!(instance.run("unqueue a regretted"), "two\nlines\n");
    for key in ["regretted", "late"] {
        assert_eq!(queue(key, "unwanted")["result"]["queue"], json!([]));
    }
    instance.run("interrupt a");
    instance.run("prompt a last --wait");
    assert_holds(&instance.error(1, "unqueue a taken")["message"].to_string(), "has it already");
    assert_eq!(claude.prompts(), ["hello", "@hang", "last"]);
}
