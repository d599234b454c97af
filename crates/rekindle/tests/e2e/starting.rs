//! An agent that refuses our additions, and one that never becomes ready.

use rekindle_testkit::{Fake, Instance};

use crate::{assert_holds, chat, held, type_agent};

/// A Codex that notes each start in `starts`, and fails if one of its arguments fits `pattern`.
fn refusing(pattern: &str) -> (Instance, Fake) {
    let instance = Instance::default();
    let fake = Fake::plain(&instance, "opt/codex", 3);
    let script = format!(
        r#"#!/bin/sh
echo start >>~/starts
for word; do case $word in {pattern}) echo "error: unexpected '$word' found"; exit 2;; esac; done
exec ~/opt/codex "$@"
"#
    );
    instance.write_program("bin/codex", &instance.expand(&script));
    (instance, fake)
}

fn starts(instance: &Instance) -> usize {
    instance.read("starts").unwrap().lines().count()
}

#[test]
fn a_refused_flag_is_left_out_and_only_one_start_pays_for_that() {
    let (instance, fake) = refusing("--no-daemon");
    chat(&instance, "a", "codex -m x");
    assert_eq!((starts(&instance), &instance.show("a")["agent"]["armed"]), (2, &true.into()));
    assert_eq!(fake.invocation(0).own_args(), ["-m", "x"]);
    instance.reboot();
    instance.run("prompt a again --wait");
    assert_eq!(starts(&instance), 3);
    assert_eq!(instance.notifications(), ["p1 done: re: hello", "p1 done: re: again"]);
}

#[test]
fn an_agent_that_refuses_every_way_runs_without_hooks_and_says_so() {
    let (instance, fake) = refusing("hooks.Stop=*");
    instance.run("new --name a -- bash");
    instance.enter("a", "codex -m x");
    assert_eq!(fake.invocation(0).args, ["-m", "x"]);
    let pane = instance.await_field("a", "/lifecycle", "idle");
    assert_holds(&pane["message"].to_string(), "no hooks: it refused them: error: unexpected");
    assert_eq!((starts(&instance), instance.notifications().len()), (3, 0));
}

#[test]
fn the_users_own_mistake_is_no_refusal() {
    let (instance, _fake) = refusing("--bogus");
    instance.run("new --name a --no-restart -- codex --bogus");
    assert_holds(&held(&instance, "a"), "unexpected '--bogus'");
    instance.run("new --name b -- bash");
    instance.enter("b", "echo .git/hooks; codex --bogus; echo status $?");
    instance.await_text("b", "status 2");
    assert_eq!(starts(&instance), 2);
    type_agent(&instance, "b", "codex");
    assert_eq!(instance.show("b")["agent"]["armed"], true);
}

#[test]
fn an_agent_that_does_not_become_ready_is_reported_with_its_screen() {
    let instance = Instance::default();
    let _fake = Fake::plain(&instance, "opt/claude", 1);
    let script = "#!/bin/sh\nprintf 'Our terms have changed.\\nType YES: '; read _; exec ~/opt/claude \"$@\"\n";
    instance.write_program("bin/claude", &instance.expand(script));
    instance.run("new --name a -- claude");
    instance.run("wait a --until blocked");
    let told = "p1 blocked: it has not become ready, and shows: Our terms have changed. Type YES:";
    assert_eq!(instance.notifications(), [told]);
    assert_holds(&instance.error(1, "prompt a hello")["message"].to_string(), "Type YES");
    instance.enter("a", "YES");
    instance.await_field("a", "/lifecycle", "idle");
    instance.run("prompt a hello --wait");
}

#[test]
fn another_program_with_an_agents_name_is_an_ordinary_command() {
    let instance = Instance::default();
    std::fs::copy("/bin/cat", instance.directory("bin").join("copilot")).unwrap();
    instance.run("new --name a -- copilot");
    instance.run("new --name b -- bash");
    instance.enter("b", "copilot");
    instance.await_field("b", "/job", "copilot");
    for pane in ["a", "b"] {
        instance.enter(pane, "echoed");
        instance.await_text(pane, "echoed\nechoed");
        assert!(instance.show(pane)["agent"].is_null());
    }
}
