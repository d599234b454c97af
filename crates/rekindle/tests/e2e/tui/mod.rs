//! Bare `rekindle`, on a real PTY.

mod agents;
mod clients;
mod commands;
mod config;
mod fidelity;
mod layout;
mod links;
mod mouse;
mod review;
mod screens;
mod scrollback;
mod search;
mod sleep;
mod tasks;

use rekindle_testkit::{Instance, Outer, until};
use serde_json::{Value, json};

/// With a sidebar of 32 columns, this leaves a lone pane 68x22.
const SIZE: (u16, u16) = (100, 24);

pub(crate) fn open(instance: &Instance) -> Outer {
    let terminal = instance.call("").in_terminal(SIZE.0, SIZE.1);
    terminal.await_text(" inbox ");
    terminal
}

/// The prefix, and then these keys.
pub(crate) fn chord(terminal: &Outer, keys: &str) {
    terminal.type_text(&format!("\x02{keys}"));
}

/// Its own write, so that it is not taken for the start of a sequence.
fn escape(terminal: &Outer) {
    terminal.type_text("\x1b[27u");
}

/// A pane that has sent `modes` to its terminal, and logs what it is typed.
fn recorder(instance: &Instance, name: &str, modes: &str) {
    let script = format!("stty raw -echo; printf '{modes}{name} is ready'; exec cat >{name}.typed");
    instance.call(&format!("new --name {name} --focus -- sh -c")).arg(script).succeed();
    instance.await_text(name, "is ready");
}

#[track_caller]
fn await_typed(instance: &Instance, name: &str, expected: &str) {
    let typed = || instance.read(&format!("project/{name}.typed")).unwrap_or_default();
    until("enough has been typed", || typed().len() >= expected.len());
    assert!(typed() == expected, "{:.200?} is not {expected:.200?}", typed());
}

fn layout(instance: &Instance) -> Value {
    instance.request(r#"{"v":1,"method":"layout.get"}"#)["result"].take()
}

#[track_caller]
fn await_focus(instance: &Instance, pane: &str) {
    until(&format!("{pane} has the focus"), || layout(instance)["focus"] == pane);
}

#[track_caller]
fn await_size(instance: &Instance, pane: &str, cols: u16, rows: u16) {
    instance.await_field(pane, "/size", json!({ "cols": cols, "rows": rows }));
}

/// Such as `p1 | (p2 / p3), p4; p5`: `|` and `/` split, a comma parts tabs, a semicolon workspaces.
#[track_caller]
fn await_layout(instance: &Instance, expected: &str) {
    fn tree(it: &Value) -> String {
        let (split, half) = (&it["split"], |it: &Value| match it["pane"].as_str() {
            Some(pane) => pane.to_owned(),
            None => format!("({})", tree(it)),
        });
        let line = if split["direction"] == "right" { '|' } else { '/' };
        it["pane"].as_str().map_or_else(
            || format!("{} {line} {}", half(&split["first"]), half(&split["second"])),
            str::to_owned,
        )
    }
    let join = |list: &Value, each: &dyn Fn(&Value) -> String, by| {
        Vec::from_iter(list.as_array().unwrap().iter().map(each)).join(by)
    };
    until(&format!("the layout is {expected}"), || {
        let tabs = |workspace: &Value| join(&workspace["tabs"], &|tab| tree(&tab["tree"]), ", ");
        join(&layout(instance)["workspaces"], &tabs, "; ") == expected
    });
}
