//! What is left of a removed task's conversation.

use serde_json::json;

use super::with_repository;
use crate::{assert_holds, conversation};

#[test]
fn it_is_read_without_its_agent_and_reopened_in_the_main_checkout() {
    let (instance, claude) = with_repository();
    instance.run("task new fix --agent claude -- --permission-mode plan");
    instance.run("prompt fix hello --wait");
    let id = conversation(&instance, "fix");
    let file = instance.show("fix")["agent"]["transcript"].as_str().unwrap().to_owned();
    instance.run("task rm fix");
    for path in [&file, &format!("../{id}")] {
        let reply = instance.ask("conversation.read", json!({ "conversation": path }));
        assert_eq!(reply["error"]["code"], "unknown_conversation");
    }

    // Only our copy is left, and another task has the directory.
    std::fs::remove_file(file).unwrap();
    instance.git("project", "branch -D fix");
    instance.run("task new fix --agent claude --prompt other");
    instance.await_field("fix", "/lifecycle", "done");
    assert_eq!(instance.run(&format!("chat {id}")), "\n> hello\n\nre: hello\n");
    let answer = instance.json(&format!("chat {id} --last 1"))["id"].take();
    let from = format!("chat {id} --from {}", answer.as_str().unwrap());
    assert_eq!(instance.run(&from), "\nre: hello\n");
    assert_holds(&instance.run("conversations hello"), "project (its task was removed)");
    assert_eq!(claude.invocations().len(), 2);

    let pane = instance.json(&format!("new --conversation {id}"));
    assert_eq!((&pane["cwd"], &pane["task"]), (&json!(instance.path("project")), &json!(null)));
    assert_eq!(claude.invocation(2).own_args(), ["--resume", &id, "--permission-mode", "plan"]);
}
