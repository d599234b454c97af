//! Finding who needs you, answering, starting agents and tasks, and watching them return.

use rekindle_testkit::{Fake, Gate, Instance, Run, until};
use serde_json::json;

use super::{await_focus, await_layout, chord, escape, open};
use crate::{chat, conversation};

#[test]
fn one_key_visits_those_that_need_you_most_urgent_first() {
    let instance = Instance::default();
    Fake::plain(&instance, "bin/claude", 3);
    instance.run("new");
    for (name, prompt) in [("done", "hello"), ("asks", "@ask"), ("failed", "@fail")] {
        instance.run(&format!("new --name {name} -- claude"));
        instance.call(&format!("prompt {name} {prompt} --wait")).finish();
    }
    let terminal = open(&instance);
    for (count, pane) in [("3 need you", "p4"), ("2 need you", "p3"), ("1 needs you", "p2")] {
        terminal.await_text(count);
        chord(&terminal, "j");
        await_focus(&instance, pane);
    }
    instance.await_field("done", "/attention", "none");
    assert_eq!(instance.show("asks")["attention"], "permission_required");
}

#[test]
fn a_pane_that_is_shown_but_not_focused_is_marked_and_notified_once() {
    let instance = Instance::default();
    Fake::plain(&instance, "bin/claude", 1);
    instance.run("new --name a -- claude");
    instance.run("new --split right --focus");
    let terminal = open(&instance);
    terminal.await_text("conversation ");
    instance.run("prompt a hello --wait");
    terminal.await_text("━ ✓ a · re: hello ━");
    instance.run("notify last");
    until("both have come", || terminal.notifications().last().is_some_and(|it| it == "last"));
    assert_eq!(terminal.notifications(), ["a is done: re: hello", "last"]);
    chord(&terminal, "o");
    terminal.await_text("─ ○ a · re: hello ─");
}

#[test]
fn the_inbox_answers_the_decision_that_is_selected_and_no_other() {
    let instance = Instance::default();
    Fake::plain(&instance, "bin/claude", 3);
    instance.run("new");
    for name in ["a", "b", "c"] {
        instance.run(&format!("new --name {name} -- claude"));
        instance.call(&format!("prompt {name} @ask --wait")).finish();
    }
    let terminal = open(&instance);
    chord(&terminal, "i");
    terminal.await_text("▎◆ a needs permission");
    instance.run("answer a deny");
    terminal.await_no_text("◆ a needs permission");
    terminal.type_text("y\x1b[B");
    terminal.await_text("n deny");
    terminal.type_text("n");
    instance.await_field("b", "/message", "refused");

    terminal.await_no_text("◆ b needs permission");
    terminal.await_text("b is done");
    terminal.await_text("▎◆ c needs permission");
    terminal.await_text("y allow");
    // A click is not taken for a moment after the list has moved.
    let (col, row) = terminal.find("y allow");
    until("it is allowed", || {
        let is_open = instance.show("c")["lifecycle"] == "blocked";
        is_open.then(|| terminal.click(0, (col + 3, row))).is_none()
    });
    instance.await_field("c", "/message", "removed");
    chord(&terminal, "i");
    terminal.type_text("r");
    until("all is read", || instance.json("inbox") == json!([]));
}

#[test]
fn a_finished_turn_is_replied_to_from_the_inbox() {
    let instance = Instance::default();
    let claude = Fake::plain(&instance, "bin/claude", 1);
    chat(&instance, "a", "claude");
    instance.run("new --focus");
    let terminal = open(&instance);
    terminal.await_text("inbox 1");
    chord(&terminal, "i");
    terminal.await_text("t reply");
    terminal.type_text("tquite right\r");
    instance.await_field("a", "/message", "re: quite right");
    assert_eq!(claude.prompts(), ["hello", "quite right"]);
}

