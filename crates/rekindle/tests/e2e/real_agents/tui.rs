//! The real agents, typed in and answered through the TUI.

use rekindle_testkit::in_private_network;

use super::{CLAUDE, with_agents};
use crate::assert_holds;

fn takes_two_lines_and_an_answer(command: &str, ready: &str) {
    let (instance, model) = with_agents();
    let terminal = instance.call("").in_terminal(130, 40);
    terminal.await_text("1 sh");
    terminal.type_text(&format!("{command}\r"));
    instance.await_field("p1", "/lifecycle", "idle");
    terminal.await_text(ready);
    for (keys, shown) in
        [("first", "first"), ("\x1b[13;2u", "first"), ("%run touch made", "touch made")]
    {
        terminal.type_text(keys);
        terminal.await_text(shown);
    }
    // Codex takes an Enter that is hard on the heels of text for part of a paste.
    terminal.type_text("\x1b[F\r");
    assert_holds(&model.request_with("touch made").to_string(), r"first\n%run touch made");

    terminal.await_text("━ ◆ ");
    terminal.type_text("\x02i");
    terminal.await_text("y allow");
    terminal.type_text("y");
    instance.await_field("p1", "/lifecycle", "done");
    assert!(instance.path("project/made").exists());
}

#[test]
fn claude_takes_shift_enter_and_an_answer_from_the_inbox() {
    in_private_network(|| takes_two_lines_and_an_answer(CLAUDE, "manual mode on"));
}

#[test]
fn codex_takes_shift_enter_and_an_answer_from_the_inbox() {
    in_private_network(|| takes_two_lines_and_an_answer("codex", "mock-model"));
}

#[test]
fn opencode_takes_shift_enter_and_an_answer_from_the_inbox() {
    in_private_network(|| takes_two_lines_and_an_answer("opencode", "Ask anything"));
}
