//! A command that an agent runs has the agent's launch, whatever its tool has done to the variables.

use rekindle_testkit::{Fake, Instance};

#[test]
fn what_a_tool_or_the_profile_has_set_is_undone_and_what_the_command_line_does_stays() {
    let mut instance = Instance::default();
    instance.set("SHELL", "/bin/bash");
    let codex = Fake::plain(&instance, "bin/codex", 2);
    let profile = "export OPENAI_API_KEY=personal REKINDLE_HOME=$HOME/other";
    instance.write("home/.profile", format!("{profile} PATH={}", instance.env["PATH"].display()));
    let launch = [("OPENAI_API_KEY", "work"), ("PAGER", "less"), ("UNWANTED", "1")];
    launch
        .iter()
        .fold(instance.call("new --name a -- codex"), |call, it| call.env(it.0, it.1))
        .succeed();
    let command = "unset UNWANTED; OWN=1 exec rekindle new --name b -- codex";
    instance
        .call("prompt a --wait")
        .arg(format!("@tool PAGER=cat NO_COLOR=1 exec bash -lc '{command}'"))
        .succeed();

    let variables = codex.invocation(1).env;
    let found = ["OPENAI_API_KEY", "PAGER", "NO_COLOR", "UNWANTED", "OWN"]
        .map(|it| variables.get(it).map(String::as_str));
    assert_eq!(found, [Some("work"), Some("less"), None, None, Some("1")]);
    assert_eq!(instance.show("b")["id"], "p2");
}
