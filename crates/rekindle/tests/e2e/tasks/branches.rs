//! A task that takes up a branch which was there before it.

use super::{WORKTREE, await_row, install_gh, read, refusal, traces, with_repository};
use crate::assert_holds;

#[test]
fn a_local_branch_is_taken_up_with_its_work_and_outlasts_a_start_that_fails() {
    let (instance, _claude) = with_repository();
    instance.git("project", "branch empty");
    instance.git("project", "switch --create old/work");
    instance.commit("project", "begun", "one\n");
    instance.git("project", "switch main");
    for (branch, words) in [
        ("main", "is checked out in"),
        ("main~0", "there is no branch"),
        ("absent", "there is no branch"),
        ("empty --base empty", "its own base"),
    ] {
        let said =
            instance.call(&format!("task new fix --agent claude --branch {branch}")).finish();
        assert_holds(&said.stderr, words);
    }
    instance.write("project/.rekindle.toml", "setup = 'false'");
    let said = refusal(&instance, 1, "task new fix --agent claude --branch empty --trust");
    assert_holds(&said, "no task was made");
    assert_holds(&traces(&instance), "0 worktrees, branches: empty main old/work");

    instance.run("task new fix --agent claude --branch old/work --no-setup");
    assert_eq!(instance.git(WORKTREE, "branch --show-current"), "old/work");
    await_row(&instance, "fix", "+1 -0");
    assert_holds(&refusal(&instance, 1, "task rm fix"), "unmerged commits");
    instance.run("task merge fix");
    await_row(&instance, "fix", "merged");
}

#[test]
fn a_branch_that_only_a_remote_has_is_fetched_and_tracked() {
    let (instance, _claude) = with_repository();
    install_gh(&instance, "#!/bin/sh\nexit 1");
    instance.git("home", "clone ~/project theirs");
    instance.git("home/theirs", "switch --create feature");
    instance.commit("home/theirs", "begun", "theirs");
    instance.git("project", "remote add other ~/home/theirs");
    for branch in ["feature", "other/feature"] {
        instance.run(&format!("task new fix --agent claude --branch {branch}"));
        assert_eq!(read(&instance, "begun").unwrap(), "theirs");
        assert_eq!(instance.git(WORKTREE, "rev-parse --abbrev-ref @{upstream}"), "other/feature");
        instance.run("task rm fix --force --delete-branch");
    }
}
