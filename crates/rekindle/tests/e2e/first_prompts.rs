//! Agents that have no name are told apart by their first prompts.

use rekindle_testkit::{Fake, Instance};
use serde_json::Value;

use crate::{assert_holds, type_agent};

#[test]
fn an_unnamed_agent_is_known_by_the_first_prompt_of_its_conversation() {
    let instance = Instance::default();
    Fake::plain(&instance, "bin/claude", 4);
    instance.run("new -- claude");
    instance.run("prompt p1 'log in with TOKEN=hunter2hunter2' --wait");
    instance.run("prompt p1 second --wait");
    instance.run("new -- bash");
    type_agent(&instance, "p2", "claude");
    let expect = |pane, prompt: &str| _ = instance.await_field(pane, "/first_prompt", prompt);
    expect("p1", "log in with TOKEN=<redacted>");
    expect("p2", "hello");
    assert_holds(&instance.run("ls"), "\"log in with TOKEN=<reda…\"");
    instance.call("").in_terminal(120, 40).await_text("log in with");

    instance.reboot();
    expect("p1", "log in with TOKEN=<redacted>");
    instance.run("prompt p1 /clear");
    instance.run("prompt p1 '@hang on'");
    expect("p1", "@hang on");
    assert_eq!(instance.json("rename p1 api")["first_prompt"], Value::Null);
}
