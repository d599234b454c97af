//! Commands that are given several panes, or that choose among them.

use rekindle_testkit::{Fake, Instance};
use serde_json::{Value, json};

use crate::assert_holds;

/// With Claude Code in the pane `a`, and Codex in `fix`.
fn with_two_agents() -> (Instance, [Fake; 2]) {
    let instance = Instance::default();
    let agents = [("a", "claude"), ("fix", "codex")].map(|(name, agent)| {
        let fake = Fake::plain(&instance, &format!("bin/{agent}"), 1);
        instance.run(&format!("new --name {name} -- {agent}"));
        fake
    });
    (instance, agents)
}

/// The command's status, and each pane's.
fn statuses(instance: &Instance, line: &str) -> (i32, Value) {
    let finished = instance.call(&format!("--json {line}")).finish();
    let reports = finished.stdout.lines().map(|it| serde_json::from_str::<Value>(it).unwrap());
    let each = reports.map(|it| (it["name"].as_str().unwrap().to_owned(), it["status"].clone()));
    (finished.status, Value::Object(each.collect()))
}

#[test]
fn each_pane_is_prompted_once_and_none_by_a_word_of_the_text() {
    let (instance, agents) = with_two_agents();
    instance.run("new --name shell");
    for (status, line) in [
        (2, "prompt a fix shell"),
        (2, "prompt a fix the bug"),
        (2, "prompt a fix typo 'the bug'"),
        (1, "prompt a typo --text yes"),
        (1, "prompt a shell 'the bug' --wait"),
    ] {
        instance.error(status, line);
    }
    let said = instance.run("prompt a fix p1 'the bug' --wait");
    for name in ["a", "fix"] {
        assert_holds(&said, &format!("{name}: done\n│ re: the bug\n"));
    }
    assert_eq!(agents.map(|it| it.prompts()), [["the bug"], ["the bug"]]);
}

#[test]
fn mixed_results_are_told_apart_and_filtered() {
    let (instance, _) = with_two_agents();
    instance.run("wait a fix --until idle");
    let now = instance.request(r#"{"v":1,"method":"events.follow"}"#)["result"]["cursor"].take();
    instance.run("prompt a hello --wait");
    assert_eq!(statuses(&instance, "prompt fix --text @ask --wait"), (3, json!({ "fix": 3 })));

    let waited = statuses(&instance, "wait a fix --until done --timeout 0");
    assert_eq!(waited, (124, json!({ "a": 0, "fix": 124 })));
    assert_eq!(instance.run("wait --any a fix --until blocked"), "fix\n");
    assert_eq!(statuses(&instance, "prompt a fix 'go on'"), (1, json!({ "a": 0, "fix": 1 })));

    assert_eq!(instance.run("ls -q --state blocked,failed"), "p2\n");
    assert_eq!(instance.run("ls -q --agent claude,codex --workspace project --pane 'f*'"), "p2\n");
    assert_eq!(instance.run("ls --task '*'"), "No pane matches.\n");
    let since = format!("events --since {}", now.as_str().unwrap());
    let first = |filter: &str| instance.call(&format!("{since} {filter}")).start().next_line();
    assert_holds(&first("--state blocked"), "pane.updated p2 live blocked");
    assert_holds(&first("--type 'notification.*' --agent codex"), "notification.created p2");

    assert_eq!(instance.error(1, "close a typo")["code"], "unknown_pane");
    assert_eq!(statuses(&instance, "close a fix"), (0, json!({ "a": 0, "fix": 0 })));
    assert_eq!(instance.json("ls"), json!([]));
}
