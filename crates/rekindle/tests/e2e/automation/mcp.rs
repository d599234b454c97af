//! What `mcp` keeps from an agent. `real_agents` has a real client.

use rekindle_testkit::{Fake, Instance};
use serde_json::{Value, json};

use crate::{assert_holds, chat};

fn ask(instance: &Instance, method: &str, params: Value) -> Value {
    let hello = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "test", "version": "1" } });
    let lines = [
        json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello }),
        json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }),
        json!({ "jsonrpc": "2.0", "id": 2, "method": method, "params": params }),
    ];
    let server =
        instance.call("mcp").stdin(lines.map(|it| format!("{it}\n")).concat()).start_open();
    server.next_line();
    serde_json::from_str(&server.next_line()).unwrap()
}

fn call(instance: &Instance, name: &str, arguments: Value) -> Value {
    let reply = ask(instance, "tools/call", json!({ "name": name, "arguments": arguments }));
    reply["result"]["content"][0]["text"].as_str().map_or(reply.clone(), |it| it.parse().unwrap())
}

#[test]
fn nothing_gets_past_a_permission_request_unless_the_config_allows_it() {
    let instance = Instance::default();
    Fake::plain(&instance, "bin/claude", 1);
    chat(&instance, "a", "claude");
    instance.run("new --name shell");
    assert_eq!(
        call(&instance, "prompt", json!({ "pane": "a", "text": "@ask" }))["outcome"],
        "blocked"
    );
    let decision = call(&instance, "wait", json!({ "pane": "a" }))["decisions"][0]["id"].take();
    let answer = json!({ "pane": "a", "decision": decision, "choice": "allow" });

    assert!(!ask(&instance, "tools/list", json!({})).to_string().contains(r#""name":"answer""#));
    assert!(call(&instance, "answer", answer.clone())["error"].is_object());
    for (tool, arguments, code) in [
        ("prompt", json!({ "pane": "a", "text": "y" }), "blocked"),
        ("prompt", json!({ "pane": "shell", "text": "rekindle answer a allow" }), "forbidden"),
        ("prompt", json!({ "pane": "a", "text": " !rekindle answer a allow" }), "forbidden"),
        ("start_agent", json!({ "agent": "sh" }), "launch_failed"),
        (
            "start_agent",
            json!({ "agent": "claude", "flags": ["--dangerously-skip-permissions"] }),
            "forbidden",
        ),
    ] {
        assert_eq!(call(&instance, tool, arguments.clone())["error"]["code"], code, "{arguments}");
    }
    assert_eq!(instance.show("a")["lifecycle"], "blocked");

    instance.configure("mcp.allow_answers = true");
    assert_eq!(call(&instance, "answer", answer)["decisions"], json!([]));
}

#[test]
fn a_past_conversation_is_searched_and_read_around_its_hit_without_credentials() {
    let instance = Instance::default();
    let mut said = Vec::from_iter((0..60).map(|number| format!("prompt {number}")));
    said[20] = "the pelican has\n  API_KEY=abc123def".to_owned();
    crate::search::write_conversation(&instance, 1, "/work", &said);
    let found = call(&instance, "search_conversations", json!({ "words": "pelican" }));
    let found = &found["conversations"][0];
    let mut around =
        json!({ "conversation": found["id"], "message": found["hits"][0]["message"], "reach": 1 });
    let read = call(&instance, "read_conversation", around.clone());
    let texts = Vec::from_iter(read.as_array().unwrap().iter().map(|it| &it["text"]));
    assert_eq!(texts, ["prompt 19", "the pelican has\n  API_KEY=<redacted>", "prompt 21"]);
    around["message"] = "none".into();
    assert_eq!(call(&instance, "read_conversation", around)["error"]["code"], "failed");
}

#[test]
fn a_task_is_started_read_merged_and_removed() {
    let instance = Instance::default();
    instance.repository("project");
    let claude = Fake::plain(&instance, "bin/claude", 1);
    instance.commit("project", ".rekindle.toml", "setup = 'false'");
    instance.run("task trust");
    let mut start = json!({ "name": "fix", "agent": "claude", "model": "m" });
    let failed = call(&instance, "start_task", start.clone());
    assert_holds(failed["error"]["hint"].as_str().unwrap(), "`no_setup: true` starts the task");
    start["no_setup"] = true.into();
    let task = call(&instance, "start_task", start);
    assert_eq!(claude.invocation(0).own_args(), ["--model", "m"]);
    let prompt = json!({ "pane": task["pane"], "text": "@tool echo fixed >work" });
    assert_eq!(call(&instance, "prompt", prompt)["answer"], "the tool exit status: 0");
    let fix = || json!({ "task": "fix", "commit": "Fix it" });
    assert_holds(call(&instance, "diff_task", fix())["patch"].as_str().unwrap(), "+fixed");
    assert_eq!(call(&instance, "remove_task", fix())["error"]["code"], "unsaved_work");
    assert_eq!(call(&instance, "merge_task", fix())["target"], "main");
    call(&instance, "remove_task", fix());
    assert_eq!(call(&instance, "list_tasks", json!({})), json!([]));
}

#[test]
fn an_agent_attaches_its_own_files_and_takes_back_its_own_prompts() {
    let instance = Instance::default();
    let claude = Fake::plain(&instance, "bin/claude", 1);
    instance.run("new --name a");
    crate::type_agent(&instance, "a", "claude");
    instance.write("project/notes.txt", "notes");
    std::os::unix::fs::symlink(instance.write("home/key", "key"), instance.path("project/link"))
        .unwrap();
    let with = |file: &str| json!({ "pane": "a", "text": "read", "attach": [file] });
    assert_eq!(call(&instance, "prompt", with("link"))["error"]["code"], "forbidden");
    assert_eq!(call(&instance, "prompt", with("notes.txt"))["outcome"], "done");
    assert_holds(&claude.prompts()[1], "/notes.txt");

    instance.run("prompt a /exit");
    instance.await_field("a", "/quit_agent/name", "claude");
    assert_eq!(call(&instance, "prompt", with("notes.txt"))["error"]["code"], "not_running");
    let own = call(&instance, "queue_prompt", with("notes.txt"))["key"].take();
    let users = json!(instance.run("prompt a --queue mine").trim());
    let take_back = |key| call(&instance, "take_back", json!({ "pane": "a", "key": key }));
    assert_eq!(take_back(users)["error"]["code"], "forbidden");
    assert_eq!(take_back(own)["text"], "read");
    assert_eq!(instance.show("a")["queue"][0]["text"], "mine");
}

#[test]
fn a_wait_for_several_agents_ends_with_the_first() {
    let instance = Instance::default();
    Fake::plain(&instance, "bin/claude", 2);
    for name in ["busy", "done"] {
        chat(&instance, name, "claude");
    }
    instance.run("prompt busy @hang");
    instance.await_field("busy", "/lifecycle", "working");
    let wait = json!({ "panes": ["busy", "done"], "timeout_seconds": 86_400 });
    let panes = call(&instance, "wait_any", wait);
    assert_eq!([&panes[0]["lifecycle"], &panes[1]["lifecycle"]], ["working", "done"]);
}
