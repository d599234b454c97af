//! What is kept of a removed task, and how it comes back.

use rekindle_testkit::{Instance, files_below, until};
use serde_json::{Value, json};

use super::{NO_TRACES, WORKTREE, read, refusal, traces, with_repository, with_task, write};
use crate::{assert_holds, conversation};

/// Stands in for the passing of time, or for gigabytes.
fn edit_record(instance: &Instance, field: &str, value: u64) {
    let all = files_below(&instance.path("rekindle/state/worktrees/.removed"));
    let path = all.iter().find(|it| it.ends_with("removal.json")).unwrap();
    let mut record: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    record[field] = value.into();
    std::fs::write(path, record.to_string()).unwrap();
}

#[test]
fn all_that_only_the_worktree_or_its_git_directory_had_comes_back() {
    let (instance, _claude) = with_repository();
    instance.git("project", "config filter.strip.clean 'head -n 1'");
    instance.commit("project", ".gitattributes", "notebook filter=strip\n");
    instance.commit("project", ".gitignore", ".env.local\nnotes/\n");
    ["assumed", "notebook", "untouched"]
        .iter()
        .for_each(|it| instance.commit("project", it, "as it was\n"));
    instance.run("task new fix --agent claude");
    instance.run("prompt fix hello --wait");
    let id = conversation(&instance, "fix");
    instance.commit(WORKTREE, "undone", "only in the reflog");
    instance.git(WORKTREE, "reset --hard HEAD^");
    instance.git(WORKTREE, "update-index --assume-unchanged assumed");
    let own = [
        (".env.local", "A=1"),
        ("notes/plan.md", "1."),
        ("assumed", "edited"),
        ("notebook", "as it was\noutput\n"),
    ];
    own.iter().for_each(|(file, text)| write(&instance, file, text));
    instance.git(WORKTREE, "add notebook");

    let said = instance.run("task rm fix --delete-branch");
    assert_holds(&said, "Kept for 14 days: .env.local, assumed, notebook, notes/plan.md.");
    assert_eq!(traces(&instance), NO_TRACES);
    assert_holds(&instance.run("task ls --removed"), "notes/plan.md");
    instance.git("project", "gc --prune=now");

    assert_holds(
        &instance.json("task restore fix")["remedies"].to_string(),
        &format!("new --conversation {id}"),
    );
    own.iter().for_each(|(file, text)| assert_eq!(read(&instance, file).as_deref(), Some(*text)));
    assert_eq!(instance.git(WORKTREE, "status --short --branch"), "## fix");
    assert_eq!(instance.git(WORKTREE, "show HEAD@{1}:undone"), "only in the reflog");
    assert_eq!(instance.json(&format!("new --conversation {id}"))["task"], "fix");
    assert_eq!(instance.json("task ls --removed"), json!([]));
    assert_eq!(instance.git("project", "for-each-ref refs/rekindle"), "");
}

#[test]
fn so_does_what_force_has_overridden() {
    let (instance, _claude) = with_task();
    instance.commit(WORKTREE, "unmerged", "");
    write(&instance, "staged", "one");
    instance.git(WORKTREE, "add staged");
    write(&instance, "staged", "two");
    std::fs::remove_file(instance.path(WORKTREE).join("README")).unwrap();
    let look =
        || ["status --short", "diff", "diff --cached", "log"].map(|it| instance.git(WORKTREE, it));
    let before = look();
    instance.run("task rm fix --force --delete-branch");
    instance.git("project", "gc --prune=now");

    instance.run("task restore fix");
    assert_eq!(look(), before);

    instance.run("task rm fix --force --delete-branch");
    instance.run("task new fix --agent claude");
    assert_holds(&refusal(&instance, 1, "task restore fix"), "take the files from");
}

#[test]
fn large_build_output_is_dropped_and_other_files_that_do_not_fit_are_refused() {
    let (instance, _claude) = with_repository();
    instance.commit("project", ".gitignore", "target/\nout/\n");
    instance.run("task new fix --agent claude");
    // Sizes are rounded up, and a file system may add a block of its own.
    write(&instance, "target/debug/program", vec![1; 79 << 19]);
    write(&instance, "target/notes.md", "mine");
    let removed = instance.json("task rm fix --delete-branch");
    assert_eq!(removed["warnings"], json!(["build output was not kept: target (40 MiB)"]));
    let kept = files_below(removed["kept"]["directory"].as_str().unwrap().as_ref());
    assert!(kept.len() == 1 && kept[0].ends_with("target/notes.md"), "{kept:?}");

    edit_record(&instance, "bytes", 2 << 30);
    let other = instance.json("task new other --agent claude");
    instance
        .write(&format!("{}/out/data.db", other["worktree"].as_str().unwrap()), vec![1; 20 << 20]);
    assert_holds(
        &refusal(&instance, 1, "task rm other"),
        "can be kept of it: out/data.db (20 MiB)",
    );
    assert_eq!(instance.show("other")["process"], "live");
    instance.run("task purge fix");
    assert_eq!(instance.json("task rm other")["kept"]["files"], "out/data.db");
}

