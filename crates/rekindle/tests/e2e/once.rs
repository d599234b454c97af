//! A start whose reply was lost is sent again with its key, and starts nothing twice.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;

use rekindle_testkit::{Fake, Gate, Instance, until};
use serde_json::{Value, json};

use crate::chat;

fn with_claude() -> (Instance, Fake) {
    let instance = Instance::default();
    instance.repository("project");
    let claude = Fake::plain(&instance, "bin/claude", 3);
    instance.run("server start");
    (instance, claude)
}

fn send(instance: &Instance, method: &str, params: &Value) -> UnixStream {
    let (mut socket, mut params) = (instance.socket(), params.clone());
    let env = instance.env.iter().map(|(name, value)| (name.clone(), json!(value.to_str())));
    (params["cwd"], params["env"]) = (json!(instance.path("project")), Value::from_iter(env));
    writeln!(socket, "{}", json!({ "v": 1, "method": method, "params": params })).unwrap();
    socket
}

fn reply(socket: UnixStream) -> Value {
    BufReader::new(socket).lines().next().unwrap().unwrap().parse().unwrap()
}

fn count(instance: &Instance, list: &str) -> usize {
    instance.json(list).as_array().unwrap().len()
}

#[test]
fn a_key_starts_one_agent_at_once_after_a_crash_and_after_its_pane_is_closed() {
    let (instance, claude) = with_claude();
    let mut params = json!({ "argv": ["claude"], "prompt": "work", "key": "k", "once": true });
    for socket in [(); 3].map(|()| send(&instance, "pane.new", &params)) {
        let pane = reply(socket)["result"].take();
        assert_eq!([&pane["id"], &pane["process"]], ["p1", "live"]);
    }
    instance.run("wait p1 --until done");
    instance.kill_server();
    assert_eq!(count(&instance, "ls"), 1);
    assert_eq!(reply(send(&instance, "pane.new", &params))["result"]["id"], "p1");
    instance.run("close p1");
    assert_eq!(reply(send(&instance, "pane.new", &params))["error"]["code"], "already_started");
    assert_eq!(claude.invocations().len(), 1);

    params["once"] = false.into();
    assert_eq!(reply(send(&instance, "pane.new", &params))["result"]["id"], "p2");
}

#[test]
fn a_key_makes_one_task_though_the_caller_and_the_server_go_during_its_set_up() {
    let (instance, claude) = with_claude();
    let gate = Gate::new(instance.path("gate"));
    let setup = instance.expand("setup = 'echo run >>~/runs; cat ~/gate'");
    instance.write("project/.rekindle.toml", setup);
    instance.run("task trust");
    let params = json!({ "name": "fix", "agent": "claude", "prompt": "work", "key": "k" });
    let first = send(&instance, "task.new", &params);
    until("the set-up runs", || instance.read("runs").is_some());
    drop(first);
    instance.kill_server();
    instance.run("server start");
    let again = [(); 2].map(|()| send(&instance, "task.new", &params));
    gate.open("");
    for socket in again {
        assert_eq!(reply(socket)["result"]["pane"], "p1");
    }
    instance.run("wait fix --until done");
    assert_eq!(reply(send(&instance, "task.new", &params))["result"]["pane"], "p1");
    instance.run("task rm fix --delete-branch");
    assert_eq!(reply(send(&instance, "task.new", &params))["error"]["code"], "already_started");
    assert_eq!((instance.read("runs").unwrap().as_str(), claude.invocations().len()), ("run\n", 1));
}

#[test]
fn a_key_tries_the_set_up_again_in_a_task_that_has_stayed() {
    let (instance, claude) = with_claude();
    instance.write("project/.rekindle.toml", "setup = 'test -e notes || { touch notes; false; }'");
    instance.run("task trust");
    let params = json!({ "name": "fix", "agent": "claude", "key": "k" });
    let failed = reply(send(&instance, "task.new", &params));
    assert_eq!(failed["error"]["remedy"], json!({ "kind": "skip_setup" }));
    assert_eq!(reply(send(&instance, "task.new", &params))["result"]["pane"], "p1");
    claude.invocation(0);
}

#[test]
fn a_conversation_from_outside_is_reopened_once() {
    let (instance, _claude) = with_claude();
    let id = chat(&instance, "a", "claude");
    instance.run("close a");
    instance.run("server stop");
    let database = rusqlite::Connection::open(instance.path("rekindle/state/rekindle.db")).unwrap();
    database.execute("DELETE FROM closed", []).unwrap();
    instance.run("server start");

    let keys = ["phone", "phone", "laptop"];
    let sent =
        keys.map(|key| send(&instance, "pane.new", &json!({ "conversation": id, "key": key })));
    let [first, second, third] = sent.map(reply);
    assert_eq!(first["result"]["id"], second["result"]["id"]);
    assert!([&first, &third].iter().any(|it| it["error"]["code"] == "already_running"));
    assert_eq!(count(&instance, "ls"), 1);
}
