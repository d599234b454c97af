//! What a program sends and what the user types arrive as they were meant.

use rekindle_terminal::{Modes, Palette, Rgb, Size, paint};
use rekindle_testkit::{Instance, Outer, Signal, signal, until};

use super::{await_layout, await_typed, chord, escape, open, recorder};
use crate::assert_holds;

const SHIFT_ENTERS: &str = "\x1b[13;2u\x1b[27;2;13~";
const SIZE: Size = Size { cols: 100, rows: 24 };

#[test]
fn shift_enter_stays_modified_after_a_reattach_and_a_restart_and_a_shell_gets_no_stray_text() {
    let instance = Instance::default();
    recorder(&instance, "plain", "");
    recorder(&instance, "kitty", r"\033[>1u");
    let press = |terminal: &Outer, times: usize| {
        terminal.await_text("kitty is ready");
        assert_eq!(
            (terminal.screen().modes.kitty_keys, terminal.screen().modes.other_keys),
            (1 | 4, 2)
        );
        terminal.type_text(SHIFT_ENTERS);
        await_typed(&instance, "kitty", &"\x1b[13;2u".repeat(2 * times));
    };
    let mut terminal = open(&instance);
    press(&terminal, 1);
    chord(&terminal, "d");
    terminal.await_exit();
    press(&instance.call("attach kitty").in_terminal(80, 24), 2);
    let terminal = open(&instance);
    press(&terminal, 3);
    instance.run("server restart");
    instance.run("rename plain shell");
    terminal.await_text("1 shell");
    press(&terminal, 4);

    terminal.type_text("\x1b[98;5u\x1b[98;5:3up");
    terminal.await_text("plain is ready");
    assert_eq!(terminal.screen().modes.kitty_keys, 0);
    terminal.type_text(SHIFT_ENTERS);
    await_typed(&instance, "plain", "\r\r");
}

#[test]
fn escape_needs_nothing_after_it_and_the_prefix_twice_is_sent() {
    let instance = Instance::default();
    recorder(&instance, "a", "");
    let terminal = open(&instance);
    terminal.await_text("a is ready");
    terminal.type_text("\x1b");
    await_typed(&instance, "a", "\x1b");
    terminal.type_text("\x02\x02\x1bxé\x1b[1;5A");
    await_typed(&instance, "a", "\x1b\x02\x1bxé\x1b[1;5A");
}

#[test]
fn a_paste_is_one_paste_and_never_a_chord_however_large_or_soon_after_a_switch() {
    let instance = Instance::default();
    recorder(&instance, "a", r"\033[?2004h");
    instance.run("new --focus");
    let terminal = open(&instance);
    let paste = format!("\x1b[200~{}\x1b[201~", "a line \x02d 日本\r\r".repeat(150_000));
    terminal.type_text(&format!("\x02p\x1b[200~a\rb\x1b[201~{paste}\x02c"));
    await_typed(&instance, "a", &format!("\x1b[200~a\rb\x1b[201~{paste}"));
}

#[test]
fn styles_links_widths_and_the_cursor_are_the_programs_own() {
    let instance = Instance::default();
    let drawn = r"\033[4:3;58:2::9:8:7;38;2;255;1;2mcurl\033[m \033]8;;https://example.com\007link\033]8;;\007 日本😀e\314\201\r\n\033[5 q";
    recorder(&instance, "a", drawn);
    let terminal = open(&instance);
    let (col, row) = terminal.find("curl");
    let shown = || paint::ansi(&terminal.screen().lines[usize::from(row)]);
    let own = instance.run("read a --ansi");
    until("the row is the pane's", || {
        shown().contains(own.lines().next().unwrap().trim_start_matches("\x1b[0"))
    });
    assert_holds(&shown(), "58:2::9:8:7");
    let cursor = terminal.screen().cursor;
    assert_eq!(
        (cursor.col, cursor.row, cursor.shape, cursor.visible),
        (col + 10, row + 1, 5, true)
    );

    let plain = instance.call("").in_terminal_with(SIZE, None);
    plain.await_text("curl");
    assert_holds(&paint::ansi(&plain.screen().lines[usize::from(row)]), "\x1b[0;4;38;5;196mcurl");
}

#[test]
fn a_hidden_cursor_keeps_its_place_for_the_input_method() {
    let instance = Instance::default();
    recorder(&instance, "a", r"\033[?25l\033[5;3H");
    let terminal = open(&instance);
    let (col, row) = terminal.find("a is ready");
    let cursor = terminal.screen().cursor;
    assert_eq!((cursor.col, cursor.row, cursor.visible), (col + 10, row, false));
}

#[test]
fn a_program_hears_of_the_focus_when_its_pane_or_the_terminal_has_it() {
    let instance = Instance::default();
    instance.run("new");
    recorder(&instance, "a", r"\033[?1004h");
    let terminal = open(&instance);
    let mut expected = String::new();
    for (keys, report) in
        [("", 'I'), ("\x1b[O", 'O'), ("\x1b[I", 'I'), ("\x02p", 'O'), ("\x02n", 'I')]
    {
        terminal.type_text(keys);
        expected += &format!("\x1b[{report}");
        await_typed(&instance, "a", &expected);
    }
}

