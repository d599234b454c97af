//! One pane on the user's own terminal.

use rekindle_terminal::{Modes, Switches};
use rekindle_testkit::{Instance, Signal, signal, until};
use serde_json::json;

use crate::assert_holds;

#[test]
fn the_terminal_takes_the_panes_modes_and_gives_them_back_even_on_a_signal() {
    let instance = Instance::default();
    instance.run(r#"new --name a -- sh -c 'printf "\033[?1002;1006;1004;2004h\033[>1u\033[1;32m日本 e\314\201\n"; stty raw; cat -v'"#);
    let mut terminal = instance.call("attach a").in_terminal(70, 20);
    terminal.await_text("日本 e\u{301}");
    assert_eq!(
        rekindle_terminal::paint::ansi(&terminal.screen().lines[0]),
        "\x1b[0;1;32m日本 e\u{301}\x1b[0m"
    );
    let Modes { switches, kitty_keys, .. } = terminal.screen().modes;
    assert!(switches.contains(
        Switches::MOUSE_DRAG | Switches::MOUSE_SGR | Switches::FOCUS | Switches::BRACKETED_PASTE
    ));
    assert_eq!(kitty_keys, 1 | 4, "the pane's flag, and the one for a key's place on the keyboard");

    terminal.type_text("\x1b[<0;3;4M");
    terminal.await_text("^[[<0;3;4M");
    terminal.type_text("\x1b[O");
    terminal.await_text("^[[O");
    instance.run("keys a S-Enter");
    terminal.await_text("^[[13;2u");

    signal(&terminal.pid(), Signal::TERM);
    terminal.await_text("detached");
    assert_eq!((terminal.screen().modes, terminal.await_exit()), (Modes::default(), Some(0)));
}

#[test]
fn it_keeps_only_a_few_chords_and_ends_with_its_pane() {
    let instance = Instance::default();
    instance.run("new --name a -- sh -c 'stty raw; echo ready; head -c 3 | cat -v >typed; exit 3'");
    let mut terminal = instance.call("attach a").in_terminal(70, 20);
    terminal.await_text("ready");
    terminal.type_text("\x02c\x02\x02");
    terminal.await_text("[p1 ");
    assert_eq!(
        (terminal.await_exit(), instance.read("project/typed")),
        (Some(0), Some("^Bc^B".into()))
    );
    instance.await_field("a", "/process", "exited");
    let mut again = instance.call("attach a").in_terminal(70, 20);
    again.await_text("exited with status 3");
    assert_eq!(again.await_exit(), Some(1));
}

#[test]
fn a_viewer_that_has_stopped_reading_slows_nothing_and_catches_up() {
    let instance = Instance::default();
    instance.run("new --name a -- sh -c 'echo ready; read go; seq 200000; echo finished; cat'");
    let terminal = instance.call("attach a").in_terminal(80, 24);
    terminal.await_text("ready");
    signal(&terminal.pid(), Signal::STOP);
    instance.run("keys a Enter");
    instance.run("wait a --match finished");
    signal(&terminal.pid(), Signal::CONT);
    until("it shows the screen", || terminal.text() == instance.run("read a"));
}

#[test]
fn looking_at_a_pane_clears_its_attention() {
    let instance = Instance::default();
    instance.run("new --name a");
    instance.run("notify --pane a look");
    assert_eq!(instance.show("a")["attention"], "unread");
    let _terminal = instance.call("attach a").in_terminal(80, 24);
    instance.await_field("a", "/attention", "none");
    assert_eq!(instance.json("inbox"), json!([]));
    assert_holds(instance.error(1, "attach a")["message"].as_str().unwrap(), "needs a terminal");
}
