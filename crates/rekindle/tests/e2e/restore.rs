//! Coming back after a reboot.

use std::fs;

use rekindle_terminal::Switches;
use rekindle_testkit::{Fake, Gate, Instance, Run, until};
use serde_json::Value;

use crate::{assert_holds, chat, conversation, held};

#[test]
fn an_agent_returns_with_its_executable_flags_directory_and_size_with_no_client() {
    let mut instance = Instance::default();
    let codex = Fake::plain(&instance, "bin/codex", 3);
    let work = instance.directory("work");
    instance.run(
        "new --name a --cwd ~/work --size 91x27 -- codex -m m -s workspace-write 'fix the tests'",
    );
    instance.run("wait a --until done");
    let id = conversation(&instance, "a");
    let decoy = Fake::plain(&instance, "decoy/codex", 0);
    instance.set("PATH", format!("{}:/usr/bin:/bin", instance.path("decoy").display()));

    for boot in 1..=2 {
        instance.reboot();
        instance.run("prompt a again --wait");
        let resumed = codex.invocation(boot);
        assert_eq!(resumed.own_args(), ["resume", &id, "-m", "m", "-s", "workspace-write"]);
        assert_eq!(
            resumed.args.len(),
            codex.invocation(0).args.len() + 1,
            "the hooks are there once"
        );
        assert_eq!((resumed.cwd, resumed.size), (work.clone(), (91, 27)));
        assert_eq!(resumed.env["PATH"], codex.invocation(0).env["PATH"]);
    }
    assert_eq!(codex.prompts(), ["fix the tests", "again", "again"]);
    assert_eq!(
        (instance.show("a")["argv"][0].as_str(), decoy.invocations().len()),
        (Some("codex"), 0)
    );
    assert_eq!(instance.notifications().len(), 3);
}

#[test]
fn a_failed_resume_gives_its_cause_and_keeps_the_conversation() {
    let instance = Instance::default();
    let failing = Run { fails_with: Some("the licence server is down".into()), ..Run::default() };
    let claude = Fake::install(
        &instance,
        "bin/claude",
        &[Run::default(), failing.clone(), failing, Run::default()],
    );
    instance.run("new --name a --no-restart -- claude");
    instance.run("prompt a hello --wait");
    let id = conversation(&instance, "a");

    instance.reboot();
    assert_eq!(held(&instance, "a"), "claude exited with status 1: the licence server is down");
    assert_eq!(
        (conversation(&instance, "a"), instance.show("a")["lifecycle"].take()),
        (id.clone(), "failed".into())
    );
    assert_eq!(instance.json("inbox")[0]["kind"], "failed");
    instance.await_text("a", "re: hello");
    assert_holds(
        instance.error(1, "resume a")["message"].as_str().unwrap(),
        "the licence server is down",
    );

    instance.reboot();
    instance.await_field("a", "/lifecycle", "idle");
    assert_eq!(claude.invocation(3).own_args(), ["--resume", &id]);
}

#[test]
fn a_missing_executable_directory_or_transcript_holds_the_pane_until_it_is_back() {
    for (missing, cause) in [
        ("opt", "there is no program"),
        ("work", "the directory"),
        ("home/.claude", "the transcript"),
    ] {
        let instance = Instance::default();
        let claude = Fake::plain(&instance, "opt/claude", 2);
        Fake::plain(&instance, "bin/claude", 0);
        instance.directory("work");
        instance.run("new --name a --cwd ~/work -- ~/opt/claude");
        instance.run("prompt a hello --wait");
        let id = conversation(&instance, "a");

        instance.power_off();
        instance.lose_copies();
        fs::rename(instance.path(missing), instance.path("away")).unwrap();
        instance.run("server start");
        assert_holds(&held(&instance, "a"), cause);
        assert_holds(instance.error(1, "resume a")["message"].as_str().unwrap(), cause);
        assert_eq!(conversation(&instance, "a"), id);
        assert_holds(&instance.await_text("a", "Enter: try again"), "re: hello");

        fs::rename(instance.path("away"), instance.path(missing)).unwrap();
        assert_eq!(claude.invocation(1).own_args(), ["--resume", &id]);
        // Whoever has put it back may ask too, and is not refused for being late.
        instance.run("resume a");
        assert_eq!(claude.invocations().len(), 2);
    }
}

#[test]
fn a_backup_of_a_transcript_is_not_the_transcript() {
    let instance = Instance::default();
    let claude = Fake::plain(&instance, "bin/claude", 1);
    chat(&instance, "a", "claude");
    let transcript = instance.show("a")["agent"]["transcript"].as_str().unwrap().to_owned();
    instance.power_off();
    fs::rename(&transcript, format!("{transcript}.bak")).unwrap();
    instance.lose_copies();
    instance.reboot();
    assert_holds(&held(&instance, "a"), "the transcript");
    assert_eq!(claude.invocations().len(), 1);
}

#[test]
fn a_conversation_that_never_had_a_turn_starts_fresh() {
    let instance = Instance::default();
    let claude = Fake::plain(&instance, "bin/claude", 2);
    instance.run("new --name a -- claude --model m");
    let first = instance.await_field("a", "/lifecycle", "idle")["agent"]["conversation"].take();
    instance.reboot();
    let second = instance.await_field("a", "/lifecycle", "idle");
    assert_eq!(claude.invocation(1).own_args(), ["--model", "m"]);
    assert_ne!(second["agent"]["conversation"], first);
}

#[test]
fn an_agent_that_opens_another_conversation_is_stopped() {
    let instance = Instance::default();
    Fake::install(
        &instance,
        "bin/claude",
        &[Run::default(), Run { ignores_resume: true, ..Run::default() }],
    );
    let id = chat(&instance, "a", "claude");
    instance.reboot();
    assert_holds(&held(&instance, "a"), "instead of resuming");
    assert_eq!(conversation(&instance, "a"), id);
}

