//! `up`.

use rekindle_testkit::{Fake, Instance};
use serde_json::json;

use super::layout::tabs;
use crate::assert_holds;

const FILE: &str = r#"
name = "shop"

[[tab]]
name = "code"
pane = [
  { name = "coder", agent = "claude", flags = ["--model", "m"], prompt = "begin" },
  { cwd = "src" },
  { name = "tests", command = "echo $PWD; exec cat", split = "down", beside = "coder" },
]

[[tab]]
arrange = "rows"
pane = [{ command = ["sleep", "600"], restart = true }, {}]
"#;

#[test]
fn it_starts_nothing_twice_and_only_what_is_missing() {
    let instance = Instance::default();
    let claude = Fake::plain(&instance, "bin/claude", 2);
    instance.directory("project/src");
    instance.write("project/rekindle-up.toml", FILE);
    instance.run("server start");
    for run in [(); 2].map(|()| instance.call("up").start()) {
        assert_eq!(run.finish().stdout, "w1\n");
    }
    assert_eq!(tabs(&instance), ["t1 code w1 (p1 / p3) | p2", "t2 - w1 p4 / p5"]);
    assert_eq!(claude.invocation(0).own_args(), ["--model", "m", " begin"]);
    assert_eq!(instance.show("p2")["cwd"], instance.expand("~/project/src"));
    assert_eq!(instance.show("p4")["restart"], true);

    instance.run("rename coder renamed");
    instance.run("workspace rename shop store");
    instance.run("close tests");
    instance.run("tab close t2");
    instance.reboot();
    assert_eq!(instance.run("up ~/project/rekindle-up.toml"), "w1\n");
    assert_eq!(tabs(&instance), ["t1 code w1 (p1 / p6) | p2", "t3 - w1 p7 / p8"]);
}

#[test]
fn a_mistake_is_named_before_anything_starts() {
    let instance = Instance::default();
    for (status, old, new, words) in [
        (2, "restart", "restrat", "line 14: unknown field `restrat`"),
        (2, r#"beside = "coder""#, r#"beside = "tests""#, "tab 1, pane 3: `beside` names no"),
        (2, r#""tests""#, r#""coder""#, "another pane has its name"),
        (1, "src", "nowhere", "nowhere"),
    ] {
        instance.write("project/rekindle-up.toml", FILE.replace(old, new));
        assert_holds(instance.error(status, "up")["message"].as_str().unwrap(), words);
    }
    assert_eq!(instance.json("ls"), json!([]));
}

#[test]
fn a_file_can_be_edited_and_used_in_two_projects() {
    let instance = Instance::default();
    let file = |first: &str| {
        format!("[[tab]]\npane = [{first} {{ command = 'sleep 600' }}, {{ name = 'a' }}]")
    };
    instance.write("project/rekindle-up.toml", file(""));
    instance.run("up");
    instance.write("project/rekindle-up.toml", file("{ command = 'cat' },"));
    let ids =
        Vec::from_iter(instance.json("up").as_array().unwrap().iter().map(|it| it["id"].clone()));
    assert_eq!(ids, ["p3", "p1", "p2"]);
    instance.write("shop/rekindle-up.toml", file(""));
    assert_eq!(instance.json("up ~/shop/rekindle-up.toml")[1]["name"], "shop-a");
}
