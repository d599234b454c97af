//! The cases in which the emulator's library or tmux departs from xterm.

use rekindle_terminal::{Line, Size, Terminal};

/// A name, the output, and the screen that xterm shows for it, with `|` between the rows.
const CASES: &[(&str, &str, &str)] = &[
    ("setting origin mode goes home", "\n\n\x1b[?6hx", "x"),
    ("so does resetting it", "\x1b[2;3r\x1b[?6h\x1b[?6lx", "x"),
    ("home is then the top margin", "\x1b[?6h\x1b[2;3rx\x1b[9;2Hy", "|x| y"),
    ("relative moves ignore the origin", "\x1b[2;4r\x1b[?6h\x1b[3Gx\x1b[By", "|  x|   y"),
    ("origin mode is saved with the cursor", "\x1b[2;4r\x1b[?6h\x1b7\x1b[?6l\x1b8\x1b[Hx", "|x"),
    ("and so is the character set in use", "\x1b)0\x1b7\x0eq\x1b8\nq", "─|q"),
    ("a margin stops the cursor", "\x1b[2;3r\x1b[3H\x1b[9Ax\x1b[9By", "|x| y"),
    ("also from outside", "\x1b[2;3r\x1b[9Bx\x1b[4H\x1b[9Ay", "|y|x"),
    ("margins below the screen are ignored", "a\x1b[7;9rb", "ab"),
    ("a large deletion spares the left", "abcdef\x1b[3G\x1b[9P", "ab"),
    ("a large insertion erases the rest", "abcdefgh\x1b[3G\x1b[7@", "ab       c"),
    ("inserting a line returns the cursor", "abc\x1b[Lx", "x|abc"),
    ("deleting one does too", "abc\r\ndef\x1b[A\x1b[Mx", "xef"),
    ("neither acts outside the margins", "\x1b[2;3rabc\x1b[L\x1b[Mx", "abcx"),
    ("a tab does not leave a full row", "0123456789\t\rx", "x123456789"),
    ("a line feed cancels the wrap", "0123456789\nx", "0123456789|         x"),
    ("so does a reverse one", "\n0123456789\x1bMx", "         x|0123456789"),
    ("and a deletion", "0123456789\x1b[Px", "012345678x"),
    ("backspace counts from the last column", "0123456789\x08x", "01234567x9"),
    ("and stops at the first", "0123456789a\x08\x08x", "0123456789|x"),
    ("a back tab with no stop goes to the edge", "\x1b[3gabc\x1b[Zx", "xbc"),
    ("new line mode returns the cursor", "\x1b[20ha\nb", "a|b"),
    ("insert mode moves the rest", "abc\r\x1b[4hxy", "xyabc"),
    ("mode 1048 saves the cursor", "a\x1b[?1048h\r\nb\x1b[?1048lc", "ac|b"),
    ("erasing upwards reaches the first row", "one\r\ntwo\x1b[1Jx", "|   x"),
    ("a soft reset ends origin mode in place", "\x1b[2;3r\x1b[?6ha\x1b[!pb\x1b[Hc", "c|ab"),
    ("the alignment test goes home", "\x1b[2;3r\x1b[3;3H\x1b#8\x1b[Jx", "x"),
];

fn terminal(output: &str) -> Terminal<Vec<Line>> {
    let mut terminal = Terminal::new(Size { cols: 10, rows: 4 }, Vec::new());
    terminal.feed(output.as_bytes());
    terminal
}

#[test]
fn each_case_leaves_the_screen_that_xterm_shows() {
    for &(name, output, expected) in CASES {
        let screen = terminal(output).screen();
        let rows = Vec::from_iter(screen.used_lines().iter().map(|line| line.text().trim_end()));
        assert_eq!(rows.join("|"), expected, "{name}");
    }
}

#[test]
fn the_cursor_is_reported_from_the_origin() {
    let replies = terminal("\x1b[2;4r\x1b[?6h\x1b[5n\n\x1b[6n\x1b[?6$p").take_replies();
    assert_eq!(String::from_utf8_lossy(&replies), "\x1b[0n\x1b[2;1R\x1b[?6;1$y");
}
