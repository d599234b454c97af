//! A task's menu, and the list of tasks.

use rekindle_testkit::{Fake, Instance, until};

use super::{chord, open};

const WORKTREE: &str = "rekindle/state/worktrees/project/fix";

#[test]
fn a_conflict_goes_to_the_agent_and_a_discarded_task_is_restored_merged_and_cleared_away() {
    let instance = Instance::default();
    instance.repository("project");
    let claude = Fake::plain(&instance, "bin/claude", 2);
    instance.run("new");
    instance.run("task new fix --agent claude --focus");
    instance.commit(WORKTREE, "README", "ours\n");
    instance.commit("project", "README", "theirs\n");
    let terminal = open(&instance);
    let choose = |offer: &str, keys: &str| {
        terminal.await_text(offer);
        terminal.type_text(keys);
    };
    terminal.await_text("fix");
    chord(&terminal, "t");
    terminal.await_text("would conflict · +1 -1 · 1 behind");
    choose("Ask the agent to resolve the conflict", "a");
    until("the agent is asked", || claude.prompts().iter().any(|it| it.contains("in README")));
    instance.run("wait fix --until done");

    instance.git("project", "reset --hard HEAD^");
    chord(&terminal, "t");
    choose("Discard", "x");
    choose("Remove it and its branch", "D");
    choose("Discard it all the same", "F");
    terminal.await_text("can bring it back");
    chord(&terminal, "T");
    choose("Restore fix", "restore\r");
    choose("Not now", "n");

    chord(&terminal, "T");
    choose("+1 -1", "fix\r");
    choose("Squash into main", "s");
    choose("Merged fix into main", "n");
    chord(&terminal, "T");
    choose("Remove all merged", "remove all\r");
    choose("Remove 1 merged task?", "y");
    terminal.await_text("Removed 1 task");
    assert_eq!(instance.read("project/README").unwrap(), "ours\n");
}
