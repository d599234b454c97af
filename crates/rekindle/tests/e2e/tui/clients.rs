//! Several clients, and a server that comes and goes.

use rekindle_testkit::{Instance, Signal, signal, until};

use super::{await_layout, await_size, await_typed, chord, escape, open, recorder};

#[test]
fn each_client_has_its_own_view() {
    let instance = Instance::default();
    recorder(&instance, "a", "");
    let (one, other) = (open(&instance), open(&instance));
    chord(&one, "cecho new $((1+1))\r");
    one.await_text("new 2");
    other.await_text("2 sh");
    other.type_text("x");
    await_typed(&instance, "a", "x");
}

#[test]
fn the_one_last_typed_in_decides_the_size_until_it_leaves() {
    let instance = Instance::default();
    recorder(&instance, "a", "");
    let large = open(&instance);
    await_size(&instance, "a", 68, 22);
    let small = instance.call("").in_terminal(50, 12);
    await_size(&instance, "a", 50, 10);
    large.await_text("50x10, for another client");
    large.type_text("x");
    await_size(&instance, "a", 68, 22);
    small.await_text("68x22");
    small.type_text("y");
    await_size(&instance, "a", 50, 10);
    drop(small);
    await_size(&instance, "a", 68, 22);
}

#[test]
fn typing_goes_on_without_a_server_and_one_is_started_again() {
    let instance = Instance::default();
    recorder(&instance, "a", "");
    let terminal = open(&instance);
    terminal.await_text("a is ready");
    instance.kill_server();
    terminal.type_text("x");
    await_typed(&instance, "a", "x");
    until("there is a server", || instance.call("server status").finish().status == 0);
    instance.run("rename a back");
    terminal.await_text("1 back");
    chord(&terminal, "%");
    await_layout(&instance, "p1 | p2");
}

#[test]
fn a_stopped_server_stays_stopped_until_the_user_says_so() {
    let instance = Instance::default();
    let terminal = open(&instance);
    terminal.await_text("$");
    instance.run("server stop");
    terminal.await_text("server stopped · Enter starts it");
    assert_eq!(instance.call("server status").finish().status, 1);
    terminal.type_text("\r");
    terminal.await_text("Restored 1 pane");
    terminal.type_text("echo again $((1+1))\r");
    terminal.await_text("again 2");
}

#[test]
fn what_was_typed_for_a_pane_that_never_comes_reaches_no_other() {
    let instance = Instance::default();
    recorder(&instance, "a", "");
    let terminal = open(&instance);
    terminal.await_text("a is ready");
    let server = instance.json("server status")["pid"].take();
    for ends_by_itself in [false, true] {
        signal(&server, Signal::STOP);
        chord(&terminal, "cmake clean\r");
        terminal.await_text("Esc stops that");
        if ends_by_itself {
            signal(&server, Signal::KILL)
        } else {
            escape(&terminal)
        }
        terminal.await_no_text("Esc stops that");
        terminal.type_text("x");
    }
    await_typed(&instance, "a", "xx");
}
