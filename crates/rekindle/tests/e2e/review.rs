//! Diffs, undoing and comments, through the server. `tasks/tests/checkpoints.rs` has what git does.

use std::fs;
use std::os::unix::fs::MetadataExt;

use rekindle_testkit::{Fake, Gate, Instance, until};
use serde_json::{Value, json};

fn with_agent() -> (Instance, Fake) {
    let instance = Instance::default();
    instance.repository("project");
    let claude = Fake::plain(&instance, "bin/claude", 3);
    start_in_checkout(&instance, "a");
    (instance, claude)
}

/// The fake agent edits files at once, so this waits for the first snapshot, as any diff does.
pub(crate) fn start_in_checkout(instance: &Instance, name: &str) {
    instance.run(&format!("new --name {name} -- claude"));
    instance.await_field(name, "/lifecycle", "idle");
    instance.run(&format!("diff {name}"));
}

fn turn(instance: &Instance, script: &str) {
    instance.call("prompt a --wait").arg(format!("@tool {script}")).succeed();
}

fn files(diff: &Value) -> Vec<&str> {
    diff["files"].as_array().unwrap().iter().map(|it| it["path"].as_str().unwrap()).collect()
}

fn call(instance: &Instance, method: &str, params: Value) -> Value {
    let mut reply = instance.ask(method, params);
    if reply["error"].is_null() { reply["result"].take() } else { reply["error"]["code"].take() }
}

#[test]
fn a_turn_is_undone_after_a_reboot_and_the_agent_is_told_once() {
    let (instance, claude) = with_agent();
    instance.write("project/mine", "mine\n");
    turn(&instance, "echo 1 >first");
    turn(&instance, "echo 2 >second");
    assert_eq!(files(&instance.json("diff a")), ["first", "mine", "second"]);
    assert_eq!(files(&instance.json("diff a --turn 1")), ["first"]);
    assert!(instance.run("diff a --turn").ends_with("+++ b/second\n@@ -0,0 +1 @@\n+2\n"));

    instance.reboot();
    assert_eq!(instance.run("undo a"), "Undid turn 2 of p1 in:\n  second\n");
    assert_eq!(instance.json("undo a")["files"], json!(["first"]));
    assert_eq!(instance.json("undo a --redo")["turn"], 1);
    assert_eq!(files(&instance.json("diff a")), ["first", "mine"]);

    ["next", "last"].iter().for_each(|it| _ = instance.run(&format!("prompt a {it} --wait")));
    let prompts = claude.prompts();
    assert!(prompts[2].starts_with("next\n\n[Rekindle] The user undid"), "{prompts:?}");
    assert!(prompts[2].contains("`second`") && !prompts[2].contains("first"), "{prompts:?}");
    assert_eq!(prompts[3], "last");

    let refusal = instance.error(1, "undo a");
    assert_eq!(refusal["message"], "turn 4 changed no file");
    assert!(refusal["hint"].as_str().unwrap().contains("undo a --turn 1"));
}

#[test]
fn with_checkpoints_off_the_checkout_has_a_diff_and_no_turn_is_kept() {
    let (instance, _claude) = with_agent();
    instance.configure("checkpoints = false");
    turn(&instance, "echo 1 >first");
    assert_eq!(files(&instance.json("diff a")), ["first"]);
    assert_eq!(instance.error(1, "undo a")["code"], "unknown_turn");
}

#[test]
fn what_is_edited_after_a_power_cut_is_not_the_work_of_the_turn_that_it_cut() {
    let (instance, _claude) = with_agent();
    instance.run("prompt a @hang");
    instance.run("diff a");
    instance.power_off();
    let off = rekindle_os::clock::now_ms();
    until("a file is younger than the cut", || {
        let written = instance.write("project/mine", "mine").metadata().unwrap();
        written.ctime() * 1000 + written.ctime_nsec() / 1_000_000 > off
    });
    instance.run("server start");
    let diff = instance.json("diff a --turn");
    assert!(
        !files(&diff).contains(&"mine") && diff["warnings"].to_string().contains("mine"),
        "{diff}"
    );
}

