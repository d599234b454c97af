//! `task diff`, `merge`, `pr` and `rm`. None of them may lose work.

use serde_json::json;

use super::{NO_TRACES, WORKTREE, install_gh, refusal, traces, with_repository, with_task, write};
use crate::assert_holds;

#[test]
fn a_diff_has_all_of_the_tasks_work_and_nothing_else() {
    let (instance, _claude) = with_repository();
    instance.commit("project", ".gitignore", "built\n");
    instance.write("project/.rekindle.toml", "copy = ['.env']");
    instance.write("project/.env", "SECRET=1");
    instance.run("task new fix --agent claude");
    instance.commit(WORKTREE, "committed", "one\n");
    write(&instance, "README", "changed\n");
    write(&instance, "new dir/untracked", "two\n");
    write(&instance, "picture", b"\0\xff");
    write(&instance, "built", "ignored");
    instance.commit("project", "elsewhere", "the base has moved on\n");
    let status = instance.git(WORKTREE, "status --short");

    let files = instance.json("task diff fix --stat")["files"].take();
    let paths = Vec::from_iter(files.as_array().unwrap().iter().map(|it| it["path"].clone()));
    assert_eq!(paths, ["README", "committed", "new dir/untracked", "picture"]);
    assert_eq!(files[0], json!({ "path": "README", "added": 1, "removed": 1 }));
    assert_eq!(instance.git(WORKTREE, "status --short"), status);

    instance.write("patch", instance.run("task diff fix"));
    instance.git("project", "apply ~/patch");
    assert_eq!(instance.read("project/new dir/untracked").unwrap(), "two\n");
    assert_eq!(std::fs::read(instance.path("project/picture")).unwrap(), b"\0\xff");
}

