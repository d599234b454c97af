//! A shell's foreground job that a reboot cut, and the user's own prompt hooks.

use std::io::{BufRead, BufReader, Write};

use rekindle_testkit::{Instance, is_running, until};
use serde_json::Value;

use crate::assert_holds;

fn with_shell(shell: &str) -> Instance {
    let mut instance = Instance::default();
    instance.directory("home/.local/share/fish/generated_completions");
    instance.write("home/.zshrc", "");
    instance.set("SHELL", format!("/usr/bin/{shell}"));
    instance
}

fn is_named_and_runs_again_only_when_asked(shell: &str) {
    let instance = with_shell(shell);
    instance.write_program("project/sub/serve", "#!/bin/sh\necho \"$PORT $1\" >> runs\ncat\n");
    let runs = || instance.read("project/sub/runs").unwrap_or_default();
    let is_seen =
        || instance.call("doctor").finish().stdout.contains("serve 'a b'` would wait for a key");
    instance.run("new --name a");
    instance.enter("a", "cd sub; env PORT=80 DATABASE=hunter2 ./serve 'a b'");
    until("the job has been seen", is_seen);
    assert_holds(&instance.run("doctor"), "would not be as they are now: p1 (job).");

    instance.run("server stop");
    instance.run("server start");
    let back = instance.await_field("a", "/process", "live");
    assert_holds(back["message"].as_str().unwrap(), "./serve 'a b'` was cut off");
    instance.enter("a", "echo 'id''le'");
    instance.await_text("a", "idle");
    assert_eq!(runs(), "80 a b\n");
    instance.run("resume a");
    until("it runs again", || runs() == "80 a b\n".repeat(2));
    instance.await_text("a", "it runs without DATABASE");

    until("the job has been seen", is_seen);
    instance.run("keys a C-c");
    until("its end is recorded", || {
        let journal = instance.read("rekindle/state/panes/p1/journal/00000000").unwrap();
        assert!(!journal.contains("hunter2"));
        journal.contains(r#"{"type":"job","launch":null,"#)
    });
    instance.reboot();
    assert_eq!(instance.await_field("a", "/process", "live")["cut_job"], Value::Null);
}

#[test]
fn a_cut_job_is_named_and_runs_again_only_when_asked() {
    ["bash", "zsh", "fish", "tcsh"].into_iter().for_each(is_named_and_runs_again_only_when_asked);
}

#[test]
fn a_job_that_runs_again_gets_no_other_value_of_its_variable_and_ends_with_its_pane() {
    let instance = with_shell("bash");
    instance.write("home/.bashrc", "export TARGET=production\n");
    instance.write_program("project/serve", "#!/bin/sh\necho \"$$ <$TARGET>\" > run\nsleep 999\n");
    instance.run("new --name a");
    instance.enter("a", "TARGET=staging ./serve");
    until("the job has been seen", || instance.run("doctor").contains("serve` would wait"));
    instance.reboot();
    instance.await_field("a", "/process", "live");
    instance.run("resume a");
    instance.await_text("a", "it runs without TARGET");
    let pid = || instance.read("project/run")?.strip_suffix(" <>\n")?.parse::<u32>().ok();
    until("it runs again", || pid().is_some());

    instance.run("close a");
    until("the job has ended", || !is_running(&pid().unwrap().into()));
}

#[test]
fn a_pipeline_runs_again_whole_also_in_a_shell_that_has_no_hook() {
    let instance = with_shell("sh");
    instance.write("project/log", "line\n");
    instance.run("new --name a");
    instance.enter("a", "tail -f log | tee -a seen");
    until("the job has been seen", || {
        instance.run("doctor").contains("| tee -a seen'` would wait")
    });
    instance.reboot();
    instance.await_field("a", "/process", "live");
    instance.run("resume a");
    until("it runs again", || instance.read("project/seen").unwrap() == "line\nline\n");
}

#[test]
fn a_job_that_is_slow_to_start_and_draws_nothing_is_seen_whole() {
    let instance = with_shell("bash");
    instance.write_program("project/serve", "#!/bin/sh\ncat\n");
    // `read` is a builtin, so the shell or its fork stays what it is until the screen has settled.
    let lines = [
        ("read -t 1; ./serve 1", "serve 1` would wait"),
        ("(read -t 1; exec ./serve 2)", "serve 2` would wait"),
        ("cat | (read -t 1; exec sh serve 3)", "cat | sh serve 3'` would wait"),
    ];
    for (pane, (line, _)) in (1..).zip(lines) {
        instance.run("new");
        instance.enter(&format!("p{pane}"), line);
    }
    for (line, seen) in lines {
        until(&format!("{line} has been seen"), || instance.run("doctor").contains(seen));
    }
}

#[test]
fn a_shell_that_is_still_in_its_start_up_files_runs_the_job_at_its_first_prompt() {
    let instance = with_shell("bash");
    instance.write_program("project/serve", "#!/bin/sh\necho run >> runs\ncat\n");
    instance.run("new --name a");
    instance.enter("a", "./serve");
    until("the job has been seen", || instance.run("doctor").contains("serve` would wait"));
    instance.write("home/.bashrc", "[ -z \"$REKINDLE_PANE\" ] || { echo 'held'; head -n 1; }\n");
    instance.reboot();
    instance.await_text("a", "held");

    let mut socket = instance.socket();
    writeln!(socket, r#"{{"v":1,"method":"pane.resume","params":{{"pane":"a","env":{{}}}}}}"#)
        .unwrap();
    instance.run("keys a Enter");
    instance.write("home/.bashrc", "");
    assert_holds(&BufReader::new(socket).lines().next().unwrap().unwrap(), "result");
    until("it runs again", || instance.read("project/runs").unwrap() == "run\nrun\n");
}

/// What a hand-made preexec hook has been told, once `lines` have been typed.
fn told_by_hooks(rc: &str, lines: &[&str]) -> String {
    let instance = with_shell("bash");
    let hooks = "before() { [ -z \"$armed\" ] || echo \"run $BASH_COMMAND\" >> told; armed=; }\n\
        after() { echo \"status $?\" >> told; armed=1; }\n";
    instance.write("home/.bashrc", format!("{hooks}PATH=/opt:$PATH\n{rc}\ntrap before DEBUG\n"));
    instance.run("new --name a");
    lines.iter().chain(&["exit"]).for_each(|line| instance.enter("a", line));
    instance.await_field("a", "/process", "exited");
    instance.read("project/told").unwrap()
}

#[test]
fn a_preexec_hook_sees_each_typed_command_and_none_of_ours() {
    for rc in ["PROMPT_COMMAND=after", "export PROMPT_COMMAND=after", "PROMPT_COMMAND=(: after)"] {
        let expected = "status 0\nrun false\nstatus 1\nrun true\nstatus 0\nrun exit\n";
        assert_eq!(told_by_hooks(rc, &["false", "true"]), expected, "{rc}");
    }
}

#[test]
fn an_exported_prompt_command_reaches_a_child() {
    let instance = with_shell("bash");
    instance.write("home/.bashrc", "export PROMPT_COMMAND='echo \"level $SHLVL status $?\"'\n");
    instance.run("new --name a");
    instance.enter("a", "SHLVL=6 bash --norc");
    instance.await_text("a", "level 7");
    instance.enter("a", "false");
    assert!(!instance.await_text("a", "level 7 status 1").contains("__rekindle"));
}
