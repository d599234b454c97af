//! Chains of shims, tickets, and hooks that no fault of the server's socket can disarm.

use std::fs;
use std::os::unix::net::UnixListener;

use rekindle_testkit::{Fake, Gate, Instance, Run, Signal, eventually, signal, until};
use serde_json::Value;

use crate::{assert_holds, held, type_agent};

/// Puts a script called `claude` ahead of any other.
fn with_own_shim(instance: &mut Instance, directory: &str, body: &str) {
    instance.write_program(
        &format!("{directory}/claude"),
        &instance.expand(&format!("#!/bin/sh\n{body}\n")),
    );
    instance.set(
        "PATH",
        format!("{}:{}", instance.path(directory).display(), instance.env["PATH"].display()),
    );
}

#[test]
fn a_chain_of_the_users_shims_reaches_the_agent_once() {
    let mut instance = Instance::default();
    let claude = Fake::plain(&instance, "bin/claude", 4);
    with_own_shim(&mut instance, "inner", "echo inner >> ~/log; claude --model m \"$@\"");
    with_own_shim(
        &mut instance,
        "outer",
        "echo outer >> ~/log; exec env -u REKINDLE_PANE_CHAIN claude \"$@\"",
    );
    instance.run("new --name typed -- bash");
    type_agent(&instance, "typed", "claude");
    crate::chat(&instance, "direct", "claude");
    instance.reboot();
    for pane in ["typed", "direct"] {
        instance.run(&format!("prompt {pane} again --wait"));
    }
    let count =
        |words: &[String], wanted: &str| words.iter().filter(|word| *word == wanted).count();
    for run in claude.invocations() {
        assert_eq!((count(&run.args, "--plugin-dir"), count(&run.args, "--model")), (1, 1));
        assert!(!run.env.contains_key("REKINDLE_TICKET"));
    }
    assert_eq!(fs::read_to_string(instance.path("log")).unwrap().lines().count(), 8);
    assert_eq!(instance.notifications().len(), 4);
}

#[test]
fn a_loop_is_an_error_at_the_prompt() {
    for body in ["exec claude \"$@\"", "exec claude \"$$-$#-$(date +%N)\""] {
        let mut instance = Instance::default();
        with_own_shim(&mut instance, "own", body);
        instance.run("new --name a -- bash");
        instance.enter("a", "claude first; echo status=$?");
        assert_holds(
            &instance.await_text("a", "status=126").replace('\n', ""),
            "never reaches the agent",
        );
        instance.await_field("a", "/agent", Value::Null);
    }
}

/// A pane whose shell has a ticket for the returned conversation, and will never use it.
fn with_ticket(instance: &Instance) -> (String, String) {
    instance.run("new --name a -- bash");
    let id = type_agent(instance, "a", "claude --model stored");
    instance.write("home/.bashrc", "[ -t 0 ] && exec dash\n");
    instance.reboot();
    let ticket = eventually("there is a ticket", || {
        fs::read(instance.path("rekindle/state/panes/p1/ticket.json")).ok()
    });
    (id, serde_json::from_slice::<Value>(&ticket).unwrap()["nonce"].as_str().unwrap().to_owned())
}

/// Runs `line` on another terminal, with the pane's variables and `ticket`.
fn present_from_outside(
    instance: &Instance,
    claude: &Fake,
    ticket: &str,
    line: &str,
) -> Vec<String> {
    let next = claude.invocations().len();
    let call = instance
        .call(&format!("run {line}"))
        .env("REKINDLE_TICKET", ticket)
        .env("REKINDLE_PANE", "p1");
    let mut terminal =
        call.env("REKINDLE_PANE_STATE", instance.path("rekindle/state")).in_terminal(80, 24);
    let run = claude.invocation(next);
    assert!(!run.env.contains_key("REKINDLE_TICKET"));
    terminal.await_text("conversation");
    terminal.type_text("/exit\r");
    terminal.await_exit();
    run.args
}

#[test]
fn a_ticket_is_honoured_once_and_a_wrong_one_grants_nothing() {
    let instance = Instance::default();
    let claude = Fake::plain(&instance, "bin/claude", 5);
    let (id, ticket) = with_ticket(&instance);
    let (line, bare) = (format!("claude --resume {id}"), ["--resume", &id]);
    for wrong in ["../../ticket", &ticket.replace(|it: char| it.is_ascii_digit(), "0")] {
        assert_eq!(present_from_outside(&instance, &claude, wrong, &line), bare);
    }
    let honoured = present_from_outside(&instance, &claude, &ticket, &line);
    assert!(
        honoured[0] == "--plugin-dir" && honoured.ends_with(&["--model".into(), "stored".into()])
    );
    assert_eq!(present_from_outside(&instance, &claude, &ticket, &line), bare);
}