#[test]
fn no_undo_goes_on_while_any_agent_in_the_checkout_is_in_a_turn() {
    let (instance, _claude) = with_agent();
    start_in_checkout(&instance, "b");
    turn(&instance, "echo 1 >first");
    assert!(
        instance.json("diff a --turn")["warnings"][0].as_str().unwrap().contains("shared with b")
    );

    instance.run("prompt b @hang");
    for pane in ["a", "b"] {
        let refusal = instance.error(1, &format!("undo {pane}"));
        assert_eq!(refusal["message"], "b is in the middle of a turn; nothing was changed");
    }
    assert_eq!(instance.json("diff b --turn")["scope"], "turn 1, under way");
}

#[test]
fn a_checkpoint_that_hangs_holds_up_neither_a_turn_nor_closing() {
    let (instance, _claude) = with_agent();
    let gate = Gate::new(instance.path("gate"));
    let filter =
        instance.write_program("bin/filter", "! mkdir ../entered 2>/dev/null || cat ../gate; cat");
    instance.git("project", &format!("config filter.slow.clean {}", filter.display()));
    instance.write("project/.git/info/attributes", "slow filter=slow\n");
    instance.write("project/slow", "");
    turn(&instance, "true");
    until("git hangs in the filter", || instance.path("entered").exists());
    turn(&instance, "true");
    gate.open("");
    assert_eq!(instance.json("diff a --turn 2")["files"], json!([]));

    fs::remove_dir(instance.path("entered")).unwrap();
    instance.write("project/slow", "more");
    turn(&instance, "true");
    until("git hangs again", || instance.path("entered").exists());
    instance.run("close a");
    assert!(!instance.path("rekindle/state/panes/p1").exists());
}

#[test]
fn a_diff_is_followed_into_a_new_directory() {
    let (instance, _claude) = with_agent();
    let watch =
        format!(" ino:{:x} ", instance.directory("project/empty").metadata().unwrap().ino());
    let params = json!({ "pane": "a", "changed_since": instance.json("diff a")["version"] });
    let descriptors = format!("/proc/{}/fdinfo", instance.json("server status")["pid"]);
    let diff = std::thread::scope(|scope| {
        let following = scope.spawn(|| call(&instance, "pane.diff", params));
        until("the directory is watched", || {
            let mut all = fs::read_dir(&descriptors).unwrap().flatten();
            all.any(|it| fs::read_to_string(it.path()).is_ok_and(|it| it.contains(&watch)))
        });
        instance.write("project/empty/new/file", "");
        following.join().unwrap()
    });
    assert_eq!(files(&diff), ["empty/new/file"]);
}

#[test]
fn comments_outlast_a_reboot_and_are_sent_as_one_prompt() {
    let (instance, claude) = with_agent();
    instance.write("project/README", "first\nsecond\n");
    let diff = call(&instance, "pane.diff", json!({ "pane": "a", "lines": true }));
    for (line, text) in [(2, "Why?"), (1, "Keep this.")] {
        let comment = json!({ "id": text, "path": "README", "lines": [diff["files"][0]["lines"][line]], "text": text });
        call(&instance, "review.edit", json!({ "pane": "a", "comment": comment }));
    }
    instance.reboot();
    assert_eq!(call(&instance, "review.send", json!({ "pane": "a" }))["comments"], json!([]));
    until("the agent has them", || !claude.prompts().is_empty());
    assert!(
        claude.prompts()[0]
            .ends_with("1. README:1\n>  first\nKeep this.\n\n2. README:2\n> +second\nWhy?")
    );
    assert_eq!(call(&instance, "review.send", json!({ "pane": "a" })), "usage");
}

#[test]
fn outside_a_checkout_nothing_is_kept_and_the_error_says_why() {
    let instance = Instance::default();
    Fake::plain(&instance, "bin/claude", 1);
    instance.run("new --name a -- claude");
    turn(&instance, "echo 1 >first");
    assert!(
        instance.error(1, "diff a")["message"]
            .as_str()
            .unwrap()
            .ends_with("is not in a git checkout")
    );
    assert_eq!(instance.error(1, "undo a")["message"], "no turn of a has a checkpoint");
    assert!(!instance.path("rekindle/state/panes/p1/checkpoints").exists());
}
