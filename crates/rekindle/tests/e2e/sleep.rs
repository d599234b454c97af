//! Agents that sleep, and what wakes them.

use rekindle_testkit::{Fake, Gate, Hangup, Instance, Run, Signal, is_running, signal, until};
use serde_json::{Value, json};

use crate::{assert_holds, chat, conversation, held, type_agent};

#[track_caller]
fn why_awake(instance: &Instance, pane: &str) -> String {
    let error = instance.error(1, &format!("sleep {pane}"));
    assert_eq!(error["code"], "stays_awake");
    let explained = instance.json(&format!("explain {pane}"))["stays_awake"].take();
    assert_holds(error["message"].as_str().unwrap(), explained.as_str().unwrap());
    explained.as_str().unwrap().to_owned()
}

#[test]
fn it_keeps_its_pane_through_a_reboot_and_wakes_for_a_prompt() {
    let instance = Instance::default();
    let stubborn = Run { on_hangup: Hangup::Ignore, ..Run::default() };
    let claude = Fake::install(&instance, "bin/claude", &[stubborn, Run::default()]);
    let id = chat(&instance, "a", "claude --model opus");
    let before = instance.show("a");
    assert!(before["memory"].as_u64().unwrap() > 100_000);

    instance.run("sleep a");
    assert!(!is_running(&before["agent"]["pid"]));
    for _ in ["before a reboot", "after it"] {
        let pane = instance.await_field("a", "/process", "live");
        let shown =
            ["/asleep", "/lifecycle", "/attention", "/agent/pid"].map(|it| pane.pointer(it));
        assert_eq!(json!(shown), json!([true, "done", "unread", null]));
        assert_holds(&instance.run("read a"), "re: hello");
        assert_holds(&instance.run("chat a"), "re: hello");
        assert_holds(&instance.run("ls"), "asleep");
        instance.reboot();
    }
    assert_eq!(claude.invocations().len(), 1);

    assert_eq!(instance.run("prompt a again --wait"), "re: again\n");
    assert_eq!(claude.commands()[1], ["--resume", &id, "--model", "opus"]);
    assert_eq!((conversation(&instance, "a"), instance.notifications().len()), (id, 2));
}

#[test]
fn a_key_wakes_it_with_no_server_and_all_that_was_typed_arrives_once() {
    let instance = Instance::default();
    let gate = Gate::new(instance.path("gate"));
    let slow = Run { gate: Some(gate.path().into()), ..Run::default() };
    let claude = Fake::install(&instance, "bin/claude", &[Run::default(), slow]);
    chat(&instance, "a", "claude");
    instance.run("sleep a");

    let terminal = instance.call("attach a").in_terminal(80, 24);
    terminal.await_text("re: hello");
    terminal.type_text("\x1b[O\x1b[I");
    terminal.resize(70, 20);
    instance.await_field("a", "/size/cols", 70);
    assert_eq!(instance.show("a")["asleep"], true, "looking has woken it");

    instance.kill_server();
    terminal.type_text("typed ");
    claude.invocation(1);
    terminal.type_text("meanwhile\r");
    gate.open("");
    terminal.await_text("re: typed meanwhile");
    instance.run("prompt a last --wait");
    assert_eq!(claude.prompts(), ["hello", "typed meanwhile", "last"]);
}

#[test]
fn a_full_screen_is_not_cut_by_a_narrower_viewer_until_it_wakes() {
    let instance = Instance::default();
    Fake::plain(&instance, "bin/claude", 2);
    chat(&instance, "a", "claude");
    let draw = "@tool printf '\\033[?1049h%090d\\n' 42 >/dev/tty";
    instance.call("prompt a --wait").arg(draw).succeed();
    instance.run("sleep a");
    let terminal = instance.call("attach a").in_terminal(60, 20);
    instance.await_field("a", "/size/cols", 60);
    assert_holds(&instance.run("read a"), "0042");
    instance.run("prompt a '@tool stty size </dev/tty >size' --wait");
    assert_holds(&instance.read("project/size").unwrap(), " 60");
    drop(terminal);
}

