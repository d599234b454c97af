//! Tabs, splits and workspaces, by the keys of tmux.

use rekindle_testkit::{Instance, until};
use serde_json::json;

use super::{await_focus, await_layout, await_size, chord, layout, open};

#[test]
fn it_opens_a_shell_comes_back_to_it_and_leaves_with_the_last() {
    let instance = Instance::default();
    let mut terminal = instance.call("").in_terminal(100, 24);
    terminal.type_text("stty size; rekindle\r");
    terminal.await_text("22 68");
    terminal.await_text("this is already pane p1");
    chord(&terminal, "d");
    assert_eq!(terminal.await_exit(), Some(0));
    terminal.await_text("[detached]");

    let mut terminal = open(&instance);
    terminal.await_text("22 68");
    terminal.resize(50, 20);
    await_size(&instance, "p1", 50, 18);
    terminal.type_text("false; exit\r");
    assert_eq!((terminal.await_exit(), instance.json("ls")), (Some(0), json!([])));
}

#[test]
fn what_is_typed_after_a_chord_goes_to_the_pane_that_it_makes() {
    let instance = Instance::default();
    instance.repository("project/deep");
    instance.git("project/deep", "switch --create deep");
    let terminal = open(&instance);
    terminal.type_text("cd deep\r");
    terminal.await_text("› sh deep");
    let say = "echo $REKINDLE_PANE >>said\r";
    terminal.type_text(&format!("\x02%{say}\x02\"{say}\x02c{say}"));
    await_layout(&instance, "p1 | (p2 / p3), p4");
    until("each has spoken", || {
        let said = instance.read("project/deep/said").unwrap_or_default();
        ["p2", "p3", "p4"].iter().all(|pane| said.contains(pane))
    });
}

#[test]
fn the_focus_moves_by_direction_order_number_and_history() {
    let instance = Instance::default();
    let terminal = open(&instance);
    terminal.type_text("\x02%\x02\"\x02c");
    await_focus(&instance, "p4");
    for (keys, pane) in [
        ("1", "p3"),
        ("\x1b[D", "p1"),
        ("\x1b[C", "p3"),
        ("\x1b[A", "p2"),
        (";", "p3"),
        ("o", "p1"),
        ("n", "p4"),
        ("l", "p1"),
        ("p", "p4"),
        ("C\r", "p5"),
        ("(", "p4"),
        ("wp2\r", "p2"),
    ] {
        chord(&terminal, keys);
        await_focus(&instance, pane);
    }
    instance.run("focus p5");
    terminal.await_text("≡ project 2");
}

#[test]
fn panes_are_resized_zoomed_swapped_and_moved() {
    let instance = Instance::default();
    let terminal = open(&instance);
    chord(&terminal, "%");
    await_size(&instance, "p1", 34, 22);
    chord(&terminal, "\x1b[1;3C\x1b[1;3C\x1b[1;5D");
    await_size(&instance, "p1", 43, 22);
    chord(&terminal, "z");
    await_size(&instance, "p2", 68, 22);
    terminal.await_text("zoomed");
    chord(&terminal, "z");
    await_size(&instance, "p2", 24, 22);
    for (keys, expected) in [
        ("{", "p2 | p1"),
        ("\"", "(p2 / p3) | p1"),
        (" ", "p2 | (p3 | p1)"),
        (" ", "p2 / (p3 / p1)"),
        ("!", "p2 / p1, p3"),
        ("<", "p3, p2 / p1"),
        (".into\r", "(p2 | p3) / p1"),
        ("C\r", "(p2 | p3) / p1; p4"),
        (".new\r", "(p2 | p3) / p1, p4"),
    ] {
        chord(&terminal, keys);
        await_layout(&instance, expected);
    }
    assert_eq!(instance.show("p4")["workspace"], "w1");
}

#[test]
fn the_layout_its_names_and_the_focus_outlast_a_reboot() {
    let instance = Instance::default();
    let terminal = open(&instance);
    terminal.type_text("\x02%\x02\x1b[1;3C\x02Rright\r\x02,work\r\x02$\x15home\r\x02c\x02p");
    terminal.await_text("≡ home  1 work  2 sh");
    instance.await_field("p2", "/name", "right");
    await_size(&instance, "p1", 39, 22);
    await_focus(&instance, "p2");
    let before = layout(&instance);

    instance.power_off();
    let terminal = open(&instance);
    terminal.await_text("Restored 3 panes");
    terminal.await_text("≡ home  1 work  2 sh");
    assert_eq!(layout(&instance), before);
    terminal.type_text("echo in $REKINDLE_PANE\r");
    instance.await_text("right", "in p2");
}

#[test]
fn closing_asks_only_when_something_runs() {
    let instance = Instance::default();
    let terminal = open(&instance);
    terminal.type_text("\x02%\x02%sleep 600\r");
    terminal.await_text("› sleep");
    chord(&terminal, "x");
    terminal.await_text("sleep is running.");
    terminal.type_text("\r\x02;\x02x");
    await_layout(&instance, "p1 | p3");
    terminal.type_text("\x02c\x02p\x02&y");
    await_layout(&instance, "p4");
}

#[test]
fn a_command_that_has_ended_stays_and_enter_runs_it_again() {
    let instance = Instance::default();
    instance.run("new -- sh -c 'echo >>runs; echo run $(wc -l <runs); exit 2'");
    instance.await_field("p1", "/keeper_pid", serde_json::Value::Null);
    let terminal = open(&instance);
    for text in ["run 1", "exited with status 2", "Enter: run again"] {
        terminal.await_text(text);
    }
    terminal.type_text("\r");
    terminal.await_text("run 2");
}

#[test]
fn a_tree_with_other_panes_is_refused() {
    let instance = Instance::default();
    instance.run("new");
    instance.run("new --split down");
    let split = |share, second| json!({ "split": { "direction": "right", "share": share, "first": { "pane": "p1" }, "second": { "pane": second } } });
    for tree in [json!({ "pane": "p1" }), split(500, "p1"), split(1000, "p2")] {
        let reply = instance.ask("tab.edit", json!({ "tab": "t1", "tree": tree }));
        assert_eq!(reply["error"]["code"], "usage");
    }
    await_layout(&instance, "p1 / p2");
}
