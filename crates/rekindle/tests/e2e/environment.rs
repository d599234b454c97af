//! Which variables an agent gets, at its launch and when it returns.

use std::path::Path;

use rekindle_testkit::{Fake, Instance, Run, Signal, signal};

use crate::{assert_holds, chat, conversation, held};

fn is_on_disk(path: &Path, secret: &str) -> bool {
    match std::fs::read_dir(path) {
        Ok(entries) => entries
            .flatten()
            .any(|entry| entry.file_name() != "bin" && is_on_disk(&entry.path(), secret)),
        Err(_) => {
            String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).contains(secret)
        }
    }
}

#[test]
fn an_agent_returns_under_the_account_that_it_had() {
    let mut instance = Instance::default();
    let claude = Fake::plain(&instance, "bin/claude", 2);
    instance.set("CLAUDE_CONFIG_DIR", instance.path("account-a"));
    let id = chat(&instance, "a", "claude");

    instance.set("CLAUDE_CONFIG_DIR", instance.path("account-b"));
    instance.write(
        "home/.profile",
        "export CLAUDE_CONFIG_DIR=/account-c FROM_PROFILE=yes; echo welcome",
    );
    instance.reboot();
    let resumed = claude.invocation(1);
    assert_eq!(resumed.own_args(), ["--resume", &id]);
    assert_eq!(Path::new(&resumed.env["CLAUDE_CONFIG_DIR"]), instance.path("account-a"));
    assert_eq!(resumed.env["FROM_PROFILE"], "yes");
}

#[test]
fn a_missing_credential_is_named_and_resume_takes_it_from_the_caller() {
    const KEY: &str = "dummy-key-1234";
    let mut instance = Instance::default();
    let claude = Fake::plain(&instance, "bin/claude", 4);
    instance.run("server start");
    instance
        .call("new --name a -- claude")
        .env("CLAUDE_SECURESTORAGE_CONFIG_DIR", "/work")
        .env("ANTHROPIC_API_KEY", KEY)
        .succeed();
    instance.run("prompt a hello --wait");

    instance.set("CLAUDE_CONFIG_DIR", "/another-account");
    instance.reboot();
    assert_holds(&held(&instance, "a"), "ANTHROPIC_API_KEY was set at launch");
    assert_eq!(
        (instance.error(1, "resume a")["code"].take(), claude.invocations().len()),
        ("launch_failed".into(), 1)
    );
    instance.call("resume a").env("ANTHROPIC_API_KEY", KEY).succeed();
    let env = claude.invocation(1).env;
    assert_eq!(
        (env["CLAUDE_SECURESTORAGE_CONFIG_DIR"].as_str(), env["ANTHROPIC_API_KEY"].as_str()),
        ("/work", KEY)
    );
    assert!(!env.contains_key("CLAUDE_CONFIG_DIR"));
    assert!(
        is_on_disk(&instance.path("rekindle"), "ANTHROPIC_API_KEY")
            && !is_on_disk(&instance.path("rekindle"), KEY)
    );

    let profile = instance.write("home/.profile", format!("export ANTHROPIC_API_KEY={KEY}"));
    instance.reboot();
    assert_eq!(claude.invocation(2).env["ANTHROPIC_API_KEY"], KEY, "the login shell has it");

    std::fs::remove_file(profile).unwrap();
    instance.reboot();
    held(&instance, "a");
    instance.run("resume a --force");
    assert!(!claude.invocation(3).env.contains_key("ANTHROPIC_API_KEY"));
}

#[test]
fn one_panes_credential_never_stands_in_for_anothers() {
    let instance = Instance::default();
    let claude = Fake::plain(&instance, "bin/claude", 4);
    for (name, key) in [("a", "work"), ("b", "personal")] {
        instance
            .call(&format!("new --name {name} -- claude"))
            .env("ANTHROPIC_API_KEY", key)
            .succeed();
        instance.run(&format!("prompt {name} hello --wait"));
    }
    signal(&instance.show("b")["keeper_pid"], Signal::KILL);
    assert_eq!(claude.invocation(2).env["ANTHROPIC_API_KEY"], "personal");

    instance.power_off();
    instance.call("ls").env("ANTHROPIC_API_KEY", "from direnv").succeed();
    assert_holds(&held(&instance, "a"), "ANTHROPIC_API_KEY was set at launch");
}

