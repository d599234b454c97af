//! What must hold for each of the five, typed in a shell as most people start them.

use rekindle_testkit::{Instance, MockModel, Signal, in_private_network, signal, until};
use serde_json::{Value, json};

use super::{CLAUDE, with_agents};
use crate::{assert_holds, conversation, held, type_agent};

/// A shell in pane `a`, in which `command` has taken a turn.
fn typed(command: &str) -> (Instance, MockModel, String) {
    let (instance, model) = with_agents();
    instance.run("agents install gemini");
    instance.run("new --name a -- bash");
    let id = type_agent(&instance, "a", command);
    (instance, model, id)
}

fn with_gemini_settings(settings: Value) -> (Instance, MockModel) {
    let (instance, model) = with_agents();
    instance.write("project/.gemini/settings.json", settings.to_string());
    instance.run("agents install gemini");
    (instance, model)
}

fn kinds(instance: &Instance) -> String {
    let kind = |told: &String| told.split([' ', ':']).nth(1).unwrap().to_owned();
    instance.notifications().iter().map(kind).collect::<Vec<_>>().join(" ")
}

/// `new` starts another conversation, and `quit` ends the agent.
fn lives_through_everything(command: &str, new: &str, quit: &str) {
    let (instance, model, first) = typed(command);
    assert_eq!(instance.notifications(), ["p1 done: mock reply"]);
    instance.run(&format!("prompt a {new}"));
    instance.run("prompt a '%say the second' --wait");
    let second = conversation(&instance, "a");
    assert_ne!(first, second);

    instance.run("server stop");
    instance.run("server start");
    instance.run("prompt a '%say back' --wait");
    assert_holds(&model.request_with("%say back").to_string(), "the second");
    assert_eq!(conversation(&instance, "a"), second);

    instance.run("fork a --name b");
    instance.run("prompt b '%say forked' --wait");
    assert_holds(&model.request_with("%say forked").to_string(), "the second");
    let fork = conversation(&instance, "b");
    assert!(fork != second && fork != first);
    instance.run("close b");

    signal(&instance.show("a")["agent"]["pid"], Signal::KILL);
    assert_holds(&held(&instance, "a"), "signal 9");
    instance.reboot();
    instance.run("prompt a '%say again' --wait");
    assert_eq!(conversation(&instance, "a"), second);
    assert_eq!(kinds(&instance), "done done done done failed done");

    instance.run(&format!("prompt a {quit}"));
    instance.await_field("a", "/agent", Value::Null);
    instance.reboot();
    instance.enter("a", "echo alone$((1+1))");
    instance.await_text("a", "alone2");
}

fn is_asked(instance: &Instance, prompt: &str) -> Value {
    assert_eq!(instance.call(&format!("prompt a '{prompt}' --wait")).finish().status, 3);
    instance.show("a")["decisions"][0].take()
}

fn can_be_answered(command: &str) {
    let (instance, model, _) = typed(command);
    let made = |name: &str| instance.path("project").join(name).exists();
    assert_holds(
        is_asked(&instance, "%run touch allowed")["prompt"].as_str().unwrap(),
        "touch allowed",
    );
    instance.run("answer a allow");
    instance.run("wait a --until done");

    is_asked(&instance, "%run touch denied");
    instance.run("answer a deny");
    instance.run("wait a --until done,idle");

    is_asked(&instance, "%run touch refused");
    instance.run("wait a --match '(?i)1\\. (yes|allow)|allow once'");
    instance.run("keys a Esc");
    instance.run("wait a --until idle");
    assert_eq!(["allowed", "denied", "refused"].map(made), [true, false, false]);

    let question = is_asked(&instance, "%ask Which colour?");
    assert_eq!(
        (&question["prompt"], &question["options"]),
        (&"Which colour?".into(), &json!(["Red", "Blue"]))
    );
    instance.run("answer a Blue");
    instance.run("wait a --until done");
    let sent = model.request_with("%ask Which").to_string();
    assert_holds(
        sent.rsplit_once("Pick Blue").unwrap().1.split("\"tools\"").next().unwrap(),
        "Blue",
    );
    assert_eq!(kinds(&instance).matches("blocked").count(), 4);
}

