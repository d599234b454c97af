//! Agents that drive agents, and the recipes in `examples`.

use std::process::Command;

use rekindle_testkit::{Instance, in_private_network, until};
use serde_json::json;

use super::{CLAUDE, with_agents};
use crate::assert_holds;

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples");

#[track_caller]
fn example(instance: &Instance, name: &str, arguments: &[&str]) -> String {
    let mut script = Command::new(format!("{EXAMPLES}/{name}"));
    let ran = script
        .args(arguments)
        .env_clear()
        .envs(&instance.env)
        .current_dir(instance.path("project"))
        .output()
        .unwrap();
    assert!(ran.status.success(), "{ran:?}");
    String::from_utf8(ran.stdout).unwrap()
}

#[test]
fn claude_code_drives_codex_through_mcp() {
    in_private_network(|| {
        let (instance, model) = with_agents();
        let servers =
            json!({ "mcpServers": { "rekindle": { "command": "rekindle", "args": ["mcp"] } } });
        instance.write("mcp.json", servers.to_string());
        instance.run(&format!(
            "new --name boss -- {CLAUDE} --mcp-config ~/mcp.json --allowedTools mcp__rekindle"
        ));
        let use_tool = |name: &str, arguments: &str| {
            instance
                .call("prompt boss --wait")
                .arg(format!("%tool mcp__rekindle__{name} {arguments}"))
                .succeed();
            let chat = instance.run("--json chat boss --last 2");
            chat.lines().next().unwrap().parse::<serde_json::Value>().unwrap()["tool"]["output"]
                .to_string()
        };
        until("its tools are loaded", || {
            instance.run("prompt boss hello --wait");
            model.request_with("hello").to_string().contains("mcp__rekindle__start_agent")
        });
        assert_holds(&use_tool("start_agent", r#"{"agent": "codex", "name": "helper"}"#), "p2");
        assert_holds(
            &use_tool("prompt", r#"{"pane": "helper", "text": "\u0025say forty-two"}"#),
            r#"answer\":\"forty-two"#,
        );
        assert_holds(&use_tool("read_chat", r#"{"pane": "helper"}"#), "forty-two");
        assert_holds(&use_tool("prompt", r#"{"pane": "boss", "text": "me"}"#), "is your own pane");
        assert!(!model.request_with("read_chat").to_string().contains("mcp__rekindle__answer"));
    });
}

/// The variables of the pane's own process.
fn variables(instance: &Instance, pane: &str) -> Vec<String> {
    let variables =
        instance.read(&format!("/proc/{}/environ", instance.show(pane)["pid"])).unwrap();
    variables.split('\0').map(str::to_owned).collect()
}

#[test]
fn codex_starts_agents_on_its_own_account_through_mcp_and_cannot_close_itself() {
    in_private_network(|| {
        let (instance, model) = with_agents();
        let server = "mcp_servers.rekindle={command='rekindle',args=['mcp'],default_tools_approval_mode='approve'}";
        instance
            .call("new --name boss -- codex -c")
            .arg(server)
            .env("OPENAI_PROJECT", "work")
            .succeed();
        let use_tool = |name: &str, arguments: &str| {
            instance
                .call("prompt boss --wait")
                .arg(format!("%tool mcp__rekindle.{name} {arguments}"))
                .succeed();
            instance.run("--json chat boss --last 2")
        };
        until("its tools are loaded", || {
            instance.run("prompt boss hello --wait");
            model.request_with("hello").to_string().contains("start_agent")
        });
        assert_holds(&use_tool("start_agent", r#"{"agent": "codex", "name": "helper"}"#), "p2");
        assert!(variables(&instance, "helper").contains(&"OPENAI_PROJECT=work".to_owned()));
        assert_holds(&use_tool("close_agent", r#"{"pane": "boss"}"#), "is your own pane");
    });
}

#[test]
fn what_geminis_shell_tool_sets_reaches_neither_a_pane_nor_the_server() {
    in_private_network(|| {
        let (instance, _model) = with_agents();
        instance.call("new --name boss -- gemini --yolo").env("DISPLAY", ":5").succeed();
        instance.run("prompt boss '%run OWN=1 rekindle new --name made -- cat; rekindle server restart' --wait");
        let server =
            instance.read(&format!("/proc/{}/environ", instance.json("server status")["pid"]));
        let made = variables(&instance, "made").join("\0");
        for variables in [&made, &server.unwrap()] {
            assert_holds(variables, "DISPLAY=:5");
            assert!(
                !variables.contains("GIT_CONFIG") && !variables.contains("DBUS_"),
                "{variables}"
            );
        }
        assert_holds(&made, "OWN=1");
    });
}

#[test]
fn one_writes_and_another_reviews() {
    in_private_network(|| {
        let (mut instance, model) = with_agents();
        instance.repository("project");
        instance.set("WRITER", "pi");
        let said = example(&instance, "review.sh", &["greeting", "%run echo hello >greeting"]);
        assert_holds(&model.request_with("Review this").to_string(), "+hello");
        assert_holds(&instance.run("chat greeting"), "A reviewer says");
        assert_holds(&said, "mock reply");
        assert_eq!(instance.json("ls").as_array().unwrap().len(), 1);
    });
}

#[test]
fn several_try_the_same_task() {
    in_private_network(|| {
        let (instance, _model) = with_agents();
        instance.repository("project");
        let said =
            example(&instance, "compare.sh", &["try", "%say I would use a map.", "pi", "opencode"]);
        assert_eq!(said.matches("I would use a map.").count(), 2, "{said}");
        assert_eq!(instance.json("task ls")[0]["name"], "try-opencode");
    });
}

#[test]
fn a_workspace_comes_up_and_its_turns_are_logged() {
    in_private_network(|| {
        let (instance, _model) = with_agents();
        instance.repository("project");
        let read = |name| std::fs::read_to_string(format!("{EXAMPLES}/{name}")).unwrap();
        instance.configure(&read("log-turns.toml"));
        instance.write("project/rekindle-up.toml", read("rekindle-up.toml"));
        instance.run("up");
        instance.run("prompt coder '%say ready' --wait");
        until("it is logged", || {
            instance
                .read("home/agent-turns.log")
                .is_some_and(|it| it.ends_with("p1\tdone\tready\n"))
        });
        instance.await_text("status", "## main");
    });
}
