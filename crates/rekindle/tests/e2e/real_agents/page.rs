//! The page, in Chromium. Each of these makes an instance for one file of `crates/web/page/tests`.

use std::collections::BTreeMap;
use std::process::Command;

use rekindle_testkit::in_private_network;
use serde_json::json;

use super::with_agents;

fn play(name: &str) {
    let (instance, _model) = with_agents();
    instance.repository("project");
    instance.configure("");
    let env = BTreeMap::from_iter(instance.env.iter().map(|(name, it)| (name, it.to_str())));
    let given = json!({ "program": instance.program, "root": instance.path(""), "env": env });
    let status = Command::new("node_modules/.bin/playwright")
        .args(["test", "--config", "tests", &format!("/{name}.spec.ts"), "--output"])
        .arg(format!("{}/page/{name}", env!("CARGO_TARGET_TMPDIR")))
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../web/page"))
        .env("REKINDLE_TEST_INSTANCE", given.to_string())
        .status();
    assert!(status.expect("Playwright is installed by scripts/test").success());
}

#[test]
fn access() {
    in_private_network(|| play("access"));
}

#[test]
fn agents() {
    in_private_network(|| play("agents"));
}

#[test]
fn chat() {
    in_private_network(|| play("chat"));
}

#[test]
fn decision() {
    in_private_network(|| play("decision"));
}

#[test]
fn push() {
    in_private_network(|| play("push"));
}

#[test]
fn terminal() {
    in_private_network(|| play("terminal"));
}

#[test]
#[ignore = "it rewrites a file in docs"]
fn screenshot() {
    in_private_network(|| play("screenshot"));
}
