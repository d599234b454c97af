//! Agents that are typed in a shell, in each shell that we know.

use rekindle_model::Record;
use rekindle_model::plan::Wish;
use rekindle_pane::store::{StateDir, Ticket};
use rekindle_testkit::{Fake, Gate, Hangup, Instance, Run, Signal, signal, until};
use serde_json::{Value, json};

use crate::{assert_holds, conversation, held, type_agent};

/// An instance whose shell, in pane `a`, finds `claude` only by a `PATH` that its rc file sets.
fn with_shell(shell: &str, runs: &[Run]) -> (Instance, Fake) {
    let mut instance = Instance::default();
    let (claude, path) =
        (Fake::install(&instance, "rc/claude", runs), instance.expand("~/rc:~/bin:/usr/bin:/bin"));
    let posix = format!("export PATH={path} FROM_RC=yes\n");
    let (file, text) = match shell {
        "bash" => (".bashrc", posix + "PROMPT_COMMAND='export FROM_PROMPT=yes'\n"),
        "zsh" => (".zshrc", posix + "precmd() { export FROM_PROMPT=yes }\n"),
        "sh" => (".shrc", posix + "export FROM_PROMPT=yes\n"),
        "tcsh" => (
            ".tcshrc",
            format!(
                "setenv PATH {path}\nsetenv FROM_RC yes\nalias precmd 'setenv FROM_PROMPT yes'\n"
            ),
        ),
        _ => (
            ".config/fish/config.fish",
            posix + "function mark --on-event fish_prompt; set -gx FROM_PROMPT yes; end\n",
        ),
    };
    instance.write(&format!("home/{file}"), text);
    // Without this directory, fish leaves a program running that makes completions.
    instance.directory("home/.local/share/fish/generated_completions");
    instance.set("ENV", instance.path("home/.shrc"));
    instance.call("new --name a").env("SHELL", format!("/usr/bin/{shell}")).succeed();
    (instance, claude)
}

fn plain(times: usize) -> Vec<Run> {
    vec![Run::default(); times]
}

/// Shows that the shell takes commands, and returns the status of the last one.
fn last_status(instance: &Instance, shell: &str, mark: &str) -> String {
    instance
        .enter("a", &format!("echo {mark}={}.", if shell == "fish" { "$status" } else { "$?" }));
    let found = instance.json(&format!(r"wait a --match '{mark}=\d+\.'"));
    found["text"].as_str().unwrap()[mark.len() + 1..].trim_end_matches('.').to_owned()
}

fn returns_in_the_shell_after_two_reboots(shell: &str) {
    let (instance, claude) = with_shell(shell, &plain(3));
    let directory = instance.directory("project/sub");
    let inline = if shell == "tcsh" { "env " } else { "" };
    let flags = ["--model", "m", "--permission-mode", "plan", "--disallowedTools", "Bash(rm:*)"];
    let line = format!(
        "{inline}ANTHROPIC_MODEL=x INLINE=y claude {} -- 'fix it'",
        shlex::try_join(flags).unwrap()
    );
    instance.enter("a", &format!("cd sub; {line}"));
    let id = instance.await_field("a", "/lifecycle", "done")["agent"]["conversation"].take();

    for boot in 1..=2 {
        instance.reboot();
        let pane = instance.await_field("a", "/lifecycle", "idle");
        let resumed = claude.invocation(boot);
        assert_eq!(
            json!(resumed.own_args()),
            json!([&["--resume", id.as_str().unwrap()], &flags[..]].concat())
        );
        assert_eq!(resumed.args.iter().filter(|word| *word == "--plugin-dir").count(), 1);
        let variables = ["ANTHROPIC_MODEL", "INLINE", "FROM_RC", "FROM_PROMPT", "REKINDLE_TICKET"];
        let variables = variables.map(|name| resumed.env.get(name).map(String::as_str));
        assert_eq!(
            (variables, &resumed.cwd),
            ([Some("x"), Some("y"), Some("yes"), Some("yes"), None], &directory)
        );
        assert_eq!((&pane["agent"]["conversation"], &pane["shell"]), (&id, &true.into()));
    }
    instance.run("prompt a again --wait");
    assert_eq!(instance.notifications(), ["p1 done: re: fix it", "p1 done: re: again"]);

    // A resumed agent is a job like any other.
    instance.run("keys a C-z");
    last_status(&instance, shell, "stopped");
    instance.enter("a", "fg");
    instance.await_text("a", "continued");
    instance.run("prompt a /exit");
    instance.await_field("a", "/agent", Value::Null);
    last_status(&instance, shell, "quit");
    instance.reboot();
    last_status(&instance, shell, "alone");
    assert_eq!((claude.invocations().len(), claude.prompts().len()), (3, 3));
}

