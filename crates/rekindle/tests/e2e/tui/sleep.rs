//! Putting agents to sleep from the TUI.

use rekindle_testkit::{Fake, Instance};

use super::{chord, open};
use crate::chat;

#[test]
fn idle_agents_sleep_on_request_and_the_choice_to_do_so_always_is_saved() {
    let instance = Instance::default();
    Fake::plain(&instance, "bin/claude", 2);
    let own = instance.write("dotfiles/rekindle.toml", "[tui]\nmouse = false\n");
    std::os::unix::fs::symlink(own, instance.directory("rekindle/config").join("config.toml"))
        .unwrap();
    chat(&instance, "a", "claude");
    let terminal = open(&instance);
    terminal.await_text("re: hello");

    chord(&terminal, "Z");
    terminal.await_text("1 idle agent holds");
    terminal.type_text("y");
    terminal.await_text("Put 1 agent to sleep");
    instance.await_field("a", "/asleep", true);

    chord(&terminal, "Z");
    terminal.await_text("Always, after 30 idle minutes");
    terminal.type_text("a");
    terminal.await_text("Saved as sleep_after");
    let saved = instance.read("dotfiles/rekindle.toml").unwrap();
    assert_eq!(saved, "sleep_after = \"30m\"\n[tui]\nmouse = false\n");

    terminal.await_text("asleep: a key wakes it");
    terminal.type_text("again\r");
    terminal.await_text("re: again");
}
