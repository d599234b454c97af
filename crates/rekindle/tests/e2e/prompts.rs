//! Delivering a prompt exactly once.

use rekindle_testkit::{Fake, Gate, Instance, Run, until};

use crate::assert_holds;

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
