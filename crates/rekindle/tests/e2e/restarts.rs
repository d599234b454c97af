//! Back-off, giving up, and the same care for a plain command.

use rekindle_testkit::{Fake, Instance, Run, Signal, signal, until};
use serde_json::Value;

use crate::{assert_holds, chat, conversation, held};

#[test]
fn three_quick_failures_stop_the_loop_and_keep_the_conversation() {
    let instance = Instance::default();
    let runs = [vec![Run::default()], vec![Run::exiting(3); 3], vec![Run::default(); 2]].concat();
    let claude = Fake::install(&instance, "bin/claude", &runs);
    let id = chat(&instance, "a", "claude");
    instance.reboot();

    let reason = held(&instance, "a");
    assert_holds(&reason, "after 3 quick failures, claude exited with status 3");
    assert_holds(&reason, "out of cheese");
    assert_eq!(instance.notifications()[1..], [format!("p1 failed: {reason}")]);
    assert_eq!(instance.show("a")["lifecycle"], "failed");
    assert_eq!((conversation(&instance, "a"), claude.invocations().len()), (id.clone(), 4));
    let shown = instance.await_text("a", "Enter: resume · Ctrl-N: start fresh");
    let pauses: Vec<_> = shown.lines().filter_map(|it| it.split_once("restarting in ")).collect();
    assert_eq!(Vec::from_iter(pauses.iter().map(|it| it.1)), ["1 s", "2 s"]);

    instance.run("keys a Enter");
    assert_eq!(claude.invocation(4).own_args(), ["--resume", &id]);
}

#[test]
fn fresh_is_offered_after_the_loop_has_stopped() {
    let instance = Instance::default();
    let runs = [vec![Run::default()], vec![Run::exiting(1); 3], vec![Run::default()]].concat();
    let claude = Fake::install(&instance, "bin/claude", &runs);
    let id = chat(&instance, "a", "claude --model m");
    instance.reboot();
    held(&instance, "a");
    instance.run("keys a C-n");
    assert_eq!(claude.invocation(4).own_args(), ["--model", "m"]);
    assert_eq!(instance.await_field("a", "/lifecycle", "idle")["agent"]["earlier"][0], id);
}

#[test]
fn an_agent_that_finishes_turns_between_its_crashes_is_never_given_up() {
    let instance = Instance::default();
    let runs = [vec![Run::exiting(1).after_a_turn(); 4], vec![Run::default()]].concat();
    let codex = Fake::install(&instance, "bin/codex", &runs);
    instance.run("new --name a -- codex");
    let last = codex.invocation(4);
    instance.run("prompt a hello --wait");
    assert_eq!(last.own_args(), ["resume", &conversation(&instance, "a")]);
    let told = instance.notifications();
    assert!(told.iter().all(|it| it.starts_with("p1 done")), "{told:?}");
}

#[test]
fn a_prompt_waits_for_the_restart() {
    let instance = Instance::default();
    let claude = Fake::plain(&instance, "bin/claude", 2);
    chat(&instance, "a", "claude");
    let pid = instance.show("a")["agent"]["pid"].take();
    signal(&pid, Signal::KILL);
    until("its end is known", || instance.show("a")["agent"]["pid"] != pid);
    instance.run("prompt a again --wait");
    assert_eq!(claude.prompts(), ["hello", "again"]);
}

#[test]
fn a_secret_flag_outlasts_a_crash_but_not_a_reboot() {
    let instance = Instance::default();
    let script = "#!/bin/sh\necho \"$@\" >>\"$HOME/runs\"; read -r _; exit 1\n";
    instance.write_program("bin/serve", script);
    instance.run("new --name a --restart -- serve --token hunter2");
    instance.enter("a", "");
    let runs = || instance.read("home/runs").unwrap_or_default();
    until("it has run twice", || runs() == "--token hunter2\n".repeat(2));
    instance.reboot();
    assert_holds(&held(&instance, "a"), "was given a secret");
}

#[test]
fn what_a_killed_wrapper_ran_is_gone_before_the_restart() {
    let instance = Instance::default();
    let script = r#"#!/bin/sh
        kill -0 "$(cat inner)" && ! grep -q ') Z' "/proc/$(cat inner)/stat" && echo twice
        sh -c 'trap "" HUP; echo $$ >inner; echo "wrapper $PPID"; exec sleep 600'; true"#;
    instance.write_program("bin/wrapper", script);
    instance.run("new --name a --restart -- wrapper");
    let shown = instance.await_text("a", "wrapper ");
    signal(&shown.split_whitespace().last().unwrap().parse().unwrap(), Signal::KILL);
    until("it runs again", || instance.run("read a").matches("\nwrapper ").count() == 3);
    assert!(!instance.run("read a").contains("twice"));
}

/// It counts its runs, and exits with the status that it is typed.
fn dev_server(instance: &Instance, options: &str) {
    let script = r#"#!/bin/sh
        echo >>runs; echo "run $(wc -l <runs) with $1"; read -r status; exit "$status""#;
    instance.write_program("bin/serve", script);
    instance.run(&format!("new --name a {options} -- serve 'two words'"));
    instance.await_text("a", "run 1 with two words");
}

#[test]
fn a_command_that_restarts_returns_after_a_crash_and_after_a_reboot() {
    let instance = Instance::default();
    dev_server(&instance, "--restart");
    instance.enter("a", "1");
    instance.await_text("a", "run 2 with two words");
    instance.run("server stop");
    instance.run("server start");
    assert_holds(&instance.await_text("a", "run 3 with two words"), "run 1");
    instance.reboot();
    instance.await_text("a", "run 4 with two words");
    assert_eq!(instance.await_field("a", "/process", "live")["agent"], Value::Null);
    assert_eq!(instance.notifications(), [""; 0]);
}

#[test]
fn a_command_that_finished_or_was_stopped_stays_so() {
    for (keys, reason) in [("0 Enter", "serve has finished"), ("C-c", "you stopped serve")] {
        let instance = Instance::default();
        dev_server(&instance, "--restart");
        instance.run(&format!("keys a {keys}"));
        assert_eq!(held(&instance, "a"), reason);
        instance.reboot();
        assert_eq!(held(&instance, "a"), "serve has finished");
        instance.run("keys a Enter");
        instance.await_text("a", "run 2 with two words");
    }
}

#[test]
fn a_command_that_keeps_failing_is_given_up_with_its_last_words() {
    let instance = Instance::default();
    instance.run("new --name a --restart -- sh -c 'echo >>runs; echo port in use; exit 2'");
    let reason = held(&instance, "a");
    assert_holds(&reason, "after 3 quick failures, sh exited with status 2: port in use");
    assert_eq!(instance.notifications(), [format!("p1 failed: {reason}")]);
    assert_eq!(instance.read("project/runs").unwrap(), "\n\n\n");
}

#[test]
fn any_other_command_returns_with_its_history_and_offers_to_run_again() {
    let instance = Instance::default();
    dev_server(&instance, "");
    instance.run("server stop");
    instance.run("server start");
    assert_eq!(held(&instance, "a"), "serve was interrupted");
    assert_holds(&instance.await_text("a", "Enter: run again"), "run 1");
    instance.run("keys a Enter");
    instance.await_text("a", "run 2 with two words");
}
