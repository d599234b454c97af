//! Tasks, with the real `git`.

mod branches;
mod brief;
mod checks;
mod conversations;
mod finish;
mod making;
mod merging;
mod removing;
mod repositories;
mod setup;
mod standing;

use rekindle_testkit::{Fake, Instance, until};

/// Where the task called `fix` works.
const WORKTREE: &str = "rekindle/state/worktrees/project/fix";

fn with_repository() -> (Instance, Fake) {
    let instance = Instance::default();
    instance.repository("project");
    let claude = Fake::plain(&instance, "bin/claude", 6);
    (instance, claude)
}

fn with_task() -> (Instance, Fake) {
    let (instance, claude) = with_repository();
    instance.run("task new fix --agent claude");
    (instance, claude)
}

fn write(instance: &Instance, file: &str, contents: impl AsRef<[u8]>) {
    instance.write(&format!("{WORKTREE}/{file}"), contents);
}

fn read(instance: &Instance, file: &str) -> Option<String> {
    instance.read(&format!("{WORKTREE}/{file}"))
}

/// The server also runs it unasked, with the login shell's `PATH`, which must not find the real one.
fn install_gh(instance: &Instance, script: &str) {
    instance.write_program("bin/gh", script);
    instance.write("home/.profile", format!("PATH={}:$PATH", instance.path("bin").display()));
}

/// The badges of a task, as the server knows them without being asked to look.
fn row(instance: &Instance, name: &str) -> String {
    let reply = instance.request(r#"{"v":1,"method":"task.list","params":{"cached":true}}"#);
    let task = reply["result"].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap();
    let badges = task["badges"].as_array().unwrap().iter();
    Vec::from_iter(badges.map(|it| it["words"].as_str().unwrap())).join(", ")
}

#[track_caller]
fn await_row(instance: &Instance, name: &str, words: &str) {
    until(&format!("the row of {name} says {words:?}"), || row(instance, name) == words);
}

/// The message and the hint of a command that must fail.
#[track_caller]
fn refusal(instance: &Instance, status: i32, line: &str) -> String {
    let error = instance.error(status, line);
    ["code", "message", "hint"].map(|field| error[field].as_str().unwrap()).join(" | ")
}

/// All that a task leaves in Rekindle, in the repository and on the disk.
fn traces(instance: &Instance) -> String {
    let worktrees = std::fs::read_dir(instance.path("rekindle/state/worktrees/project"));
    format!(
        "{} tasks, {} panes, {} directories, {} worktrees, branches: {}",
        instance.json("task ls").as_array().unwrap().len(),
        instance.json("ls").as_array().unwrap().len(),
        worktrees.map_or(0, Iterator::count),
        instance.git("project", "worktree list").lines().count() - 1,
        instance.git("project", "branch --format %(refname:short)").replace('\n', " "),
    )
}

#[track_caller]
fn await_no_traces(instance: &Instance) {
    until("the task is taken back", || instance.run("task ls").starts_with("No tasks"));
    assert_eq!(traces(instance), NO_TRACES);
}

const NO_TRACES: &str = "0 tasks, 0 panes, 0 directories, 0 worktrees, branches: main";
