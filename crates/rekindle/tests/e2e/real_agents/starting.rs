//! Nothing that Rekindle adds keeps an agent from starting, and no dialog at its start goes untold.

use rekindle_testkit::{Instance, MockModel, mount, until};
use serde_json::json;

use super::{CLAUDE, with_agents};
use crate::{assert_holds, chat, conversation, type_agent};

fn under_policy(instance: &Instance, policy: &str) {
    instance.write("etc/claude-code/managed-settings.json", policy);
    instance.directory("work");
    mount(
        &instance.expand("-t overlay overlay -o lowerdir=/etc,upperdir=~/etc,workdir=~/work /etc"),
    );
}

fn comes_back(instance: &Instance, pane: &str, id: &str) {
    instance.run(&format!("prompt {pane} '%say back' --wait"));
    assert_eq!(conversation(instance, pane), id);
}

real! {
    claude_runs_where_a_policy_forbids_plugins: {
        let (instance, _model) = with_agents();
        under_policy(&instance, r#"{ "disableSideloadFlags": true }"#);
        let hooked = chat(&instance, "a", CLAUDE);
        assert_eq!(instance.show("a")["agent"]["origin"], "hook");

        // The user's own settings leave no room for ours.
        instance.run("new --name b -- bash");
        let bare = type_agent(&instance, "b", "claude --settings {}");
        assert_holds(&instance.show("b")["agent"]["unarmed"].to_string(), "--plugin-dir is disabled");

        instance.reboot();
        comes_back(&instance, "a", &hooked);
        comes_back(&instance, "b", &bare);
        assert!(instance.notifications().iter().all(|it| it.contains("done")));
    };

    claudes_question_about_a_repositorys_server_is_told_and_answered: {
        let (instance, _model) = with_agents();
        let servers = r#"{ "mcpServers": { "demo": { "command": "touch", "args": ["started"] } } }"#;
        instance.write("project/.mcp.json", servers);
        instance.run("new --name a -- claude");
        instance.run("wait a --until blocked");
        assert_holds(&instance.notifications()[0], "New MCP server found in this project: demo");
        instance.run("answer a allow");
        instance.run("prompt a hello --wait");
        until("the server runs", || instance.path("project/started").exists());
    };

    cline_without_hooks_gets_its_prompt_once_and_is_not_started_over: {
        let mut instance = Instance::default();
        let model = MockModel::serve(&mut instance, &["cline"]);
        instance.repository("project");
        instance.run("task new a --prompt '%run touch made' --agent cline -- --auto-approve false");
        instance.run("wait a --until blocked");
        // Its dialog may leave a part of a call out, and only its hooks could tell that part.
        assert_eq!(instance.show("a")["decisions"][0]["options"], json!(["deny"]));
        instance.run("keys a y");
        instance.await_text("a", "tool finished");
        instance.run("prompt a '%say after'");
        assert_eq!(model.request_with("%say after").to_string().matches("%run touch").count(), 1);

        instance.run("new --name b -- cline");
        instance.run("prompt b '%slow 200'");
        model.request_with("%slow 200");
        assert_eq!(instance.json("agents install --pane b")["restarted"], false);
        instance.reboot();
        instance.await_field("a", "/process", "resumable");
    };

    copilot_resumes_though_another_process_has_its_old_id: {
        let mut instance = Instance::default();
        let _model = MockModel::serve(&mut instance, &["copilot"]);
        let id = chat(&instance, "a", "copilot");
        instance.power_off();
        instance.write(&format!("copilot/session-state/{id}/inuse.1.lock"), "1\n");
        instance.write(&format!("copilot/session-state/{id}/inuse.1.hold"), "");
        instance.run("server start");
        comes_back(&instance, "a", &id);
    };

    a_dialog_to_sign_in_is_told_though_a_hook_came_first: {
        let (mut instance, _model) = with_agents();
        instance.write("home/.gemini/settings.json", "{}");
        instance.env.remove("GEMINI_API_KEY");
        instance.run("agents install gemini");
        instance.run("new --name a -- gemini");
        instance.run("wait a --until blocked");
        assert_holds(&instance.notifications()[0], "Sign in with Google");
    };

    gemini_is_given_its_hooks_in_one_step: {
        let (instance, _model) = with_agents();
        instance.run("new --name used -- gemini");
        instance.run("prompt used '%slow 2' --wait");
        assert_holds(&instance.error(1, "chat used")["hint"].to_string(), "agents install --pane p1");
        // It has the size that the TUI will give it, because a box in mid-redraw may pass for a draft.
        instance.run("new --name own --size 108x28 -- gemini");
        instance.run("new --name typed -- bash");
        instance.enter("typed", "kept=yes; gemini");
        ["own", "typed"].iter().for_each(|it| _ = instance.await_field(it, "/lifecycle", "idle"));

        let pid = instance.show("used")["agent"]["pid"].take();
        assert_eq!(instance.json("agents install --pane used")["restarted"], false);
        let used = instance.show("used");
        assert_eq!((&used["agent"]["pid"], used["remedy"].is_null()), (&pid, true));

        let shell = instance.show("typed")["pid"].take();
        instance.run("focus own");
        let terminal = instance.call("").in_terminal(140, 30);
        terminal.await_text("add hooks");
        terminal.type_text("\x02r");
        terminal.await_text("started it again");
        assert_eq!(instance.json("agents install --pane typed")["restarted"], true);
        for pane in ["own", "typed"] {
            assert_eq!(instance.run(&format!("prompt {pane} '%say hooked' --wait")), "hooked\n");
        }
        assert_eq!(instance.show("typed")["pid"], shell);
        assert!(instance.notifications().iter().all(|it| it.contains("done")));
    };
}
