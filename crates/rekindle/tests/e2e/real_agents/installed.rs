//! An installed program, in an ordinary user's hands. `scripts/try-installs` runs these.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use rekindle_testkit::{Instance, MockModel, in_private_network};
use serde_json::{Value, json};

use super::{CLAUDE, with_agents};
use crate::assert_holds;
use crate::tui::{chord, open};

const NOBODY: u32 = 65534;
const PAGE: &str = "http://127.0.0.1:7341";

#[test]
#[ignore = "it needs an installed program"]
fn brings_agents_back() {
    in_private_network(|| {
        let (mut instance, model) = with_agents();
        use_as_ordinary_user(&mut instance, given("INSTALLED"));
        let terminal = open(&instance);
        terminal.type_text(&format!("{CLAUDE}\r"));
        instance.run("wait p1 --until idle");
        instance.run("task new fix --agent codex --prompt '%say the first answer'");
        instance.run("prompt p1 '%say the first answer' --wait");
        instance.run("wait fix --until done");
        let token = pair(&instance);
        chord(&terminal, "d");

        instance.reboot();
        ["p1", "fix"].into_iter().for_each(|pane| assert_goes_on(&instance, &model, pane));
        assert_holds(&curl(&["/"]), "<title>Rekindle");
        assert_eq!(call(&token, "pane.list", json!({})).as_array().unwrap().len(), 2);
    });
}

#[test]
#[ignore = "it needs an installed program, and a build of the first release"]
fn takes_over_from_the_first_release() {
    in_private_network(|| {
        let (mut instance, model) = with_agents();
        let place = instance.path("opt-rekindle");
        install(&given("RELEASED"), &place);
        use_as_ordinary_user(&mut instance, place.clone());
        instance.run(&format!("new --name asker -- {CLAUDE}"));
        instance.run("new --name shell");
        instance.enter("shell", "pi");
        instance.run("wait shell --until idle");
        instance.run("task new fix --agent codex --prompt '%say the first answer'");
        for pane in ["asker", "shell"] {
            instance.run(&format!("prompt {pane} '%say the first answer' --wait"));
        }
        instance.run("wait fix --until done");
        assert_eq!(instance.call("prompt asker '%run touch allowed' --wait").finish().status, 3);
        let token = pair(&instance);
        let panes = ["asker", "shell", "fix"];
        let agents = |it: &Instance| panes.map(|pane| it.show(pane)["agent"]["pid"].take());
        let (before, news) = (agents(&instance), instance.notifications());

        install(&given("INSTALLED"), &place);
        instance.run("server restart");
        assert_eq!((agents(&instance), instance.notifications()), (before, news));
        call(&token, "pane.answer", json!({ "pane": "asker", "choice": "allow" }));
        instance.run("wait asker --until done");
        assert!(instance.path("project/allowed").exists());
        panes.into_iter().for_each(|pane| assert_goes_on(&instance, &model, pane));

        instance.reboot();
        panes.into_iter().for_each(|pane| assert_goes_on(&instance, &model, pane));
        instance.write("rekindle/state/worktrees/project/fix/made.txt", "made\n");
        call(&token, "task.merge", json!({ "task": "fix", "commit": "Make a file" }));
        assert_eq!(instance.read("project/made.txt").unwrap(), "made\n");
    });
}

fn given(variable: &str) -> PathBuf {
    std::env::var_os(variable).unwrap_or_else(|| panic!("{variable} names no program")).into()
}

/// By a rename, as a package manager does.
fn install(program: &Path, place: &Path) {
    fs::copy(program, place.with_extension("new")).unwrap();
    fs::rename(place.with_extension("new"), place).unwrap();
}

/// Anyone but root is an ordinary user already, and cannot give files away.
fn use_as_ordinary_user(instance: &mut Instance, program: PathBuf) {
    instance.repository("project");
    fs::remove_file(instance.path("bin/rekindle")).unwrap();
    std::os::unix::fs::symlink(&program, instance.path("bin/rekindle")).unwrap();
    let mut chown = Command::new("chown");
    let is_given = chown.arg("-Rh").arg(NOBODY.to_string()).arg(instance.path("")).output();
    instance.user = is_given.unwrap().status.success().then_some(NOBODY);
    instance.program = program;
}

/// The model gets a new prompt together with the conversation's first answer.
fn assert_goes_on(instance: &Instance, model: &MockModel, pane: &str) {
    let prompt = format!("again-{}", fastrand::u64(..));
    instance.run(&format!("prompt {pane} {prompt} --wait"));
    assert_holds(&model.request_with(&prompt).to_string(), "the first answer");
}

fn pair(instance: &Instance) -> String {
    let pairing = json!({ "code": instance.json("web")["code"], "name": "phone" });
    let reply = curl(&["/api/pair", "--json", &pairing.to_string()]);
    serde_json::from_str::<Value>(&reply).unwrap()["result"]["token"].as_str().unwrap().to_owned()
}

#[track_caller]
fn call(token: &str, method: &str, params: Value) -> Value {
    let (route, params) = (format!("/api/call/{method}"), params.to_string());
    let reply = curl(&[&route, "--oauth2-bearer", token, "--json", &params]);
    let mut reply: Value = serde_json::from_str(&reply).unwrap();
    assert_eq!(reply["error"], Value::Null);
    reply["result"].take()
}

/// The first word is the route.
fn curl(words: &[&str]) -> String {
    let mut curl = Command::new("curl");
    curl.env_clear().args(["--compressed", "--header", &format!("Origin: {PAGE}")]);
    let output = curl.arg(format!("{PAGE}{}", words[0])).args(&words[1..]).output().unwrap();
    String::from_utf8(output.stdout).unwrap()
}