#[test]
fn it_is_deleted_when_its_time_is_up_and_leaves_nothing_in_the_repository() {
    let (instance, _claude) = with_task();
    instance.run("task rm fix");
    edit_record(&instance, "time", 0);
    instance.run("server restart");
    until("it is gone", || {
        files_below(&instance.path("rekindle/state/worktrees/.removed")).is_empty()
    });
    assert_eq!(instance.git("project", "for-each-ref refs/rekindle"), "");
    assert!(!instance.path("project/.git/rekindle-removed").exists());
    assert_holds(&refusal(&instance, 1, "task restore fix"), "no removed task");
}

#[test]
fn a_restore_that_failed_leaves_it_whole_whatever_is_tried_next() {
    let (instance, _claude) = with_task();
    write(&instance, "notes", "mine");
    instance.run("task rm fix --force --delete-branch");
    instance.git("project", "branch fix/in-the-way");
    assert_holds(&refusal(&instance, 1, "task restore fix"), "fix/in-the-way");
    assert_holds(&refusal(&instance, 1, "task purge fix"), "half restored");
    instance.run("task rm fix --force");
    assert_eq!(instance.json("task ls --removed").as_array().unwrap().len(), 1);

    instance.git("project", "branch --delete fix/in-the-way");
    instance.run("task restore fix");
    assert_eq!(instance.git(WORKTREE, "status --short --branch"), "## fix\n?? notes");
}

#[test]
fn nothing_behind_a_link_is_touched() {
    let (instance, _claude) = with_repository();
    instance.commit("project", "data/table", "rows");
    instance.run("task new fix --agent claude");
    let (data, shared) = (instance.path(WORKTREE).join("data"), instance.path("project/data"));
    std::fs::remove_dir_all(&data).unwrap();
    std::os::unix::fs::symlink(&shared, &data).unwrap();

    instance.run("task rm fix --force");
    assert_eq!(instance.read("project/data/table").as_deref(), Some("rows"));
    instance.run("task restore fix");
    assert_eq!(data.read_link().unwrap(), shared);
}

#[test]
fn a_removal_that_a_reboot_cuts_is_undone() {
    let (instance, claude) = with_task();
    instance.run("prompt fix hello --wait");
    write(&instance, "notes", "mine");
    let hook = "#!/bin/sh\n[ $1 = committed ] && grep -q refs/heads/fix && touch $HOME/held && sleep 999; true\n";
    let hook = instance.write_program("project/.git/hooks/reference-transaction", hook);
    let _removing = instance.call("task rm fix --force --delete-branch").start();
    until("the branch is deleted", || instance.read("home/held").is_some());
    instance.power_off();
    std::fs::remove_file(hook).unwrap();
    _ = std::fs::remove_file(instance.path("project/.git/packed-refs.lock"));

    instance.run("server start");
    assert_eq!(claude.invocation(1).cwd, instance.path(WORKTREE));
    assert_eq!(instance.git(WORKTREE, "status --short --branch"), "## fix\n?? notes");
}

#[test]
fn what_is_staged_in_a_conflict_and_a_repository_among_build_output_come_back() {
    let (instance, _claude) = with_task();
    instance.commit(WORKTREE, ".gitignore", "node_modules\n");
    instance.commit(WORKTREE, "README", "the task's\n");
    instance.commit("project", "README", "the user's\n");
    instance.git(WORKTREE, "-c alias.try='!git merge main; true' try");
    ["staged", "edited"].iter().for_each(|file| write(&instance, file, file));
    instance.git(WORKTREE, "add staged edited");
    write(&instance, "edited", "again");
    instance.repository(&format!("{WORKTREE}/node_modules/patched"));
    write(&instance, "node_modules/other/large", vec![1; 40 << 20]);

    instance.run("task rm fix --force --delete-branch");
    instance.git("project", "gc --prune=now");
    instance.run("task restore fix");
    assert_eq!(instance.git(WORKTREE, "status --short"), "UU README\nAM edited\nA  staged");
    assert_eq!(instance.git(WORKTREE, "show :edited"), "edited");
    assert_eq!(
        instance.git(&format!("{WORKTREE}/node_modules/patched"), "show HEAD:README"),
        "first"
    );
}

#[test]
fn two_removals_of_one_name_are_told_apart_also_where_the_worktrees_are_behind_a_link() {
    let (instance, _claude) = with_task();
    let (all, elsewhere) = (instance.path("rekindle/state/worktrees"), instance.path("elsewhere"));
    std::fs::rename(&all, &elsewhere)
        .and_then(|()| std::os::unix::fs::symlink(elsewhere, all))
        .unwrap();
    write(&instance, "notes", "first");
    let first = instance.json("task rm fix --force --delete-branch")["kept"]["id"].take();
    instance.run("task new fix --agent claude");
    instance.run("task rm fix --delete-branch");
    for command in ["restore", "purge"] {
        assert_holds(
            &refusal(&instance, 2, &format!("task {command} fix")),
            first.as_str().unwrap(),
        );
    }
    instance.run(&format!("task restore {first}"));
    assert_eq!(instance.git(WORKTREE, "status --short"), "?? notes");
}
