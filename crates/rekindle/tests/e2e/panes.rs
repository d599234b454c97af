//! Plain panes: starting, reading, typing, waiting and closing.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use rekindle_testkit::{Instance, until};
use serde_json::json;

use crate::assert_holds;

#[test]
fn a_pane_has_the_callers_directory_and_environment_and_knows_itself() {
    let instance = Instance::default();
    instance.run("server start");
    let script = "echo $MINE in $PWD; rekindle rename . me; cat";
    assert_eq!(instance.call("new -- sh -c").arg(script).env("MINE", "inline").succeed(), "p1\n");
    instance.await_text("p1", &format!("inline in {}", instance.path("project").display()));
    let pane = instance.await_field("p1", "/name", "me");
    assert_eq!(
        [&pane["process"], &pane["lifecycle"], &pane["attention"]],
        ["live", "unknown", "none"]
    );
    assert_eq!((&pane["agent"], &pane["decisions"]), (&json!(null), &json!([])));
    let table = instance.run("ls");
    let (headings, row) = table.split_once('\n').unwrap();
    assert!(headings.starts_with("ID  NAME  WS  PROGRAM  PROCESS  STATE    ATTENTION  MEMORY "));
    assert!(row.starts_with("p1  me    w1  sh       live     unknown  none       "), "{row}");
    assert!(row.ends_with("iB\n"), "{row}");
}

#[test]
fn tabs_splits_and_workspaces_survive_a_reboot() {
    let instance = Instance::default();
    for options in ["", "--split right --focus", "--split down", "", "--workspace other"] {
        instance.run(&format!("new {options}"));
    }
    instance.reboot();
    let layout = instance.request(r#"{"v":1,"method":"layout.get"}"#)["result"].take();
    let split = |direction, first, second| json!({ "split": { "direction": direction, "share": 500, "first": first, "second": second } });
    let pane = |id| json!({ "pane": id });
    let tabs = &layout["workspaces"][0]["tabs"];
    assert_eq!(tabs[0]["tree"], split("right", pane("p1"), split("down", pane("p2"), pane("p3"))));
    assert_eq!(
        (&tabs[1]["tree"], &layout["workspaces"][1]["name"], &layout["focus"]),
        (&pane("p4"), &json!("other"), &json!("p2"))
    );
}

#[test]
fn history_keeps_fifty_thousand_lines_compactly() {
    let instance = Instance::default();
    instance
        .run("new --name a --size 80x10 -- seq -f 'line %.0f of a log that goes on and on' 120000");
    instance.run("wait a --until exited");
    let history = instance.run("read a --history");
    let numbers: Vec<u32> =
        history.lines().map(|line| line.split(' ').nth(1).unwrap().parse().unwrap()).collect();
    assert_eq!(numbers, Vec::from_iter(120_000 - 50_008..=120_000));
    let files = std::fs::read_dir(instance.path("rekindle/state/panes/p1/history")).unwrap();
    assert!(
        files.map(|file| file.unwrap().metadata().unwrap().len()).sum::<u64>()
            < history.len() as u64 / 2
    );
}

#[test]
fn read_gives_text_or_colours_at_any_width() {
    let instance = Instance::default();
    instance.run(r"new --name a --size 10x2 -- printf '\033[31mone two three four\033[m\nend'");
    instance.run("wait a --until exited");
    assert_eq!(instance.run("read a"), "ree four\nend\n");
    assert_eq!(instance.run("read a --history --width 80"), "one two three four\nend\n");
    assert_eq!(instance.run("read a --ansi"), "\x1b[0;31mree four\x1b[0m\nend\n");
}

#[test]
fn queries_are_answered_with_no_server() {
    let instance = Instance::default();
    let gate = rekindle_testkit::Gate::new(instance.path("gate"));
    instance.run(r#"new -- sh -c 'cat ~/gate; stty raw -echo; printf "\033]7501;?\007\033[6n"; head -c 15 > answer'"#);
    instance.kill_server();
    gate.open("");
    until("it has its answer", || {
        std::fs::read(instance.path("project/answer"))
            .is_ok_and(|it| it == b"\x1b]7501;?\x07\x1b[1;1R")
    });
}

#[test]
fn wait_finds_output_that_scrolled_past_and_says_when_none_can_come() {
    let instance = Instance::default();
    instance.run("new --name a -- sh -c 'while read go; do echo needle; seq 5000; done'");
    assert_eq!(instance.error(124, "wait a --match needle --timeout 0.1")["code"], "timeout");
    let mut waiting = instance.call("wait a --match ^needle$").start();
    until("it has been seen", || {
        instance.run("keys a Enter");
        waiting.has_ended()
    });
    assert_eq!(waiting.finish().status, 0);

    instance.run("keys a C-d");
    assert_eq!(instance.error(1, "wait a --match haystack")["code"], "not_running");
    assert_eq!(instance.error(1, "wait a --until done")["code"], "not_running");
    assert_eq!(
        instance.json("wait a --until done,exited --timeout 0")["exit"],
        json!({ "code": 0 })
    );
}

#[test]
fn closing_leaves_no_process_socket_or_history() {
    let instance = Instance::default();
    instance
        .run(r#"new --name a -- sh -c 'trap "" HUP; echo stubborn; while :; do sleep 9; done'"#);
    instance.await_text("a", "stubborn");
    instance.run("close a");
    until("only the server is left", || instance.processes().len() == 1);
    assert!(
        !instance.path("rekindle/run/p1.sock").exists()
            && !instance.path("rekindle/state/panes/p1").exists()
    );
    assert_eq!(instance.run("new --name a"), "p2\n");
}

#[test]
fn bytes_that_are_not_utf8_reach_the_program_also_after_a_reboot() {
    let instance = Instance::default();
    let odd = OsStr::from_bytes(b"caf\xe9");
    let directory = instance.directory(odd);
    let script = r#"printf %s "$0" >> got; cat"#;
    instance
        .call("new --restart --cwd")
        .arg(&directory)
        .arg("sh")
        .arg("-c")
        .arg(script)
        .arg(odd)
        .succeed();
    let has_run = |times| {
        std::fs::read(directory.join("got")).is_ok_and(|got| got == odd.as_bytes().repeat(times))
    };
    until("it has run", || has_run(1));
    instance.reboot();
    until("it has run again", || has_run(2));
}

#[test]
fn a_closed_pipe_is_no_error() {
    let instance = Instance::default();
    instance.run("new --name big -- sh -c 'seq 40000; cat'");
    instance.await_text("big", "40000");
    instance.run("new --name a -- sh -c 'rekindle read big --history | head -1; echo over'");
    assert_eq!(instance.await_text("a", "over"), "1\nover\n");
    assert_holds(&instance.run("show big"), "sh -c 'seq 40000; cat'");
}