#[test]
fn in_a_shell_it_keeps_its_credentials_and_its_place_in_the_command_line() {
    let instance = Instance::default();
    let gate = Gate::new(instance.path("gate"));
    let slow = Run { gate: Some(gate.path().into()), ..Run::default() };
    let claude = Fake::install(&instance, "bin/claude", &[Run::default(), slow]);
    instance.run("new --name a -- bash");
    let id = type_agent(&instance, "a", "ANTHROPIC_API_KEY=inline claude; touch afterwards");
    instance.run("sleep a");
    let waking = instance.call("wake a").start();
    assert_eq!(claude.invocation(1).env["ANTHROPIC_API_KEY"], "inline");
    instance.run("send a 'as it wakes\r'");
    assert!(!instance.run("read a").contains("as it wakes"), "the terminal has echoed it");
    gate.open("");
    assert_eq!(waking.finish().status, 0);
    instance.await_text("a", "re: as it wakes");
    assert_eq!((conversation(&instance, "a"), instance.read("project/afterwards")), (id, None));
    instance.run("prompt a /exit");
    until("the shell goes on", || instance.read("project/afterwards").is_some());
}

#[test]
fn in_a_shell_it_sleeps_through_a_reboot_and_outlasts_its_launcher() {
    let instance = Instance::default();
    let claude = Fake::plain(&instance, "bin/claude", 3);
    instance.run("new --name a -- bash");
    let id = type_agent(&instance, "a", "claude");
    instance.run("sleep a");
    instance.reboot();
    instance.run("send a 'by keys\r'");
    until("it has the keys", || claude.prompts() == ["hello", "by keys"]);
    instance.await_field("a", "/lifecycle", "done");

    let stat = instance.read(&format!("/proc/{}/stat", instance.show("a")["agent"]["pid"]));
    let launcher: Value = stat.unwrap().split(' ').nth(3).unwrap().parse().unwrap();
    instance.run("sleep a");
    signal(&launcher, Signal::KILL);
    assert_holds(&held(&instance, "a"), "was ended in its sleep");
    instance.run("resume a");
    assert_eq!((conversation(&instance, "a"), claude.invocations().len()), (id, 3));
}

#[test]
fn what_was_typed_outlasts_a_failed_wake_and_is_not_submitted() {
    let instance = Instance::default();
    let claude = Fake::plain(&instance, "bin/claude", 2);
    let (here, away) = (instance.directory("here"), instance.path("away"));
    instance.run("new --name a --cwd ~/here -- claude");
    instance.run("prompt a hello --wait");
    instance.run("sleep a");
    std::fs::rename(&here, &away).unwrap();
    instance.run("send a 'kept text\r'");
    assert_holds(&held(&instance, "a"), "is gone");
    std::fs::rename(&away, &here).unwrap();
    until("it has resumed, and has the text", || claude.pastes() == ["hello", "kept text"]);
    assert_eq!(claude.prompts(), ["hello"]);
}

#[test]
fn it_stays_awake_and_says_why() {
    let instance = Instance::default();
    let forgetful = Run { saves_nothing: true, ..Run::default() };
    let runs = [Run::default(), Run::default(), forgetful];
    Fake::install(&instance, "bin/claude", &runs);
    chat(&instance, "a", "claude");
    instance.run("prompt a @hang");
    assert_eq!(why_awake(&instance, "a"), "it has a turn under way");
    instance.run("interrupt a");
    instance.run("prompt a again --wait");
    instance.run("send a half");
    assert_eq!(why_awake(&instance, "a"), "its input box holds a draft");

    chat(&instance, "b", "claude --remote-control");
    assert_holds(&why_awake(&instance, "b"), "--remote-control");
    chat(&instance, "c", "claude");
    assert_holds(&why_awake(&instance, "c"), "it would not resume by itself");
    let report = instance.run("sleep --idle");
    assert_eq!(report.matches(": awake").count(), 3, "{report}");
}

#[test]
fn sleep_after_takes_effect_at_once_and_a_queued_prompt_wakes_it() {
    let instance = Instance::default();
    let claude = Fake::plain(&instance, "bin/claude", 2);
    chat(&instance, "a", "claude");
    instance.configure("sleep_after = \"1s\"");
    instance.await_field("a", "/asleep", true);
    instance.run("prompt a again --queue");
    until("it has the prompt", || claude.prompts() == ["hello", "again"]);
    instance.await_field("a", "/asleep", true);
    assert_eq!(instance.notifications().len(), 2);
}
