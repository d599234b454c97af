//! History: scrolling, searching, selecting and copying.

use rekindle_testkit::{Instance, Outer, until};

use super::{await_typed, chord, escape, open, recorder};

#[track_caller]
fn await_copy(terminal: &Outer, text: &str) {
    until(&format!("{text:?} is copied"), || terminal.clipboard().as_deref() == Some(text));
}

#[test]
fn the_view_holds_still_while_output_arrives() {
    let instance = Instance::default();
    instance.run("new -- sh -c 'seq -f old%g 500; read go; seq -f new%g 5000; cat'");
    let terminal = open(&instance);
    let at = terminal.find("old500");
    terminal.mouse(64, at, false);
    terminal.await_text("old477");
    let rows = || {
        Vec::from_iter(
            terminal
                .text()
                .lines()
                .skip(1)
                .take(22)
                .map(|it| it.rsplit('│').next().unwrap().to_owned()),
        )
    };
    let before = rows();

    instance.run("keys p1 Enter");
    instance.run("wait p1 --match new5000");
    instance.run("rename p1 renamed");
    terminal.await_text("renamed");
    assert_eq!(rows(), before);
    terminal.mouse(65, at, false);
    terminal.await_text("new5000");
}

#[test]
fn typing_ends_a_wheeled_view_but_escape_does_not_reach_the_pane() {
    let instance = Instance::default();
    recorder(&instance, "a", &r"\r\n".repeat(40));
    let terminal = open(&instance);
    let at = terminal.find("a is ready");
    for key in ["\x1b[27u", "x"] {
        terminal.mouse(64, at, false);
        terminal.await_text("↑ 3 lines");
        terminal.type_text(key);
        terminal.await_no_text("↑");
    }
    await_typed(&instance, "a", "x");
}

#[test]
fn a_search_reaches_the_oldest_line_and_across_a_wrap() {
    let instance = Instance::default();
    let script =
        r"printf '%066dNeedle 日本 one\n' 0; seq 9000; echo needle two; seq 9000; echo end; cat";
    instance.call("new -- sh -c").arg(script).succeed();
    let terminal = open(&instance);
    terminal.await_text("end");
    chord(&terminal, "/needle");
    terminal.await_text("needle two");
    terminal.type_text("s");
    terminal.await_text("not found");
    terminal.type_text("\x15Needle\r");
    terminal.await_text("edle 日本 one");
    terminal.type_text("vjwey");
    await_copy(&terminal, "Needle 日本 one\n1\n2");
}

#[test]
fn the_keys_of_vi_select_and_the_copy_can_be_pasted() {
    let instance = Instance::default();
    recorder(&instance, "a", &format!(r"\033[?2004hfirst line\r\nsecond{}", r"\r\n".repeat(400)));
    let terminal = open(&instance);
    terminal.await_text("a is ready");
    chord(&terminal, "[g");
    terminal.await_text("first line");
    terminal.type_text("wvj$y");
    await_copy(&terminal, "line\nsecond");
    chord(&terminal, "]");
    await_typed(&instance, "a", "\x1b[200~line\rsecond\x1b[201~");
    chord(&terminal, "[");
    escape(&terminal);
    terminal.type_text("x");
    await_typed(&instance, "a", "\x1b[200~line\rsecond\x1b[201~x");
}

#[test]
fn the_mouse_copies_cells_words_and_lines_to_both_clipboards() {
    let mut instance = Instance::default();
    instance.write_program(
        "bin/wl-copy",
        "#!/bin/sh\ncat >\"$HOME/draft\" && mv \"$HOME/draft\" \"$HOME/clipboard\"\n",
    );
    instance.set("WAYLAND_DISPLAY", "wayland-test");
    recorder(&instance, "a", r"see (src/日本.rs) now\r\n");
    let terminal = open(&instance);
    let (col, row) = terminal.find("see (");
    terminal.drag((col + 4, row + 1), (col + 12, row));
    await_copy(&terminal, "本.rs) now\na is");
    until("the system has it too", || instance.read("home/clipboard") == terminal.clipboard());

    let click = |col: u16| format!("\x1b[<0;{};{}M\x1b[<0;{0};{1}m", col + 1, row + 1);
    terminal.type_text(&click(col + 7).repeat(2));
    await_copy(&terminal, "src/日本.rs");
    terminal.type_text(&click(col).repeat(3));
    await_copy(&terminal, "see (src/日本.rs) now");
}

#[test]
fn the_wheel_does_not_freeze_a_pane_that_has_no_history() {
    let instance = Instance::default();
    instance.run("new -- sh -c 'echo ready; cat'");
    let terminal = open(&instance);
    terminal.mouse(64, terminal.find("ready"), false);
    chord(&terminal, "b");
    terminal.await_no_text(" inbox ");
    instance.run("send p1 later");
    terminal.await_text("later");
}
