//! Lifecycle, attention and the inbox.

use rekindle_testkit::{Fake, Instance, Run};
use serde_json::{Value, json};

use crate::{assert_holds, chat};

fn both_versions(test: impl Fn(&Instance)) {
    for hooks_only in [false, true] {
        let instance = Instance::default();
        Fake::install(
            &instance,
            "bin/claude",
            &[Run { hooks_only, ..Run::default() }, Run::default()],
        );
        instance.run("new --name a -- claude");
        test(&instance);
    }
}

#[test]
fn an_interrupted_turn_goes_idle_with_no_notification() {
    both_versions(|instance| {
        let turn = instance.call("prompt a @hang --wait").start();
        instance.run("wait a --until working");
        instance.run("keys a Esc");
        instance.run("wait a --until idle");
        assert_holds(&turn.finish().stderr, "was interrupted");
        assert_eq!(
            (instance.notifications().len(), instance.show("a")["attention"].take()),
            (0, "none".into())
        );
    });
}

#[test]
fn an_api_error_fails_the_turn_with_its_reason() {
    both_versions(|instance| {
        assert_eq!(
            instance.error(1, "prompt a @fail --wait")["message"],
            "the turn failed: out of order"
        );
        let pane = instance.show("a");
        assert_eq!(
            [&pane["process"], &pane["lifecycle"], &pane["attention"]],
            ["live", "failed", "error"]
        );
        instance.run("prompt a again --wait");
        assert_eq!(instance.notifications(), ["p1 failed: out of order", "p1 done: re: again"]);
    });
}

#[test]
fn a_decision_stays_until_it_is_answered() {
    both_versions(|instance| {
        assert_eq!(instance.call("prompt a @ask --wait").finish().status, 3);
        let pane = instance.json("seen a");
        assert_eq!(pane["attention"], "permission_required");
        let [decision] = &pane["decisions"].as_array().unwrap()[..] else { panic!("{pane}") };
        assert_eq!(
            json!([decision["id"], decision["prompt"], decision["options"]]),
            json!(["d1", "approve Bash: rm x", ["allow", "deny"]])
        );
        assert_eq!(instance.error(1, "prompt a yes")["code"], "blocked");
        instance.run("keys a y");
        assert_eq!(instance.json("wait a --until done")["decisions"], json!([]));
        assert_eq!(
            instance.notifications(),
            ["p1 blocked: approve Bash: rm x", "p1 done: removed"]
        );
    });
}

#[test]
fn the_inbox_is_ordered_by_urgency_and_unread_stays_unread() {
    let instance = Instance::default();
    Fake::plain(&instance, "bin/claude", 4);
    instance.run("new --name bad -- claude");
    instance.error(1, "prompt bad @fail --wait");
    chat(&instance, "good", "claude");
    assert_eq!(instance.run("notify 'Deploy finished' 'all green'"), "n3\n");
    let kinds = |line| {
        instance
            .json(line)
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["kind"].clone())
            .collect::<Vec<Value>>()
    };
    assert_eq!(kinds("inbox"), ["failed", "message", "done"]);

    instance.run("seen bad");
    instance.reboot();
    assert_eq!(
        (kinds("inbox"), kinds("inbox --all").len()),
        (vec!["message".into(), "done".into()], 3)
    );
    assert_eq!(instance.await_field("good", "/lifecycle", "idle")["attention"], "unread");
    instance.run("seen --all");
    assert_eq!(instance.run("inbox"), "Nothing needs you.\n");
}

#[test]
fn any_program_can_report_its_status_or_notify() {
    let instance = Instance::default();
    let script = r"rekindle notify from inside; printf '\033]777;notify;CI;green\007\033]7501;state=working\007'
        read go; printf '\033]7501;state=done\007\033]7501;state=idle\007'; cat";
    instance.call("new --name a -- sh -c").arg(script).succeed();
    instance.run("wait a --until working");
    instance.run("keys a Enter");
    instance.run("wait a --until idle");
    assert_eq!(instance.notifications(), ["p1 message: inside", "p1 message: green", "p1 done: "]);
}

#[test]
fn a_shell_is_a_shell_again_once_a_program_has_cleared_its_status() {
    let instance = Instance::default();
    instance.run("new --name s");
    instance.run(r#"prompt s "printf '\033]7501;state=idle\007\033]7501;state=clear\007\033]9;built\007%s' cl; echo eared""#);
    instance.await_text("s", "cleared");
    assert_eq!(instance.notifications(), ["p1 message: built"]);
    instance.run("prompt s true");
}

#[test]
fn text_from_a_pane_cannot_smuggle_escape_sequences_into_the_inbox() {
    let instance = Instance::default();
    instance.call("notify").arg("a\x1b]0;owned\x07b").arg("c\u{9b}2J").succeed();
    assert!(!instance.run("inbox").contains(['\x1b', '\x07', '\u{9b}']));
}
