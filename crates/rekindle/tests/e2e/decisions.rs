//! Answering from outside the terminal.

use rekindle_testkit::{Fake, Instance, Signal, is_running, signal, until};
use serde_json::{Value, json};

use crate::{assert_holds, chat};

/// Has the agent ask, and returns the decision's id once its hook has told of it.
fn ask(instance: &Instance) -> String {
    assert_eq!(instance.call("prompt a @ask --wait").finish().status, 3);
    let pane = instance.await_field("a", "/decisions/0/prompt", "approve Bash: rm x");
    pane["decisions"][0]["id"].as_str().unwrap().to_owned()
}

fn outcome(instance: &Instance) -> Value {
    instance.await_field("a", "/lifecycle", "done")["message"].take()
}

fn waiting_hooks(instance: &Instance) -> Vec<Value> {
    let is_hook = |pid: &i32| {
        std::fs::read(format!("/proc/{pid}/cmdline"))
            .is_ok_and(|it| it.ends_with(b"\0PermissionRequest\0"))
    };
    instance
        .processes()
        .iter()
        .map(|pid| pid.as_raw_pid())
        .filter(is_hook)
        .map(Value::from)
        .collect()
}

#[test]
fn a_request_is_allowed_or_denied_once_and_the_terminal_can_answer_too() {
    for agent in ["claude", "codex"] {
        let instance = Instance::default();
        let fake = Fake::plain(&instance, &format!("bin/{agent}"), 1);
        chat(&instance, "a", agent);
        assert_eq!(instance.error(1, "answer a allow")["code"], "stale_decision");

        let first = ask(&instance);
        assert_holds(
            instance.error(2, "answer a maybe")["hint"].as_str().unwrap(),
            "allow or deny",
        );
        let racing =
            [0, 1].map(|_| instance.call(&format!("answer a allow --decision {first}")).start());
        assert_eq!(racing.map(|answer| answer.finish().status).iter().sum::<i32>(), 1);
        assert_eq!(outcome(&instance), "removed");

        ask(&instance);
        assert_eq!(
            instance.error(1, &format!("answer a allow --decision {first}"))["code"],
            "stale_decision"
        );
        instance.run("answer a deny");
        assert_eq!(outcome(&instance), "refused");

        ask(&instance);
        instance.run("keys a y");
        assert_eq!(outcome(&instance), "removed");
        until("no hook is left waiting", || waiting_hooks(&instance).is_empty());
        instance.run("prompt a last --wait");
        assert_eq!(fake.prompts().last().unwrap(), "last", "no stray key reached the input box");
    }
}

#[test]
fn a_lost_server_or_a_timed_out_hook_grants_nothing() {
    let instance = Instance::default();
    Fake::plain(&instance, "bin/claude", 1);
    chat(&instance, "a", "claude");
    let id = ask(&instance);
    instance.kill_server();
    assert_eq!(instance.show("a")["decisions"][0]["id"], id);
    instance.run("answer a deny");
    assert_eq!(outcome(&instance), "refused");

    ask(&instance);
    let hook = waiting_hooks(&instance).pop().unwrap();
    signal(&hook, Signal::TERM);
    until("the hook is gone", || !is_running(&hook));
    assert_eq!(
        instance.error(1, "answer a allow")["code"],
        "not_answerable",
        "the fake draws no dialog"
    );
    assert_eq!(instance.show("a")["lifecycle"], "blocked");
}

#[test]
fn each_of_two_requests_gets_its_own_answer() {
    let instance = Instance::default();
    Fake::plain(&instance, "bin/claude", 1);
    let id = chat(&instance, "a", "claude");
    let request = |open: usize, tool: &str, input: Value| {
        let payload = json!({ "session_id": id, "tool_name": tool, "tool_input": input });
        let hook = instance
            .call("hook claude PermissionRequest")
            .env("REKINDLE_PANE", "p1")
            .stdin(payload.to_string())
            .start();
        until("it is open", || instance.show("a")["decisions"][open].is_object());
        hook
    };
    let question =
        json!([{ "question": "Colour?", "options": [{ "label": "Red" }, { "label": "Blue" }] }]);
    let hooks = [
        request(0, "Bash", json!({ "command": "rm x" })),
        request(1, "AskUserQuestion", json!({ "questions": question })),
    ];
    let question = instance.show("a")["decisions"][1].take();
    assert_eq!(
        json!([question["id"], question["prompt"], question["options"]]),
        json!(["d2", "Colour?", ["Red", "Blue"]])
    );
    assert_holds(
        instance.error(2, "answer a allow")["message"].as_str().unwrap(),
        "several open decisions",
    );

    instance.run("answer a blue --decision d2");
    assert_eq!(instance.json("inbox")[0]["body"], "approve Bash: rm x");
    instance.run("answer a deny");
    let [command, colour] = hooks.map(|hook| serde_json::from_str::<Value>(&hook.finish().stdout).unwrap()["hookSpecificOutput"]["decision"].take());
    assert_eq!(
        (&command["behavior"], &colour["updatedInput"]["answers"]),
        (&"deny".into(), &json!({ "Colour?": "Blue" }))
    );
}

#[test]
fn a_request_is_kept_whole_only_while_it_is_open() {
    let instance = Instance::default();
    Fake::plain(&instance, "bin/claude", 1);
    let id = chat(&instance, "a", "claude");
    let command = format!("login --password hunter22 {}; rm LAST", "x".repeat(600));
    let payload =
        json!({ "session_id": id, "tool_name": "Bash", "tool_input": { "command": command } });
    let call = instance.call("hook claude PermissionRequest").env("REKINDLE_PANE", "p1");
    let hook = call.stdin(payload.to_string()).start();
    instance.run("wait a --until blocked");
    instance.kill_server();
    assert_eq!(instance.json("ls")[0]["decisions"][0]["detail"], command);
    assert_holds(&instance.run("show a"), "rm LAST");

    let holding = |word: &str| {
        let files = walkdir::WalkDir::new(instance.path("")).into_iter().flatten();
        let read = files.filter(|it| it.file_type().is_file() && !it.path().ends_with("rekindle"));
        let texts = read.filter_map(|it| std::fs::read(it.path()).ok());
        texts.filter(|it| String::from_utf8_lossy(it).contains(word)).count()
    };
    assert_eq!(holding("hunter22"), 1);
    let other = instance.call("answer a allow --digest 0").finish();
    assert_holds(&other.stderr, "nothing was sent, because the request of d1 has changed");
    let digest = instance.show("a")["decisions"][0]["digest"].take();
    instance.run(&format!("answer a deny --reason 'ask PELICAN' --digest {digest}"));
    assert_holds(&hook.finish().stdout, "ask PELICAN");
    assert_eq!((holding("hunter22"), holding("PELICAN")), (0, 0));
}

#[test]
fn background_work_is_shown_apart_from_the_turn_and_explain_has_the_evidence() {
    let instance = Instance::default();
    Fake::plain(&instance, "bin/claude", 1);
    instance.run("new --name a -- claude");
    instance.run("prompt a @background --wait");
    let pane = instance.show("a");
    assert_eq!((&pane["lifecycle"], &pane["background"]), (&"done".into(), &json!(["dev server"])));
    assert_eq!(instance.json("explain a")["cause"]["source"], "hook");
    assert_holds(&instance.run("explain a"), "UserPromptSubmit (prompted)");
}