#[test]
fn the_dialog_starts_an_agent_and_keeps_what_was_typed_if_that_fails() {
    let instance = Instance::default();
    let claude = Fake::plain(&instance, "bin/claude", 1);
    let terminal = open(&instance);
    chord(&terminal, "a\t\x1b[200~two\rlines $(x)\x1b[201~\tr\tui\t/missing\t--model 'a b'\r");
    terminal.await_text("give a directory that exists");
    terminal.await_text("lines $(x)");
    terminal.type_text(&format!("{}\r", "\x7f".repeat("/missing".len())));
    assert_eq!(claude.invocation(0).own_args(), ["--model", "a b", "two\nlines $(x)"]);
    await_layout(&instance, "p1 | p2");
    terminal.await_text("re: two");
    assert_eq!(instance.show("p2")["name"], "ui");
}

#[test]
fn the_form_completes_a_directory_names_the_pane_and_remembers_its_choices_there() {
    let instance = Instance::default();
    instance.directory("notes");
    Fake::plain(&instance, "bin/claude", 2);
    let terminal = open(&instance);
    chord(&terminal, "a\tFix the login\nand more\t\t\t\x15../not");
    terminal.await_text("Tab completes");
    terminal.type_text("\t\t--model opus\r");
    await_focus(&instance, "p2");
    let pane = instance.show("fix-login-more");
    assert_eq!(pane["cwd"], json!(instance.path("notes")));
    until("it is stored", || instance.read("rekindle/state/habits.json").is_some());
    drop(terminal);

    let terminal = open(&instance);
    chord(&terminal, "a");
    terminal.await_text("Flags      --model opus");
    terminal.type_text("\t\t\t\t\x15../project");
    terminal.await_text("Flags      as in a shell");
}

#[test]
fn a_task_starts_without_a_set_up_that_fails() {
    let instance = Instance::default();
    instance.repository("project");
    let gate = Gate::new(instance.path("gate"));
    instance
        .write("project/.rekindle.toml", instance.expand("setup = 'echo busy; cat ~/gate; false'"));
    instance.run("task trust");
    let claude = Fake::plain(&instance, "bin/claude", 1);
    let terminal = open(&instance);
    chord(&terminal, "a\tdo it\t\x1b[D\tfix\r");
    terminal.await_text("busy");
    gate.open("");
    terminal.await_text("C-b a");
    chord(&terminal, "a");
    terminal.await_text("Start without it");
    terminal.type_text("s");
    assert_eq!(claude.invocation(0).own_args(), ["do it"]);
}

#[test]
fn a_task_is_started_read_merged_and_removed() {
    let instance = Instance::default();
    instance.repository("project");
    instance.write("project/.rekindle.toml", "setup = 'echo prepared >work'");
    Fake::plain(&instance, "bin/claude", 2);
    let terminal = open(&instance);
    chord(&terminal, "a\t\t\x1b[D\r");
    terminal.await_text("a task needs a name");
    terminal.type_text("fix\r");
    terminal.await_text("echo prepared >work");
    assert_eq!(instance.json("task ls"), json!([]));
    terminal.type_text("y");
    await_focus(&instance, "p2");
    terminal.await_text("└ ○ fix claude");

    // With its pane closed, it is still there to be read.
    instance.run("close fix");
    terminal.await_text("└ ■ fix");
    terminal.await_text("1 file");
    terminal.click(0, terminal.find("■ fix"));
    terminal.await_text("+ prepared");
    terminal.type_text("q");
    instance.run("task reset fix");
    instance.run("focus fix");
    terminal.await_text("▎ └ ○ fix claude");

    chord(&terminal, "D");
    terminal.await_text("+ prepared");
    terminal.type_text("my\x15Prepare\r");
    terminal.await_text("Merged fix into main");
    assert_eq!(instance.git("project", "log -1 --format=%s"), "Prepare");
    terminal.type_text("y");
    await_layout(&instance, "p1");
    terminal.await_no_text("tasks");
}

#[test]
fn a_task_that_is_started_from_another_has_the_repositorys_base_and_the_form_says_so() {
    let instance = Instance::default();
    instance.repository("project");
    Fake::plain(&instance, "bin/claude", 2);
    instance.run("task new alpha --agent claude");
    let terminal = open(&instance);
    terminal.await_text("alpha");
    chord(&terminal, "a\t\t\x1b[D\t");
    terminal.await_text("a task starts from main");
    terminal.type_text("beta\r");
    await_focus(&instance, "p2");
    let beta = instance.json("task ls")[1].take();
    assert_eq!([&beta["name"], &beta["base"], &beta["target"]], ["beta", "main", "main"]);
}

