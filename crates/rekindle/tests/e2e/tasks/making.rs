//! `task new`, `ls` and `reset`, and what they refuse.

use rekindle_testkit::{Fake, Instance, until};
use serde_json::json;

use super::{
    NO_TRACES, WORKTREE, await_no_traces, read, refusal, traces, with_repository, with_task,
};
use crate::{assert_holds, conversation, held};

#[test]
fn a_task_has_a_branch_a_worktree_and_a_workspace_of_its_own() {
    let (instance, claude) = with_repository();
    instance.run("new --name shell");
    instance.write("project/README", "not committed");
    assert_eq!(instance.run("task new fix --agent claude -- --model m"), "p2\n");

    let started = claude.invocation(0);
    assert_eq!(started.cwd, instance.path(WORKTREE));
    assert_eq!(started.own_args(), ["--model", "m"]);
    assert_eq!(instance.git(WORKTREE, "branch --show-current"), "fix");
    assert_eq!(instance.read(&format!("{WORKTREE}/README")).unwrap(), "first\n");
    assert_ne!(instance.show("fix")["workspace"], instance.show("shell")["workspace"]);
    assert_eq!(instance.show("fix")["task"], "fix");

    instance.commit(WORKTREE, "done", "");
    instance.write(&format!("{WORKTREE}/begun"), "");
    instance.reboot();
    let task = instance.json("task ls")[0].take();
    assert_eq!(
        json!([
            task["pane"],
            task["base"],
            task["standing"]["commits"],
            task["standing"]["changed"]
        ]),
        json!(["p2", "main", 1, 1])
    );
    assert_holds(&instance.run("task ls"), "1 commit");
}

#[test]
fn a_base_is_a_branch_a_tag_or_a_commit() {
    let (instance, _claude) = with_repository();
    let first = instance.git("project", "rev-parse HEAD");
    instance.git("project", "tag v1");
    instance.git("project", "branch release");
    instance.commit("project", "later", "");
    for (name, base, target) in
        [("a", "release", "release"), ("b", "v1", "main"), ("c", "HEAD^", "main")]
    {
        let task = instance.json(&format!("task new {name} --agent claude --base {base}"));
        assert_eq!(instance.git("project", &format!("rev-parse {name}")), first);
        assert_eq!(task["target"], target);
    }
}

#[test]
fn a_repository_may_have_spaces_and_a_leading_dash_in_its_path() {
    let (instance, claude) = with_repository();
    instance.repository("-my repo");
    instance.directory("-my repo/deep inside");
    let task = instance.json("task new fix/it --agent claude --cwd '~/-my repo/deep inside'");
    let worktree = task["worktree"].as_str().unwrap();
    assert_eq!(claude.invocation(0).cwd, instance.path("rekindle/state/worktrees/-my repo/fix-it"));
    instance.write(&format!("{worktree}/-a file"), "new\n");
    instance.run("task merge fix/it --commit Add");
    assert_eq!(instance.read("-my repo/-a file").unwrap(), "new\n");
    instance.run("task rm fix/it");
    assert!(!instance.path(worktree).exists());
}

#[test]
fn outside_a_repository_or_before_its_first_commit_nothing_is_made() {
    let instance = Instance::default();
    Fake::plain(&instance, "bin/claude", 0);
    let new = || refusal(&instance, 1, "task new fix --agent claude");
    assert_holds(&new(), "is not in a git repository");
    instance.git("project", "init");
    assert_holds(&new(), "has no commit yet");
    assert_eq!(traces(&instance), NO_TRACES.trim_end_matches("main"));
}