fn has_a_true_status(command: &str, escape: &str) {
    let (instance, _model, _) = typed(command);
    assert_holds(
        instance.error(1, "prompt a '%error 400' --wait")["message"].as_str().unwrap(),
        "mock failure",
    );
    instance.run("prompt a '%slow 50'");
    instance.run("wait a --match 'tick 1'");
    escape.split(' ').for_each(|key| _ = instance.run(&format!("keys a {key}")));
    instance.run("wait a --until idle");

    // A prompt that is queued behind another is part of the same stretch of work.
    instance.run("prompt a '%slow 4'");
    instance.run("send a '%say queued answer' --paste");
    // Gemini CLI takes an Enter that comes right after a paste for a part of it.
    instance.run("wait a --match 'say queued answer'");
    instance.run("wait a --match '(?s)%slow 4.*tick 3'");
    instance.run("keys a Enter");
    until("both have been answered", || {
        let pane = instance.show("a");
        pane["lifecycle"] == "done" && pane["message"] == "queued answer"
    });
    assert!(
        ["done failed done", "done failed done done"].contains(&&*kinds(&instance)),
        "{}",
        kinds(&instance)
    );
}

real! {
    claude_lives_through_everything: lives_through_everything(CLAUDE, "/clear", "/exit");
    codex_lives_through_everything: lives_through_everything("codex", "/clear", "/exit");
    opencode_lives_through_everything: lives_through_everything("opencode", "/new", "/exit");
    gemini_lives_through_everything: lives_through_everything("gemini", "/clear", "/quit");
    pi_lives_through_everything: lives_through_everything("pi", "/new", "/quit");

    claude_can_be_answered: can_be_answered(CLAUDE);
    codex_can_be_answered: can_be_answered("codex --enable default_mode_request_user_input");
    opencode_can_be_answered: can_be_answered("opencode");
    gemini_can_be_answered: can_be_answered("gemini");

    claude_has_a_true_status: has_a_true_status(CLAUDE, "Esc");
    codex_has_a_true_status: has_a_true_status("codex", "Esc");
    opencode_has_a_true_status: has_a_true_status("opencode", "Esc Esc");
    gemini_has_a_true_status: has_a_true_status("gemini", "Esc");
    pi_has_a_true_status: has_a_true_status("pi", "Esc");
}

#[test]
fn claudes_background_subagent_is_apart_from_the_turn_and_can_be_answered() {
    in_private_network(|| {
        let (instance, _model, _) = typed(CLAUDE);
        instance.run("prompt a '%task %run touch sub'");
        let pane = instance.await_field("a", "/decisions/0/prompt", "approve Bash: touch sub");
        instance.await_field("a", "/background", json!(["Mock task"]));
        instance.run(&format!("answer a allow --decision {}", pane["decisions"][0]["id"]));
        instance.await_field("a", "/background", json!([]));
        instance.run("wait a --until done");
        assert!(instance.path("project/sub").exists());

        let server = r#"%tool Bash {"command":"sleep 600","description":"dev server","run_in_background":true}"#;
        // It may wait behind the turn in which Claude reads the subagent's report.
        instance.call("prompt a --wait").arg(server).succeed();
        until("the turn is done, and the server runs on", || {
            let pane = instance.show("a");
            pane["lifecycle"] == "done" && pane["background"] == json!(["dev server"])
        });
    });
}

#[test]
fn a_pi_extensions_dialog_is_seen_and_answered() {
    in_private_network(|| {
        let (instance, _model) = with_agents();
        let gate = r#"export default (pi) => pi.on("tool_call", async ({ input }, ctx) =>
            (await ctx.ui.confirm("Run this?", input.command)) ? undefined : { block: true });"#;
        instance.write("gate.js", gate);
        instance.run("new --name a -- pi -e ~/gate.js");
        for (choice, file) in [("deny", "no"), ("allow", "yes")] {
            assert_eq!(
                is_asked(&instance, &format!("%run touch {file}"))["options"],
                json!(["allow", "deny"])
            );
            instance.run(&format!("answer a {choice}"));
            instance.run("wait a --until done");
        }
        assert_eq!(
            ["no", "yes"].map(|file| instance.path("project").join(file).exists()),
            [false, true]
        );
    });
}

#[test]
fn gemini_without_its_hooks_says_so_and_is_followed_by_its_screen() {
    in_private_network(|| {
        let (instance, _model) = with_agents();
        instance.directory("untrusted");
        let pane = instance.json("new --name a --cwd ~/untrusted -- gemini");
        assert_eq!(pane["remedy"]["kind"], "install_hooks");
        assert_holds(
            instance.await_field("a", "/lifecycle", "blocked")["message"].as_str().unwrap(),
            "Do you trust",
        );
        instance.run("close a");
        instance.run("agents install gemini");
        let pane = instance.json("new --name a -- gemini -e none");
        assert_holds(&pane["message"].to_string(), "a flag turns them off");
        instance.run("prompt a '%slow 2' --wait");
        assert_eq!(kinds(&instance), "blocked done");
    });
}

