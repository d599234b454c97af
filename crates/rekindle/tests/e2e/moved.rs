//! Directories by their names, and executables and directories that have moved.

use std::fs;
use std::os::unix::fs::symlink;

use rekindle_testkit::{Fake, Instance, eventually};
use serde_json::Value;

use crate::{assert_holds, chat, conversation, held};

fn likely(instance: &Instance) -> String {
    eventually("it is looked for", || {
        instance.show("a")["missing"]["likely"].as_str().map(str::to_owned)
    })
}

#[test]
fn a_new_executable_is_offered_taken_only_when_asked_and_remembered() {
    let instance = Instance::default();
    Fake::plain(&instance, "versions/1/bin/claude", 1);
    let path = instance.expand("~/versions/1/bin:/usr/bin:/bin");
    instance.call("new --name a -- claude --model m").env("PATH", path).succeed();
    instance.run("prompt a hello --wait");
    let id = conversation(&instance, "a");
    instance.power_off();
    fs::remove_dir_all(instance.path("versions/1")).unwrap();
    let new = Fake::plain(&instance, "versions/2/bin/claude", 2);
    instance.run("server start");
    assert_eq!(likely(&instance), new.path.to_str().unwrap());
    assert_holds(&held(&instance, "a"), new.path.to_str().unwrap());
    assert_holds(
        &instance.run("ls"),
        &instance.expand("resume p1 --program ~/versions/2/bin/claude"),
    );

    for (program, cause) in [("/bin/cat", "is not claude"), ("~/none", "there is no program")] {
        assert_holds(
            &instance.error(1, &format!("resume a --program {program}")).to_string(),
            cause,
        );
    }
    assert_eq!(new.invocations().len(), 0);
    instance.run("resume a --program ../versions/2/bin/claude");
    instance.reboot();
    let resumed = new.invocation(1);
    assert_eq!(resumed.own_args(), ["--resume", &id, "--model", "m"]);
    assert_holds(&resumed.env["PATH"], &instance.expand("~/versions/2/bin:/usr/bin"));
}

#[test]
fn a_renamed_directory_is_found_and_the_tui_resumes_there() {
    let instance = Instance::default();
    let claude = Fake::plain(&instance, "bin/claude", 2);
    instance.directory("code/old/api");
    instance.directory("code/another/api");
    instance.run("new --name a --cwd ~/code/old/api -- claude");
    instance.run("prompt a hello --wait");
    instance.power_off();
    fs::rename(instance.path("code/old"), instance.path("code/new")).unwrap();
    instance.run("server start");
    assert_eq!(likely(&instance), instance.expand("~/code/new/api"));
    assert_holds(&instance.error(1, "resume a --cwd none").to_string(), "there is no directory");

    let terminal = instance.call("attach a").in_terminal(100, 30);
    terminal.await_text("is gone");
    terminal.type_text("\x02r");
    terminal.await_text("Where is its directory now?");
    terminal.type_text("\r");
    assert_eq!(claude.invocation(1).cwd, instance.path("code/new/api"));
    assert_eq!(instance.await_field("a", "/process", "live")["missing"], Value::Null);
}

#[test]
fn a_symlink_stays_one_for_a_shell_and_for_an_agent() {
    let mut instance = Instance::default();
    instance.set("SHELL", "/bin/bash");
    let claude = Fake::plain(&instance, "bin/claude", 2);
    symlink(instance.directory("store/real"), instance.path("short")).unwrap();
    let short = instance.expand("~/short");
    instance.run("new --name shell");
    instance.enter("shell", "cd ~/short");
    instance.await_field("shell", "/cwd", short.as_str());
    instance.call("new --name a -- claude").within(&short).env("PWD", &short).succeed();
    instance.run("prompt a hello --wait");

    instance.reboot();
    assert_eq!(claude.invocation(1).env["PWD"], short);
    instance.await_field("shell", "/process", "live");
    instance.enter("shell", "echo in $PWD.");
    instance.await_text("shell", &format!("in {short}."));
    assert_eq!(instance.show("a")["cwd"], short);
}

#[test]
fn no_pid_of_the_last_boot_is_shown() {
    let instance = Instance::default();
    Fake::plain(&instance, "bin/claude", 2);
    chat(&instance, "a", "claude");
    let before = instance.show("a");
    let login = rekindle_testkit::Gate::new(instance.path("login"));
    instance.write("home/.profile", instance.expand("cat ~/login\n"));
    instance.reboot();
    let waiting = instance.show("a");
    assert_eq!(
        [&waiting["pid"], &waiting["keeper_pid"], &waiting["agent"]["pid"]],
        [&Value::Null; 3]
    );
    login.open("");
    let back = instance.await_field("a", "/lifecycle", "idle");
    assert_eq!(back["message"], before["message"]);
}

#[test]
fn a_directory_that_an_agent_misspells_moves_nothing() {
    use std::os::unix::ffi::OsStrExt;

    let instance = Instance::default();
    let directory = instance.directory(std::ffi::OsStr::from_bytes(b"caf\xe9"));
    instance.write_program("bin/claude", "#!/bin/sh\nexec cat");
    instance.call("new --name a --cwd").arg(&directory).arg("claude").succeed();
    let before = instance.show("a");
    let payload = serde_json::json!({
        "session_id": "aaaaaaaa-0000-0000-0000-000000000000",
        "cwd": directory.to_string_lossy(),
    });
    let hook = instance.call("hook claude UserPromptSubmit").env("REKINDLE_PANE", "p1");
    hook.stdin(payload.to_string()).succeed();
    assert_eq!(instance.await_field("a", "/lifecycle", "working")["cwd"], before["cwd"]);
}