#[test]
fn a_secret_in_a_flag_reaches_the_agent_and_not_the_disk() {
    let instance = Instance::default();
    let codex = Fake::plain(&instance, "bin/codex", 1);
    chat(&instance, "a", "codex -c provider.bearer_token=hunter2");
    assert_eq!(codex.invocation(0).own_args(), ["-c", "provider.bearer_token=hunter2"]);
    assert!(!is_on_disk(&instance.path("rekindle"), "hunter2"));
    instance.reboot();
    assert_holds(&held(&instance, "a"), "held a secret");
}

#[test]
fn an_agents_markers_never_reach_a_pane() {
    const MARKERS: [&str; 4] =
        ["CLAUDECODE", "CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID"];
    let mut instance = Instance::default();
    MARKERS.iter().for_each(|name| instance.set(name, "1"));
    instance.set("KEPT", "yes");
    let claude = Fake::plain(&instance, "bin/claude", 2);
    chat(&instance, "a", "claude");
    instance.reboot();
    for env in [0, 1].map(|index| claude.invocation(index).env) {
        assert_eq!(MARKERS.iter().find(|name| env.contains_key(**name)), None);
        assert_eq!((env["KEPT"].as_str(), env["REKINDLE_PANE"].as_str()), ("yes", "p1"));
    }
}

#[test]
fn a_turn_that_leaves_no_transcript_raises_a_warning() {
    let instance = Instance::default();
    Fake::install(&instance, "bin/claude", &[Run { saves_nothing: true, ..Run::default() }]);
    let id = chat(&instance, "a", "claude");
    assert_holds(
        instance.await_field("a", "/attention", "warning")["message"].as_str().unwrap(),
        "saved no transcript",
    );
    assert_eq!(conversation(&instance, "a"), id);
}

#[test]
fn a_variable_that_the_login_shell_lacks_is_named_and_never_stored() {
    let instance = Instance::default();
    Fake::plain(&instance, "bin/claude", 2);
    instance.run("server start");
    instance.call("new --name a -- claude").env("DATABASE", "hunter2").succeed();
    instance.run("prompt a hello --wait");
    let report = instance.run("doctor");
    assert_holds(&report, "the login shell lacks DATABASE");
    assert!(!report.contains("Every pane") && !is_on_disk(&instance.path("rekindle"), "hunter2"));

    instance.reboot();
    assert_eq!(
        instance.await_field("a", "/lifecycle", "idle")["message"],
        "DATABASE is missing · re: hello"
    );
    instance.run("prompt a again --wait");
    assert_eq!(instance.show("a")["message"], "re: again");
}

#[test]
fn a_directory_that_direnv_allows_gets_its_environment_again() {
    let instance = Instance::default();
    let claude = Fake::plain(&instance, "bin/claude", 2);
    instance.write("project/.envrc", "export ANTHROPIC_API_KEY=hunter2 DATABASE=db\n");
    instance.run("server start");
    instance.run(
        "new --name shell -- sh -c 'direnv allow && direnv exec . rekindle new --name a -- claude'",
    );
    instance.await_field("shell", "/process", "exited");
    instance.run("prompt a hello --wait");
    assert_holds(&instance.run("doctor"), "Every pane would survive");

    instance.reboot();
    let variables = claude.invocation(1).env;
    assert_eq!([&variables["ANTHROPIC_API_KEY"], &variables["DATABASE"]], ["hunter2", "db"]);

    instance.write("project/.envrc", "export ANTHROPIC_API_KEY=changed\n");
    instance.reboot();
    assert_holds(&held(&instance, "a"), "ANTHROPIC_API_KEY");
}