#[test]
fn bad_input_leaves_nothing_half_made() {
    let (instance, _claude) = with_repository();
    instance.write("long", "x".repeat(200 << 10));
    instance.write("binary", b"\xff\xfe");
    instance.write_program("broken/claude", "#!/no/such/interpreter\n");
    for (status, arguments, words) in [
        (2, "'fix the bug' --agent claude", "as in fix-the-bug"),
        (2, "-x --agent claude", "start with a letter or a digit, as in x"),
        (2, "../up --agent claude", "cannot be a task's name"),
        (2, "fix --agent clod", "there is no agent \"clod\""),
        (1, "fix --agent codex", "codex"),
        (1, "fix --agent ~/broken/claude", "no task was made"),
        (1, "fix --agent claude --base nowhere", "there is no branch, tag or commit"),
        (1, "fix --agent claude --base=--orphan", "there is no branch, tag or commit"),
        (1, "main --agent claude", "there is already a branch main"),
        (1, "main/fix --agent claude", "refs/heads/main"),
        (2, "fix --agent claude --role missing.md", "cannot read the role from missing.md"),
        (2, "fix --agent claude --prompt-file ~/binary", "UTF-8"),
        (2, "fix --agent claude --prompt-file ~/long", "longer than 128 KiB"),
        (2, "fix --agent claude --prompt one -- 'and another'", "task's own prompt"),
        (2, "fix --agent claude -- --worktree", "task's own prompt, role or worktree"),
        (2, "fix --agent claude -- -p", "holds no conversation"),
    ] {
        assert_holds(&refusal(&instance, status, &format!("task new {arguments}")), words);
        assert_eq!(traces(&instance), NO_TRACES, "{arguments}");
    }
}

#[test]
fn a_checkout_that_fails_halfway_is_taken_back() {
    let (instance, _claude) = with_repository();
    instance.commit("project", ".gitattributes", "README filter=large\n");
    instance.git("project", "config filter.large.smudge 'echo no lfs >&2; exit 1'");
    instance.git("project", "config filter.large.required true");
    assert_holds(&refusal(&instance, 1, "task new fix --agent claude"), "no lfs");
    assert_eq!(traces(&instance), NO_TRACES);
}

#[test]
fn of_two_that_want_one_name_one_gets_it() {
    let (instance, _claude) = with_repository();
    let both = [0; 2].map(|_| instance.call("task new fix --agent claude").start());
    let mut finished = both.map(|running| running.finish());
    finished.sort_by_key(|it| it.status);
    assert_eq!(finished[0].status, 0);
    assert_holds(&finished[1].stderr, "there is already a task fix");
    assert_eq!(
        traces(&instance),
        "1 tasks, 1 panes, 1 directories, 1 worktrees, branches: fix main"
    );
}

#[test]
fn a_reset_starts_a_fresh_conversation_and_keeps_the_files() {
    let (instance, claude) = with_repository();
    instance.write("role.md", "Be brief.\n");
    instance.run("task new fix --agent claude --role ~/role.md --prompt 'do it' -- --model m");
    instance.run("wait fix --until done");
    let first = conversation(&instance, "fix");
    instance.write("role.md", "Changed since.");
    let notes = instance.write(&format!("{WORKTREE}/notes"), "kept");

    instance.run("task reset fix");
    instance.run("wait fix --until done");
    assert_ne!(conversation(&instance, "fix"), first);
    assert_eq!(instance.show("fix")["agent"]["earlier"], json!([first]));

    instance.run("close fix");
    assert_holds(&instance.run("task ls"), "closed");
    instance.run("task reset fix");
    claude.invocation(2);
    assert_eq!(claude.commands(), vec![claude.commands()[0].clone(); 3]);
    assert!(notes.exists());
}

#[test]
fn a_worktree_that_was_deleted_by_hand_is_named_and_can_be_made_again() {
    let (instance, claude) = with_task();
    instance.run("prompt fix hello --wait");
    instance.commit(WORKTREE, "work", "committed");
    std::fs::remove_dir_all(instance.path(WORKTREE)).unwrap();

    assert_holds(&instance.run("task ls"), "is gone");
    for command in ["diff", "merge", "pr"] {
        let said = refusal(&instance, 1, &format!("task {command} fix"));
        assert!(said.starts_with("worktree_missing") && said.contains("task reset fix"), "{said}");
    }
    assert_holds(&refusal(&instance, 1, "task rm fix"), "unmerged commits");
    instance.reboot();
    assert_holds(&held(&instance, "fix"), "is gone");
    instance.await_text("fix", "is gone; `rekindle task reset fix`");
    assert_eq!(instance.show("fix")["remedy"]["arguments"], "task reset fix");
    assert_holds(&refusal(&instance, 1, "resume fix"), "`rekindle task reset fix`");

    instance.run("task reset fix");
    assert_eq!(claude.invocation(1).cwd, instance.path(WORKTREE));
    assert_eq!(instance.read(&format!("{WORKTREE}/work")).unwrap(), "committed");
}

