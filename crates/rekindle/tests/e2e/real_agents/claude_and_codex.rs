//! Claude Code and Codex, as `rekindle new` starts them.

use std::fs;

use rekindle_agents::{Catalog, resume};
use rekindle_testkit::{Fake, Gate, Signal, eventually, in_private_network, signal, until};
use serde_json::Value;

use super::{CLAUDE, with_agents};
use crate::{assert_holds, chat, conversation, held};

fn command_line(pane: &Value) -> String {
    fs::read_to_string(format!("/proc/{}/cmdline", pane["agent"]["pid"]))
        .unwrap()
        .replace('\0', " ")
}

#[test]
fn both_live_through_a_server_crash_and_come_back_after_a_reboot() {
    in_private_network(|| {
        let (mut instance, model) = with_agents();
        rekindle_testkit::RealAgent::named("codex").link(&instance, "opt/a");
        let user_settings =
            instance.write("claude/settings.json", r#"{"spinnerTipsEnabled":false}"#);
        instance.run(
            "new --name api -- ~/opt/a/codex -m some-model -s workspace-write 'fix the tests'",
        );
        instance.run(&format!("new --name ui -- {CLAUDE} --add-dir ../lib"));
        instance.run("prompt ui hello --wait");
        instance.run("wait api --until done");
        instance.await_text("ui", "mock reply");
        assert_holds(&instance.run("ls"), "codex    live     done");
        let terminal = instance.call("attach api").in_terminal(100, 30);
        terminal.await_text("mock reply");
        instance.run("seen --all");

        // The server dies in the middle of a turn for each.
        let gates = ["api", "ui"].map(|name| (name, Gate::new(instance.path(name))));
        gates
            .iter()
            .for_each(|(name, _)| _ = instance.run(&format!("prompt {name} '@gate ~/{name}'")));
        let before = ["api", "ui"].map(|name| instance.show(name));
        instance.kill_server();
        gates.iter().for_each(|(name, gate)| gate.open(&format!("{name} finished alone")));
        terminal.await_text("api finished alone");
        for (name, before) in ["api", "ui"].into_iter().zip(&before) {
            let after = instance.await_field(name, "/lifecycle", "done");
            assert_eq!(
                (&after["pid"], &after["agent"]["pid"]),
                (&before["pid"], &before["agent"]["pid"])
            );
            instance.await_text(name, &format!("{name} finished alone"));
        }
        let unread = instance.json("inbox");
        let mut bodies: Vec<_> =
            unread.as_array().unwrap().iter().map(|it| it["body"].as_str().unwrap()).collect();
        bodies.sort_unstable();
        assert_eq!(bodies, ["api finished alone", "ui finished alone"]);

        // Everything dies, and another codex is now first on PATH.
        let decoy = Fake::plain(&instance, "decoy/codex", 0);
        instance.set(
            "PATH",
            format!("{}:{}", instance.path("decoy").display(), instance.env["PATH"].display()),
        );
        instance.reboot();
        assert_eq!(
            instance.show("api")["agent"]["conversation"],
            before[0]["agent"]["conversation"]
        );
        let ids = |inbox: &Value| {
            Vec::from_iter(inbox.as_array().unwrap().iter().map(|it| it["id"].clone()))
        };
        assert_eq!(ids(&instance.json("inbox")), ids(&unread));
        let (api_id, ui_id) = (conversation(&instance, "api"), conversation(&instance, "ui"));

        let api = instance.await_field("api", "/lifecycle", "idle");
        assert_eq!(
            (&api["agent"]["origin"], &api["agent"]["armed"]),
            (&"launch".into(), &true.into())
        );
        // Codex's script replaces itself with a native program, and the chain names what was run.
        let variables = std::fs::read(format!("/proc/{}/environ", api["agent"]["pid"])).unwrap();
        let chain = instance.expand(r#""tried":["~/opt/a/codex"]"#);
        assert_holds(&String::from_utf8_lossy(&variables), &chain);
        assert!(
            command_line(&api)
                .ends_with(&format!("resume {api_id} -m some-model -s workspace-write "))
        );
        let ui = instance.await_field("ui", "/lifecycle", "idle");
        assert!(
            command_line(&ui)
                .ends_with(&format!("--resume {ui_id} --permission-mode manual --add-dir ../lib "))
        );
        assert_eq!(decoy.invocations().len(), 0);

        for ((name, pane), before) in [("api", api), ("ui", ui)].into_iter().zip(&before) {
            assert_eq!(
                fs::read_link(format!("/proc/{}/cwd", pane["agent"]["pid"])).unwrap(),
                instance.path("project")
            );
            instance.run(&format!("prompt {name} '@say {name} is back' --wait"));
            assert_eq!(
                instance.show(name)["agent"]["conversation"],
                before["agent"]["conversation"]
            );
            assert_eq!(instance.show(name)["agent"]["origin"], "hook");
            let sent = model.request_with(&format!("@say {name} is back")).to_string();
            assert_holds(&sent, &format!("{name} finished alone"));
            let history = instance.run(&format!("read {name} --history"));
            assert_holds(history.split_once("── restored").unwrap().0, "mock reply");
        }
        assert_eq!(model.request_with("@say api is back")["model"], "some-model");
        assert_eq!(instance.notifications()[4..], ["p1 done: api is back", "p2 done: ui is back"]);
        assert_eq!(fs::read_to_string(user_settings).unwrap(), r#"{"spinnerTipsEnabled":false}"#);
        assert!(!fs::read_to_string(instance.path("codex/config.toml")).unwrap().contains("hook"));
    });
}

fn status_is_true(command: &str) {
    let (instance, _model) = with_agents();
    instance.run(&format!("new --name a -- {command}"));
    assert_holds(
        instance.error(1, "prompt a '@error 400' --wait")["message"].as_str().unwrap(),
        "mock failure",
    );

    assert_eq!(instance.call("prompt a '@run touch made' --wait").finish().status, 3);
    assert_eq!(
        instance.await_field("a", "/attention", "permission_required")["message"],
        "approve Bash: touch made"
    );
    assert_eq!(instance.error(1, "prompt a yes")["code"], "blocked");
    instance.run("keys a Esc");
    instance.run("wait a --until idle");
    assert!(!instance.path("project/made").exists());

    instance.run("prompt a '@slow 50'");
    instance.run("wait a --match 'tick 1'");
    instance.run("keys a Esc");
    instance.run("wait a --until idle");

    instance.run("prompt a '@slow 50'");
    instance.run("interrupt a");
    instance.run("wait a --until idle");

    let long: String = (1..=120).map(|line| format!("line {line}\n")).collect();
    instance.call("prompt a - --wait").stdin(format!("{long}@say got it\nsee @README")).succeed();
    let kinds: Vec<_> = instance
        .notifications()
        .iter()
        .map(|it| it.split(':').next().unwrap().to_owned())
        .collect();
    assert_eq!(kinds, ["p1 failed", "p1 blocked", "p1 done"]);
    assert_eq!(instance.show("a")["message"], "got it");
}

#[test]
fn claude_has_a_true_status_after_an_error_a_refusal_and_an_interruption() {
    in_private_network(|| status_is_true(CLAUDE));
}

#[test]
fn codex_has_a_true_status_after_an_error_a_refusal_and_an_interruption() {
    in_private_network(|| status_is_true("codex --no-daemon"));
}

fn prompts_go_only_into_an_empty_box(command: &str) {
    let (instance, model) = with_agents();
    chat(&instance, "a", command);
    instance.run("prompt a /model");
    instance.run("wait a --match 'esc (back|to cancel)'");
    assert_eq!(instance.error(1, "prompt a 'into the menu'")["code"], "blocked");
    instance.run("keys a Esc");

    instance.run("wait a --match 'for shortcuts'");
    instance.run("send a 'my draft' --paste");
    instance.run("wait a --match 'my draft'");
    assert_holds(instance.error(1, "prompt a more")["message"].as_str().unwrap(), "my draft");
    instance.run("keys a C-u");

    // An early Esc puts the prompt back in Claude's box.
    let gate = Gate::new(instance.path("gate"));
    instance.run(&format!("prompt a '@gate {}'", gate.path().display()));
    model.request_with("@gate");
    instance.run("keys a Esc");
    instance.run("wait a --until idle");
    instance.run("prompt a '@say by itself' --wait");
    assert_holds(&model.request_with("by itself").to_string(), "\"@say by itself\"");
}

#[test]
fn claude_gets_no_prompt_in_a_menu_or_after_a_draft() {
    in_private_network(|| prompts_go_only_into_an_empty_box(CLAUDE));
}

#[test]
fn codex_gets_no_prompt_in_a_menu_or_after_a_draft() {
    in_private_network(|| prompts_go_only_into_an_empty_box("codex"));
}

fn clear_crash_and_quit(command: &str) {
    let (instance, _model) = with_agents();
    let first = chat(&instance, "a", command);
    instance.run("prompt a /clear --wait");
    instance.run("prompt a again --wait");
    let second = conversation(&instance, "a");
    assert_ne!(first, second);

    instance.run("server stop");
    instance.run("server start");
    let pid = instance.await_field("a", "/lifecycle", "idle")["agent"]["pid"].take();
    assert_eq!(conversation(&instance, "a"), second);

    signal(&pid, Signal::KILL);
    until("its end is known", || instance.show("a")["agent"]["pid"] != pid);
    instance.run("prompt a more --wait");
    assert_eq!(conversation(&instance, "a"), second);

    instance.run("prompt a /exit");
    assert_holds(&held(&instance, "a"), "you quit");
    instance.reboot();
    assert_holds(&held(&instance, "a"), "you quit");
    instance.run(&format!("resume a --conversation {first}"));
    instance.run("prompt a last --wait");
    assert_eq!(conversation(&instance, "a"), first);
}

#[test]
fn claude_tells_a_clear_a_shutdown_a_crash_and_a_quit_apart() {
    in_private_network(|| clear_crash_and_quit(CLAUDE));
}

#[test]
fn codex_tells_a_clear_a_shutdown_a_crash_and_a_quit_apart() {
    in_private_network(|| clear_crash_and_quit("codex"));
}

#[test]
fn a_conversation_is_known_by_its_process_and_is_not_opened_twice() {
    in_private_network(|| {
        let (instance, _model) = with_agents();
        for (name, command, latest, by_id) in [
            ("x", "codex", "codex resume --last", "codex --no-daemon resume"),
            ("c", CLAUDE, "claude --safe-mode --permission-mode manual -c", "claude --resume"),
        ] {
            let id = chat(&instance, name, command);
            instance.run(&format!("close {name}"));
            instance.run(&format!("new --name {name} -- {latest}"));
            assert_eq!(
                instance.await_field(name, "/agent/origin", "process")["agent"]["conversation"],
                id
            );
            instance.run(&format!("close {name}"));

            // On a terminal of its own, it is no agent that Rekindle knows of.
            instance.run(&format!("new --name {name} -- script -qc '{by_id} {id}' /dev/null"));
            instance.await_field(name, "/lifecycle", "idle");
            let refusal = instance.error(1, &format!("new -- {by_id} {id}"));
            assert_holds(refusal["message"].as_str().unwrap(), "is open in another");
        }
    });
}

#[test]
fn claudes_dialog_about_a_new_directory_is_shown_and_never_typed_into() {
    in_private_network(|| {
        let (instance, _model) = with_agents();
        instance.directory("untrusted");
        instance.run(&format!("new --name a -- {CLAUDE} --add-dir ../untrusted"));
        assert_holds(
            instance.error(1, "prompt a hello")["message"].as_str().unwrap(),
            "Adding a new directory",
        );
        assert_eq!(instance.show("a")["attention"], "input_required");
    });
}

#[test]
fn an_agent_returns_to_the_worktree_that_it_made() {
    in_private_network(|| {
        let (instance, _model) = with_agents();
        let init = "git init -q && git -c user.name=test -c user.email=test@example.com commit -q --allow-empty -m first";
        instance.call("new --name git -- sh -c").arg(init).succeed();
        assert_eq!(instance.json("wait git --until exited")["exit"]["code"], 0);
        chat(&instance, "c", &format!("{CLAUDE} -w feature"));
        chat(&instance, "x", "codex --worktree");
        instance.write("project/.gemini/settings.json", r#"{"experimental":{"worktrees":true}}"#);
        instance.run("agents install gemini");
        let id = chat(&instance, "g", "gemini --worktree side");
        instance.reboot();
        instance.run("prompt g again --wait");
        assert_eq!(conversation(&instance, "g"), id);
        for name in ["c", "x", "g"] {
            assert_holds(instance.show(name)["cwd"].as_str().unwrap(), "/worktrees/");
        }
        for name in ["c", "x"] {
            instance.run(&format!("prompt {name} '!pwd > ~/{name}.pwd'"));
            let read = || {
                fs::read_to_string(instance.path(format!("{name}.pwd")))
                    .ok()
                    .filter(|it| !it.is_empty())
            };
            assert_holds(&eventually("it has said where it is", read), "/worktrees/");
        }
    });
}

#[test]
fn with_its_hooks_off_claude_is_followed_by_its_process() {
    in_private_network(|| {
        let (instance, _model) = with_agents();
        instance.run(&format!("new --name a -- {CLAUDE} --safe-mode"));
        instance.run("prompt a hello --wait");
        let first = instance.await_field("a", "/agent/origin", "process")["agent"].take();
        instance.run("prompt a /clear --wait");
        instance.run("prompt a again --wait");
        instance.await_field("a", "/agent/earlier/0", first["conversation"].clone());
        assert_eq!(first["armed"], false);
    });
}

#[test]
fn a_question_about_trust_blocks_until_it_is_answered() {
    in_private_network(|| {
        let (instance, _model) = with_agents();
        instance.write("untrusted/.git/HEAD", "ref: refs/heads/main\n");
        for agent in ["claude", "codex"] {
            instance.run(&format!("new --name {agent} --cwd ~/untrusted -- {agent}"));
            assert_eq!(instance.error(1, &format!("prompt {agent} hello"))["code"], "blocked");
            instance.run(&format!("answer {agent} allow"));
            instance.run(&format!("wait {agent} --until idle"));
            instance.run(&format!("prompt {agent} hello --wait"));
        }
    });
}

#[test]
fn hooks_that_are_turned_off_in_a_running_agent_silence_nothing() {
    in_private_network(|| {
        let (instance, _model) = with_agents();
        chat(&instance, "a", CLAUDE);
        instance.write("claude/settings.json", r#"{"disableAllHooks":true}"#);
        let mut turns = 1;
        until("it has reloaded its settings", || {
            instance.run("prompt a '%slow 3' --wait");
            turns += 1;
            instance.json("show a")["agent"]["armed"] == false
        });
        assert_eq!(instance.notifications().len(), turns);
    });
}

#[test]
fn the_users_own_hooks_run_beside_ours() {
    in_private_network(|| {
        let (instance, _model) = with_agents();
        let settings = r#"{"hooks":{"Stop":[{"hooks":[{"type":"command","command":"touch ~/claude-stop"}]}]}}"#;
        chat(&instance, "c", &format!("{CLAUDE} --settings '{settings}'"));
        let hooks = r#"hooks.Stop=[{hooks=[{type="command",command="touch ~/codex-stop"}]}]"#;
        chat(&instance, "x", &format!("codex --dangerously-bypass-hook-trust -c '{hooks}'"));
        until("both hooks have run", || {
            ["claude-stop", "codex-stop"].iter().all(|name| instance.path(name).exists())
        });
        assert_eq!(instance.notifications(), ["p1 done: mock reply", "p2 done: mock reply"]);
    });
}

#[test]
fn every_flag_in_an_agents_help_is_in_its_table() {
    in_private_network(|| {
        let (instance, _model) = with_agents();
        for command in ["claude", "codex", "codex resume", "opencode", "gemini", "pi"] {
            let kind = command.split(' ').next().unwrap();
            let agent = Catalog::default().of_binary(kind).unwrap();
            let pane = instance.run(&format!("new --size 400x50 -- {command} --help"));
            let shown = eventually("it exits", || {
                Some(instance.show(&pane)).filter(|it| it["process"] == "exited")
            });
            assert_eq!(shown["agent"], Value::Null);
            let help = instance.run(&format!("read {pane} --history"));
            let flags =
                help.lines().filter(|line| line.starts_with("  -") || line.starts_with("      --"));
            let flags: Vec<_> = flags
                .filter_map(|line| line.split([' ', ',']).find(|word| word.starts_with("--")))
                .collect();
            assert!(flags.len() > 15, "{help}");
            for flag in flags {
                let argv = [kind, flag, "word"].map(String::from);
                assert_eq!(
                    resume::resume(&agent, &argv, &[], None)
                        .doubts
                        .iter()
                        .find(|it| matches!(it, resume::Doubt::ValueOrPrompt { .. })),
                    None
                );
            }
        }
    });
}