#[test]
fn each_file_has_its_own_lines_whatever_has_moved_or_is_too_large() {
    let (instance, _claude) = with_repository();
    for file in ["a", "b", "c \"é\"", "long"] {
        instance.commit("project", file, &format!("was {file}\n"));
    }
    instance.run("task new fix --agent claude");
    instance.git(WORKTREE, "mv a z");
    write(&instance, "b", "now b\n");
    write(&instance, "c \"é\"", "now c\n");
    write(&instance, "long", "a line of text\n".repeat(200_000));
    write(&instance, "binary", b"\0");
    std::fs::File::create(instance.path(WORKTREE).join("huge")).unwrap().set_len(40 << 20).unwrap();

    let reply =
        instance.request(r#"{"v":1,"method":"task.diff","params":{"task":"fix","lines":true}}"#);
    let files = reply["result"]["files"].as_array().unwrap().iter();
    let rows = files.map(|it| json!([it["path"], it["notes"], it["lines"][2]["text"]]));
    let expected = json!([
        ["b", null, "+now b"],
        ["binary", ["new", "binary"], null],
        ["c \"é\"", null, "+now c"],
        ["huge", ["new", "too large to show"], null],
        ["long", ["too large to show"], null],
        ["z", ["moved from a"], null],
    ]);
    assert_eq!(json!(Vec::from_iter(rows)), expected);

    let patch = instance.call("task diff fix").finish();
    assert_eq!(patch.stderr, "warning: huge is too large to show, and is left out\n");
    instance.write("patch", patch.stdout);
    instance.git("project", "apply ~/patch");
    assert_eq!(instance.read("project/long"), super::read(&instance, "long"));
}

#[test]
fn a_merge_goes_forward_joins_or_squashes() {
    for (has_moved, options, subjects) in [
        (false, "", "b a README"),
        (true, "", "Merge branch 'fix' into main other README"),
        (true, "--squash -m Both", "Both other README"),
    ] {
        let (instance, _claude) = with_task();
        ["a", "b"].iter().for_each(|file| instance.commit(WORKTREE, file, "work"));
        if has_moved {
            instance.commit("project", "other", "");
        }
        instance.write("project/README", "the user is editing this");
        instance.run(&format!("task merge fix {options}"));
        let log = instance.git("project", "log --first-parent --format=%s");
        assert_eq!(log.replace('\n', " "), subjects);
        assert_eq!(instance.git("project", "status --short"), "M README");
        assert_eq!(instance.read("project/b").unwrap(), "work");
        assert_holds(&instance.run("task merge fix"), "nothing to merge");
        instance.run("task rm fix");
    }
}

#[test]
fn a_merge_reaches_a_branch_that_is_not_checked_out() {
    let (instance, _claude) = with_task();
    instance.git("project", "switch --create other");
    write(&instance, "a", "work");
    assert_holds(&refusal(&instance, 1, "task merge fix"), "uncommitted changes: a");
    assert_holds(&refusal(&instance, 1, "task merge fix --into nowhere"), "there is no branch");
    instance.run("task merge fix --commit 'Add a'");
    assert_eq!(instance.git("project", "log -1 --format=%s main"), "Add a");
    assert_eq!(instance.read("project/a"), None);
}

#[test]
fn a_conflict_or_an_edit_in_the_way_leaves_the_target_as_it_was() {
    for (is_committed, words) in [(true, "conflicts with main in README"), (false, "README")] {
        let (instance, _claude) = with_task();
        instance.commit(WORKTREE, "README", "the task's\n");
        instance.commit(WORKTREE, "harmless", "");
        instance.write("project/README", "the user's\n");
        if is_committed {
            instance.git("project", "commit --all --message Edit");
        }
        let look = || ["rev-parse main", "status", "diff"].map(|it| instance.git("project", it));
        let before = look();
        let said = refusal(&instance, 1, "task merge fix");
        assert!(said.contains(words) && said.contains("main is as it was"), "{said}");
        assert_eq!(look(), before);
    }
}

#[test]
fn removing_keeps_the_branch_unless_its_deletion_is_asked_for() {
    for (is_merged, force) in [(true, ""), (true, "--force"), (false, "--force")] {
        let (instance, _claude) = with_task();
        instance.commit(WORKTREE, "work", "");
        let tip = instance.git("project", "rev-parse fix");
        if is_merged {
            instance.run("task merge fix");
        }
        let removed = instance.call(&format!("task rm fix {force}")).finish();
        assert_holds(&removed.stdout, &format!("Branch fix stays, at {}", &tip[..10]));
        assert_eq!(removed.stderr.contains("unmerged commits"), !is_merged);
        assert_eq!(traces(&instance), NO_TRACES.replace("main", "fix main"));
        assert_eq!(instance.git("project", "rev-parse fix"), tip);
    }
    let (instance, _claude) = with_task();
    instance.run(&format!("new --cwd ~/{WORKTREE}"));
    assert_holds(&instance.run("task rm fix --delete-branch"), "and branch fix, which was at");
    assert_eq!(traces(&instance), NO_TRACES);
}

#[test]
fn removing_refuses_work_that_is_nowhere_else_and_names_it() {
    let (instance, _claude) = with_repository();
    instance.commit("project", ".gitignore", ".env\n");
    instance.write("project/.rekindle.toml", "copy = ['.env']");
    instance.write("project/.env", "A=1");
    instance.run("task new fix --agent claude");
    let pid = instance.await_field("fix", "/lifecycle", "idle")["agent"]["pid"].take();
    instance.commit(WORKTREE, "unpushed", "");
    write(&instance, "README", "dirty");
    write(&instance, "untracked", "");
    write(&instance, ".env", "A=2");

    let work = ["uncommitted changes in README, untracked", "own version of .env", " unpushed"];
    for options in ["", "--delete-branch"] {
        let said = refusal(&instance, 1, &format!("task rm fix {options}"));
        work.iter().for_each(|words| assert_holds(&said, words));
    }
    assert_eq!(instance.show("fix")["agent"]["pid"], pid, "a refusal disturbs nothing");
    let forced = instance.call("task rm fix --force").finish();
    work.iter().for_each(|words| assert_holds(&forced.stderr, words));
}

#[test]
fn commits_on_no_branch_are_never_dropped() {
    let (instance, _claude) = with_task();
    instance.git(WORKTREE, "switch --detach");
    instance.commit(WORKTREE, "adrift", "");
    let tip = instance.git(WORKTREE, "rev-parse HEAD");
    assert_holds(&refusal(&instance, 1, "task rm fix"), "adrift");
    instance.run("task rm fix --force");
    assert_ne!(instance.git("project", &format!("branch --contains {tip}")), "");
}

#[test]
fn a_pull_request_pushes_the_branch_and_asks_gh() {
    let (instance, _claude) = with_task();
    assert_holds(&refusal(&instance, 1, "task pr fix"), "there is no remote");
    instance.git("home", "init --bare remote.git");
    instance.git("project", "remote add origin ~/home/remote.git");
    let gh = r#"#!/bin/sh
        [ "$1 $2" = "pr create" ] || exit 0
        [ -e "$HOME/asked" ] && echo "a pull request already exists: https://example.com/1" >&2 && exit 1
        printf '%s\n' "$@" >"$HOME/asked"; echo https://example.com/1"#;
    install_gh(&instance, gh);
    assert_holds(&refusal(&instance, 1, "task pr fix"), "no commit to propose");

    for file in ["a", "b"] {
        instance.commit(WORKTREE, file, "");
        assert_eq!(instance.run("task pr fix --draft --title 'A b'"), "https://example.com/1\n");
        assert_eq!(instance.git("home/remote.git", "log -1 --format=%s fix"), file);
    }
    let asked = "pr\ncreate\n--fill\n--base=main\n--title=A b\n--draft\n";
    assert_eq!(instance.read("home/asked").unwrap(), asked);
}

#[test]
fn a_branch_that_is_the_last_to_hold_its_bases_commits_is_not_deleted() {
    let (instance, _claude) = with_task();
    instance.commit(WORKTREE, "work", "");
    instance.run("task new more --agent claude --base fix");
    instance.run("task rm fix --force --delete-branch");
    assert_holds(&refusal(&instance, 1, "task rm more --delete-branch"), "no other branch has");
    instance.run("task rm more");
}

#[test]
fn a_merge_leaves_nothing_behind_unsaid() {
    let (instance, _claude) = with_task();
    instance.commit(WORKTREE, "work", "");
    instance.git(WORKTREE, "switch --create side main");
    assert_holds(&refusal(&instance, 1, "task merge fix"), "has left branch fix");
    instance.git(WORKTREE, "switch fix");
    instance.repository(&format!("{WORKTREE}/clone"));
    assert_holds(&refusal(&instance, 1, "task merge fix --commit All"), "clone/ is a repository");
}

#[test]
fn a_lock_is_honoured_and_a_changed_original_is_no_work_of_the_tasks() {
    let (instance, _claude) = with_repository();
    instance.write("project/.rekindle.toml", "copy = ['.env']");
    instance.write("project/.env", "KEY=old");
    instance.run("task new fix --agent claude");
    instance.write("project/.env", "KEY=new");
    instance.git(WORKTREE, "worktree lock .");
    assert_holds(&refusal(&instance, 1, "task rm fix --force"), "git worktree unlock");
    assert_eq!(instance.show("fix")["process"], "live");
    instance.git(WORKTREE, "worktree unlock .");
    instance.run("task rm fix");
}
