//! The diff view. Its own tests in `tui` have the rows, the cursor and the search.

use rekindle_testkit::{Fake, Instance, until};

use super::{chord, open};
use crate::review::start_in_checkout;

#[test]
fn a_turn_is_read_edited_commented_on_and_undone() {
    let mut instance = Instance::default();
    instance.repository("project");
    instance.set("EDITOR", instance.write_program("bin/edit", r#"echo "at $1" >>"$2""#));
    let claude = Fake::plain(&instance, "bin/claude", 1);
    start_in_checkout(&instance, "api");
    instance.run("prompt api --wait '@tool echo made >made'");
    let terminal = open(&instance);
    terminal.await_text("the tool exit");
    chord(&terminal, "D");
    terminal.await_text("api: uncommitted changes, 1 file, +1 -0");

    instance.write("project/README", "first\nsecond\n");
    terminal.await_text("2 + second");
    terminal.type_text("/second\rcWhy?\r");
    terminal.await_text("s send 1 comment");
    terminal.type_text("e");
    terminal.await_text("3 + at +2");
    terminal.await_no_text("╭ README");

    terminal.type_text("t");
    terminal.await_text("api: turn 1, 1 file, +1 -0");
    terminal.type_text("uy");
    terminal.await_text("api: turn 1, undone");
    assert_eq!(instance.read("project/made"), None);

    terminal.type_text("s");
    until("the agent has the comment", || claude.prompts().len() == 2);
    assert!(claude.prompts()[1].contains("README:2\n> +second\nWhy?\n\n[Rekindle] The user undid"));
}
