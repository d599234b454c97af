//! What is chosen inside an agent takes the place of its launch flags.
#![allow(clippy::unwrap_used)]

use rekindle_agents::{Adapter, Catalog, Choices, resume};
use rekindle_terminal::{Size, Terminal};
use serde_json::{Value, json};

fn agent(line: &str) -> Adapter {
    Catalog::default().of_binary(line.split(' ').next().unwrap()).unwrap()
}

fn carried(launch: &str, choices: &Choices) -> String {
    let (agent, argv) = (agent(launch), shlex::split(launch).unwrap());
    agent.with_choices(&argv, choices, |argv| resume::fresh(&agent, argv)).argv.join(" ")
}

fn on_screen(launch: &str, text: &str, follows_key: bool) -> Choices {
    let mut terminal = Terminal::new(Size::default(), Vec::new());
    terminal.feed(text.replace('\n', "\r\n").as_bytes());
    agent(launch).choices_on_screen(&terminal.screen().lines, follows_key)
}

#[test]
fn a_mode_from_a_hook_replaces_every_flag_that_sets_one_unless_they_agree() {
    for (launch, mode, expected) in [
        ("claude --dangerously-skip-permissions go", "plan", "claude --permission-mode plan go"),
        (
            "claude --permission-mode=auto --verbose",
            "default",
            "claude --verbose --permission-mode default",
        ),
        ("claude", "acceptEdits", "claude --permission-mode acceptEdits"),
        ("claude --permission-mode manual --verbose", "default", ""),
        ("claude --permission-mode=plan --verbose", "plan", ""),
        ("claude --dangerously-skip-permissions", "bypassPermissions", ""),
        ("claude --permission-mode plan", "--dangerously-skip-permissions", ""),
        ("claude --permission-mode plan", "two words", ""),
    ] {
        let choices = agent(launch).choices_in_hook("Stop", &json!({ "permission_mode": mode }));
        let expected = if expected.is_empty() { launch } else { expected };
        assert_eq!(carried(launch, &choices), expected, "{mode}");
    }
}

#[test]
fn the_screen_grants_more_only_after_a_key_and_by_its_lowest_row() {
    let launch = "gemini --yolo";
    for (screen, follows_key, expected) in [
        (" Shift+Tab to accept edits\n > ", false, "gemini --approval-mode default"),
        (" auto-accept edits Shift+Tab to plan", true, "gemini --approval-mode auto_edit"),
        (" YOLO Ctrl+Y\n plan Shift+Tab to manual", true, "gemini --approval-mode plan"),
        (" YOLO Ctrl+Y\n ~/project   gemini-2.5-pro", true, "gemini --yolo --model gemini-2.5-pro"),
    ] {
        assert_eq!(carried(launch, &on_screen(launch, screen, follows_key)), expected, "{screen}");
    }
    assert!(on_screen(launch, " YOLO Ctrl+Y", false).is_empty());
    assert!(on_screen(launch, "It says YOLO Ctrl+Y", true).is_empty());
}

#[test]
fn codex_gets_the_permissions_and_the_model_of_its_transcript() {
    let saved = |settings: Value| {
        let row = json!({ "payload": { "thread_settings": settings } });
        agent("codex").choices_in_transcript(|_| Some(row.clone()))
    };
    let untouched =
        saved(json!({ "model": "a", "approval_policy": "never", "approvals_reviewer": "user" }));
    assert_eq!(carried("codex -m a --yolo", &untouched), "codex -m a --yolo");

    let lowered = saved(json!({
        "model": "b", "reasoning_effort": "low", "approval_policy": "on-request",
        "approvals_reviewer": "user", "active_permission_profile": { "id": ":read-only" },
    }));
    let read_only = "-c default_permissions=:read-only -a on-request -c approvals_reviewer=user";
    for launch in ["--yolo", "-s danger-full-access -a never", "-c sandbox_mode=danger-full-access"]
    {
        assert_eq!(
            carried(&format!("codex -c x=1 {launch}"), &lowered),
            format!("codex -c x=1 {read_only}")
        );
    }
    assert_eq!(
        carried("codex -m a", &lowered),
        format!("codex -m b -c model_reasoning_effort=low {read_only}")
    );
}

#[test]
fn a_choice_that_the_screen_cannot_name_undoes_the_one_before() {
    let chosen =
        |name| on_screen("codex", &format!("• Permission selection requested: {name}"), true);
    let lowered = Choices::default().under(chosen("Read Only"));
    assert!(!lowered.is_empty());
    assert!(lowered.clone().under(chosen("Full Access").news_to(&lowered)).is_empty());
}

#[test]
fn a_switch_that_was_turned_off_is_left_out() {
    let choices = agent("opencode").choices_in_hook("Choice", &json!({ "approval": "ask" }));
    assert_eq!(carried("opencode --auto --port 1", &choices), "opencode --port 1");
}

#[test]
fn plan_mode_outlasts_a_sign_that_cannot_show_it() {
    let launch = "qodercli --permission-mode plan";
    let below = agent(launch).choices_in_hook("Stop", &json!({ "permission_mode": "auto" }));
    assert_eq!(carried(launch, &below), launch);
    assert!(on_screen("grok", "╰── Run shell command ─╯", true).is_empty());
    let planning = on_screen("cline", " mock (0) $0.00   ● Plan ○ Act (Tab)\n project", false);
    assert_eq!(carried("cline --act", &planning), "cline --plan");
}

#[test]
fn a_variable_that_allows_all_goes_when_that_is_turned_off_inside() {
    let (agent, argv) = (agent("copilot"), ["copilot".to_owned()]);
    for (mode, expected) in [("off", &["COPILOT_ALLOW_ALL"][..]), ("on", &[])] {
        let row = json!({ "data": { "allowAllPermissionMode": mode } });
        let choices = agent.choices_in_transcript(|it| it.contains("perm").then(|| row.clone()));
        let command = agent.with_choices(&argv, &choices, |argv| resume::fresh(&agent, argv));
        assert_eq!(command.unset, expected);
    }
}
