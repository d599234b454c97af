//! Hooks, filters, submodules and the other things that real repositories have, with the real tools.

use rekindle_testkit::{Instance, is_running, signal, until};
use serde_json::json;

use super::{WORKTREE, await_no_traces, read, refusal, with_repository, with_task, write};
use crate::assert_holds;

const HANGS: &str =
    "#!/bin/sh\necho $$ >$HOME/hook.new; mv $HOME/hook.new $HOME/hook; exec sleep 999\n";

/// Runs a command until its hook hangs, has `meanwhile` happen, and then interrupts it.
fn interrupted(instance: &Instance, command: &str, meanwhile: impl FnOnce()) {
    let terminal = instance.call(command).in_terminal(80, 24);
    until("the hook hangs", || instance.read("home/hook").is_some());
    let hook = instance.read("home/hook").unwrap().trim().parse::<u32>().unwrap().into();
    meanwhile();
    signal(&terminal.pid(), rekindle_testkit::Signal::TERM);
    until("the hook has ended", || !is_running(&hook));
}

#[test]
fn a_checkout_hook_runs_in_the_worktree_and_its_failure_is_a_warning() {
    let (instance, _claude) = with_repository();
    let hook = "#!/bin/sh\necho \"$2 $3\" >ran; echo no node_modules; exit 1\n";
    instance.write_program("project/.git/hooks/post-checkout", hook);
    let task = instance.json("task new fix --agent claude");
    assert_eq!(task["warnings"], json!(["git's post-checkout hook failed: no node_modules"]));
    assert_eq!(read(&instance, "ran").unwrap(), instance.git("project", "rev-parse HEAD") + " 1\n");
}

#[test]
fn a_checkout_hook_that_hangs_holds_up_no_other_repository_and_ends_with_its_command() {
    let (instance, _claude) = with_repository();
    instance.repository("other");
    instance.write_program("project/.git/hooks/post-checkout", HANGS);
    interrupted(&instance, "task new fix --agent claude", || {
        instance.run("task new more --agent claude --cwd ~/other");
        instance.run("task rm more");
    });
    await_no_traces(&instance);
}

#[test]
fn a_reference_hook_that_hangs_on_one_branch_holds_up_no_other_task() {
    let (instance, _claude) = with_repository();
    let hangs = instance.write_program("hangs", HANGS);
    let hook = format!(
        "#!/bin/sh\n[ $1 = committed ] && grep -qE 'refs/(heads/fix|rekindle/)' && exec {}; true\n",
        hangs.display()
    );
    instance.write_program("project/.git/hooks/reference-transaction", &hook);
    interrupted(&instance, "task new fix --agent claude", || {
        instance.run("task new more --agent claude");
        instance.run("task rm more --delete-branch");
        instance.run("task purge more");
    });
    await_no_traces(&instance);
}

#[test]
fn a_commit_hook_that_fails_or_hangs_merges_nothing_and_holds_up_no_other_task() {
    let (instance, _claude) = with_task();
    write(&instance, "work", "");
    instance.write_program("project/.git/hooks/pre-commit", "#!/bin/sh\necho untidy; exit 1\n");
    assert_holds(&refusal(&instance, 1, "task merge fix --commit Work"), "untidy");
    instance.write_program("project/.git/hooks/pre-commit", HANGS);
    interrupted(&instance, "task merge fix --commit Work", || {
        _ = instance.run("task new more --agent claude")
    });
    assert_eq!(instance.read("project/work"), None);

    std::fs::remove_file(instance.path("project/.git/hooks/pre-commit")).unwrap();
    instance.run("task merge fix --commit Work");
}

/// A task edits `file` and is merged, removed and restored. Returns what git has stored of it.
fn round_trip(instance: &Instance, file: &str) -> String {
    assert_eq!(instance.json("task new fix --agent claude")["warnings"], json!([]));
    assert_eq!(read(instance, file).unwrap(), "before\n");
    write(instance, file, "after\n");
    assert_eq!(instance.json("task diff fix")["files"].as_array().unwrap().len(), 1);
    instance.run("task merge fix --commit Edit");
    assert_eq!(instance.read(&format!("project/{file}")).unwrap(), "after\n");
    assert_eq!(instance.git("project", "status --short"), "");
    instance.run("task rm fix");
    instance.run("task restore fix");
    assert_eq!(read(instance, file).unwrap(), "after\n");
    assert_eq!(instance.git(WORKTREE, "status --short"), "");
    instance.git("project", &format!("cat-file blob main:{file}"))
}

