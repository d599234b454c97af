//! `.rekindle.toml`: its command runs only once it is trusted.

use rekindle_testkit::{Gate, Instance};

use super::{NO_TRACES, WORKTREE, refusal, traces, with_repository};
use crate::assert_holds;

const SETTINGS: &str = "project/.rekindle.toml";

fn was_set_up(instance: &Instance, name: &str) -> bool {
    instance.path(WORKTREE).with_file_name(name).join("ready").exists()
}

#[test]
fn trust_is_for_one_command_in_one_repository() {
    let (instance, _claude) = with_repository();
    let sets_up = |name: &str, options: &str| {
        let made = instance.call(&format!("task new {name} --agent claude {options}")).finish();
        assert_eq!(made.status, 0, "{made:?}");
        assert_eq!(made.stderr.contains("it is not trusted"), !was_set_up(&instance, name));
        was_set_up(&instance, name)
    };
    instance.write(SETTINGS, "setup = 'touch ready'");
    assert!(!sets_up("a", ""));
    assert_holds(&instance.run("task trust"), "touch ready");
    instance.reboot();
    assert!(sets_up("b", ""));

    instance.repository("clone/project");
    instance.write("clone/project/.rekindle.toml", "setup = 'touch ready'");
    assert!(!sets_up("c", "--cwd ~/clone/project"));
    let task = instance.json("task new other --agent claude --cwd ~/clone/project");
    instance.run(task["remedies"]["0"]["arguments"].as_str().unwrap());
    assert!(sets_up("trusted", "--cwd ~/clone/project"));

    instance.write(SETTINGS, "setup = 'touch ready more'");
    assert!(!sets_up("d", ""));
    assert!(sets_up("e", "--trust"));
    instance.run("task trust --revoke");
    assert!(!sets_up("f", ""));
}

#[test]
fn a_person_is_shown_the_command_and_asked() {
    let (instance, _claude) = with_repository();
    instance.write(SETTINGS, "setup = 'touch ready'");
    for (name, answer) in [("no", "\r"), ("yes", "y\r")] {
        let mut terminal =
            instance.call(&format!("task new {name} --agent claude")).in_terminal(80, 24);
        terminal.await_text("  touch ready\nTrust it? [y/N]");
        terminal.type_text(answer);
        assert_eq!(terminal.await_exit(), Some(0));
        assert_eq!(was_set_up(&instance, name), name == "yes");
    }
}

#[test]
fn it_runs_once_after_the_copies_and_before_the_agent() {
    let (instance, claude) = with_repository();
    let gate = Gate::new(instance.path("gate"));
    instance.write("project/.env", "KEY=1\n");
    let settings = "copy = ['.env', 'typo']\nsetup = 'echo busy; cat .env ~/gate >>ready'";
    instance.write(SETTINGS, instance.expand(settings));
    let new = instance.call("task new fix --agent claude --trust").start();
    rekindle_testkit::until("the pane is there", || instance.json("ls")[0].is_object());
    instance.await_text("fix", "\nbusy");
    assert_eq!(instance.show("fix")["message"], "running the set-up command");
    assert!(claude.invocations().is_empty());

    gate.open("opened\n");
    assert_holds(&new.finish().stderr, "no untracked file matches \"typo\"");
    claude.invocation(0);
    instance.reboot();
    claude.invocation(1);
    assert_eq!(instance.read(&format!("{WORKTREE}/ready")).unwrap(), "KEY=1\nopened\n");
}

#[test]
fn one_that_a_reboot_cuts_runs_again() {
    let (instance, claude) = with_repository();
    let gate = Gate::new(instance.path("gate"));
    instance.write(SETTINGS, instance.expand("setup = 'echo run >>ready; cat ~/gate'"));
    let _new = instance.call("task new fix --agent claude --trust --prompt 'do it'").start();
    let runs = || instance.read(&format!("{WORKTREE}/ready")).unwrap_or_default();
    rekindle_testkit::until("it has begun", || runs() == "run\n");
    instance.reboot();
    gate.open("");
    assert_eq!(claude.invocation(0).own_args(), ["do it"]);
    assert_eq!(runs(), "run\nrun\n");
}

#[test]
fn a_failure_or_a_mistake_in_the_file_leaves_no_task() {
    let (instance, claude) = with_repository();
    for (settings, words) in [
        ("setup = 'echo no registry; exit 4'", "exited with status 4: no registry"),
        ("copy = '.env'", "line 1"),
        ("copy = ['../secret']", "is not a path inside the repository"),
    ] {
        instance.write(SETTINGS, settings);
        assert_holds(&refusal(&instance, 1, "task new fix --agent claude --trust"), words);
        assert_eq!(traces(&instance), NO_TRACES);
    }
    assert!(claude.invocations().is_empty());
    assert_eq!(instance.json("inbox"), serde_json::json!([]));
}

#[test]
fn a_failure_keeps_a_task_that_has_been_worked_in() {
    let (instance, claude) = with_repository();
    instance.write(SETTINGS, "setup = 'test -e notes || { touch notes; false; }'");
    let said = refusal(&instance, 1, "task new fix --agent claude --trust");
    assert_holds(&said, "the task stays, since it has uncommitted changes in notes");
    instance.run("keys fix Enter");
    assert_eq!(claude.invocation(0).cwd, instance.path(WORKTREE));
}

#[test]
fn after_a_failure_the_same_task_starts_without_it() {
    let (instance, claude) = with_repository();
    instance.repository("other/project");
    for (index, (name, setup)) in
        [("gone", "false"), ("fix", "touch notes; false")].iter().enumerate()
    {
        instance.write(SETTINGS, format!("setup = '{setup}'"));
        let new = format!("task new {name} --agent claude --prompt 'do it'");
        assert_holds(&refusal(&instance, 1, &format!("{new} --trust")), "`--no-setup` starts");
        if *name == "fix" {
            for other in ["--cwd ~/other/project", "-- --model m", "--role README"] {
                let said = refusal(&instance, 1, &format!("{new} --no-setup {other}"));
                assert_holds(&said, "there is already a task");
            }
        }
        instance.run(&format!("{new} --no-setup"));
        assert_eq!(claude.invocation(index).own_args(), ["do it"]);
        assert_holds(&refusal(&instance, 1, &format!("{new} --no-setup")), "already a task");
    }
    assert!(instance.path(WORKTREE).join("notes").exists());
}
