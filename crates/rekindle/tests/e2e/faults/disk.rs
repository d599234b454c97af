//! A state directory that takes no more.

use std::fs;

use rekindle_testkit::{Fake, Gate, Instance, Signal, in_private_network, mount, signal, until};

use crate::{assert_holds, chat};

fn is_outlived(words: &str, obstruct: impl Fn(&Instance), mend: impl Fn(&Instance)) {
    let instance = Instance::default();
    let (state, program) = (instance.directory("rekindle/state"), instance.directory("program"));
    mount(&instance.expand("-t tmpfs -o size=8m,mode=700 none ~/rekindle/state"));
    std::os::unix::fs::symlink(program, state.join("bin")).unwrap();
    let [claude, codex] = ["bin/claude", "bin/codex"].map(|name| Fake::plain(&instance, name, 2));
    chat(&instance, "a", "claude");
    let other = chat(&instance, "b", "codex");
    let gate = Gate::new(instance.path("gate"));
    instance.run("new --name c -- claude");
    instance.run("prompt c '@gate ~/gate'");
    let before = ["a", "b"].map(|pane| instance.show(pane));

    obstruct(&instance);
    gate.open("");
    // Enough to fill whatever room the open files have.
    for turn in 0..20 {
        instance.enter("a", &format!("turn{turn}"));
        instance.await_text("a", &format!("re: turn{turn}\n"));
    }
    signal(&before[1]["keeper_pid"], Signal::KILL);
    assert_holds(&instance.call("ls").finish().stderr, words);
    assert_holds(&instance.json("server status")["problems"].to_string(), words);
    assert_holds(&instance.call("doctor").finish().stdout, words);
    instance.call("").in_terminal(120, 30).await_text(words);
    let refusal = |line| instance.error(1, line)["message"].as_str().unwrap().to_owned();
    assert!(refusal("new").contains("cannot") && !refusal("new").contains("delete"));
    assert_holds(&refusal("close a"), words);

    mend(&instance);
    assert_eq!(codex.invocation(1).own_args(), ["resume", &other]);
    until("a turn that ended meanwhile is notified", || {
        instance.notifications().iter().any(|it| it.starts_with("p3 done"))
    });
    instance.run("prompt a after --wait");
    assert_holds(&instance.run("inbox"), "re: after");
    assert_eq!(instance.show("a")["agent"], before[0]["agent"]);
    assert_eq!(
        (claude.invocations().len(), instance.call("ls").finish().stderr),
        (2, String::new())
    );
    instance.power_off();
    unmount(&instance);
}

fn unmount(instance: &Instance) {
    let flags = rustix::mount::UnmountFlags::DETACH;
    rustix::mount::unmount(instance.path("rekindle/state"), flags).unwrap();
}

#[test]
fn a_full_disk_kills_no_agent_and_is_reported() {
    in_private_network(|| {
        let filler = |instance: &Instance| instance.path("rekindle/state/filler");
        is_outlived(
            "the disk is full",
            |instance| _ = fs::write(filler(instance), vec![0; 9 << 20]).unwrap_err(),
            |instance| fs::remove_file(filler(instance)).unwrap(),
        );
    });
}

#[test]
fn a_read_only_one_kills_no_agent_and_is_reported() {
    in_private_network(|| {
        let cover = |instance: &Instance| {
            mount(&instance.expand("--bind -o ro ~/rekindle/state ~/rekindle/state"))
        };
        is_outlived("the state directory is read-only", cover, unmount);
    });
}
