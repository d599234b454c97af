use rekindle_testkit::Instance;

use super::{chord, escape, open};
use crate::search::write_conversation;

#[test]
fn a_search_is_narrowed_and_its_hit_opens_at_the_message() {
    let instance = Instance::default();
    let mut said = Vec::from_iter((0..250).map(|number| format!("prompt {number}")));
    said[20] = "the pelican flies".to_owned();
    write_conversation(&instance, 1, "/work/api", &said);
    write_conversation(&instance, 2, "/work/zoo", &["hello", "a pelican sleeps"]);
    let terminal = open(&instance);
    chord(&terminal, "H");
    terminal.await_text("any project");
    terminal.type_text("pelican");
    terminal.await_text("the pelican flies");
    terminal.await_text("a pelican sleeps");

    terminal.type_text("\x12");
    terminal.await_text("Search which project");
    terminal.type_text("api\r");
    terminal.await_text("C-r api");
    terminal.type_text("\r");
    terminal.await_text("prompt 21");
    escape(&terminal);
    terminal.await_text("C-r api");
    assert!(!terminal.text().contains("sleeps"));
}