fn jobs_pipes_and_statuses_are_as_without_us(shell: &str) {
    let failing = Run { fails_with: Some("unknown flag".into()), ..Run::default() };
    let (instance, claude) =
        with_shell(shell, &[Run::default(), failing, Run::default(), Run::default()]);
    instance.enter("a", "echo piped | claude -p | tr a-z A-Z");
    instance.await_text("a", "PIPED");
    assert_eq!(claude.invocation(0).args, ["-p"], "a one-off run gets no hooks");
    instance.enter("a", "claude --oops");
    instance.await_text("a", "unknown flag");
    instance.await_field("a", "/agent", Value::Null);
    assert_eq!(last_status(&instance, shell, "failed"), "1");

    let id = type_agent(&instance, "a", "claude");
    instance.run("keys a C-z");
    last_status(&instance, shell, "stopped");
    assert_holds(instance.error(1, "prompt a 'touch typed'")["hint"].as_str().unwrap(), "fg");
    instance.enter("a", "fg");
    instance.await_text("a", "continued");
    instance.run("prompt a more --wait");

    let before = instance.show("a");
    signal(&before["agent"]["pid"], Signal::KILL);
    assert_holds(&held(&instance, "a"), "was killed by signal 9");
    assert_eq!(instance.show("a")["lifecycle"], "failed");
    // fish's `fg` does not pass on the status of its job.
    assert!(last_status(&instance, shell, "killed") == "137" || shell == "fish");
    assert_eq!(instance.error(1, "prompt a 'touch typed'")["code"], "not_running");

    instance.run("resume a");
    assert_eq!(claude.invocation(3).own_args(), ["--resume", &id]);
    assert_eq!(
        instance.show("a")["pid"] == before["pid"],
        shell != "sh",
        "only sh has to be replaced"
    );
    assert!(!instance.path("project/typed").exists());
}

fn a_wrapper_is_never_left_out_unasked(shell: &str) {
    for (wrapper, ending) in [("parent", "\"$@\"; true"), ("replaced", "exec \"$@\"")] {
        let (instance, claude) = with_shell(shell, &plain(2));
        instance
            .write_program(&format!("bin/{wrapper}"), &format!("#!/bin/sh\nshift 2\n{ending}\n"));
        let id = type_agent(&instance, "a", &format!("~/bin/{wrapper} run -- claude"));
        instance.reboot();
        // sh cannot tell us its command line.
        if (shell, wrapper) != ("sh", "replaced") {
            assert_holds(&held(&instance, "a"), &format!("ran under {wrapper}"));
            assert_eq!(claude.invocations().len(), 1);
            instance.enter("a", "rekindle resume .");
        }
        assert_eq!(claude.invocation(1).own_args(), ["--resume", &id]);
    }
}

macro_rules! in_each_shell {
    ($($test:ident),*) => {$(
        mod $test {
            in_each_shell!(@one $test: bash, zsh, fish, tcsh, sh);
        }
    )*};
    (@one $test:ident: $($shell:ident),*) => {$(
        #[test]
        fn $shell() {
            super::$test(stringify!($shell));
        }
    )*};
}

in_each_shell!(
    returns_in_the_shell_after_two_reboots,
    jobs_pipes_and_statuses_are_as_without_us,
    a_wrapper_is_never_left_out_unasked
);

