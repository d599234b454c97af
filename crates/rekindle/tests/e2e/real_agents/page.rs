//! The page, in a browser. Each of these makes an instance for one file of `crates/web/page/tests`.
//!
//! The browser is Chromium, unless `REKINDLE_TEST_BROWSER` is `firefox`.

use std::collections::BTreeMap;
use std::process::Command;

use rekindle_testkit::{Instance, in_private_network};
use serde_json::json;

use super::with_agents;

fn play(name: &str) {
    play_with(name, |playwright| playwright.arg(format!("/{name}.spec.ts")));
}

fn play_with(name: &str, choose: impl FnOnce(&mut Command) -> &mut Command) {
    let (instance, _model) = with_agents();
    instance.repository("project");
    instance.configure("");
    play_on(&instance, name, choose);
}

pub(super) fn play_on(
    instance: &Instance,
    name: &str,
    choose: impl FnOnce(&mut Command) -> &mut Command,
) {
    let env = BTreeMap::from_iter(instance.env.iter().map(|(name, it)| (name, it.to_str())));
    let given = json!({ "program": instance.program, "root": instance.path(""), "env": env });
    let mut playwright = Command::new("node_modules/.bin/playwright");
    playwright
        .args(["test", "--config", "tests", "--output"])
        .arg(format!("{}/page/{name}", env!("CARGO_TARGET_TMPDIR")))
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../web/page"))
        .env("REKINDLE_TEST_INSTANCE", given.to_string());
    let status = choose(&mut playwright).status();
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
fn prompts() {
    in_private_network(|| play("prompts"));
}

#[test]
fn connection() {
    in_private_network(|| play("connection"));
}

#[test]
fn delivery() {
    in_private_network(|| play("delivery"));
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
fn review() {
    in_private_network(|| play("review"));
}

#[test]
fn tasks() {
    in_private_network(|| play("tasks"));
}

#[test]
fn terminal() {
    in_private_network(|| play("terminal"));
}

/// The few tests, from any file, whose subject differs most between browsers.
#[test]
fn firefox() {
    in_private_network(|| {
        play_with("firefox", |playwright| {
            playwright.args(["--grep", "@firefox"]).env("REKINDLE_TEST_BROWSER", "firefox")
        });
    });
}
