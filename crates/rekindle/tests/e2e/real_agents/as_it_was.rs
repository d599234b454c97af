//! Each agent comes back with its turns, its mode, its model and its directory.

use std::fs;

use rekindle_testkit::{
    Instance, MockModel, Signal, files_below, in_private_network, signal, until,
};
use serde_json::{Value, json};

use super::with_agents;
use crate::{assert_holds, chat, conversation};

fn started(command: &str) -> (Instance, MockModel) {
    let (instance, model) = with_agents();
    instance.run("agents install gemini");
    chat(&instance, "a", command);
    (instance, model)
}

/// Returns what the model is sent for the next prompt.
fn ask_again(instance: &Instance, model: &MockModel) -> Value {
    instance.run("prompt a '%say back' --wait");
    model.request_with("%say back")
}

/// Waits until a resume would have `words`.
fn await_carried(instance: &Instance, words: &str) {
    until(&format!("a resume has {words}"), || {
        instance.json("resume a --dry-run")["argv"]
            .to_string()
            .replace("\",\"", " ")
            .contains(words)
    });
}

fn type_and_enter(instance: &Instance, text: &str) {
    instance.run(&format!("send a '{text}' --paste"));
    instance.await_text("a", text);
    instance.run("keys a Enter");
}

/// `store` holds its transcripts. They are emptied as by a power cut, and later its folder is renamed.
fn keeps_its_turns(agent: &str, store: &str) {
    let (instance, model) = started(agent);
    let id = conversation(&instance, "a");
    instance.run("prompt a '%say PELICAN' --wait");
    instance.power_off();
    for file in files_below(&instance.path(store)) {
        if [".jsonl", ".db", ".db-wal"].iter().any(|it| file.to_str().unwrap().ends_with(it)) {
            fs::write(file, "").unwrap();
        }
    }
    instance.run("server start");
    assert_eq!(instance.await_field("a", "/lifecycle", "idle")["message"], "PELICAN");
    assert_eq!(ask_again(&instance, &model).to_string().matches("PELICAN").count(), 2);

    instance.power_off();
    fs::rename(instance.path("project"), instance.path("lib")).unwrap();
    instance.directory("elsewhere");
    let run = |line: &str| instance.call(line).within(instance.path("elsewhere")).succeed();
    run("server start");
    run("wait a --until resumable");
    run("resume a --cwd ~/lib");
    run("prompt a '%say moved' --wait");
    assert_holds(&model.request_with("%say moved").to_string(), "PELICAN");
    instance.directory("project");
    let pane = instance.show("a");
    assert_eq!(
        (&pane["agent"]["conversation"], &pane["cwd"]),
        (&id.into(), &instance.expand("~/lib").into())
    );
}

/// It is told to end in mid-turn, first alone and then with everything else.
fn takes_no_signal_for_a_quit(agent: &str) {
    let (instance, model) = started(agent);
    let (id, pid) = (conversation(&instance, "a"), instance.show("a")["agent"]["pid"].take());
    instance.run("prompt a '%slow 60'");
    signal(&pid, Signal::TERM);
    until("it is restarted", || {
        let now = instance.show("a")["agent"]["pid"].take();
        now.is_number() && now != pid
    });
    instance.await_field("a", "/lifecycle", "idle");
    instance.run("server stop");
    instance.run("server start");
    ask_again(&instance, &model);
    assert_eq!(conversation(&instance, "a"), id);
}

#[test]
fn pis_first_prompt_outlasts_a_cut() {
    in_private_network(|| {
        let (instance, _model) = with_agents();
        instance.run("new --name a -- pi");
        instance.run("prompt a 'PELICAN %slow 60'");
        instance.run("wait a --match 'tick 1'");
        instance.power_off();
        _ = fs::remove_dir_all(instance.path("pi/sessions"));
        instance.run("server start");
        until("the chat has it", || instance.call("chat a").finish().stdout.contains("PELICAN"));
    });
}

#[test]
fn claude_keeps_its_mode_and_model() {
    in_private_network(|| {
        let (instance, model) = with_agents();
        instance.run("new --name a -- claude --permission-mode acceptEdits --model sonnet");
        instance.run("prompt a '/model haiku'");
        await_carried(&instance, "--model haiku");
        instance.run("prompt a hello --wait");
        instance.run("keys a S-Tab");
        await_carried(&instance, "--permission-mode plan");
        instance.reboot();
        instance.await_field("a", "/lifecycle", "idle");
        // After a cut so soon, it may draw below its restored screen, which has that mode too.
        let is_planning = || {
            instance.run("read a").rsplit("── restored").next().unwrap().contains("plan mode on")
        };
        until("it is in plan mode", is_planning);
        // In plan mode, it would use a larger model by itself.
        instance.run("keys a S-Tab");
        until("it has left plan mode", || !is_planning());
        assert_holds(ask_again(&instance, &model)["model"].as_str().unwrap(), "haiku");
    });
}