#[test]
fn agents_that_pass_no_shim_are_known_by_their_processes() {
    in_private_network(|| {
        let (instance, _model, id) = typed("codex");
        instance.run("prompt a /exit");
        instance.await_field("a", "/agent", Value::Null);
        instance.enter("a", "~/bin/codex --no-daemon resume --last");
        assert_eq!(
            instance.await_field("a", "/agent/origin", "process")["agent"]["conversation"],
            id
        );
        assert_holds(is_asked(&instance, "%run touch x")["prompt"].as_str().unwrap(), "touch x");
        instance.run("answer a allow");
        instance.run("wait a --until done");

        instance.run("new --name b -- bash");
        instance.enter("b", "~/bin/pi --thinking low");
        instance.await_field("b", "/agent/kind", "pi");
        instance.reboot();
        instance.run("prompt a more --wait");
        assert_eq!(
            (conversation(&instance, "a"), instance.show("a")["agent"]["armed"].take()),
            (id, true.into())
        );
        assert_holds(&held(&instance, "b"), "never named its conversation");
    });
}

/// Its cursor is below the box for a screen reader, and once the user has turned to another pane.
#[test]
fn geminis_box_is_found_without_its_cursor() {
    in_private_network(|| {
        let (instance, _model) = with_agents();
        instance.run("agents install gemini");
        instance.run("new --name a -- gemini --screen-reader");
        instance.run("prompt a '%say heard' --wait");

        instance.run("new --name b -- gemini");
        instance.run("prompt b '%say seen' --wait");
        instance.run("send b 'half a thought'");
        instance.await_text("b", "half a thought");
        let draft = || {
            instance
                .run("read b --ansi")
                .lines()
                .find(|row| row.contains("thought"))
                .map(str::to_owned)
        };
        let focused = draft();
        instance.run("send b '\x1b[O'");
        until("the cursor has left", || draft().is_some_and(|row| Some(row) != focused));
        assert_holds(&instance.error(1, "prompt b more")["message"].to_string(), "half a thought");
        assert_eq!(instance.notifications(), ["p1 done: heard", "p2 done: seen"]);
    });
}

/// With `--yolo` its box starts with a `*`, which only the placeholder tells from a draft.
#[test]
fn gemini_takes_a_prompt_in_either_vim_mode() {
    in_private_network(|| {
        let (instance, _model) = with_gemini_settings(json!({ "general": { "vimMode": true } }));
        instance.run("new --name a -- gemini --yolo");
        instance.await_text("a", "for NORMAL mode");
        instance.run("prompt a '%say inserted' --wait");

        instance.run("keys a Esc");
        instance.await_text("a", "for INSERT mode");
        instance.run("prompt a '%say pasted' --wait");
        assert_eq!(instance.notifications(), ["p1 done: inserted", "p1 done: pasted"]);
    });
}

#[test]
fn a_prompt_waits_for_the_box_that_gemini_hides_during_a_command() {
    in_private_network(|| {
        let slow =
            json!([{ "matcher": "clear", "hooks": [{ "type": "command", "command": "sleep 4" }] }]);
        let (instance, _model) = with_gemini_settings(json!({ "hooks": { "SessionEnd": slow } }));
        instance.run("new --name a -- gemini");
        instance.run("prompt a /clear");
        instance.run("prompt a '%say after' --wait");
        assert_eq!(instance.notifications(), ["p1 done: after"]);
    });
}

#[test]
fn a_command_waits_for_the_hooks_that_gemini_runs_after_a_turn() {
    in_private_network(|| {
        let slow = json!([{ "hooks": [{ "type": "command", "command": "sleep 5" }] }]);
        let (instance, _model) = with_gemini_settings(json!({ "hooks": { "AfterAgent": slow } }));
        instance.run("new --name a -- gemini");
        instance.run("prompt a '%say before' --wait");
        let first = conversation(&instance, "a");
        instance.run("prompt a /clear");
        instance.run("prompt a '%say after' --wait");
        assert_ne!(conversation(&instance, "a"), first);
        assert_eq!(instance.notifications(), ["p1 done: before", "p1 done: after"]);
    });
}
