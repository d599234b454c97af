//! Which pane an event belongs to, and which process is a pane's agent.

use std::fs;

use rekindle_testkit::{Fake, Gate, Instance, Run, Signal, signal, until};
use serde_json::{Value, json};

use crate::{assert_holds, chat, conversation, held, type_agent};

const OTHER: &str = "01a2ab7f-a9db-7861-9622-c68e1c98bb77";

fn registering(times: usize) -> Vec<Run> {
    vec![Run { registers: true, ..Run::default() }; times]
}

#[test]
fn a_headless_child_with_our_hooks_takes_nothing_and_a_clear_still_moves_the_pane() {
    let instance = Instance::default();
    let claude = Fake::plain(&instance, "bin/claude", 4);
    instance.run("new --name a -- bash");
    let first = type_agent(&instance, "a", "claude");
    let hooks = claude.invocation(0).args.join(" ");
    for starter in ["", "setsid -w"] {
        instance.run(&format!("prompt a '@tool {starter} claude {hooks} -p' --wait"));
        assert_eq!(conversation(&instance, "a"), first);
    }
    assert_eq!(instance.notifications()[1..], ["p1 done: the tool exit status: 7"; 2]);

    instance.run("prompt a /clear");
    instance.run("prompt a more --wait");
    let second = conversation(&instance, "a");
    instance.reboot();
    assert!(first != second && claude.invocation(3).own_args() == ["--resume", &second]);
}

#[test]
fn a_shared_helper_changes_only_the_pane_whose_conversation_it_names() {
    for starter in ["setsid -f", "exec setsid -w"] {
        let instance = Instance::default();
        Fake::plain(&instance, "bin/claude", 2);
        let (a, b) = (chat(&instance, "a", "claude"), chat(&instance, "b", "claude"));
        let requests = Gate::new(instance.path("requests"));
        let helper = "while read -r event json < ~/requests; do\n\
            echo \"$json\" | rekindle hook claude $event; echo >> ~/served; done";
        instance.write_program("bin/helper", &instance.expand(&format!("#!/bin/sh\n{helper}\n")));
        instance.run(&format!("prompt a '@tool {starter} helper >/dev/null 2>&1'"));

        let events =
            [(&*b, "UserPromptSubmit"), (&b, "Stop"), (OTHER, "SessionStart"), (OTHER, "Stop")];
        for (count, (id, event)) in (1..).zip(events) {
            requests.open(&format!(
                "{event} {}\n",
                json!({ "session_id": id, "last_assistant_message": "relayed" })
            ));
            until("it is served", || {
                fs::read(instance.path("served")).is_ok_and(|it| it.len() == count)
            });
        }
        instance.run("wait b --until done");
        let relayed: Vec<_> =
            instance.notifications().into_iter().filter(|it| it.contains("relayed")).collect();
        assert_eq!(relayed, ["p2 done: relayed"], "{starter}");
        assert_eq!([conversation(&instance, "a"), conversation(&instance, "b")], [a, b]);
    }
}

#[test]
fn a_hook_goes_by_its_process_whatever_its_variables_say() {
    let instance = Instance::default();
    Fake::plain(&instance, "bin/claude", 2);
    let other = chat(&instance, "other", "claude");
    instance.run("new --name a -- bash");
    type_agent(&instance, "a", "REKINDLE_PANE=p1 claude");
    assert_eq!(instance.notifications(), ["p1 done: re: hello", "p2 done: re: hello"]);
    assert_eq!(conversation(&instance, "other"), other);
}

#[test]
fn an_agent_in_a_tmux_in_a_pane_does_not_take_the_pane() {
    let instance = Instance::default();
    let claude = Fake::plain(&instance, "bin/claude", 2);
    chat(&instance, "armed", "claude");
    instance.run("new --name a -- bash");
    let hooks = claude.invocation(0).args.join(" ");
    instance.enter("a", &format!("tmux -S ~/tmux new \"claude {hooks} 'in tmux'\""));
    instance.await_text("a", "re: in tmux");
    until("its last hook has run", || {
        instance
            .run("doctor --log")
            .lines()
            .any(|line| line.contains("Stop") && line.contains("dropped"))
    });
    let pane = instance.show("a");
    assert_eq!((&pane["agent"], &pane["lifecycle"]), (&Value::Null, &"unknown".into()));
}

#[test]
fn an_agent_that_passed_no_shim_is_promoted_and_returns_armed() {
    let instance = Instance::default();
    let claude = Fake::install(&instance, "opt/claude", &registering(2));
    let directory = instance.directory("elsewhere");
    instance.run("new --name a -- bash");
    instance.enter("a", "(cd ~/elsewhere && sh -c '~/opt/claude --model m; true')");
    let pane = instance.await_field("a", "/agent/origin", "process");
    assert_eq!((&pane["agent"]["armed"], &pane["cwd"]), (&false.into(), &json!(directory)));
    instance.run("prompt a hello --wait");
    assert_eq!(instance.notifications(), ["p1 done: "]);

    instance.reboot();
    let (resumed, id) = (claude.invocation(1), pane["agent"]["conversation"].as_str().unwrap());
    assert_eq!(
        (resumed.own_args(), &resumed.cwd),
        (&["--resume", id, "--model", "m"].map(String::from)[..], &directory)
    );
    assert_eq!(instance.await_field("a", "/agent/origin", "hook")["agent"]["armed"], true);
}

