//! A command that an agent runs has the agent's launch, whatever its tool has done to the variables.

use rekindle_testkit::{Fake, Instance};

#[test]
fn what_a_tool_has_set_or_withheld_is_undone_and_what_the_command_sets_stays() {
    let instance = Instance::default();
    let codex = Fake::plain(&instance, "bin/codex", 2);
    let new =
        instance.call("new --name a -- codex").env("OPENAI_API_KEY", "k").env("PAGER", "less");
    new.succeed();
    // As an MCP server is started: by the agent itself, with neither the instance nor the pane.
    let tool = "exec env -i PATH=$PATH HOME=$HOME PAGER=cat NO_COLOR=1 OWN=1 rekindle new --name b -- codex";
    instance.call("prompt a --wait").arg(format!("@tool {tool}")).succeed();

    let variables = codex.invocation(1).env;
    let found = ["OPENAI_API_KEY", "PAGER", "NO_COLOR", "OWN"]
        .map(|it| variables.get(it).map(String::as_str));
    assert_eq!(found, [Some("k"), Some("less"), None, Some("1")]);
    assert_eq!(instance.show("b")["id"], "p2");
}
