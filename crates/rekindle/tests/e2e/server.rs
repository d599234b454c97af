//! The server's own life, which is not the panes'.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;

use rekindle_testkit::{
    Fake, Gate, Instance, Signal, in_private_network, is_running, signal, until,
};
use serde_json::Value;

use crate::{assert_holds, chat};

#[test]
fn a_turn_that_ends_while_the_server_is_dead_is_notified_once() {
    let instance = Instance::default();
    Fake::plain(&instance, "bin/codex", 1);
    let gate = Gate::new(instance.path("gate"));
    instance.run("new --name a -- codex");
    instance.run("prompt a '@gate ~/gate'");
    let (terminal, before) = (instance.call("attach a").in_terminal(120, 40), instance.show("a"));
    terminal.await_text("pasted");

    instance.kill_server();
    gate.open("all by myself");
    terminal.await_text("all by myself");
    assert_eq!(instance.call("server status").finish().status, 1);
    assert_eq!(
        instance.await_field("a", "/lifecycle", "done")["agent"]["pid"],
        before["agent"]["pid"]
    );
    for _ in 0..2 {
        assert_eq!(instance.notifications(), ["p1 done: all by myself"]);
        instance.kill_server();
    }
}

#[test]
fn an_upgrade_in_mid_turn_keeps_the_process_size_screen_history_and_hooks() {
    let mut instance = Instance::default();
    let claude = Fake::plain(&instance, "bin/claude", 1);
    let gate = Gate::new(instance.path("gate"));
    let old = instance.directory("old").join("rekindle");
    assert!(
        std::process::Command::new("cp")
            .arg(instance.path("bin/rekindle"))
            .arg(&old)
            .status()
            .unwrap()
            .success()
    );
    let new = std::mem::replace(&mut instance.program, old);
    instance.run("new --name a --size 160x50 -- claude");
    instance.run("new --name s -- sh -c 'seq 3000; cat'");
    (0..20).for_each(|turn| _ = instance.run(&format!("prompt a 'turn {turn}' --wait")));
    let waiting = instance.call("prompt a '@gate ~/gate' --wait").start();
    instance.await_field("a", "/lifecycle", "working");
    // The agent's report begins the turn, and its hook clears the last one's unread mark.
    let (pane, history) =
        (instance.await_field("a", "/attention", "none"), instance.await_text("s", "3000"));
    let (screen, server) = (instance.run("read a"), instance.json("server status")["pid"].take());

    fs::remove_file(std::mem::replace(&mut instance.program, new)).unwrap();
    assert_ne!(instance.json("server restart")["pid"], server);
    assert_eq!((instance.show("a"), instance.run("read s --history")), (pane, history));
    let terminal = instance.call("attach a").in_terminal(160, 50);
    until("the screen is as it was", || terminal.text() == screen);

    gate.open("upgraded");
    assert_eq!(waiting.finish().status, 0);
    assert_eq!(
        (instance.show("a")["message"].take(), claude.invocations().len()),
        ("upgraded".into(), 1)
    );
}

#[test]
fn a_server_that_leaves_frees_the_web_port_before_the_next_may_start() {
    in_private_network(|| {
        let instance = Instance::default();
        instance.run("new");
        let lock = fs::File::open(instance.path("rekindle/state/server.lock")).unwrap();
        for _ in 0..10 {
            let address = instance.json("web")["listen"].take();
            signal(&instance.json("server status")["pid"], Signal::TERM);
            lock.lock().unwrap();
            TcpListener::bind(address.as_str().unwrap()).expect("the port is free");
            lock.unlock().unwrap();
        }
    });
}

#[test]
fn a_paused_keeper_is_unreachable_and_never_replaced() {
    let instance = Instance::default();
    let claude = Fake::plain(&instance, "bin/claude", 1);
    chat(&instance, "a", "claude");
    let before = instance.show("a");
    signal(&before["keeper_pid"], Signal::STOP);
    instance.run("server restart");

    instance.run("wait a --until unreachable");
    assert_eq!(instance.error(1, "send a lost")["code"], "unreachable");
    assert_eq!(instance.error(1, "resume a")["code"], "already_running");
    signal(&before["keeper_pid"], Signal::CONT);
    assert_eq!(instance.await_field("a", "/process", "live"), before);
    instance.run("prompt a again --wait");
    assert_eq!(
        (claude.invocations().len(), claude.prompts()),
        (1, vec!["hello".to_owned(), "again".to_owned()])
    );
}

#[test]
fn sockets_that_a_logout_removed_come_back() {
    let instance = Instance::default();
    instance.run("new --name a -- sh -c 'echo up; cat'");
    let (server, pane) = (instance.json("server status")["pid"].take(), instance.show("a"));
    fs::remove_dir_all(instance.path("rekindle/run")).unwrap();
    assert_eq!(instance.json("server status")["pid"], server);
    instance.await_text("a", "up");

    instance.kill_server();
    fs::remove_dir_all(instance.path("rekindle/run")).unwrap();
    instance.await_text("a", "up");
    assert_eq!(instance.show("a"), pane);
}

