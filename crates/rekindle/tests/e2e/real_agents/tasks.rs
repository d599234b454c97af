//! A task whose agent is killed in the middle of a turn, and its conversation once it is removed.

use rekindle_testkit::{Signal, in_private_network, signal, until};

use super::with_agents;
use crate::interruptions::CONTINUE;
use crate::{assert_holds, conversation};

const SLOW: &str = "%slow 50";
const ROLE: &str = "Speak like a pirate; it's $(fine).";

/// The first of `prompts` is the task's own, and the last is the one that is cut.
fn survives_a_kill(agent: &str, prompts: &[&str]) {
    let (instance, model) = with_agents();
    instance.repository("project");
    instance.run("agents install gemini");
    instance.write("role.md", ROLE);
    instance
        .run(&format!("task new fix --role ~/role.md --prompt '{}' --agent {agent}", prompts[0]));
    prompts[1..].iter().for_each(|prompt| _ = instance.run(&format!("prompt fix '{prompt}'")));
    instance.run("wait fix --match 'tick 3'");
    let (id, pid) = (conversation(&instance, "fix"), instance.show("fix")["agent"]["pid"].take());

    signal(&pid, Signal::KILL);
    let request = model.request_with(CONTINUE).to_string();
    assert_holds(&request, ROLE);
    prompts.iter().for_each(|prompt| assert_eq!(request.matches(prompt).count(), 1, "{prompt}"));
    until("the turn has ended", || instance.notifications().len() == prompts.len());
    assert_eq!(instance.notifications().pop().unwrap(), "p1 done: mock reply");
    assert_eq!(conversation(&instance, "fix"), id);

    instance.run("task reset fix");
    until("it is in another conversation", || {
        instance.show("fix")["agent"]["conversation"].as_str().is_some_and(|new| new != id)
    });
    instance.run("task rm fix");

    assert_holds(&instance.run(&format!("chat {id}")), "mock reply");
    instance.run(&format!("new --name again --conversation {id}"));
    instance.run("prompt again '%say reopened' --wait");
    assert_eq!(conversation(&instance, "again"), id);
    assert_eq!(instance.show("again")["cwd"], instance.expand("~/project"));
    let request = model.request_with("%say reopened").to_string();
    [ROLE, CONTINUE].into_iter().for_each(|earlier| assert_holds(&request, earlier));
}

#[test]
fn claude_goes_on_with_its_task() {
    in_private_network(|| survives_a_kill("claude -- --permission-mode manual", &[SLOW]));
}

#[test]
fn codex_goes_on_with_its_task() {
    in_private_network(|| survives_a_kill("codex", &[SLOW]));
}

#[test]
fn opencode_goes_on_with_its_task() {
    in_private_network(|| survives_a_kill("opencode", &[SLOW]));
}

#[test]
fn gemini_goes_on_with_its_task() {
    in_private_network(|| survives_a_kill("gemini -- --skip-trust", &[SLOW]));
}

/// Pi saves nothing until its first answer is complete.
#[test]
fn pi_goes_on_with_its_task() {
    in_private_network(|| survives_a_kill("pi", &["%say begun", SLOW]));
}
