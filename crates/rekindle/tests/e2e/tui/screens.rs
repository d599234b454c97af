//! The main screens, against `screens/NAME.snap`. `INSTA_UPDATE=always` writes those anew.

use std::path::Path;
use std::time::{Duration, Instant};

use regex::{Captures, Regex};
use rekindle_testkit::{Fake, Instance, Outer, patience};

use super::{chord, escape, open};
use crate::chat;

/// With ages, ids and the instance's own name masked, each at its width.
fn steady(terminal: &Outer) -> String {
    let ages = Regex::new(r"(now|[ \d]\d[sm]) │").unwrap();
    let random = Regex::new(r"[0-9a-f]{8}-[0-9a-f-]*|rekindle-test-\w{6}").unwrap();
    let text = ages.replace_all(&terminal.text(), "age │").into_owned();
    // A dialog may cover all of an id but two letters.
    let text = Regex::new(r"(?m)╮[0-9a-f-]{2}$").unwrap().replace_all(&text, "╮xx");
    random.replace_all(&text, |found: &Captures| "x".repeat(found[0].len())).into_owned()
}

/// The screen changes in its own time, so the verdict waits until it matches or time is up.
fn assert_screen(terminal: &Outer, name: &str) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/e2e/tui/screens");
    let stored = insta::Snapshot::from_file(&folder.join(format!("{name}.snap"))).ok();
    let stored = stored.and_then(|it| Some(it.as_text()?.to_string()));
    let (deadline, mut screen) = (Instant::now() + patience(), steady(terminal));
    while stored.as_deref() != Some(screen.trim_end()) && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(15));
        screen = steady(terminal);
    }
    insta::with_settings!(
        { snapshot_path => folder, prepend_module_to_snapshot => false, omit_expression => true },
        { insta::assert_snapshot!(name, screen) }
    );
}

/// Only what the test installs is on its `PATH`, whatever agents this machine has.
fn bare() -> Instance {
    let mut instance = Instance::default();
    for program in ["sh", "git", "setsid", "cat"] {
        let found = ["/usr/bin", "/bin"]
            .map(|it| Path::new(it).join(program))
            .into_iter()
            .find(|it| it.exists());
        std::os::unix::fs::symlink(found.unwrap(), instance.path("bin").join(program)).unwrap();
    }
    instance.set("PATH", instance.path("bin"));
    instance.repository("project");
    Fake::plain(&instance, "bin/claude", 8);
    Fake::plain(&instance, "bin/codex", 2);
    instance
}

fn busy() -> Instance {
    let instance = bare();
    chat(&instance, "ui", "claude");
    instance.run("seen ui");
    instance.run("new --name api --split right -- claude");
    instance.call("prompt api @ask --wait").finish();
    instance.run("task new login --agent codex --prompt '@hang on'");
    instance.await_field("login", "/lifecycle", "working");
    instance.run("task new docs --agent claude --prompt 'write docs'");
    instance.run("wait docs --until done");
    instance.directory("notes");
    instance.run("new --cwd ~/notes");
    instance
}

#[test]
fn a_first_run() {
    let instance = bare();
    let terminal = open(&instance);
    assert_screen(&terminal, "first-run");
    chord(&terminal, "");
    assert_screen(&terminal, "hints");
    terminal.type_text("?split");
    assert_screen(&terminal, "help");
    chord(&terminal, "a");
    assert_screen(&terminal, "new-agent");
}

#[test]
fn agents_at_work() {
    let instance = busy();
    let terminal = open(&instance);
    assert_screen(&terminal, "agents");
    chord(&terminal, "i");
    assert_screen(&terminal, "inbox");
    escape(&terminal);
    terminal.click(2, (40, 0));
    assert_screen(&terminal, "menu");
    escape(&terminal);
    chord(&terminal, "w");
    assert_screen(&terminal, "panes");
}

#[test]
fn fifty_columns() {
    let instance = busy();
    let terminal = instance.call("").in_terminal(50, 18);
    assert_screen(&terminal, "narrow");
    chord(&terminal, "b");
    assert_screen(&terminal, "narrow-sidebar");
    chord(&terminal, "b\x02i");
    assert_screen(&terminal, "narrow-inbox");
}

#[test]
fn a_tasks_diff() {
    let instance = bare();
    instance.run("task new login --agent claude");
    instance.write("rekindle/state/worktrees/project/login/README", "second\n");
    instance
        .write("rekindle/state/worktrees/project/login/src/new.rs", "fn main() {\n\tlogin();\n}\n");
    let terminal = open(&instance);
    chord(&terminal, "D");
    assert_screen(&terminal, "diff");
}