#[test]
fn many_commands_at_once_start_one_server() {
    let instance = Instance::default();
    let racing: Vec<_> = (0..8).map(|_| instance.call("--json server start").start()).collect();
    let pids: Vec<_> = racing
        .into_iter()
        .map(|call| serde_json::from_str::<Value>(&call.finish().stdout).unwrap()["pid"].take())
        .collect();
    assert!(pids.iter().all(|pid| *pid == pids[0]), "{pids:?}");
    assert_eq!(instance.processes().len(), 1);
}

#[test]
fn after_stop_only_a_deliberate_command_starts_it() {
    let instance = Instance::default();
    instance.run("server stop");
    instance.run("new --name s");
    let shell = instance.show("s")["pid"].take();
    instance.kill_server();
    instance.run("server stop");
    assert!(!is_running(&shell), "panes are stopped even with no server to ask");
    assert_eq!(instance.error(1, "ls")["code"], "server_stopped");
    instance.run("hook claude Stop");
    assert_eq!(
        (instance.call("server status").finish().status, instance.processes().len()),
        (1, 0)
    );

    instance.run("new");
    instance.await_field("s", "/process", "live");
}

#[test]
fn only_its_user_can_reach_the_sockets_and_the_state_at_any_depth() {
    let mut instance = Instance::default();
    let home = instance.path("deep/".repeat(30));
    instance.set("REKINDLE_HOME", &home);
    instance.run("new -- sh -c 'echo up; cat'");
    instance.await_text("p1", "up");
    for (path, mode) in [
        ("run", 0o700),
        ("state", 0o700),
        ("run/server.sock", 0o600),
        ("run/p1.sock", 0o600),
        ("state/rekindle.db", 0o600),
    ] {
        assert_eq!(
            fs::metadata(home.join(path)).unwrap().permissions().mode() & 0o777,
            mode,
            "{path}"
        );
    }
}

#[test]
fn events_resume_from_a_cursor_across_a_server_crash() {
    let instance = Instance::default();
    instance.run("new --name s");
    let events = instance.call("events --json --since 0").start();
    let next = || serde_json::from_str::<Value>(&events.next_line()).unwrap();
    assert_eq!([next()["type"].take(), next()["type"].take()], ["pane.created", "layout.updated"]);
    instance.kill_server();
    instance.run("rename s t");
    let renamed = std::iter::repeat_with(next).find(|event| event["state"]["name"] == "t").unwrap();
    instance.run("close t");
    let after: Vec<_> =
        std::iter::repeat_with(next).take_while(|event| event["type"] != "pane.closed").collect();

    let again = instance.call(&format!("events --json --since {}", renamed["cursor"])).start();
    for event in after {
        assert_eq!(serde_json::from_str::<Value>(&again.next_line()).unwrap(), event);
    }
    assert_holds(&again.next_line(), "pane.closed");
    assert_eq!(instance.error(1, "events --since nonsense")["code"], "cursor_expired");
}

#[test]
fn old_journal_segments_go_once_a_good_copy_holds_them() {
    let instance = Instance::default();
    let claude = Fake::plain(&instance, "bin/claude", 2);
    let id = chat(&instance, "a", "claude");
    let payload =
        serde_json::json!({ "transcript_path": "x".repeat(4000), "cwd": "y".repeat(4000) })
            .to_string();
    let hook = || {
        let call = instance.call("hook claude PostToolUse").env("REKINDLE_PANE", "p1");
        call.stdin(payload.as_str()).succeed();
    };
    let state = instance.path("rekindle/state");
    let first = state.join("panes/p1/journal/00000000");
    while first.metadata().unwrap().len() < 240 << 10 {
        hook();
    }
    // As a hook does while it reads the journal.
    let reader = std::fs::File::open(state.join("panes/p1/journal")).unwrap();
    reader.lock_shared().unwrap();
    while !first.with_file_name("00000001").exists() {
        hook();
    }
    instance.show("a");
    assert!(first.exists());
    let copy = state.join("rekindle.db.good");
    let copied_at = || copy.metadata().unwrap().modified().unwrap();
    let first_copy = copied_at();
    reader.unlock().unwrap();
    until("the first segment is gone", || !first.exists());
    assert_eq!(copied_at(), first_copy, "one copy serves every try");
    let copy = rusqlite::Connection::open(&copy).unwrap();
    assert_holds(
        &copy.query_row("SELECT state FROM panes", [], |row| row.get::<_, String>(0)).unwrap(),
        &id,
    );

    signal(&instance.show("a")["agent"]["pid"], Signal::KILL);
    assert_eq!(
        claude.invocation(1).own_args(),
        ["--resume", &id],
        "the launcher still knows the conversation"
    );
}