#[test]
fn an_unknown_task_is_said_to_be() {
    let (instance, _claude) = with_task();
    for command in ["diff", "merge", "pr", "reset", "rm"] {
        assert_eq!(instance.error(1, &format!("task {command} other"))["code"], "unknown_task");
    }
}

#[test]
fn a_reset_finds_the_work_on_a_branch_that_was_renamed_or_turned_to() {
    for (command, branch) in [("branch --move better", "better"), ("switch --create better", "fix")]
    {
        let (instance, _claude) = with_task();
        instance.git(WORKTREE, command);
        instance.commit(WORKTREE, "work", "done");
        instance.await_field("fix", "/git/branch", "better");
        instance.run("close fix");
        instance.git("project", &format!("worktree remove ~/{WORKTREE}"));
        let task = instance.json("task reset fix");
        assert_holds(&task["warnings"].to_string(), "made again from branch better");
        assert_eq!(
            (read(&instance, "work").as_deref(), &task["branch"]),
            (Some("done"), &json!(branch))
        );
    }
}

#[test]
fn renames_that_nothing_saw_are_followed_and_a_branch_that_is_gone_is_not_invented() {
    let (instance, _claude) = with_task();
    instance.commit(WORKTREE, "work", "done");
    instance.run("close fix");
    instance.git("project", &format!("worktree remove ~/{WORKTREE}"));
    for command in ["fix one", "one two", "main trunk"] {
        instance.git("project", &format!("branch --move {command}"));
    }
    let task = instance.json("task ls")[0].take();
    assert_eq!([&task["branch"], &task["base"], &task["target"]], ["two", "trunk", "trunk"]);
    instance.git("project", "branch --delete --force two");
    assert_holds(&refusal(&instance, 1, "task reset fix"), "and so is its branch two");
    assert!(!instance.path(WORKTREE).exists());
}

#[test]
fn after_a_reboot_in_its_checkout_a_task_or_its_worktree_is_absent() {
    let (instance, claude) = with_repository();
    instance.commit("project", "zebra", "last\n");
    instance.commit("project", ".gitattributes", "zebra filter=slow\n");
    let cut = |command| {
        instance.git("project", "config filter.slow.smudge 'sleep 999'");
        let _running = instance.call(command).start();
        until("it is half there", || read(&instance, "README").is_some());
        assert_holds(&refusal(&instance, 1, "task diff fix"), "is being checked out");
        instance.power_off();
        instance.git("project", "config --unset filter.slow.smudge");
        instance.run("server start");
    };
    cut("task new fix --agent claude");
    await_no_traces(&instance);

    instance.run("task new fix --agent claude");
    instance.await_field("fix", "/lifecycle", "idle");
    std::fs::remove_dir_all(instance.path(WORKTREE)).unwrap();
    cut("task reset fix");
    assert_holds(&held(&instance, "fix"), "is gone");
    assert_eq!(claude.invocations().len(), 1);
    instance.run("task reset fix");
    assert_eq!(instance.git(WORKTREE, "status --short"), "");
}

#[test]
fn a_worktree_that_the_first_release_left_half_made_is_no_work_and_can_be_removed() {
    let (instance, _claude) = with_task();
    std::fs::remove_file(instance.path("project/.git/worktrees/fix/index")).unwrap();
    instance.write("project/.git/worktrees/fix/locked", "initializing");
    for command in ["merge fix --commit All", "reset fix"] {
        assert_holds(&refusal(&instance, 1, &format!("task {command}")), "was never whole");
    }
    instance.run("task rm fix --force --delete-branch");
    assert_eq!(traces(&instance), NO_TRACES);
}