#[test]
fn the_focused_agent_starts_first_and_the_others_a_few_at_a_time_nearest_first() {
    const PANES: usize = 30;
    let instance = Instance::default();
    instance.configure("restore_concurrency = 3");
    let gates: Vec<_> =
        (0..PANES).map(|index| Gate::new(instance.path(format!("gate{index}")))).collect();
    let slow = gates.iter().map(|gate| Run { gate: Some(gate.path().into()), ..Run::default() });
    let claude = Fake::install(
        &instance,
        "bin/claude",
        &vec![Run::default(); PANES].into_iter().chain(slow).collect::<Vec<_>>(),
    );
    for index in 0..PANES {
        let place = if index < PANES - 4 { "--workspace far" } else { "--workspace near --focus" };
        let pane = instance.run(&format!("new {place} -- claude 'first turn'"));
        instance.run(&format!("wait {pane} --until done"));
    }

    instance.reboot();
    let started = |index| claude.invocation(PANES + index).env["REKINDLE_PANE"].clone();
    assert_eq!(started(0), "p30");
    gates[0].open("");
    let mut next = [1, 2, 3].map(started);
    next.sort();
    assert_eq!(next, ["p27", "p28", "p29"]);
    until("progress is shown", || {
        instance.json("server status")["restoring"]
            .as_u64()
            .is_some_and(|left| (1..=26).contains(&left))
    });
    assert_holds(&instance.run("ls"), "restoring");

    gates[1..].iter().for_each(|gate| gate.open(""));
    let is_back = |pane: &Value| pane["lifecycle"] == "idle" && pane["agent"]["origin"] == "hook";
    until("all are back", || {
        instance.json("ls").as_array().unwrap().iter().filter(|pane| is_back(pane)).count() == PANES
    });
    assert_eq!(claude.invocations().len(), 2 * PANES);
}

#[test]
fn with_restore_ask_an_agent_waits_for_a_key() {
    let instance = Instance::default();
    instance.configure("restore = \"ask\"");
    let codex = Fake::plain(&instance, "bin/codex", 2);
    let id = chat(&instance, "a", "codex");
    instance.reboot();
    assert_holds(&held(&instance, "a"), "ready to resume");
    assert_eq!(codex.invocations().len(), 1);
    instance.run("keys a Enter");
    assert_eq!(codex.invocation(1).own_args(), ["resume", &id]);
}

#[test]
fn a_word_that_may_be_the_prompt_is_not_sent_unasked() {
    let instance = Instance::default();
    let claude = Fake::plain(&instance, "bin/claude", 2);
    let id = chat(&instance, "a", "claude --brand-new word");
    instance.reboot();
    assert_holds(&held(&instance, "a"), "may be the value of --brand-new or the prompt");
    instance.run("keys a Enter");
    assert_eq!(claude.invocation(1).own_args(), ["--resume", &id, "--brand-new", "word"]);
}

#[test]
fn a_shell_returns_where_it_was_with_its_history_above_a_divider_and_no_modes() {
    let instance = Instance::default();
    let inner = instance.directory("project/inner");
    instance.run("new --name s --size 60x10");
    instance.run(r#"send s "cd inner; seq 500; printf '\033[?1049;1003;2004h\033[H\033[31mfull %s' screen; cat""#);
    instance.run("keys s Enter");
    instance.await_text("s", "full screen");
    instance.await_field("s", "/cwd", inner.to_str().unwrap());

    instance.reboot();
    instance.run("prompt s 'echo in $PWD'");
    let history = instance.await_text("s", &format!("in {}", inner.display()));
    let (before, _) = history.split_once("── restored").unwrap();
    let numbers: String = (1..=500).map(|number| format!("{number}\n")).collect();
    assert!(before.ends_with(&format!("{numbers}full screen\n")), "{before}");
    let terminal = instance.call("attach s").in_terminal(60, 10);
    terminal.await_text("in /");
    assert!(!terminal.screen().modes.switches.contains(Switches::MOUSE_MOTION));

    instance.run(r#"prompt s "printf '\033[H\033[2J\033[3J%s' clear; echo ed""#);
    assert!(
        instance.await_text("s", "cleared").starts_with(before),
        "clearing spares what came before the divider"
    );
}

#[test]
fn other_commands_run_again_only_if_they_were_started_so() {
    let instance = Instance::default();
    let claude = Fake::plain(&instance, "bin/claude", 1);
    instance.run("new --name once -- sh -c 'echo ran >> once; cat'");
    instance.run("new --name again --restart -- sh -c 'echo ran >> again; cat'");
    instance.run("new --name over -- sh -c 'echo all over; exit 3'");
    instance.run("new --name batch -- claude -p hello");
    let runs = |name| {
        fs::read_to_string(instance.path("project").join(name)).unwrap_or_default().lines().count()
    };
    until("they have run", || runs("once") == 1 && runs("again") == 1);
    assert_eq!(claude.invocation(0).args, ["-p", "hello"]);
    instance.await_field("over", "/keeper_pid", Value::Null);

    instance.reboot();
    until("one has run again", || runs("again") == 2);
    assert_eq!(
        [held(&instance, "once"), held(&instance, "batch")],
        ["sh was interrupted", "claude was interrupted"]
    );
    assert_eq!((runs("once"), claude.invocations().len()), (1, 1));
    assert_eq!(
        (instance.show("over")["exit"]["code"].take(), instance.run("read over")),
        (3.into(), "all over\n".into())
    );
    instance.run("resume once");
    until("it has run when asked", || runs("once") == 2);
}
