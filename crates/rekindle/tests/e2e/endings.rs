//! A quit, a crash and a shutdown.

use rekindle_testkit::{Fake, Hangup, Instance, Run, Signal, signal};
use serde_json::Value;

use crate::{assert_holds, chat, conversation, held};

#[test]
fn a_server_that_starts_during_a_panes_shutdown_brings_it_back() {
    let instance = Instance::default();
    let runs = [Run { on_hangup: Hangup::Ignore, ..Run::default() }, Run::default()];
    let claude = Fake::install(&instance, "bin/claude", &runs);
    let id = chat(&instance, "a", "claude");
    signal(&instance.show("a")["keeper_pid"], Signal::TERM);
    held(&instance, "a");
    instance.run("server restart");
    assert_eq!(claude.invocation(1).own_args(), ["--resume", &id]);
}

#[test]
fn codex_exiting_with_zero_in_a_shutdown_has_not_quit() {
    let instance = Instance::default();
    let codex = Fake::install(
        &instance,
        "bin/codex",
        &vec![Run { on_hangup: Hangup::Exit(0), ..Run::default() }; 2],
    );
    let id = chat(&instance, "a", "codex");
    instance.run("server stop");
    instance.run("server start");
    assert_eq!(codex.invocation(1).own_args(), ["resume", &id]);
}

#[test]
fn a_quit_is_never_revived_and_enter_starts_fresh() {
    for (agent, selector) in [("claude", "--resume"), ("codex", "resume")] {
        let instance = Instance::default();
        let fake = Fake::plain(&instance, &format!("bin/{agent}"), 4);
        let left = chat(&instance, "first", agent);
        instance.run("close first");
        instance.run(&format!("new --name a -- {agent} {selector} {left} --model m"));
        instance.run("prompt a /exit");
        assert_eq!(held(&instance, "a"), format!("you quit {agent}"));

        instance.reboot();
        assert_eq!(held(&instance, "a"), format!("you quit {agent}"));
        assert_eq!(
            (fake.invocations().len(), instance.json("inbox").as_array().unwrap().len()),
            (2, 0)
        );
        instance.run("keys a Enter");
        instance.await_field("a", "/lifecycle", "idle");
        instance.reboot();
        assert_eq!(
            [2, 3].map(|index| fake.invocation(index).own_args().join(" ")),
            ["--model m"; 2]
        );
        assert_eq!(instance.show("a")["agent"]["earlier"][0], left);
    }
}

#[test]
fn trying_a_fresh_start_again_does_not_revive_a_quit() {
    let instance = Instance::default();
    let claude = Fake::plain(&instance, "bin/claude", 2);
    chat(&instance, "a", "claude");
    instance.run("prompt a /exit");
    held(&instance, "a");
    std::fs::rename(&claude.path, instance.path("away")).unwrap();
    instance.run("keys a Enter");
    instance.await_text("a", "Enter: try again");
    std::fs::rename(instance.path("away"), &claude.path).unwrap();
    instance.run("keys a Enter");
    assert_eq!(claude.invocation(1).own_args(), [""; 0]);
}

#[test]
fn a_quit_needs_no_server_and_end_of_input_ends_the_pane() {
    let instance = Instance::default();
    let claude = Fake::plain(&instance, "bin/claude", 1);
    chat(&instance, "a", "claude");
    let mut terminal = instance.call("attach a").in_terminal(80, 24);
    terminal.await_text("re: hello");
    instance.kill_server();
    terminal.type_text("/exit\r");
    terminal.await_text("Enter: relaunch fresh");
    terminal.type_text("\x04");
    assert_eq!(terminal.await_exit(), Some(0));
    instance.await_field("a", "/keeper_pid", Value::Null);
    instance.reboot();
    assert_eq!(
        (instance.show("a")["process"].take(), claude.invocations().len()),
        ("exited".into(), 1)
    );
}

#[test]
fn without_restarts_a_crash_is_reported_and_one_key_resumes() {
    let instance = Instance::default();
    let codex = Fake::plain(&instance, "bin/codex", 2);
    instance.run("new --name a --no-restart -- codex");
    instance.run("prompt a hello --wait");
    let id = conversation(&instance, "a");
    let terminal = instance.call("attach a").in_terminal(80, 24);
    let turn = instance.call("prompt a @hang --wait").start();
    signal(&instance.await_field("a", "/lifecycle", "working")["agent"]["pid"], Signal::KILL);

    assert_holds(&turn.finish().stderr, "no longer running");
    assert_eq!(held(&instance, "a"), "codex was killed by signal 9");
    assert_eq!(instance.notifications()[1..], ["p1 failed: codex was killed by signal 9"]);
    terminal.await_text("Enter: resume");
    assert_holds(&terminal.text(), "re: hello");
    assert_eq!(terminal.screen().modes.kitty_keys, 0, "the dead agent's modes are gone");
    terminal.type_text("\r");
    assert_eq!(codex.invocation(1).own_args(), ["resume", &id]);
}

#[test]
fn a_fault_in_a_keeper_or_a_launcher_costs_that_pane_a_restore() {
    for victim in ["keeper_pid", "pid"] {
        let instance = Instance::default();
        let claude = Fake::plain(&instance, "bin/claude", 3);
        let id = chat(&instance, "a", "claude");
        chat(&instance, "bystander", "claude");
        let (terminal, bystander) =
            (instance.call("attach a").in_terminal(80, 24), instance.show("bystander"));
        terminal.await_text("re: hello");

        signal(&instance.show("a")[victim], Signal::KILL);
        assert_eq!(claude.invocation(2).own_args(), ["--resume", &id]);
        instance.run("prompt a back --wait");
        terminal.await_text("re: back");
        assert_eq!((conversation(&instance, "a"), instance.show("bystander")), (id, bystander));
    }
}

#[test]
fn an_agent_that_outlives_its_keeper_is_not_started_twice() {
    let instance = Instance::default();
    let claude = Fake::install(
        &instance,
        "bin/claude",
        &[Run { on_hangup: Hangup::Ignore, ..Run::default() }, Run::default()],
    );
    let id = chat(&instance, "a", "claude");
    let pane = instance.show("a");
    signal(&pane["pid"], Signal::KILL);

    assert_holds(
        instance.await_field("a", "/process", "unreachable")["message"].as_str().unwrap(),
        "outlived its terminal",
    );
    assert_eq!(
        (instance.error(1, "resume a")["code"].take(), claude.invocations().len()),
        ("already_running".into(), 1)
    );
    signal(&pane["agent"]["pid"], Signal::KILL);
    assert_eq!(claude.invocation(1).own_args(), ["--resume", &id]);
}

#[test]
fn the_fake_agent_fails_when_its_script_has_run_out() {
    let instance = Instance::default();
    Fake::plain(&instance, "bin/claude", 0);
    instance.run("new --name a -- claude");
    assert_holds(&held(&instance, "a"), "script has run out");
}