#[test]
fn an_alias_or_a_function_is_no_wrapper() {
    for (shell, definition) in [
        ("bash", "cc() { claude --model m \"$@\"; }"),
        ("zsh", "cc() { claude --model m \"$@\"; }"),
        ("fish", "alias cc 'claude --model m'"),
        ("tcsh", "alias cc 'claude --model m'"),
    ] {
        let (instance, claude) = with_shell(shell, &plain(2));
        instance.enter("a", definition);
        let id = type_agent(&instance, "a", "cc");
        instance.reboot();
        assert_eq!(claude.invocation(1).own_args(), ["--resume", &id, "--model", "m"], "{shell}");
    }
}

#[test]
fn only_an_installed_agent_has_a_shim_and_none_has_if_they_are_off() {
    let (instance, claude) = with_shell("bash", &plain(1));
    instance.enter("a", "command -v claude; command -v codex || echo no-$((1+1))");
    assert_holds(&instance.await_text("a", "no-2"), "rekindle-shims/claude");
    let codex = Fake::plain(&instance, "bin/codex", 1);
    instance.enter("a", "");
    type_agent(&instance, "a", "codex");
    assert_eq!(codex.invocation(0).args[0], "--no-daemon");

    instance.configure("shims = false");
    instance.run("new --name off -- bash");
    instance.enter("off", "claude");
    assert_eq!(claude.invocation(0).args, [""; 0]);
    assert!(!claude.invocation(0).env["PATH"].contains("shims"));
}

#[test]
fn a_resume_in_a_shell_is_finished_by_the_next_server() {
    let (instance, _) = with_shell("bash", &vec![Run::default(); 2]);
    let id = type_agent(&instance, "a", "claude");
    signal(&instance.show("a")["agent"]["pid"], Signal::KILL);
    held(&instance, "a");
    let files = StateDir(instance.path("rekindle/state")).pane("p1".parse().unwrap());
    let pane = files.journal().replay().unwrap();

    // This is all that a server leaves if it is killed just before it signals the shell.
    instance.kill_server();
    Ticket::issue(&files, pane.agent.as_ref().unwrap(), Wish::Resume(None)).unwrap();
    files.journal().append(&Record::GuestDue).unwrap();
    instance.run("prompt a again --wait");
    assert_eq!(conversation(&instance, "a"), id);
}

#[test]
fn nothing_is_typed_to_restore_and_an_rc_file_may_read_first() {
    let gate = |instance: &Instance| Some(instance.path("slow"));
    let (instance, _) = with_shell("bash", &[]);
    let claude = Fake::install(
        &instance,
        "bin/codex",
        &[Run::default(), Run { gate: gate(&instance), ..Run::default() }],
    );
    let slow = Gate::new(instance.path("slow"));
    instance.enter("a", "");
    type_agent(&instance, "a", "codex");
    instance.write(
        "home/.bashrc",
        "[ -t 0 ] && echo reading && read -r line && echo \"got <$line>\"\n",
    );
    instance.reboot();
    instance.await_text("a", "reading");
    assert_holds(&held(&instance, "a"), "has not run Rekindle's prompt hook");
    instance.enter("a", "mine");
    instance.await_text("a", "got <mine>");
    let started = instance.await_field("a", "/process", "live");
    assert!(started["agent"]["pid"].is_number(), "an agent that is still loading is listed");
    slow.open("");
    instance.run("prompt a again --wait");
    assert_eq!(claude.prompts(), ["hello", "again"]);
}

#[test]
fn after_an_rc_file_that_execs_the_pane_is_resumable() {
    let (instance, claude) = with_shell("bash", &plain(2));
    let id = type_agent(&instance, "a", "claude");
    instance.write("home/.bashrc", "[ -t 0 ] && exec dash\n");
    instance.reboot();
    held(&instance, "a");
    instance.enter("a", "rekindle resume .");
    instance.run("wait a --until idle");
    assert_eq!(
        (claude.invocation(1).own_args(), conversation(&instance, "a")),
        (&["--resume".into(), id.clone()][..], id)
    );
}

