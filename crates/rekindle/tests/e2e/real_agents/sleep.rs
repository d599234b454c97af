//! An agent's own helpers let it sleep, and the work that it has left running does not.

use rekindle_testkit::{Instance, MockModel, in_private_network, is_running, until};
use serde_json::{Value, json};

use super::{CLAUDE, with_agents};
use crate::assert_holds;

/// Returns once the agent in pane `a` has the tools of its MCP server, with that server's process.
fn await_server(instance: &Instance, model: &MockModel) -> Value {
    until("its tools are loaded", || {
        instance.run("prompt a hello --wait");
        model.request_with("hello").to_string().contains("start_agent")
    });
    instance.read("server.pid").unwrap().trim().parse().unwrap()
}

fn server(instance: &Instance) -> String {
    let script = instance.expand("#!/bin/sh\necho $$ > ~/server.pid; exec rekindle mcp");
    instance.write_program("bin/server", &script).display().to_string()
}

fn use_tool(instance: &Instance, name: &str, input: Value) {
    instance.call("prompt a --wait").arg(format!("%tool {name} {input}")).succeed();
}

#[track_caller]
fn assert_awake(instance: &Instance, why: &str) {
    assert_holds(&instance.error(1, "sleep a")["message"].to_string(), why);
}

#[test]
fn claude_code_sleeps_with_its_mcp_server_and_not_with_scheduled_work() {
    in_private_network(|| {
        let (instance, model) = with_agents();
        let servers = json!({ "mcpServers": { "own": { "command": server(&instance) } } });
        instance.write("mcp.json", servers.to_string());
        instance.run(&format!("new --name a -- {CLAUDE} --mcp-config ~/mcp.json"));
        let server = await_server(&instance, &model);
        instance.run("sleep a");
        assert!(!is_running(&server));
        use_tool(&instance, "CronCreate", json!({ "cron": "7 3 29 2 *", "prompt": "look" }));
        assert_awake(&instance, "it has scheduled work: 7 3 29 2 *");
    });
}

#[test]
fn codex_sleeps_with_its_mcp_server_and_not_with_a_command_that_it_never_reports() {
    in_private_network(|| {
        let (instance, model) = with_agents();
        let server = format!("mcp_servers.own.command='{}'", server(&instance));
        instance.call("new --name a -- codex -s danger-full-access -c").arg(server).succeed();
        let server = await_server(&instance, &model);
        instance.run("sleep a");
        assert!(!is_running(&server));
        use_tool(
            &instance,
            "exec_command",
            json!({ "cmd": "tail -f /dev/null", "yield_time_ms": 500 }),
        );
        assert_awake(&instance, "in the background");
    });
}
