//! All by the mouse.

use rekindle_testkit::{Instance, until};

use super::{await_focus, await_layout, await_size, await_typed, open, recorder};

#[test]
fn it_makes_focuses_resizes_and_closes_panes() {
    let instance = Instance::default();
    let mut terminal = open(&instance);
    for (at, choice, expected) in
        [((50, 5), "Split right", "p1 | p2"), ((70, 5), "Split down", "p1 | (p2 / p3)")]
    {
        terminal.click(2, at);
        terminal.click(0, terminal.find(choice));
        await_layout(&instance, expected);
        terminal.await_no_text(choice);
    }
    await_size(&instance, "p3", 33, 10);
    terminal.click(0, (40, 5));
    await_focus(&instance, "p1");

    terminal.drag((66, 5), (56, 5));
    await_size(&instance, "p1", 24, 22);
    terminal.drag((80, 12), (80, 6));
    await_size(&instance, "p2", 43, 5);
    terminal.drag((31, 5), (19, 5));
    await_size(&instance, "p1", 28, 22);

    let (col, row) = terminal.find("1 sh  +");
    terminal.click(0, (col + 6, row));
    await_focus(&instance, "p4");
    terminal.click(2, terminal.find("2 sh"));
    terminal.click(0, terminal.find("Close the tab"));
    await_layout(&instance, "p1 | (p2 / p3)");
    terminal.click(0, (5, 2));
    await_focus(&instance, "p2");
    terminal.click(0, terminal.find("≡ ─"));
    terminal.click(0, terminal.find("Detach"));
    assert_eq!(terminal.await_exit(), Some(0));
}

#[test]
fn a_program_that_asks_gets_it_at_its_own_coordinates_but_not_the_click_that_focuses_it() {
    let instance = Instance::default();
    recorder(&instance, "a", r"\033[?1002;1006h");
    instance.run("new --split right --focus");
    let terminal = open(&instance);
    let (col, row) = terminal.find("a is ready");
    terminal.click(0, (col, row));
    await_focus(&instance, "p1");
    terminal.drag((col + 2, row + 1), (99, row + 3));
    terminal.mouse(64, (col, row), false);
    await_typed(&instance, "a", "\x1b[<0;3;2M\x1b[<32;34;4M\x1b[<0;34;4m\x1b[<64;1;1M");

    let with_shift = 4;
    terminal.mouse(with_shift, (col + 2, row), false);
    terminal.mouse(32 + with_shift, (col + 3, row), false);
    terminal.mouse(with_shift, (col + 3, row), true);
    until("it is selected instead", || terminal.clipboard().as_deref() == Some("is"));
}

#[test]
fn the_wheel_is_arrows_for_a_full_screen_program_that_has_not_asked() {
    let instance = Instance::default();
    recorder(&instance, "a", r"\033[?1049;1h");
    let terminal = open(&instance);
    terminal.mouse(65, terminal.find("a is ready"), false);
    await_typed(&instance, "a", &"\x1bOB".repeat(3));
}
