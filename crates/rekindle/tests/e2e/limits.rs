//! Past a limit, or beside something that never ends, all else goes on. The benchmark has the memory.

use std::io::Write;

use rekindle_testkit::Instance;
use serde_json::json;

use crate::assert_holds;

#[test]
fn output_with_no_end_of_line_or_of_sequence_leaves_the_pane_usable() {
    let instance = Instance::default();
    let openers = ["", r"\033]0;", r"\033]52;c;", r"\033[", r"\033P", r"\033_G"];
    let script = openers
        .map(|it| format!(r"printf '{it}'; head -c 3000000 /dev/zero | tr '\0' 1; printf '\030';"));
    instance.call("new -- sh -c").arg(script.concat() + "echo; echo survived; cat").succeed();
    instance.run("wait p1 --match survived");
    instance.enter("p1", "still here");
    instance.await_text("p1", "still here\nstill here");
}

#[test]
fn clients_that_never_read_hold_up_neither_the_pane_nor_the_server() {
    let instance = Instance::default();
    instance.run("new");
    let deaf = [
        ("pane.attach", json!({ "pane": "p1" })),
        ("events.follow", json!({})),
        ("pane.list", json!({})),
    ];
    let _deaf = deaf.map(|(method, params)| {
        let (mut socket, line) =
            (instance.socket(), json!({ "v": 1, "method": method, "params": params }));
        socket
            .write_all(
                format!("{line}\n").repeat(if method == "pane.list" { 2000 } else { 1 }).as_bytes(),
            )
            .unwrap();
        socket
    });
    let turn =
        r"seq 2000; printf '\033]7501;state=working\007\033]7501;state=idle\007'; sleep 0.01";
    instance.enter("p1", &format!("for _ in $(seq 200); do {turn}; done; echo finished$?"));
    instance.run("wait p1 --match finished0");
    assert_eq!(instance.show("p1")["process"], "live");
}

#[test]
fn a_tab_takes_no_more_panes_than_can_be_stored() {
    let instance = Instance::default();
    instance.run("new -- true");
    (1..50)
        .for_each(|last| _ = instance.run(&format!("new --split down --beside p{last} -- true")));
    assert_holds(
        instance.error(1, "new --split down --beside p50")["message"].as_str().unwrap(),
        "at most 50",
    );
    let layout = instance.json("workspace ls");
    instance.run("server restart");
    assert_eq!((instance.json("workspace ls"), instance.json("inbox")), (layout, json!([])));
}
