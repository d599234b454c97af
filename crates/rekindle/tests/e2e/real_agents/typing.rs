//! A prompt is a prompt, and an interrupt interrupts, whatever state an agent's editor is in.

use rekindle_testkit::{Gate, Instance, MockModel, until};
use serde_json::{Value, json};

use super::{CLAUDE, with_agents};
use crate::assert_holds;

/// In pane `a`, after a first turn. `settings` are added to the end of the agent's `file`.
fn started(command: &str, file: &str, settings: &str) -> (Instance, MockModel) {
    let (instance, model) = with_agents();
    instance.write(file, instance.read(file).unwrap_or_default() + settings);
    instance.run("agents install gemini");
    instance.run(&format!("new --name a -- {command}"));
    instance.run("prompt a '%say hi' --wait");
    (instance, model)
}

fn said(instance: &Instance) -> Vec<String> {
    let chat = instance.run("chat a --json");
    let messages = chat.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    messages
        .filter(|it| it["role"] == "user")
        .map(|it| it["text"].as_str().unwrap().to_owned())
        .collect()
}

fn is_interrupted(instance: &Instance, model: &MockModel, words: &str) {
    let gate = Gate::new(instance.path("gate"));
    instance.call("prompt a").arg(format!("{words} %gate {}", gate.path().display())).succeed();
    model.request_with("%gate");
    instance.run("interrupt a");
    instance.run("wait a --until idle");
    assert_eq!(instance.run("prompt a '%say next' --wait"), "next\n");
    assert_eq!(said(instance).pop().unwrap(), "%say next");
}

/// `shell_mode` is what the screen shows after `!`, for an agent that has such a mode.
fn takes_prompts(command: &str, file: &str, settings: &str, shell_mode: Option<&str>) {
    let (instance, model) = started(command, file, settings);
    if let Some(sign) = shell_mode {
        instance.run("send a !");
        instance.await_text("a", sign);
        instance.run("prompt a 'touch up the wording' --wait");
        assert_eq!(instance.read("project/wording"), None);
        assert_eq!(said(&instance).pop().unwrap(), "touch up the wording");
    }

    assert_eq!(instance.run("prompt a exit --wait"), "mock reply\n");

    instance.call("send a --paste").arg("my own\nwords").succeed();
    instance.await_text("a", "words");
    assert_holds(instance.error(1, "prompt a over")["hint"].as_str().unwrap(), "--replace");
    instance.run("prompt a '%say in its place' --replace --wait");
    assert_eq!(said(&instance).pop().unwrap(), "%say in its place");
    let key = instance.show("a")["drafts"][0]["key"].take();
    assert_eq!(instance.run(&format!("unqueue a {key}")), "my own\nwords\n");

    is_interrupted(&instance, &model, &"Please look at this again.\n".repeat(25));
}

fn claude_keys() -> String {
    let keys = json!({ "enter": "chat:newline", "ctrl+j": "chat:submit", "escape": null, "ctrl+q": "chat:cancel" });
    json!({ "bindings": [{ "context": "Chat", "bindings": keys }] }).to_string()
}

const CODEX_KEYS: &str = "[tui.keymap]\ncomposer.submit = 'f11'\nchat.interrupt_turn = 'f12'\n";
const GEMINI_KEYS: &str = r#"[
    // Enter makes a new line.
    { "command": "-input.submit", "key": "enter" },
    { "command": "input.newline", "key": "enter" },
    { "command": "input.submit", "key": "ctrl+q" }
]"#;
const OPENCODE_KEYS: &str = r#"{ "keybinds": { "input_submit": "f6", "input_newline": "return", "session_interrupt": "f7" } }"#;
const PI_KEYS: &str =
    r#"{ "tui.input.submit": "f6", "tui.input.newLine": "enter", "app.interrupt": "f7" }"#;

real! {
    claude_with_other_keys:
        takes_prompts(CLAUDE, "claude/keybindings.json", &claude_keys(), Some("for shell mode"));
    codex_with_other_keys: takes_prompts("codex", "codex/config.toml", CODEX_KEYS, Some("Shell mode"));
    gemini_with_other_keys:
        takes_prompts("gemini", "home/.gemini/keybindings.json", GEMINI_KEYS, Some("shell mode enabled"));
    opencode_with_other_keys:
        takes_prompts("opencode", "home/.config/opencode/tui.json", OPENCODE_KEYS, Some("exit shell mode"));
    pi_with_other_keys: takes_prompts("pi", "home/.pi/agent/keybindings.json", PI_KEYS, None);

    claude_in_vim_mode: {
        let vim = r#"{ "editorMode": "vim" }"#;
        let (instance, model) = started(CLAUDE, "project/.claude/settings.json", vim);
        instance.await_text("a", "INSERT");
        is_interrupted(&instance, &model, &"Please look at this again. ".repeat(9));
    };

    codex_in_vim_mode_beside_a_side_chat: {
        let (instance, model) = started("codex", "codex/config.toml", "[tui]\nvim_mode_default = true\n");
        instance.run("prompt a /side");
        instance.await_text("a", "Ask a follow-up question");
        assert_eq!(instance.run("prompt a '%say in the main thread' --wait"), "in the main thread\n");
        is_interrupted(&instance, &model, "Look.");
    };

    queued_prompts_are_in_the_conversation_once_whenever_a_reboot_comes: {
        let (instance, _model) = started(CLAUDE, "unused", "");
        let mut expected = said(&instance);
        for cut_at in 0..3 {
            let texts = [1, 2, 3].map(|number| format!("%say {cut_at}.{number}"));
            texts.iter().for_each(|text| _ = instance.run(&format!("prompt a --queue '{text}'")));
            until("the prompt has been taken", || instance.show("a")["queue"][2 - cut_at].is_null());
            instance.reboot();
            instance.run("prompt a '%say last' --wait");
            expected.extend(texts.into_iter().chain(["%say last".to_owned()]));
            assert_eq!(said(&instance), expected);
        }
    };
}
