//! No command hangs without a word.

use rekindle_testkit::{Instance, Signal, signal};

use crate::assert_holds;

#[test]
fn a_suspended_server_is_named_and_can_be_stopped() {
    let instance = Instance::default();
    instance.run("new --name a -- cat");
    let pid = instance.json("server status")["pid"].take();
    signal(&pid, Signal::STOP);
    let commands =
        [(124, "wait a --until done --timeout 1"), (124, "prompt a - --timeout 1"), (1, "ls")];
    let running = commands.map(|(status, line)| (status, instance.call(line).start_open()));
    for (status, running) in running {
        let finished = running.finish();
        assert_eq!(finished.status, status, "{finished:?}");
        assert_holds(&finished.stderr, &format!("`kill -CONT {pid}` wakes it"));
    }
    instance.run("server stop");
    assert_holds(&instance.call("server status").finish().stdout, "not running");
}

#[test]
fn a_timeout_covers_the_wait_for_input_and_for_ssh() {
    let instance = Instance::default();
    instance.write_program("bin/ssh", "#!/bin/sh\nexec sleep 999\n");
    let lines = ["prompt a - --timeout 1", "--host box wait a --until done --timeout 1"];
    for running in lines.map(|line| instance.call(line).start_open()) {
        assert_eq!(running.finish().status, 124);
    }
}