#[test]
fn a_ticket_for_another_conversation_is_spent_and_the_launch_must_prove_itself() {
    let instance = Instance::default();
    let claude = Fake::plain(&instance, "bin/claude", 4);
    let (id, ticket) = with_ticket(&instance);
    assert_eq!(
        present_from_outside(&instance, &claude, &ticket, "claude --model other"),
        ["--model", "other"]
    );
    assert_eq!(
        present_from_outside(&instance, &claude, &ticket, &format!("claude -r {id}")),
        ["-r", &id]
    );
    assert_eq!(instance.show("a")["agent"]["conversation"], id);
    held(&instance, "a");

    instance.enter("a", &format!("REKINDLE_TICKET={ticket} claude --resume {id}"));
    assert_eq!(instance.await_field("a", "/lifecycle", "idle")["agent"]["armed"], true);
    assert_eq!(claude.invocation(3).own_args(), ["--resume", &id], "as typed, and not as stored");
}

#[derive(Clone, Copy, PartialEq)]
enum Socket {
    Missing,
    Stale,
    Slow,
}

/// Twelve shells are held in their rc file until the socket is out of order, and then each resumes
/// and takes a turn.
fn restore_twelve(agent: &str, fault: Socket) {
    const PANES: usize = 12;
    let instance = Instance::default();
    let fake = Fake::install(&instance, &format!("bin/{agent}"), &vec![Run::default(); 2 * PANES]);
    let panes: Vec<_> = (1..=PANES).map(|number| format!("p{number}")).collect();
    panes.iter().for_each(|_| _ = instance.run("new -- bash"));
    panes.iter().for_each(|pane| instance.enter(pane, &format!("{agent} 'hello {pane}'")));
    panes.iter().for_each(|pane| _ = instance.await_field(pane, "/lifecycle", "done"));

    let gates: Vec<_> = panes.iter().map(|pane| Gate::new(instance.path(pane))).collect();
    instance.write(
        "home/.bashrc",
        instance.expand("[ -t 0 ] && echo waiting && cat ~/$REKINDLE_PANE\n"),
    );
    instance.configure(&format!("restore_concurrency = {PANES}"));
    instance.reboot();
    panes.iter().for_each(|pane| _ = instance.await_text(pane, "waiting"));
    let attach = |pane| instance.call(&format!("attach {pane}")).in_terminal(120, 40);
    let terminals: Vec<_> = panes.iter().map(attach).collect();
    terminals.iter().for_each(|terminal| terminal.await_text("waiting"));
    let (server, socket) =
        (instance.json("server status")["pid"].take(), instance.path("rekindle/run/server.sock"));
    match fault {
        Socket::Slow => signal(&server, Signal::STOP),
        Socket::Missing | Socket::Stale => {
            instance.kill_server();
            fs::remove_file(&socket).unwrap();
        }
    }
    drop((fault == Socket::Stale).then(|| UnixListener::bind(&socket).unwrap()));
    gates.iter().for_each(|gate| gate.open(""));
    fake.invocation(2 * PANES - 1);
    for (pane, terminal) in panes.iter().zip(&terminals) {
        until("the agent is up", || terminal.text().starts_with("conversation"));
        terminal.type_text(&format!("again {pane}\r"));
        terminal.await_text(&format!("re: again {pane}"));
    }

    if fault == Socket::Slow {
        signal(&server, Signal::CONT);
    }
    panes.iter().for_each(|pane| _ = instance.await_field(pane, "/lifecycle", "done"));
    let mut told: Vec<_> =
        instance.notifications().into_iter().filter(|it| it.contains(" done: ")).collect();
    let turns = |pane| ["hello", "again"].map(|prompt| format!("{pane} done: re: {prompt} {pane}"));
    let mut expected: Vec<_> = panes.iter().flat_map(turns).collect();
    [&mut told, &mut expected].into_iter().for_each(|list| list.sort());
    assert_eq!(told, expected);
}

#[test]
fn hooks_are_armed_with_the_socket_missing() {
    ["claude", "codex"].into_iter().for_each(|agent| restore_twelve(agent, Socket::Missing));
}

#[test]
fn hooks_are_armed_with_the_socket_stale() {
    ["claude", "codex"].into_iter().for_each(|agent| restore_twelve(agent, Socket::Stale));
}

#[test]
fn hooks_are_armed_with_the_socket_slow() {
    ["claude", "codex"].into_iter().for_each(|agent| restore_twelve(agent, Socket::Slow));
}
