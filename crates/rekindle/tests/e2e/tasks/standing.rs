//! A task's row, `task sync`, and `task rm --merged`.

use rekindle_testkit::until;
use serde_json::json;

use super::{WORKTREE, await_row, read, refusal, row, with_repository, with_task, write};
use crate::assert_holds;

#[test]
fn a_row_follows_commits_turns_and_a_conflict_with_nobody_asking() {
    let (instance, claude) = with_task();
    instance.commit(WORKTREE, "README", "ours\nand more\n");
    await_row(&instance, "fix", "+2 -1");
    write(&instance, "new", "one\n");
    instance.run("prompt fix hello --wait");
    await_row(&instance, "fix", "+3 -1");
    instance.commit("project", "README", "theirs\n");
    await_row(&instance, "fix", "would conflict, +3 -1, 1 behind");

    let head = instance.git(WORKTREE, "rev-parse HEAD");
    let said = refusal(&instance, 1, "task sync fix");
    assert_holds(&said, "in README; nothing has changed | `rekindle task fix fix conflict`");
    assert_eq!(instance.git(WORKTREE, "rev-parse HEAD"), head);
    instance.run("task fix fix conflict");
    until("the agent is asked", || {
        claude.prompts().iter().any(|it| it.contains("conflicts with main in README"))
    });

    let merge = "new --cwd ~/home -- git -C ~/rekindle/state/worktrees/project/fix merge main";
    instance.run(merge);
    instance.await_field("fix", "/status/words", "in conflict");
    assert_holds(&instance.run("task ls"), "in conflict");
    assert_holds(&instance.run("task fix fix conflict --dry-run"), "A git merge has stopped");
    for command in ["sync fix", "merge fix --commit All"] {
        assert_holds(&refusal(&instance, 1, &format!("task {command}")), "middle of a conflict");
    }
    instance.commit(WORKTREE, "README", "both\n");
    instance.await_field("fix", "/in_conflict", false);
    assert_holds(&refusal(&instance, 1, "task fix fix conflict"), "has no conflict");
    instance.run("task merge fix --commit All");
    await_row(&instance, "fix", "merged");
}

#[test]
fn a_list_of_unchanged_tasks_runs_one_git_for_each_and_a_cached_one_none() {
    let (instance, _claude) = with_task();
    instance.commit(WORKTREE, "work", "one\n");
    write(&instance, "begun", "two\n");
    instance.run("close fix");
    instance.run("task ls");
    await_row(&instance, "fix", "+2 -0");
    // Only this caller's git is traced, so the server's own last look does not count.
    let trace = instance.path("trace");
    instance.call("task ls").env("GIT_TRACE", &trace).succeed();
    let env = json!({ "PATH": "/usr/bin:/bin", "GIT_TRACE": trace });
    instance.ask("task.list", json!({ "cached": true, "env": env }));
    let trace = instance.read("trace").unwrap();
    assert_eq!(trace.matches("built-in: git").count(), 1, "{trace}");

    write(&instance, "begun", "two\nthree\n");
    assert_holds(&instance.run("task ls"), "+3 -0");
}

#[test]
fn a_sync_brings_the_base_and_keeps_what_is_uncommitted() {
    let (instance, _claude) = with_task();
    assert_holds(&instance.run("task sync fix"), "nothing to bring");
    instance.commit("project", "first", "");
    instance.run("task sync fix");
    assert_eq!(instance.git(WORKTREE, "rev-parse HEAD"), instance.git("project", "rev-parse HEAD"));
    instance.run("task ls");
    assert_eq!(row(&instance, "fix"), "", "to have caught up is not to be merged");

    instance.commit(WORKTREE, "work", "done\n");
    instance.commit("project", "second", "theirs");
    write(&instance, "README", "begun\n");
    write(&instance, "second", "in the way");
    assert_holds(&refusal(&instance, 1, "task sync fix"), "fix is as it was");
    assert_eq!(read(&instance, "second").unwrap(), "in the way");
    std::fs::remove_file(instance.path(WORKTREE).join("second")).unwrap();
    assert_holds(&instance.run("task sync fix"), "1 commit of main");
    assert_eq!(instance.git(WORKTREE, "log -1 --format=%s"), "Merge branch 'main' into fix");
    assert_eq!(instance.git(WORKTREE, "status --short"), "M README");

    instance.run("task merge fix --squash --commit All");
    instance.commit("project", "work", "changed since\n");
    instance.run("task sync fix");
    assert_eq!(read(&instance, "work").unwrap(), "changed since\n");
    await_row(&instance, "fix", "merged");
}

#[test]
fn only_tasks_that_are_merged_and_at_rest_are_removed_together() {
    let (instance, _claude) = with_repository();
    let worktree = |name| WORKTREE.replace("fix", name);
    for name in ["busy", "fresh", "joined", "squashed", "unmerged"] {
        instance.run(&format!("task new {name} --agent claude"));
        if name != "fresh" {
            instance.commit(&worktree(name), name, "work");
        }
    }
    assert_holds(&instance.run("task rm --merged"), "No task is merged");
    for merge in ["busy", "joined", "squashed --squash"] {
        instance.run(&format!("task merge {merge}"));
    }
    instance.run("prompt busy @hang");
    assert_holds(&refusal(&instance, 1, "task sync busy"), "in the middle of a turn");

    let done = instance.call("task rm --merged --delete-branch").finish();
    assert_holds(&done.stderr, "remove busy when that has ended");
    assert_holds(&done.stdout, "Removed squashed, and branch squashed");
    let tasks = instance.json("task ls");
    let names = Vec::from_iter(tasks.as_array().unwrap().iter().map(|it| it["name"].clone()));
    assert_eq!(names, ["busy", "fresh", "unmerged"]);
}

#[test]
fn a_closed_task_is_reopened_with_its_conversation() {
    let (instance, _claude) = with_task();
    instance.run("prompt fix hello --wait");
    let id = crate::conversation(&instance, "fix");
    instance.run("close fix");
    assert_holds(&refusal(&instance, 1, "task fix fix conflict"), "task reopen fix");
    let pane = instance.run("task reopen fix");
    assert_eq!(instance.run("task reopen fix"), pane);
    assert_eq!(crate::conversation(&instance, "fix"), id);
}