#[test]
fn the_executable_that_only_the_rc_file_found_returns_or_is_missed() {
    let (instance, claude) = with_shell("bash", &plain(2));
    instance.write_program(
        "rc/interpreter",
        &format!("#!/bin/sh\nshift\nexec {} \"$@\"\n", claude.path.display()),
    );
    let script = instance.write_program("first/claude", "#!/usr/bin/env interpreter\n");
    instance.enter("a", "PATH=~/first:$PATH");
    type_agent(&instance, "a", "claude");
    instance.write("home/.bashrc", "");
    let decoy = Fake::plain(&instance, "bin/claude", 0);
    instance.reboot();
    instance.run("prompt a again --wait");

    std::fs::remove_file(&script).unwrap();
    instance.reboot();
    assert_holds(&held(&instance, "a"), &format!("there is no program {}", script.display()));
    assert_eq!((claude.invocations().len(), decoy.invocations().len()), (2, 0));
}

#[test]
fn a_shutdown_is_no_quit_in_whatever_order_its_signals_come() {
    for first in ["/agent/pid", "/pid", "/keeper_pid"] {
        // With no hook heard, its exit with 0 is a quit unless a shutdown follows.
        let run = Run { on_hangup: Hangup::Exit(0), registers: true, ..Run::default() };
        let (instance, claude) = with_shell("bash", &[run, Run::default()]);
        let id = type_agent(&instance, "a", "claude --safe-mode");
        let pane = instance.show("a");
        signal(pane.pointer(first).unwrap(), Signal::HUP);
        instance.run("server stop");
        instance.run("server start");
        assert_eq!(claude.invocation(1).own_args(), ["--resume", &id, "--safe-mode"], "{first}");
    }
}

#[test]
fn an_inline_credential_is_asked_for_and_lent_to_the_agent_alone() {
    let (instance, claude) = with_shell("bash", &plain(2));
    type_agent(&instance, "a", "ANTHROPIC_API_KEY=hunter2 claude");
    instance.reboot();
    assert_holds(&held(&instance, "a"), "ANTHROPIC_API_KEY was set at launch");
    assert_eq!(instance.error(1, "resume a")["code"], "launch_failed");
    instance.call("resume a").env("ANTHROPIC_API_KEY", "lent").succeed();
    assert_eq!(claude.invocation(1).env["ANTHROPIC_API_KEY"], "lent");
    instance.run("prompt a /exit");
    instance.await_field("a", "/agent", Value::Null);
    instance.enter("a", "echo \"key=<$ANTHROPIC_API_KEY>\"");
    instance.await_text("a", "key=<>");
}

#[test]
fn an_inline_value_that_looks_like_a_key_is_neither_stored_nor_replaced_by_the_shells() {
    let (instance, claude) = with_shell("bash", &plain(2));
    instance.write("project/key", "PELICAN123456");
    type_agent(&instance, "a", "MODE=staging FROM_RC=$(cat key) claude");
    instance.reboot();
    let resumed = claude.invocation(1).env;
    assert_eq!((resumed["MODE"].as_str(), resumed.get("FROM_RC")), ("staging", None));
    until("the pane names it", || instance.run("ls").contains("FROM_RC"));
    assert_eq!(crate::secrets::leaks(&instance), [""; 0]);
}

#[test]
fn one_key_resumes_a_crashed_agent_and_a_busy_shell_is_left_alone() {
    let (instance, claude) = with_shell("bash", &plain(2));
    type_agent(&instance, "a", "claude");
    signal(&instance.show("a")["agent"]["pid"], Signal::KILL);
    held(&instance, "a");
    instance.enter("a", "sh -c 'echo run$((1+1)); exec cat'");
    instance.await_text("a", "run2");
    assert_holds(instance.error(1, "resume a")["message"].as_str().unwrap(), "is busy with");
    instance.run("keys a C-d");
    last_status(&instance, "bash", "idle");
    let terminal = instance.call("attach a").in_terminal(100, 30);
    terminal.await_text("idle=0.");
    terminal.type_text("\x02r");
    until("it has been resumed", || claude.invocations().len() == 2);
}

