//! A turn that was announced is on disk, and comes back.

use std::fs;

use rekindle_testkit::{Fake, Gate, Instance, Run, Signal, files_below, signal, until};

use crate::{assert_holds, chat, conversation};

fn transcript(instance: &Instance) -> String {
    instance.show("a")["agent"]["transcript"].as_str().unwrap().to_owned()
}

fn copies(instance: &Instance) -> String {
    let files = files_below(&instance.directory("rekindle/state/archive"));
    files.iter().filter_map(|file| fs::read_to_string(file).ok()).collect()
}

#[test]
fn a_swept_transcript_is_back_before_any_kind_of_resume() {
    let instance = Instance::default();
    Fake::plain(&instance, "bin/claude", 4);
    let id = chat(&instance, "a", "claude");
    let file = transcript(&instance);
    let whole = fs::read(&file).unwrap();
    for command in [
        "server start".to_owned(),
        format!("new --conversation {id}"),
        format!("new --name a -- claude --resume {id}"),
    ] {
        if command == "server start" {
            instance.power_off()
        } else {
            _ = instance.run("close a")
        }
        fs::remove_file(&file).unwrap();
        instance.run(&command);
        instance.await_field("a", "/lifecycle", "idle");
        assert_eq!(
            (conversation(&instance, "a"), &fs::read(&file).unwrap()),
            (id.clone(), &whole),
            "{command}"
        );
    }
}

#[test]
fn a_transcript_that_is_swept_under_an_idle_agent_is_back_for_its_next_turn() {
    let instance = Instance::default();
    Fake::plain(&instance, "bin/claude", 1);
    chat(&instance, "a", "claude");
    let file = transcript(&instance);
    fs::remove_file(&file).unwrap();
    until("it is back", || fs::read_to_string(&file).is_ok_and(|it| it.contains("re: hello")));
}

#[test]
fn an_answer_that_is_written_after_the_last_hook_is_waited_for() {
    let instance = Instance::default();
    Fake::plain(&instance, "bin/claude", 1);
    chat(&instance, "a", "claude");
    let gate = Gate::new(instance.path("gate"));
    instance.run("prompt a '@late ~/gate'");
    instance.await_text("a", "re: @late");
    gate.open("");
    instance.run("wait a --until done");
    assert_holds(&copies(&instance), "re: @late");
}

#[test]
fn a_turn_whose_answer_was_never_written_is_not_announced_as_done() {
    let instance = Instance::default();
    let claude = Fake::install(
        &instance,
        "bin/claude",
        &[Run { is_watched: true, ..Run::default() }, Run::default()],
    );
    chat(&instance, "a", "claude");
    let _gate = Gate::new(instance.path("gate"));
    instance.run("send a '@late ~/gate' --paste");
    let terminal = instance.call("attach a").in_terminal(80, 24);
    terminal.await_text("[pasted 1 lines]");
    // A server that ran would give up waiting for the answer.
    signal(&instance.json("server status")["pid"], Signal::STOP);
    terminal.type_text("\r");
    until("its last hook has returned", || {
        format!("{:?}", claude.log_entries().last()).contains("gate\"), has_returned: true")
    });
    instance.reboot();
    instance.await_field("a", "/lifecycle", "idle");
    let told = instance.notifications();
    assert!(
        matches!(&told[1..], [lost] if lost.starts_with("p1 message") && lost.contains("will not recall")),
        "{told:?}"
    );
}

#[test]
fn a_first_prompt_that_was_not_saved_is_given_again() {
    let instance = Instance::default();
    let runs = [Run { saves_nothing: true, ..Run::default() }, Run::default()];
    let claude = Fake::install(&instance, "bin/claude", &runs);
    instance.run("new --name a -- claude --model m");
    instance.run("prompt a '@hang about'");
    until("the prompt is kept", || {
        let id = instance.show("a")["agent"]["conversation"].take();
        let file = |id| format!("rekindle/state/archive/claude/{id}/first-prompt");
        id.as_str().is_some_and(|id| instance.path(file(id)).exists())
    });
    instance.reboot();
    assert_eq!(claude.invocation(1).own_args(), ["--model", "m", "@hang about"]);
}

#[test]
fn a_copy_outlasts_its_pane_until_it_is_forgotten() {
    let instance = Instance::default();
    Fake::plain(&instance, "bin/claude", 1);
    let id = chat(&instance, "a", "claude");
    let file = transcript(&instance);
    assert_eq!(instance.error(1, &format!("forget {id}"))["code"], "already_running");
    instance.write("rekindle/state/archive/claude/stray/stray.jsonl", "of no pane");
    instance.run("close a");
    until("the copy that no pane knows has gone", || {
        !instance.path("rekindle/state/archive/claude/stray").exists()
    });
    assert_holds(&copies(&instance), "re: hello");

    instance.run(&format!("forget {id}"));
    assert_eq!((copies(&instance), fs::exists(file).unwrap()), (String::new(), true));
    assert_eq!(instance.error(1, "forget ../../panes")["code"], "unknown_conversation");
}