fn on(background: Rgb) -> Palette {
    let mut palette = Palette::default();
    palette.background = Some(background);
    palette
}

#[test]
fn programs_are_told_the_terminals_colours_and_when_they_change() {
    let instance = Instance::default();
    let terminal = instance.call("").in_terminal_with(SIZE, Some(on(Rgb(0xfd, 0xf6, 0xe3))));
    let bar = || paint::ansi(terminal.screen().lines.last().unwrap_or(&Default::default()));
    until("the theme is light", || bar().contains("48;2;235;228;211"));
    until("the server knows", || instance.path("rekindle/state/palette.json").exists());

    recorder(&instance, "a", r"\033]11;?\007\033[?2031h");
    let answer = "\x1b]11;rgb:fdfd/f6f6/e3e3\x07";
    await_typed(&instance, "a", answer);
    terminal.await_text("a is ready");
    terminal.recolor(on(Rgb(0, 0, 0)));
    await_typed(&instance, "a", &format!("{answer}\x1b[?997;1n"));
    until("the theme is dark", || bar().contains("48;2;17;17;17"));
}

#[test]
fn an_echo_redraws_nothing_but_its_own_cells() {
    let instance = Instance::default();
    instance.run("new -- sh -c 'echo ready; cat'");
    let terminal = open(&instance);
    terminal.await_text("ready");
    terminal.await_text("Agents found");
    terminal.type_text("x");
    terminal.await_text("│x");
    let before = terminal.output().len();
    terminal.type_text("y");
    terminal.await_text("│xy");
    let drawn = &terminal.output()[before..];
    assert!(drawn.len() < 40 && !drawn.contains(['J', 'K']), "{drawn:?}");
}

#[track_caller]
fn assert_is_as_it_was(terminal: &Outer) {
    until("the main screen is back", || !terminal.screen().is_alternate());
    let screen = terminal.screen();
    assert_eq!(
        (screen.modes, screen.cursor.shape, screen.cursor.visible),
        (Modes::default(), 0, true)
    );
    assert!(!terminal.is_raw());
}

#[test]
fn the_terminal_is_put_back_on_each_signal() {
    let instance = Instance::default();
    recorder(&instance, "a", r"\033[?1003;1h\033[?25l\033=\033[>5u\033[>4;2m\033[3 q");
    for ending in
        [Signal::TERM, Signal::HUP, Signal::INT, Signal::QUIT, Signal::USR1, Signal::ABORT]
    {
        let mut terminal = open(&instance);
        terminal.await_text("a is ready");
        assert!(terminal.is_raw());
        signal(&terminal.pid(), ending);
        assert_eq!(terminal.await_exit(), Some(0));
        assert_is_as_it_was(&terminal);
    }
}

#[test]
fn the_terminal_is_lent_back_while_the_client_is_stopped() {
    let instance = Instance::default();
    recorder(&instance, "a", "");
    let terminal = open(&instance);
    signal(&terminal.pid(), Signal::TSTP);
    let state = || std::fs::read_to_string(format!("/proc/{}/status", terminal.pid())).unwrap();
    until("it has stopped", || state().contains("T (stopped)"));
    terminal.await_no_text(" inbox ");
    assert_is_as_it_was(&terminal);
    signal(&terminal.pid(), Signal::CONT);
    terminal.await_text(" inbox ");
    terminal.type_text("x");
    await_typed(&instance, "a", "x");
}

/// It runs itself again, on a terminal, to do the panicking.
#[test]
fn the_terminal_is_put_back_before_a_panic_is_reported() {
    if std::env::var_os("PANICS").is_some() {
        let _terminal = rekindle_tui::Outer::take().unwrap();
        return std::thread::spawn(|| panic!("the cause")).join().unwrap();
    }
    let mut instance = Instance::default();
    instance.program = std::env::current_exe().unwrap();
    let mut terminal = instance
        .call("--nocapture before_a_panic_is_reported")
        .env("PANICS", "1")
        .in_terminal(80, 24);
    assert_eq!(terminal.await_exit(), Some(101));
    terminal.await_text("the cause");
    assert_is_as_it_was(&terminal);
}

#[test]
fn commands_work_under_a_russian_layout_and_a_pane_still_gets_its_letters() {
    let instance = Instance::default();
    recorder(&instance, "a", "");
    let terminal = open(&instance);
    terminal.await_text("a is ready");
    terminal.type_text("с");
    await_typed(&instance, "a", "с");
    // The keys in the places of `[` and `q`, of `i` and `j`, and of `c`.
    chord(&terminal, "хй");
    chord(&terminal, "ш");
    terminal.await_text("Inbox");
    terminal.type_text("о");
    escape(&terminal);
    chord(&terminal, "с");
    await_layout(&instance, "p1, p2");
    await_typed(&instance, "a", "с");
}
