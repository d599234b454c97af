//! `config.toml`, while it changes.

use rekindle_terminal::paint;
use rekindle_testkit::{Instance, until};

use super::{await_layout, await_typed, open, recorder};

#[test]
fn keys_and_the_theme_are_reloaded_and_a_mistake_keeps_the_last_good_ones() {
    let instance = Instance::default();
    recorder(&instance, "a", "");
    let terminal = open(&instance);
    let good =
        "[keys]\nprefix = 'C-a'\nsplit_right = ['M-d', 'C-S-d']\n[theme]\naccent = '#010203'\n";
    instance.configure(good);
    terminal.await_text("C-a ? keys");
    assert!(paint::ansi(terminal.screen().lines.last().unwrap()).contains("38;2;1;2;3"));
    terminal.type_text("\x02\x1bd");
    await_typed(&instance, "a", "\x02");
    await_layout(&instance, "p1 | p2");

    instance.configure(&good.replace("C-a", "C-b").replace("#010203", "mauve"));
    terminal.await_text("A mistake in the config");
    terminal.await_text("config.toml: line 5: a colour is");
    assert_ne!(terminal.screen().modes.kitty_keys, 0, "C-S-d needs that");
    terminal.type_text("\x1b[100;6u\x01c");
    await_layout(&instance, "p1 | (p2 | p3), p4");

    instance.configure("[keys]\nzom = 'M-z'");
    terminal.await_text("line 2: unknown key `zom`");
    terminal.type_text("\x01c");
    await_layout(&instance, "p1 | (p2 | p3), p4, p5");
    instance.configure("tui.sidebar = false");
    terminal.await_no_text(" inbox ");
    terminal.await_text("C-b ? keys");
}

#[test]
fn a_config_that_is_a_link_is_followed() {
    let instance = Instance::default();
    let target = instance.write("dotfiles/rekindle.toml", "");
    std::os::unix::fs::symlink(target, instance.directory("rekindle/config").join("config.toml"))
        .unwrap();
    let terminal = open(&instance);
    instance.write("dotfiles/rekindle.toml", "keys.prefix = 'C-Space'");
    terminal.await_text("C-Space ? keys");
}

#[test]
fn a_pane_that_runs_takes_a_new_length_of_history() {
    let instance = Instance::default();
    instance.configure("history_lines = 0");
    instance.run("new");
    instance.configure("history_lines = 5000");
    until("what scrolls away is kept", || {
        instance.enter("p1", "clear; seq -f line%g 500; echo end$$");
        instance.run("wait p1 --match 'end\\d'");
        instance.run("read p1 --history").contains("line100\n")
    });
}
