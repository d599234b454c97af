//! The user's own commands: in a popup, in a pane, and in the bar.

use std::path::Path;

use rekindle_testkit::{Instance, until};

use super::{await_layout, await_typed, chord, open, recorder};

const COMMANDS: &str = r#"
    [[run]]
    key = "prefix g"
    name = "ask"
    command = 'echo $$ >pid; echo "asks in ${PWD##*/}"; read status; exit $status'

    [[run]]
    key = "prefix y"
    command = "no-such-program"

    [[run]]
    key = "prefix v"
    command = "echo asks too; read line"
    open = "right"
"#;

#[test]
fn a_popup_has_the_keys_until_it_ends_and_says_why_it_failed() {
    let instance = Instance::default();
    instance.configure(COMMANDS);
    recorder(&instance, "a", "");
    let terminal = open(&instance);
    for (status, failure) in [("0\r", None), ("3\r", Some("ask exited with status 3"))] {
        chord(&terminal, "g");
        terminal.await_text("asks in project");
        terminal.type_text(status);
        if let Some(failure) = failure {
            terminal.await_text(failure);
            terminal.type_text("\r");
        }
        terminal.await_no_text("asks in project");
    }
    chord(&terminal, "y");
    terminal.await_text("there is no program \"no-such-program\"");
    terminal.type_text("mine");
    await_typed(&instance, "a", "mine");
}

#[test]
fn a_popup_outlives_the_server_and_not_its_client() {
    let instance = Instance::default();
    instance.configure(COMMANDS);
    let terminal = open(&instance);
    chord(&terminal, "g");
    terminal.await_text("asks in project");
    instance.run("server restart");
    terminal.type_text("still here");
    terminal.await_text("still here");
    await_layout(&instance, "p1");
    let stat = Path::new("/proc").join(instance.read("project/pid").unwrap().trim());
    drop(terminal);
    until("the command has ended", || !stat.exists());
}

#[test]
fn a_command_opens_in_a_pane_that_goes_when_it_is_left_and_another_shows_in_the_bar() {
    let instance = Instance::default();
    instance.configure(&format!("tui.status_command = 'echo at ${{PWD##*/}}'\n{COMMANDS}"));
    let terminal = open(&instance);
    terminal.await_text("at project");
    chord(&terminal, "v");
    terminal.await_text("asks too");
    await_layout(&instance, "p1 | p2");
    terminal.type_text("\r");
    await_layout(&instance, "p1");
    instance.directory("notes");
    instance.run("new --cwd ~/notes --focus");
    terminal.await_text("at notes");
}