#[test]
fn a_closed_conversation_is_read_before_it_is_reopened() {
    let instance = Instance::default();
    let claude = Fake::plain(&instance, "bin/claude", 2);
    instance.run("new");
    let id = chat(&instance, "api", "claude");
    instance.run("close api");
    let terminal = open(&instance);
    chord(&terminal, "u");
    terminal.await_text("C-o read");
    terminal.type_text("\x0f");
    terminal.await_text("re: hello");
    terminal.await_text("r reopen");
    assert_eq!(claude.invocations().len(), 1);
    terminal.type_text("r");
    assert_eq!(claude.invocation(1).own_args(), ["--resume", &id]);
}

#[test]
fn a_closed_conversation_is_reopened_as_it_was_started() {
    for is_typed in [false, true] {
        let instance = Instance::default();
        let claude = Fake::plain(&instance, "bin/claude", 2);
        instance.run("new");
        let id = if is_typed {
            instance.run("new --name api");
            crate::type_agent(&instance, "api", "claude --model m")
        } else {
            chat(&instance, "api", "claude --model m")
        };
        assert_eq!(
            instance.error(1, &format!("new --conversation {id}"))["code"],
            "already_running"
        );
        instance.run("prompt api @hang");
        instance.run("focus api");
        let terminal = open(&instance);
        terminal.await_text("· working");
        chord(&terminal, "x");
        terminal.await_text("api is working.");
        terminal.type_text("y");
        await_layout(&instance, "p1");

        chord(&terminal, ":reop api\r");
        assert_eq!(claude.invocation(1).own_args(), ["--resume", &id, "--model", "m"]);
        terminal.await_text(&format!("conversation {id}"));
        assert_eq!(conversation(&instance, "api"), id);
        assert_eq!(instance.json("conversations")[0]["pane"], "p3");
    }
}

#[test]
fn a_restore_shows_its_progress_then_who_waits_and_why() {
    let instance = Instance::default();
    let gate = Gate::new(instance.path("gate"));
    let slow = Run { gate: Some(gate.path().into()), ..Run::default() };
    Fake::install(&instance, "bin/claude", &[Run::default(), slow]);
    let codex = Fake::plain(&instance, "bin/codex", 2);
    chat(&instance, "gone", "codex");
    chat(&instance, "slow", "claude");
    instance.power_off();
    std::fs::rename(&codex.path, instance.path("away")).unwrap();

    let terminal = open(&instance);
    terminal.await_text("restoring 1 of 2");
    gate.open("");
    terminal.await_text("Restored 1 of 2 panes, with 1 conversation");
    terminal.await_text("gone waits: there is no program");
    escape(&terminal);
    terminal.await_text("C-b r: resume");
    std::fs::rename(instance.path("away"), &codex.path).unwrap();
    chord(&terminal, "r");
    terminal.await_text("○ gone · re: hello");
}

#[test]
fn the_sidebar_follows_a_change_of_branch() {
    let instance = Instance::default();
    instance.repository("project");
    let terminal = open(&instance);
    terminal.await_text(" project main ");
    instance.git("project", "switch --create next");
    terminal.await_text(" project next ");
}

#[test]
fn a_key_that_bounces_answers_one_decision() {
    let instance = Instance::default();
    Fake::plain(&instance, "bin/claude", 2);
    for name in ["a", "b"] {
        instance.run(&format!("new --name {name} -- claude"));
        instance.call(&format!("prompt {name} @ask --wait")).finish();
    }
    let terminal = open(&instance);
    chord(&terminal, "i");
    terminal.await_text("b needs permission");
    terminal.await_text("y allow");
    terminal.type_text("yy");
    instance.await_field("a", "/message", "removed");
    instance.run("answer b deny");
    instance.await_field("b", "/message", "refused");
}
