//! What a pane's program can reach through Rekindle, and what is kept of its output.

use rekindle_testkit::{Fake, Instance, files_below, until};

use crate::{assert_holds, chat};

/// It would set the clipboard, with 7-bit and with 8-bit controls.
const SMUGGLED: &str = "x\x1b]52;c;ZXZpbA==\x07\u{9d}52;c;ZXZpbA==\u{9c}\u{9b}2Jy";

#[test]
fn no_title_notification_or_answer_carries_an_escape_sequence_to_a_terminal() {
    let instance = Instance::default();
    Fake::plain(&instance, "bin/claude", 1);
    let directory = instance.directory(format!("project/{SMUGGLED}"));
    instance.call("new --name a --cwd").arg(&directory).arg("claude").succeed();
    instance.write("answer", SMUGGLED);
    let answer = instance.call("prompt a '@gate ~/answer' --wait").in_terminal(100, 30);
    answer.await_text("2Jy");
    instance.call("notify").arg(SMUGGLED).arg(SMUGGLED).succeed();
    instance.call("tab rename a").arg(SMUGGLED).succeed();
    instance
        .call("new --name s -- sh -c")
        .arg("printf '\\033]2;t\u{9b}2Jy\\007\\033]9;n\u{9b}2Jy\\007'; cat")
        .succeed();
    instance.run("wait s --until unread");

    let mut shown = vec![answer.output()];
    for command in [
        "ls",
        "show a",
        "inbox",
        "chat a",
        "explain a",
        "conversations",
        "workspace ls",
        "tab ls",
        "doctor",
    ] {
        for form in ["", "--json"] {
            let mut terminal = instance.call(&format!("{form} {command}")).in_terminal(300, 50);
            assert_eq!(terminal.await_exit(), Some(0), "{command}");
            until("it has printed", || terminal.output().ends_with('\n'));
            shown.push(terminal.output());
        }
    }
    instance.run("focus s");
    let tui = instance.call("").in_terminal(120, 40);
    tui.await_text("2Jy");
    tui.type_text("\x02i");
    tui.await_text("Inbox");
    shown.push(tui.output());
    for text in shown {
        assert!(!text.contains("\x1b]52") && !text.contains(['\u{9b}', '\u{9d}']), "{text:?}");
    }
}

#[test]
fn output_cannot_read_the_clipboard() {
    let instance = Instance::default();
    let script = r"stty raw -echo; head -c 1 >/dev/null; printf '\033]52;c;c2VjcmV0\007\033]52;c;?\007\033[5n'; head -c 4 | tr '\033' E; cat";
    instance.call("new -- sh -c").arg(format!("echo ready; {script}")).succeed();
    let terminal = instance.call("attach p1").in_terminal(80, 24);
    terminal.await_text("ready");
    terminal.type_text("\r");
    terminal.await_text("E[0n");
    assert_eq!(terminal.clipboard().as_deref(), Some("secret"));
    assert!(!terminal.output().contains("52;c;?"));
}

#[test]
fn with_history_off_no_output_stays_on_disk_and_agents_still_return() {
    let instance = Instance::default();
    let claude = Fake::plain(&instance, "bin/claude", 2);
    let id = chat(&instance, "a", "claude");
    instance.run("new --name ended -- seq 500");
    instance.run("new --name s -- sh -c 'seq 500; cat'");
    instance.await_text("s", "500");
    let stored = || {
        let mut files = files_below(&instance.path("rekindle/state/panes"));
        files.retain(|file| file.parent().unwrap().ends_with("history"));
        files.len()
    };
    assert!(stored() > 0);

    instance.configure("history_lines = 0");
    until("what was kept is gone", || stored() == 0);
    instance.enter("s", "more");
    assert_holds(&instance.await_text("s", "more"), "500");
    instance.run("server stop");
    assert_eq!(stored(), 0);
    instance.run("server start");
    assert_eq!(claude.invocation(1).own_args(), ["--resume", &id]);
}
