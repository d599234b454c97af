//! Addresses and paths in a pane's text.

use rekindle_testkit::{Instance, Outer, until};

use super::{chord, open};

const CTRL_CLICK: u8 = 16;

fn address() -> String {
    format!("https://example.invalid/{}", "0123456789/".repeat(12))
}

/// The text is printed once the pane has the terminal's size.
fn showing(instance: &Instance, text: &str) -> Outer {
    let terminal = open(instance);
    instance.write("project/text", text);
    terminal.type_text("clear; cat text\r");
    terminal
}

#[test]
fn a_wrapped_address_is_one_link_and_opens_whole() {
    let mut instance = Instance::default();
    instance.write_program("bin/xdg-open", "#!/bin/sh\nprintf %s \"$1\" >~/opened");
    instance.set("DISPLAY", ":none");
    let terminal = showing(&instance, &format!("See {}.\nend\n", address()));
    let ((col, row), _) = (terminal.find("https://"), terminal.find("end"));
    let links = |row: u16| {
        let line = terminal.screen().lines[usize::from(row)].clone();
        Vec::from_iter(line.spans().filter_map(|span| span.link.map(str::to_owned)))
    };
    assert_eq!([row, row + 1, row + 2].map(links), [(); 3].map(|()| vec![address()]));

    terminal.click(CTRL_CLICK, (col, row + 1));
    until("the browser has it", || instance.read("home/opened") == Some(address()));
}

#[test]
fn with_no_browser_an_address_is_copied() {
    let instance = Instance::default();
    let terminal = showing(&instance, &format!("{}\nend\n", address()));
    terminal.find("end");
    terminal.click(CTRL_CLICK, terminal.find("https://"));
    until("it is copied", || terminal.clipboard() == Some(address()));
}

#[test]
fn a_double_click_copies_a_hash_that_wraps() {
    let (instance, hash) = (Instance::default(), "0123456789abcdef".repeat(8));
    let terminal = showing(&instance, &format!("sha512 {hash} file\n"));
    terminal.find("file");
    let (col, row) = terminal.find("sha512");
    (0..2).for_each(|_| terminal.click(0, (col, row + 1)));
    until("it is copied", || terminal.clipboard().as_ref() == Some(&hash));
}

#[test]
fn a_path_opens_at_its_line_by_mouse_and_by_key() {
    let mut instance = Instance::default();
    instance.write_program("bin/edit", "#!/bin/sh\necho \"$@\" >>~/edited");
    instance.set("EDITOR", "edit");
    instance.write("project/src/main.rs", "");
    let terminal = showing(&instance, "error at src/main.rs:42:7\n");
    let await_edits = |count| {
        let expected = "+42 ./src/main.rs\n".repeat(count);
        until("the editor has it", || instance.read("home/edited").as_ref() == Some(&expected));
        terminal.await_no_text("╭");
    };
    terminal.click(CTRL_CLICK, terminal.find("main.rs"));
    await_edits(1);

    chord(&terminal, "[?main\r");
    terminal.type_text("o");
    await_edits(2);
}

#[test]
fn a_wrapped_word_is_copied_whole_although_an_agent_has_the_mouse() {
    let (instance, hash) = (Instance::default(), "0123456789abcdef".repeat(8));
    let print = format!("printf '\\033[?1000hsha512 {hash} file'");
    instance.write_program("bin/bot", &format!("#!/bin/sh\necho ready; read _; {print}; cat"));
    instance.write("rekindle/config/agents/bot.toml", "[agent]\nkind = 'generic'");
    instance.run("new -- bot");
    let terminal = open(&instance);
    terminal.await_text("ready");
    terminal.type_text("\r");
    terminal.find("file");
    let (col, row) = terminal.find("sha512");
    (0..2).for_each(|_| terminal.click(0, (col + 9, row)));
    until("it is copied", || terminal.clipboard().as_ref() == Some(&hash));
}
