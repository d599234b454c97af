//! How a task's role, prompt and files reach its agent, at each kind of launch.

use rekindle_model::continuing::CONTINUE_AFTER_FAILURE;
use rekindle_testkit::{Fake, Instance, Run, Signal, signal, until};

use super::{WORKTREE, with_repository};
use crate::interruptions::CONTINUE;
use crate::{assert_holds, conversation, held};

const ROLE: &str = "You're the \"reviewer\".\n$(touch ran) `touch ran` \\ ; *";
const PROMPT: &str = "--fix it's \"all\"\n\n$(touch ran) $HOME";

#[test]
fn each_is_one_word_and_a_resume_has_the_role_but_not_the_prompt() {
    let (instance, claude) = with_repository();
    instance.write("role.md", ROLE);
    let new = "task new fix --agent claude --role ~/role.md --prompt-file - -- --model m";
    instance.call(new).stdin(PROMPT).succeed();
    let pid = instance.await_field("fix", "/lifecycle", "done")["agent"]["pid"].take();
    let id = conversation(&instance, "fix");

    signal(&pid, Signal::KILL);
    claude.invocation(1);
    instance.reboot();
    instance.run("prompt fix /exit");
    held(&instance, "fix");
    instance.run("keys fix Enter");
    instance.await_field("fix", "/lifecycle", "done");

    let fresh = ["--model", "m", "--append-system-prompt", ROLE, "--", PROMPT];
    let resume = ["--resume", &id, "--model", "m", "--append-system-prompt", ROLE];
    assert_eq!(claude.commands(), [fresh, resume, resume, fresh]);
    assert_eq!(claude.prompts(), [PROMPT, "/exit", PROMPT]);
    assert!(!instance.path(WORKTREE).join("ran").exists());
}

#[test]
fn codex_gets_its_role_as_one_toml_string() {
    let (instance, _claude) = with_repository();
    let codex = Fake::plain(&instance, "bin/codex", 1);
    instance.write("role.md", ROLE);
    instance.call("task new fix --agent codex --role ~/role.md --prompt").arg(PROMPT).succeed();
    let words = codex.invocation(0).own_args().to_vec();
    let setting: toml::Table = words[1].parse().unwrap();
    assert_eq!(setting["developer_instructions"].as_str(), Some(ROLE));
    assert_eq!([&words[0], &words[2], &words[3]], ["-c", "--", PROMPT]);
}

#[test]
fn a_resume_brings_back_missing_files_and_leaves_changed_ones() {
    let (instance, claude) = with_repository();
    instance.write("project/.rekindle.toml", "copy = ['.env', 'config/*.local']");
    instance.write("project/.env", "KEY=1");
    instance.write("project/config/db.local", "theirs");
    instance.run("task new fix --agent claude --prompt 'do it'");
    let pid = instance.await_field("fix", "/lifecycle", "done")["agent"]["pid"].take();
    std::fs::remove_file(instance.path(WORKTREE).join(".env")).unwrap();
    instance.write(&format!("{WORKTREE}/config/db.local"), "its own");

    instance.kill_server();
    signal(&pid, Signal::KILL);
    assert_eq!(claude.invocation(1).own_args()[0], "--resume");
    let read = |file| instance.read(&format!("{WORKTREE}/{file}")).unwrap();
    assert_eq!([".env", "config/db.local"].map(read), ["KEY=1", "its own"]);
}

#[test]
fn a_turn_that_met_a_limit_continues_by_itself_at_the_reset() {
    let (instance, claude) = with_repository();
    let prompt = "@fail 429; try again in 2s";
    instance.run(&format!("task new fix --agent claude --prompt '{prompt}'"));
    instance.await_field("fix", "/lifecycle", "done");
    assert_eq!(claude.prompts(), [prompt, CONTINUE_AFTER_FAILURE]);
}

#[test]
fn a_cut_turn_continues_by_itself_with_or_without_a_server() {
    for fault in ["crash", "reboot"] {
        let (instance, claude) = with_repository();
        instance.run("task new fix --agent claude --prompt '@hang on'");
        let pid = instance.await_field("fix", "/lifecycle", "working")["agent"]["pid"].take();
        instance.await_field("fix", "/agent/origin", "hook");
        let id = conversation(&instance, "fix");
        until("the turn is saved", || {
            instance.path(format!("home/.claude/projects/project/{id}.jsonl")).exists()
        });
        if fault == "crash" {
            instance.kill_server();
            signal(&pid, Signal::KILL);
        } else {
            instance.reboot();
        }
        assert_eq!(claude.invocation(1).own_args(), ["--resume", &id, "--", CONTINUE]);
        assert_eq!(instance.await_field("fix", "/lifecycle", "done")["interrupted"], false);
        assert_eq!(claude.prompts(), ["@hang on", CONTINUE]);
        assert_eq!(instance.notifications(), [format!("p1 done: re: {CONTINUE}")]);
    }
}

#[test]
fn a_crash_before_anything_is_saved_sends_the_prompt_again() {
    let instance = Instance::default();
    instance.repository("project");
    let runs = [Run { fails_with: Some("no network".into()), ..Run::default() }, Run::default()];
    let claude = Fake::install(&instance, "bin/claude", &runs);
    instance.run("task new fix --agent claude --prompt 'do it'");
    instance.run("wait fix --until done");
    assert_eq!(claude.commands(), [["do it"]; 2]);
}

#[test]
fn a_prompt_that_was_carried_out_is_not_given_to_a_blank_conversation() {
    let (instance, _claude) = with_repository();
    let codex = Fake::plain(&instance, "bin/codex", 3);
    instance.run("task new fix --agent codex --prompt 'do it' -- --model m");
    instance.run("prompt fix /clear");
    instance.run("prompt fix @hang");
    until("it is in a second conversation", || {
        instance.show("fix")["agent"]["earlier"][0].is_string()
    });
    instance.power_off();
    instance.lose_copies();
    std::fs::remove_dir_all(instance.path("home/.codex/sessions")).unwrap();
    for index in [1, 2] {
        instance.reboot();
        assert_eq!(codex.invocation(index).own_args(), ["--model", "m"]);
    }
}

#[test]
fn a_prompt_that_no_hook_told_of_is_not_sent_again_unasked() {
    let instance = Instance::default();
    instance.repository("project");
    let runs = vec![Run { hooks_only: true, ..Run::default() }; 2];
    let claude = Fake::install(&instance, "bin/claude", &runs);
    let new = instance.call("task new fix --agent claude --prompt 'do it' -- --safe-mode").finish();
    assert_holds(&new.stderr, "its agent has no hooks");
    instance.await_text("fix", "re: do it");
    instance.reboot();
    assert_holds(&held(&instance, "fix"), "never named its conversation");
    instance.await_text("fix", "Enter: start fresh · Ctrl-D");
    assert_eq!(claude.prompts(), ["do it"]);
    assert_holds(&instance.call("resume fix").finish().stderr, "this is a new conversation");
}
