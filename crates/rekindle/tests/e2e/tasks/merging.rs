//! Merging more than once, while agents work, and from tasks that rest on each other.

use rekindle_testkit::{Fake, Gate, Instance, Run};
use serde_json::json;

use super::{WORKTREE, refusal, with_task, write};
use crate::assert_holds;

fn files(instance: &Instance) -> String {
    instance.git("project", "ls-tree --name-only main").replace('\n', " ")
}

fn delete(instance: &Instance, worktree: &str, file: &str) {
    instance.git(worktree, &format!("rm {file}"));
    instance.git(worktree, &format!("commit --message 'Remove {file}'"));
}

#[test]
fn what_is_undone_after_a_squash_is_work_whoever_squashed_it() {
    for (by_hand, again) in [(false, "--squash"), (false, ""), (true, "--squash")] {
        let (instance, _claude) = with_task();
        ["work", "debug"].iter().for_each(|file| instance.commit(WORKTREE, file, file));
        instance.commit("project", "before", "");
        if by_hand {
            instance.git("project", "merge --squash fix");
            instance.git("project", "commit --message Squashed");
        } else {
            instance.run("task merge fix --squash");
        }
        assert_eq!(instance.json("task diff fix")["files"], json!([]));
        delete(&instance, WORKTREE, "debug");
        instance.commit("project", "after", "");

        let said = refusal(&instance, 1, "task rm fix --delete-branch");
        assert!(said.contains("Remove debug") && !said.contains(" work,"), "{said}");
        instance.run(&format!("task merge fix {again}"));
        assert_eq!(files(&instance), "README after before work");
        instance.run("task rm fix --delete-branch");
    }
}

#[test]
fn a_squash_that_the_user_has_amended_and_edited_since_is_still_known() {
    let (instance, _claude) = with_task();
    ["one", "two", "three"].iter().for_each(|file| instance.commit(WORKTREE, file, file));
    instance.run("task merge fix --squash");
    instance.git("project", "commit --amend --message Reworded");
    delete(&instance, "project", "one");
    instance.commit("project", "three", "edited");
    delete(&instance, WORKTREE, "two");
    instance.run("task merge fix --squash");
    assert_eq!(files(&instance), "README three");
    delete(&instance, WORKTREE, "three");
    assert_holds(&refusal(&instance, 1, "task merge fix"), "conflicts with main in three");
}

#[test]
fn a_task_whose_base_was_deleted_unmerged_goes_nowhere_unasked() {
    let (instance, _claude) = super::with_repository();
    instance.git("project", "branch release");
    instance.run("task new fix --agent claude --base release");
    instance.git("project", "branch --delete release");
    assert_holds(&refusal(&instance, 1, "task merge fix"), "there is no branch \"release\"");
}

#[test]
fn nothing_is_merged_before_the_first_prompt_has_been_taken_up() {
    let instance = Instance::default();
    instance.repository("project");
    let gate = Some(Gate::new(instance.path("gate")).path().to_owned());
    Fake::install(&instance, "bin/claude", &[Run { gate, ..Run::default() }]);
    instance.run("task new fix --agent claude --prompt 'do it'");
    assert_holds(&refusal(&instance, 1, "task merge fix"), "is about to begin a turn");
}

#[test]
fn a_task_is_merged_again_and_again_while_its_base_edits_and_reverts_what_it_brought() {
    let (instance, _claude) = with_task();
    for (round, way) in ["--squash", "--squash", "", "--squash", ""].iter().enumerate() {
        instance.commit(WORKTREE, "count", &format!("{round}\n"));
        instance.commit(WORKTREE, &format!("file{round}"), "the task's\n");
        instance.run(&format!("task merge fix {way}"));
        assert_eq!(instance.read("project/count").unwrap(), format!("{round}\n"));
        instance.commit("project", &format!("file{round}"), "the user's\n");
        delete(&instance, "project", &format!("file{round}"));
        assert_holds(&instance.run("task merge fix"), "nothing to merge");
        if round == 2 {
            instance.git(WORKTREE, "merge main");
        }
    }
    assert_eq!(files(&instance), "README count");
}

#[test]
fn commits_that_were_rewritten_after_their_squash_are_not_taken_for_merged() {
    let (instance, _claude) = with_task();
    write(&instance, "debug", "");
    write(&instance, "work", "");
    instance.run("task merge fix --squash --commit Work --message Squashed");
    instance.git(WORKTREE, "rm debug");
    instance.git(WORKTREE, "commit --amend --no-edit");
    assert_holds(&refusal(&instance, 1, "task merge fix"), "were rewritten");
    assert_holds(&refusal(&instance, 1, "task rm fix"), "unmerged commits");
}

#[test]
fn a_log_that_is_longer_than_any_argument_is_squashed() {
    let (instance, _claude) = with_task();
    instance.write("message", "long ".repeat(40_000));
    write(&instance, "README", "changed");
    instance.git(WORKTREE, "commit --all --file ~/message");
    instance.run("task merge fix --squash");
    assert_eq!(instance.git("project", "log -1 --format=%B").len(), 199_999);
}

#[test]
fn work_is_not_taken_from_an_agent_in_mid_turn_unless_it_asks_itself() {
    let (instance, _claude) = with_task();
    instance.run("prompt fix @hang");
    write(&instance, "half", "");
    for command in ["merge", "pr"] {
        let said = refusal(&instance, 1, &format!("task {command} fix --commit Half"));
        assert!(
            said.starts_with("in_turn") && said.contains("`rekindle wait p1 --until"),
            "{said}"
        );
    }
    assert_eq!(instance.git(WORKTREE, "status --short"), "?? half");
    instance.run("task merge fix --commit Half --force");
    instance.run("interrupt fix");
    instance.run("prompt fix '@tool touch rest; rekindle task merge . --commit Rest' --wait");
    assert_eq!(files(&instance), "README half rest");
}

#[test]
fn the_tasks_of_a_base_that_is_merged_and_removed_move_to_where_it_went() {
    let (instance, _claude) = with_task();
    ["one", "two"].iter().for_each(|file| instance.commit(WORKTREE, file, file));
    let more = instance.json(&format!("task new more --agent claude --cwd ~/{WORKTREE}"));
    assert_holds(&more["warnings"].to_string(), "it is based on task fix");
    delete(&instance, more["worktree"].as_str().unwrap(), "two");
    instance.commit(WORKTREE, "one", "again");
    instance.git(WORKTREE, "branch --move renamed");
    instance.run("task merge fix --squash");
    assert_holds(
        &instance.call("task rm fix --delete-branch").finish().stderr,
        "more is now based on main",
    );

    let task = instance.json("task ls")[0].take();
    assert_eq!(
        json!([task["base"], task["target"], task["standing"]["commits"]]),
        json!(["main", "main", 1])
    );
    instance.run("task merge more");
    assert_eq!(
        (files(&instance).as_str(), instance.read("project/one")),
        ("README one", Some("again".into()))
    );
}

#[test]
fn so_do_those_of_a_branch_that_the_user_has_merged_and_deleted() {
    let (instance, _claude) = super::with_repository();
    instance.git("project", "switch --create feature");
    instance.commit("project", "one", "");
    instance.run("task new fix --agent claude");
    for command in ["switch main", "merge feature", "branch --delete feature"] {
        instance.git("project", command);
    }
    instance.commit(WORKTREE, "two", "");
    assert_eq!(instance.json("task merge fix")["target"], "main");
}