#[test]
fn git_crypt_finds_its_key() {
    let (instance, _claude) = with_repository();
    instance.git("project", "crypt init");
    instance.commit("project", ".gitattributes", "secret filter=git-crypt diff=git-crypt\n");
    instance.commit("project", "secret", "before\n");
    assert_holds(&round_trip(&instance, "secret"), "GITCRYPT");
    instance.run("task rm fix");
    instance.run("task purge fix");
    assert!(instance.path("project/.git/git-crypt/keys/default").exists());
}

#[test]
fn lfs_files_are_whole_and_are_not_kept_twice() {
    let (instance, _claude) = with_repository();
    instance.git("project", "lfs install --local");
    instance.commit("project", ".gitattributes", "large filter=lfs diff=lfs merge=lfs -text\n");
    instance.commit("project", "large", "before\n");
    assert_holds(&round_trip(&instance, "large"), "oid sha256:");
    assert_eq!(instance.json("task rm fix")["kept"]["files"], "");

    instance.run("task restore fix");
    instance.commit(WORKTREE, "large", "only here\n");
    assert_eq!(instance.json("task rm fix --force --delete-branch")["kept"]["files"], "large");
}

#[test]
fn a_sparse_checkout_stays_sparse_and_loses_no_file() {
    let (instance, _claude) = with_repository();
    ["in/file", "out/file"].iter().for_each(|file| instance.commit("project", file, "before\n"));
    instance.git("project", "sparse-checkout set --sparse-index in");
    round_trip(&instance, "in/file");
    std::fs::remove_dir_all(instance.path(WORKTREE)).unwrap();
    instance.run("task reset fix");
    assert_eq!(read(&instance, "out/file"), None);
    write(&instance, "other/new", "");
    assert_eq!(instance.json("task diff fix")["files"][0]["path"], "other/new");
    instance.run("task merge fix --commit More");
    assert_eq!(
        instance.git("project", "ls-tree -r --name-only main"),
        "README\nin/file\nother/new\nout/file"
    );
}

#[test]
fn a_git_directory_may_be_kept_apart() {
    let (instance, _claude) = with_repository();
    instance.git("project", "init --separate-git-dir ~/apart.git");
    instance.commit("project", "file", "before\n");
    round_trip(&instance, "file");
    let more =
        instance.json(&format!("task new more --agent claude --cwd ~/{WORKTREE} --base main"));
    assert_eq!(more["repository"], instance.expand("~/project"));
}

#[test]
fn submodules_come_from_the_users_own_copies_and_their_commits_are_kept() {
    let (instance, _claude) = with_repository();
    ["library", "inner"].iter().for_each(|it| instance.repository(it));
    for (repository, command) in [
        ("library", "add ~/inner"),
        ("project", "add ~/library"),
        ("project", "update --init --recursive"),
    ] {
        instance.git(repository, &format!("-c protocol.file.allow=always submodule {command}"));
        instance.git(repository, "commit --allow-empty --message Submodule");
    }
    instance.git("project/library", "switch --detach");
    instance.commit("project/library", "unpushed", "");
    instance.git("project", "add library");
    instance.commit("project", "file", "before\n");
    round_trip(&instance, "file");
    assert_eq!(read(&instance, "library/inner/README").unwrap(), "first\n");
    let library = format!("{WORKTREE}/library");
    assert_eq!(instance.git(&library, "remote get-url origin"), instance.expand("~/library"));

    instance.commit(&library, "work", "the agent's");
    assert_holds(&instance.json("task merge fix --commit Bump")["warnings"].to_string(), "push");
    instance.git("project", "submodule update --no-fetch");
    assert_eq!(instance.read("project/library/work").unwrap(), "the agent's");
    instance.commit(&library, "more", "");
    assert_holds(&refusal(&instance, 1, "task rm fix"), "in the submodule library");
    instance.run("task rm fix --force");
    instance.run("task restore fix");
    assert_eq!(instance.git(&library, "show HEAD:work"), "the agent's");
    std::fs::remove_dir_all(instance.path(WORKTREE)).unwrap();
    instance.run("task reset fix");
    assert_eq!(read(&instance, "library/work").unwrap(), "the agent's");
}