#[test]
fn an_agent_under_env_is_armed_and_resumed() {
    let instance = Instance::default();
    let claude = Fake::plain(&instance, "bin/claude", 2);
    instance.run("new --name a -- env ANTHROPIC_MODEL=x claude --model m");
    instance.run("wait a --until idle");
    instance.run("prompt a hello --wait");
    let id = conversation(&instance, "a");
    instance.reboot();
    let resumed = claude.invocation(1);
    assert_eq!(
        (resumed.own_args(), &*resumed.env["ANTHROPIC_MODEL"]),
        (&["--resume", &id, "--model", "m"].map(String::from)[..], "x")
    );
}

#[test]
fn a_suspended_agent_outlasts_a_second_one() {
    for shell in ["zsh", "tcsh"] {
        let (instance, claude) = with_shell(shell, &plain(3));
        let first = type_agent(&instance, "a", "claude");
        instance.run("keys a C-z");
        last_status(&instance, shell, "stopped");
        let second = type_agent(&instance, "a", "claude --model m");
        instance.run("prompt a /exit");
        assert_eq!(
            instance.await_field("a", "/agent/conversation", &*first)["agent"]["earlier"],
            json!([second])
        );
        instance.reboot();
        assert_eq!(claude.invocation(2).own_args(), ["--resume", &first]);
    }
}

#[test]
fn a_login_shell_is_no_wrapper() {
    for shell in ["bash", "zsh", "fish", "tcsh", "sh"] {
        let instance = Instance::default();
        let claude = Fake::plain(&instance, "opt/claude", 2);
        // The system's profile resets PATH.
        for file in [".profile", ".zprofile", ".config/fish/config.fish"] {
            instance.write(
                &format!("home/{file}"),
                instance.expand("export PATH=~/opt:/usr/bin:/bin\n"),
            );
        }
        instance.write("home/.login", instance.expand("setenv PATH ~/opt:/usr/bin:/bin\n"));
        instance.directory("home/.local/share/fish/generated_completions");
        instance.run(&format!("new --name a -- {shell} -l"));
        let id = type_agent(&instance, "a", "claude");
        instance.reboot();
        assert_eq!(claude.invocation(1).own_args(), ["--resume", &id], "{shell}");
    }
}

#[test]
fn an_agent_returns_in_the_shell_that_an_rc_file_leads_to() {
    for inner in
        ["exec script -qc bash /dev/null", "script -qc 'zsh -f' /dev/null; exit", "exec fish"]
    {
        let (instance, claude) = with_shell("bash", &plain(3));
        instance.run("close a");
        let rc = instance.read("home/.bashrc").unwrap();
        instance.write(
            "home/.bashrc",
            format!("{rc}[ -z \"$INSIDE\" ] && [ -t 0 ] && {{ export INSIDE=1; {inner}; }}\n"),
        );
        instance.call("new --name a -- bash").env("SHELL", "/bin/sh").succeed();
        until("it has the hook", || instance.path("rekindle/state/panes/p2/prompt.json").exists());
        let id = type_agent(&instance, "a", "claude --model m");
        assert_eq!(instance.json("doctor")["panes"][0]["survives"], true);

        instance.reboot();
        assert_eq!(claude.invocation(1).own_args(), ["--resume", &id, "--model", "m"], "{inner}");
        instance.run("prompt a again --wait");
        signal(&instance.show("a")["agent"]["pid"], Signal::KILL);
        held(&instance, "a");
        instance.run("resume a");
        assert_eq!(claude.invocation(2).env["INSIDE"], "1");
    }
}

#[test]
fn doctor_names_an_rc_file_that_hides_every_agent() {
    let instance = Instance::default();
    instance.write(
        "home/.bashrc",
        instance.expand("[ -z \"$TMUX\" ] && [ -t 0 ] && exec tmux -S ~/tmux\n"),
    );
    instance.run("new --name a -- bash");
    instance.await_text("a", "[0] 0:");
    let report = instance.call("doctor").finish();
    assert_holds(&report.stdout, "its start-up files run tmux");
    assert_eq!(report.status, 1);
}
