//! `[[on]]`.

use rekindle_testkit::{Fake, Gate, Instance, eventually, is_running, until};
use serde_json::Value;

use crate::{assert_holds, chat};

fn events(instance: &Instance, file: &str, count: usize) -> Vec<Value> {
    eventually(&format!("{file} has {count} events"), || {
        let all: Vec<Value> =
            instance.read(file)?.lines().map_while(|it| serde_json::from_str(it).ok()).collect();
        (all.len() >= count).then_some(all)
    })
}

#[test]
fn each_matching_event_runs_it_once_also_those_from_while_the_server_was_dead() {
    let instance = Instance::default();
    instance.configure(
        r#"
        [[on]]
        event = "pane.*"
        pane = "a"
        state = "done"
        command = 'cat >>"$HOME/done"'

        [[on]]
        event = "notification.created"
        kind = "message"
        command = ["sh", "-c", 'cat >>"$HOME/$REKINDLE_EVENT_PANE"']
        "#,
    );
    Fake::plain(&instance, "bin/claude", 2);
    chat(&instance, "a", "claude");
    chat(&instance, "b", "claude");
    instance.run("seen a");
    let hostile = "$(touch owned) '; touch owned";
    instance.call("notify --pane a").arg(hostile).succeed();
    assert_eq!(events(&instance, "home/p1", 1)[0]["notification"]["title"], hostile);

    let gate = Gate::new(instance.path("gate"));
    instance.run("prompt a '@gate ~/gate'");
    instance.run("server restart");
    instance.kill_server();
    gate.open("unseen");
    instance.run("prompt a last --wait");
    let said =
        events(&instance, "home/done", 3).into_iter().map(|it| it["state"]["message"].clone());
    assert_eq!(Vec::from_iter(said), ["re: hello", "unseen", "re: last"]);
    assert_eq!(instance.read("home/p2"), None);
}

#[test]
fn a_slow_or_failing_one_is_ended_and_logged_and_holds_up_no_other() {
    let instance = Instance::default();
    instance.run("server start");
    let entry = |rest: &str| format!("[[on]]\nevent = 'notification.created'\n{rest}\n");
    let entries = [
        "command = 'exec sleep 600'\ntimeout = 600",
        "command = 'sleep 600 & echo $! >\"$HOME/pid\"; wait'\ntimeout = 1",
        "command = 'echo broken >&2; exit 3'",
        "command = 'cat >>\"$HOME/seen\"'",
    ];
    instance.configure(&entries.map(entry).concat());
    until("the entries are in force", || {
        instance.run("notify again");
        instance.read("home/seen").is_some_and(|it| it.lines().count() >= 2)
    });
    let pid: Value =
        eventually("it has started", || instance.read("home/pid")?.trim().parse().ok());
    until("what it started is ended too", || !is_running(&pid));
    until("it is logged", || instance.run("doctor --log").contains("it took too long"));
    assert_holds(&instance.run("doctor --log"), "exit status: 3 broken");

    instance.configure(&entry("command = 'true'\nstat = 'done'"));
    assert_holds(
        &instance.json("server status")["problems"].to_string(),
        "line 4: unknown field `stat`",
    );
}