#[test]
fn codex_stays_read_only() {
    in_private_network(|| {
        let (instance, model) = started("codex --yolo");
        type_and_enter(&instance, "/permissions");
        instance.await_text("a", "4. Read Only");
        instance.run("keys a 4");
        await_carried(&instance, ":read-only");
        for _ in 0..2 {
            instance.reboot();
            let sent = ask_again(&instance, &model)["input"].to_string();
            assert_holds(
                sent.rsplit_once("`sandbox_mode` is ").unwrap().1.split(' ').next().unwrap(),
                "read-only",
            );
        }
    });
}

#[test]
fn codex_stays_out_of_a_side_chat_and_follows_a_new_one() {
    in_private_network(|| {
        let (instance, _model) = started("codex");
        let main = conversation(&instance, "a");
        type_and_enter(&instance, "/side");
        instance.await_text("a", "follow-up question");
        type_and_enter(&instance, "%say aside");
        instance.await_text("a", "• aside");
        instance.reboot();
        instance.await_field("a", "/lifecycle", "idle");
        assert_eq!(
            (conversation(&instance, "a"), instance.notifications().len()),
            (main.clone(), 1)
        );

        instance.run("prompt a '%say back' --wait");
        instance.run("prompt a /new");
        until("it has moved", || conversation(&instance, "a") != main);
    });
}

#[test]
fn codexs_reviewer_is_no_conversation_and_a_choice_before_any_turn_counts() {
    in_private_network(|| {
        let (instance, model) = started("codex --approve-for-me");
        let id = conversation(&instance, "a");
        instance.reboot();
        ask_again(&instance, &model);
        assert_eq!(conversation(&instance, "a"), id);

        instance.run("close a");
        instance.run("new --name a -- codex --yolo");
        instance.await_field("a", "/lifecycle", "idle");
        type_and_enter(&instance, "/permissions");
        instance.await_text("a", "4. Read Only");
        instance.run("keys a Up Up Enter");
        until("a resume lacks the flag", || {
            !instance.json("resume a --dry-run")["argv"].to_string().contains("--yolo")
        });
    });
}

#[test]
fn gemini_keeps_its_mode() {
    in_private_network(|| {
        let (instance, model) = started("gemini --yolo");
        instance.run("keys a C-y");
        await_carried(&instance, "--approval-mode default");
        instance.reboot();
        ask_again(&instance, &model);
        assert_eq!(instance.call("prompt a '%run touch x' --wait").finish().status, 3);
    });
}

#[test]
fn opencode_keeps_its_mode() {
    in_private_network(|| {
        let (instance, model) = started("opencode --auto");
        instance.run("keys a C-p");
        instance.await_text("a", "Commands");
        instance.run("send a auto-approve");
        instance.await_text("a", "Disable auto-approve");
        instance.run("keys a Enter");
        until("a resume lacks the flag", || {
            !instance.json("resume a --dry-run")["argv"].to_string().contains("--auto")
        });
        instance.await_text("a", "┃  Build");
        instance.run("keys a Tab");
        await_carried(&instance, "--agent plan");
        instance.reboot();
        assert_holds(&ask_again(&instance, &model).to_string().to_lowercase(), "plan mode");
        assert_eq!(instance.call("prompt a '%run touch x' --wait").finish().status, 3);
    });
}

#[test]
fn pi_keeps_its_model() {
    in_private_network(|| {
        let (instance, model) = with_agents();
        let mut config: Value = instance.read("pi/models.json").unwrap().parse().unwrap();
        let models = config["providers"]["mock"]["models"].as_array_mut().unwrap();
        models.push(json!({ "id": "other" }));
        instance.write("pi/models.json", config.to_string());
        chat(&instance, "a", "pi --model mock/mock");
        instance.run("keys a C-p");
        await_carried(&instance, "--model other");
        instance.reboot();
        assert_eq!(ask_again(&instance, &model)["model"], "other");
    });
}

real! {
    claude_keeps_its_turns: keeps_its_turns("claude", "claude/projects");
    codex_keeps_its_turns: keeps_its_turns("codex", "codex/sessions");
    opencode_keeps_its_turns: keeps_its_turns("opencode", "data/opencode");
    gemini_keeps_its_turns: keeps_its_turns("gemini", "home/.gemini/tmp");
    pi_keeps_its_turns: keeps_its_turns("pi", "pi/sessions");

    claude_takes_no_signal_for_a_quit: takes_no_signal_for_a_quit("claude");
    codex_takes_no_signal_for_a_quit: takes_no_signal_for_a_quit("codex");
    gemini_takes_no_signal_for_a_quit: takes_no_signal_for_a_quit("gemini");
    opencode_takes_no_signal_for_a_quit: takes_no_signal_for_a_quit("opencode");
    pi_takes_no_signal_for_a_quit: takes_no_signal_for_a_quit("pi");
}