#[test]
fn the_ending_of_an_agent_with_no_launcher_is_known() {
    for shell in ["bash", "sh"] {
        let instance = Instance::default();
        let claude = Fake::install(&instance, "opt/claude", &registering(2));
        instance.run(&format!("new --name a -- {shell}"));
        type_agent(&instance, "a", "~/opt/claude");
        instance.run("prompt a /exit");
        instance.await_field("a", "/agent", Value::Null);
        instance.reboot();

        type_agent(&instance, "a", "~/opt/claude");
        signal(&instance.show("a")["agent"]["pid"], Signal::KILL);
        assert_holds(
            &held(&instance, "a"),
            if shell == "bash" { "signal 9" } else { "without a word" },
        );
        assert_eq!(claude.invocations().len(), 2);
    }
}

#[test]
fn a_silent_script_is_found_by_the_refresh_and_then_nothing_is_written() {
    let instance = Instance::default();
    instance.write_program("opt/gemini", "#!/usr/bin/env python3\nimport signal\nsignal.pause()\n");
    let gate = Gate::new(instance.path("gate"));
    instance.run("new --name a -- sh -c 'cat ~/gate; ~/opt/gemini -m m'");
    let events = instance.call("--json events --since 0").start();
    gate.open("");
    let found = instance.await_field("a", "/agent/kind", "gemini");
    assert_eq!(found["agent"]["argv"], json!([instance.path("opt/gemini"), "-m", "m"]));

    // A reload has the keeper look again, and a read has it answer afterwards.
    let journal = || fs::read(instance.path("rekindle/state/panes/p1/journal/00000000")).unwrap();
    let before = journal();
    instance.run("agents reload");
    instance.run("read a");
    instance.run("notify last");
    let lines = std::iter::repeat_with(|| events.next_line())
        .take_while(|line| !line.contains("notification"));
    assert_eq!(lines.filter(|line| line.contains("\"kind\":\"gemini\"")).count(), 1);
    assert_eq!(journal(), before);
}

#[test]
fn an_agent_that_hides_its_arguments_is_not_promoted_if_they_began_no_conversation() {
    let instance = Instance::default();
    let steps = r#"echo hidden; read </dev/tty; printf "\e]9;seen\a"; read </dev/tty"#;
    instance.write_program("bin/pi", &format!("#!/bin/bash\nexec -a pi bash <<< '{steps}'\n"));
    instance.run("new --name direct -- pi --help");
    for (pane, line) in [("typed", "pi install it"), ("unshimmed", "~/bin/pi")] {
        instance.run(&format!("new --name {pane} -- bash"));
        instance.enter(pane, line);
    }
    let kinds = ["direct", "typed", "unshimmed"].map(|pane| {
        instance.await_text(pane, "hidden");
        // A reload has the keeper look again, and the notification follows whatever it finds.
        instance.run("agents reload");
        instance.run(&format!("keys {pane} Enter"));
        instance.await_field(pane, "/attention", "unread")["agent"]["kind"].take()
    });
    assert_eq!(kinds, [Value::Null, Value::Null, "pi".into()]);
}

#[test]
fn a_fork_opens_in_a_new_pane_and_each_returns_to_its_own_conversation() {
    for agent in ["claude", "codex"] {
        let instance = Instance::default();
        let fake = Fake::plain(&instance, &format!("bin/{agent}"), 4);
        instance.run(&format!("new --name a -- {agent} --model m"));
        assert_eq!(instance.error(1, "fork a")["code"], "launch_failed");
        instance.run("prompt a hello --wait");
        let parent = conversation(&instance, "a");
        assert_eq!(instance.run("fork a --name b"), "p2\n");
        assert_eq!(
            instance.await_field("b", "/lifecycle", "idle")["agent"]["conversation"],
            Value::Null
        );
        instance.run("prompt b more --wait");
        let copy = conversation(&instance, "b");
        assert!(copy != parent && instance.show("b")["attention"] == "unread");

        instance.reboot();
        let mut resumed = [2, 3].map(|run| fake.invocation(run).own_args()[1..].join(" "));
        resumed.sort_by_key(|args| args.contains(&copy));
        assert_eq!(resumed, [format!("{parent} --model m"), format!("{copy} --model m")]);
    }
}

#[test]
fn recent_projects_are_directories_that_exist_and_no_worktrees() {
    let instance = Instance::default();
    instance.repository("project");
    rekindle_testkit::Fake::plain(&instance, "bin/claude", 3);
    for name in ["closed", "deleted"] {
        instance.directory(name);
        instance.run(&format!("new --name {name} --cwd ~/{name} --prompt 'do it' claude"));
        instance.run(&format!("wait {name} --until done"));
        instance.run(&format!("close {name}"));
    }
    std::fs::remove_dir(instance.path("deleted")).unwrap();
    instance.run("task new fix --agent claude --prompt 'do it'");
    instance.run("wait fix --until done");
    let listed =
        instance.request(r#"{"v":1,"method":"project.list","params":{}}"#)["result"].take();
    let listed = listed.as_array().unwrap().iter().map(|it| it["directory"].as_str().unwrap());
    let expected = ["project", "closed"].map(|name| instance.path(name).display().to_string());
    assert_eq!(Vec::from_iter(listed), expected);
}
