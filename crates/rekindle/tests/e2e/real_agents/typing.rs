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

/// An image and a file reach the model. `reads` is empty for each that comes with the prompt, and
/// otherwise has the directive with which the model reads its `PATH`.
fn takes_files((instance, model): (Instance, MockModel), reads: [&str; 2]) {
    instance.write("an image.PNG", include_bytes!("../../../../web/page/static/icon.png"));
    instance.write("notés.txt", "the attached words");
    let prompt = "prompt a '%say seen' --attach '~/an image.PNG' --attach ~/notés.txt --wait";
    assert_eq!(instance.run(prompt), "seen\n");
    let files = [("an_image.png", "iVBORw0KGgo"), ("notés.txt", "the attached words")];
    for ((name, sign), read) in files.into_iter().zip(reads) {
        if read.is_empty() {
            assert_holds(&model.request_with("%say seen").to_string(), sign);
            continue;
        }
        let all = walkdir::WalkDir::new(instance.path("rekindle/state/attachments"));
        let file = all.into_iter().flatten().find(|it| it.file_name() == name).unwrap();
        let path = file.path().to_str().unwrap();
        assert_holds(&model.request_with("%say seen").to_string(), path);
        if instance.call("prompt a --wait").arg(read.replace("PATH", path)).finish().status == 3 {
            instance.run("answer a allow");
        }
        model.request_with(sign);
    }
}

/// `shell_mode` is what the screen shows after `!`, for an agent that has such a mode.
fn takes_prompts(
    command: &str,
    file: &str,
    settings: &str,
    shell_mode: Option<&str>,
) -> (Instance, MockModel) {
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
    instance.run(&format!("keys a{}", " Left".repeat(12)));
    assert_holds(instance.error(1, "prompt a over")["hint"].as_str().unwrap(), "--replace");
    instance.run("prompt a '%say in its place' --replace --wait");
    assert_eq!(said(&instance).pop().unwrap(), "%say in its place");
    let key = instance.show("a")["drafts"][0]["key"].take();
    assert_eq!(instance.run(&format!("unqueue a {key}")), "my own\nwords\n");

    is_interrupted(&instance, &model, &"Please look at this again.\n".repeat(25));
    (instance, model)
}

/// Keys that erase a draft would act in a menu: one of Pi's deletes a conversation.
fn takes_no_menu_of_pi_for_a_draft() {
    let (instance, _model) = started("pi", "unused", "");
    for (command, sign) in
        [("/tree", "Session Tree"), ("/resume", "Resume Session"), ("/fork", "Message 1")]
    {
        instance.run(&format!("prompt a {command}"));
        instance.await_text("a", sign);
        assert_holds(
            instance.error(1, "prompt a over --replace")["message"].as_str().unwrap(),
            "menu",
        );
        instance.run("keys a Esc");
        until("the menu has closed", || !instance.run("read a").contains(sign));
    }
    assert_eq!(instance.show("a")["drafts"], json!([]));
}

/// The draft has a folded paste, and more lines than the box shows. `up` is the key for the history.
fn shelves_a_long_draft(command: &str, up: &str) {
    let (instance, _model) = started(command, "unused", "");
    let folded = String::from_iter((1..=30).map(|number| format!("folded {number}\n")));
    let mut pastes = vec!["%say kept\n".to_owned(), folded];
    pastes.extend((1..=9).map(|number| format!("row {number}\nmore {number}\n")));
    pastes.push("the end".to_owned());
    pastes.iter().for_each(|text| _ = instance.call("send a --paste").arg(text).succeed());
    instance.await_text("a", "the end");
    instance.run("prompt a '%say in its place' --replace --wait");
    assert_eq!(said(&instance), ["%say hi", "%say in its place"]);

    instance.reboot();
    instance.run("prompt a '%say back' --wait");
    let shows = |text| instance.run("read a").contains(text);
    assert!(!shows("folded 3"));
    // The history has the draft and three prompts.
    assert!((0..4).any(|_| {
        let before = instance.run("read a");
        instance.run(&format!("keys a {up}"));
        until("the history has moved", || instance.run("read a") != before);
        shows("folded 3")
    }));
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
    claude_with_other_keys: takes_files(
        takes_prompts(CLAUDE, "claude/keybindings.json", &claude_keys(), Some("for shell mode")),
        ["", ""],
    );
    codex_with_other_keys: takes_files(
        takes_prompts("codex", "codex/config.toml", CODEX_KEYS, Some("Shell mode")),
        ["", "%run cat PATH"],
    );
    gemini_with_other_keys: takes_files(
        takes_prompts("gemini", "home/.gemini/keybindings.json", GEMINI_KEYS, Some("shell mode enabled")),
        [r#"%tool read_file {"file_path":"PATH"}"#, ""],
    );
    opencode_with_other_keys: takes_files(
        takes_prompts("opencode", "home/.config/opencode/tui.json", OPENCODE_KEYS, Some("exit shell mode")),
        ["", r#"%tool read {"filePath":"PATH"}"#],
    );
    pi_with_other_keys: takes_files(
        takes_prompts("pi", "pi/keybindings.json", PI_KEYS, None),
        ["", r#"%tool read {"path":"PATH"}"#],
    );

    gemini_shelves_a_long_draft: shelves_a_long_draft("gemini", "C-p");
    pi_shelves_a_long_draft: shelves_a_long_draft("pi", "Up");

    the_tui_replaces_a_draft_to_continue_and_gives_it_back: {
        let (instance, model) = started(CLAUDE, "unused", "");
        let gate = Gate::new(instance.path("gate"));
        instance.call("prompt a").arg(format!("%gate {}", gate.path().display())).succeed();
        model.request_with("%gate");
        instance.reboot();
        gate.open("");
        instance.await_field("a", "/lifecycle", "idle");
        instance.run("send a --paste 'my own words'");
        let terminal = instance.call("").in_terminal(100, 24);
        for (shown, keys) in [("my own words", "\x02r"), ("Replace the draft?", "y")] {
            terminal.await_text(shown);
            terminal.type_text(keys);
        }
        instance.await_field("a", "/lifecycle", "done");
        assert_eq!(said(&instance).pop().unwrap(), crate::interruptions::CONTINUE);

        terminal.type_text("\x02:kept draft\r");
        terminal.await_text("to the clipboard");
        terminal.type_text("\r");
        terminal.await_text("Copied 12 characters");
        instance.await_field("a", "/drafts", json!([]));
    };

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

    a_menu_of_pi_is_no_draft: takes_no_menu_of_pi_for_a_draft();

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
