//! A turn that a crash or a reboot cuts short.

use rekindle_testkit::{Fake, Instance, Signal, signal};

use crate::chat;

pub(crate) const CONTINUE: &str = "You were interrupted by a restart. Continue where you left off.";

fn hang(instance: &Instance, pane: &str) -> serde_json::Value {
    instance.run(&format!("prompt {pane} @hang"));
    instance.await_field(pane, "/lifecycle", "working")["agent"]["pid"].take()
}

#[test]
fn a_cut_turn_is_marked_and_one_key_continues_it() {
    for fault in ["crash", "power cut", "shutdown"] {
        let instance = Instance::default();
        let claude = Fake::plain(&instance, "bin/claude", 2);
        let id = chat(&instance, "a", "claude");
        let pid = hang(&instance, "a");
        match fault {
            "crash" => signal(&pid, Signal::KILL),
            "power cut" => instance.power_off(),
            _ => _ = instance.run("server stop"),
        }
        instance.run("server start");

        assert_eq!(claude.invocation(1).own_args(), ["--resume", &id]);
        let pane = instance.await_field("a", "/lifecycle", "idle");
        assert_eq!((&pane["interrupted"], &pane["attention"]), (&true.into(), &"warning".into()));
        let how = "its turn was interrupted";
        for listing in ["ls", "inbox"] {
            let worded = format!("{how}; `rekindle continue p1` goes on");
            crate::assert_holds(&instance.run(listing), &worded);
        }
        assert_eq!(pane["message"], how, "{fault}");
        assert_eq!(instance.notifications()[1..], [format!("p1 message: {how}")]);

        let terminal = instance.call("attach a").in_terminal(100, 24);
        terminal.await_text(&format!("conversation {id}"));
        terminal.type_text("\x02r");
        assert_eq!(instance.await_field("a", "/lifecycle", "done")["interrupted"], false);
        assert_eq!(claude.prompts(), ["hello", "@hang", CONTINUE]);
    }
}

#[test]
fn the_mark_outlasts_more_reboots_and_goes_with_the_next_prompt() {
    let instance = Instance::default();
    let codex = Fake::plain(&instance, "bin/codex", 3);
    chat(&instance, "a", "codex");
    hang(&instance, "a");
    for _ in 0..2 {
        instance.reboot();
        assert_eq!(instance.await_field("a", "/lifecycle", "idle")["interrupted"], true);
    }
    assert_eq!(instance.notifications().len(), 2, "it is told of once");
    instance.run("prompt a other --wait");
    assert_eq!(instance.error(1, "continue a")["code"], "not_interrupted");
    assert_eq!(codex.prompts(), ["hello", "@hang", "other"]);
}

#[test]
fn a_turn_that_ended_or_that_the_user_stopped_was_not_cut() {
    let instance = Instance::default();
    Fake::plain(&instance, "bin/claude", 4);
    chat(&instance, "ended", "claude");
    chat(&instance, "stopped", "claude");
    hang(&instance, "stopped");
    instance.run("keys stopped Esc");
    instance.await_field("stopped", "/lifecycle", "idle");
    instance.reboot();
    for pane in ["ended", "stopped"] {
        assert_eq!(instance.await_field(pane, "/lifecycle", "idle")["interrupted"], false);
    }
}

#[test]
fn an_agent_that_was_typed_in_a_shell_is_continued_too() {
    let instance = Instance::default();
    let claude = Fake::plain(&instance, "bin/claude", 2);
    instance.run("new --name a");
    crate::type_agent(&instance, "a", "claude");
    hang(&instance, "a");
    instance.reboot();
    instance.run("continue a --wait");
    assert_eq!(claude.prompts(), ["hello", "@hang", CONTINUE]);
}
