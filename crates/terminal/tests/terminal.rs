use base64::Engine;
use proptest::prelude::*;
use rekindle_terminal::*;
use rekindle_terminal::{Mirror, paint};

fn terminal(cols: u16, rows: u16, output: &str) -> Terminal<Vec<Line>> {
    let mut terminal = Terminal::new(Size { cols, rows }, Vec::new());
    terminal.feed(output.as_bytes());
    terminal
}

fn texts<'a>(lines: impl IntoIterator<Item = &'a Line>) -> Vec<&'a str> {
    lines.into_iter().map(Line::text).collect()
}

fn everything(terminal: &mut Terminal<Vec<Line>>) -> Vec<Line> {
    let snapshot = terminal.snapshot();
    let mut lines = terminal.scrollback().clone();
    lines.extend(snapshot.lines_after(snapshot.scrollback_end).cloned());
    lines
}

fn replies(query: &str) -> String {
    String::from_utf8_lossy(&terminal(80, 24, query).take_replies()).into_owned()
}

#[test]
fn keeps_colours_attributes_and_links() {
    let output =
        "\x1b[1;31ma\x1b[0;4:3;48;2;1;2;3mb\x1b[m\x1b]8;;https://a.example/x;y\x07c\x1b]8;;\x07";
    assert_eq!(
        paint::ansi(&terminal(20, 2, output).screen().lines[0]),
        "\x1b[0;1;31ma\x1b[0;4:3;48;2;1;2;3mb\x1b[0m\x1b]8;;https://a.example/x%3By\x1b\\c\x1b]8;;\x1b\\"
    );
}

#[test]
fn knows_the_width_of_wide_and_combined_characters() {
    let screen = terminal(20, 2, "日本e\u{301}👩\u{200d}🚀!").screen();
    let spans: Vec<_> = screen.lines[0].spans().map(|span| (span.text, span.width())).collect();
    assert_eq!(spans, [("日本", 4), ("e\u{301}", 1), ("👩\u{200d}🚀", 2), ("!", 1)]);
    assert_eq!(screen.cursor.col, 8);
}

#[test]
fn scrolls_only_inside_a_region() {
    let screen = terminal(10, 4, "top\x1b[4Hbottom\x1b[2;3r\x1b[2Ha\r\nb\r\nc").screen();
    assert_eq!(texts(&screen.lines), ["top", "b", "c", "bottom"]);
}

#[test]
fn every_way_to_the_alternate_screen_keeps_the_main_one() {
    for mode in ["47", "1047", "1049", "1000;1049"] {
        let mut terminal = terminal(10, 3, &format!("shell\r\n\x1b[?{mode}h\x1b[Heditor"));
        assert_eq!(texts(terminal.screen().used_lines()), ["editor"]);
        assert_eq!(texts(&everything(&mut terminal)), ["shell", "editor"]);
        terminal.feed(format!("\x1b[?{mode}l").as_bytes());
        assert_eq!(texts(&everything(&mut terminal)), ["shell"]);
    }
}

#[test]
fn tracks_input_modes_and_synchronized_updates() {
    let mut terminal = terminal(10, 3, "\x1b[?2004;1004;1003;1006h\x1b[>5u\x1b[>4;2m\x1b[?2026h");
    let switches =
        Switches::BRACKETED_PASTE | Switches::FOCUS | Switches::MOUSE_MOTION | Switches::MOUSE_SGR;
    assert_eq!(terminal.modes(), Modes { switches, kitty_keys: 5, other_keys: 2 });
    assert!(terminal.is_drawing());
    terminal.feed(b"\x1b[?2026l");
    assert!(!terminal.is_drawing());
}

#[test]
fn answers_the_queries_that_agents_send_in_order() {
    assert_eq!(replies("\x1b]7501;?\x07\x1b[c"), "\x1b]7501;?\x07\x1b[?62;22;52c");
    assert_eq!(replies("ab\x1b[6n\x1b]7501;?\x1b\\"), "\x1b[1;3R\x1b]7501;?\x1b\\");
    assert_eq!(
        replies("\x1b[>7u\x1b[?u\x1b[?2026$p\x1b[16t"),
        "\x1b[?7u\x1b[?2026;2$y\x1b[6;16;8t"
    );
    assert_eq!(
        replies("\x1b]11;?\x07\x1b]10;?\x07"),
        "\x1b]11;rgb:0000/0000/0000\x07\x1b]10;rgb:e5e5/e5e5/e5e5\x07"
    );
    assert!(replies("\x1b[>0q").starts_with("\x1bP>|Rekindle "));
    assert_eq!(replies("\x1b_Gi=31,s=1,v=1,a=q,t=d,f=24;AAAA\x1b\\\x1b[?1;1S\x1b]52;c;?\x07"), "");
}

#[test]
fn output_cannot_read_or_delete_a_file() {
    let file = tempfile::Builder::new().prefix("tty-graphics-protocol").tempfile().unwrap();
    std::fs::write(&file, [0; 3]).unwrap();
    let path = base64::engine::general_purpose::STANDARD.encode(file.path().to_str().unwrap());
    for start in ["\x1b_", "\x1b\n_", "\x1b\x7f_", "\x1b]0;\x1b_", "\x1b[1\x1b_", "\u{9f}"] {
        let mut terminal = terminal(80, 24, "");
        for byte in format!("{start}Gi=1,a=T,t=t,f=24,s=1,v=1;{path}\x1b\\").bytes() {
            terminal.feed(&[byte]);
        }
        assert_eq!(terminal.take_replies(), b"", "{start:?}");
        assert!(file.path().exists(), "{start:?}");
    }
}

#[test]
fn reports_bells_notifications_and_copies_but_not_progress() {
    let output =
        "\x07\x1b]9;built\x07\x1b]9;4;3\x07\x1b]777;notify;CI;green\x1b\\\x1b]52;c;aGk=\x07";
    let notification =
        |title: &str, body: &str| Event::Notification { title: title.into(), body: body.into() };
    assert_eq!(
        terminal(80, 24, output).take_events(),
        [
            Event::Bell,
            notification("", "built"),
            notification("CI", "green"),
            Event::Copy("aGk=".into())
        ]
    );
}

#[test]
fn history_loses_no_line_across_shrinking_and_a_reset() {
    let numbers =
        |range: std::ops::Range<u32>| range.map(|n| format!("{n}\r\n")).collect::<String>();
    let mut terminal = terminal(10, 5, &numbers(0..9000));
    terminal.shrink();
    terminal.feed(numbers(9000..9500).as_bytes());
    let expected: Vec<_> = (0..9500).map(|n| n.to_string()).collect();
    assert_eq!(texts(&everything(&mut terminal)), expected);
    terminal.feed(b"\x1bc");
    assert_eq!(texts(&everything(&mut terminal)), expected[..9496]);
}

#[test]
fn a_program_can_clear_its_history() {
    let mut terminal = terminal(10, 2, &"old\r\n".repeat(200));
    terminal.feed(b"\x1b[H\x1b[2J\x1b[3Jnew");
    assert_eq!(texts(&everything(&mut terminal)), ["new"]);
}

#[test]
fn history_is_rewrapped_for_the_viewer() {
    let lines = everything(&mut terminal(5, 2, "abcd 日本語 efg\r\n\r\nh"));
    assert_eq!(texts(&rewrap(lines.clone(), 80)), ["abcd 日本語 efg", "", "h"]);
    assert_eq!(texts(&rewrap(lines, 8)), ["abcd 日", "本語 efg", "", "h"]);
}

#[test]
fn an_ended_agent_leaves_its_last_screen_and_no_modes() {
    let drawing = "\x1b[>7u\x1b[?1049;1003;2004h\x1b[>7u\x1b[?25l\x1b[2;3r\x1b[31mchat";
    for ending in ["\x1b]0;half a title", "\x1b[H\x1b[J\x1b[?1049l"] {
        let mut terminal = terminal(20, 5, &format!("{drawing}{ending}{AGENT_ENDED}after"));
        assert_eq!(texts(&everything(&mut terminal)), ["chat", "after"]);
        assert_eq!(terminal.modes(), Modes::default());
        assert!(terminal.screen().cursor.visible);
        assert_eq!(paint::ansi(&terminal.screen().lines[1]), "after");
    }
}

#[test]
fn an_agents_farewell_stays_below_its_last_screen() {
    let mut terminal = terminal(
        20,
        5,
        &format!("before\r\n\x1b[?1049h\x1b[Hchat\x1b[?1049lpanic!\r\n{AGENT_ENDED}"),
    );
    assert_eq!(texts(&everything(&mut terminal)), ["before", "chat", "panic!"]);
}

#[test]
fn last_words_are_the_final_paragraph() {
    let output = format!("earlier\r\n\r\nError:\r\nno such conversation\r\n{AGENT_ENDED}");
    assert_eq!(
        terminal(12, 8, &output).take_events(),
        [Event::AgentEnded { last_words: "Error: no such conversation".into() }]
    );
}

const PIECES: &[&str] = &[
    "word ",
    "日本",
    "e\u{301}",
    "\r\n",
    "\t",
    "\x1b[1;32m",
    "\x1b[44m",
    "\x1b[m",
    "\x1b[K",
    "\x1b[2J", //
    "\x1b[3;7H",
    "\x1b[2;4r",
    "\x1b[L",
    "\x1bM",
    "\x1b[?1049h",
    "\x1b[?1049l",
    "\x1b[?1002h",
    "\x1b[?1003h",
    "\x1b[?2004h",
    "\x1b[>1u",
    "\x1b[?25l",
    "\x1b[5 q",
    "\x1b]8;;file:///a\x07",
    "\x1b]8;;\x07",
    "\x1b]2;t\x07",
];

proptest! {
    #[test]
    fn a_viewer_sees_the_screen_wherever_it_joined(
        before in prop::collection::vec(prop::sample::select(PIECES), 0..30),
        after in prop::collection::vec(prop::sample::select(PIECES), 1..30),
    ) {
        let mut pane = terminal(12, 5, &before.concat());
        let mut outer = terminal(12, 5, Mirror::ENTER);
        let (mut mirror, mut viewed) = (Mirror::default(), Screen::default());
        for piece in after {
            pane.feed(piece.as_bytes());
            let frame = pane.followed_screen().frame_since(&viewed);
            viewed.apply(frame.clone());
            outer.feed(mirror.show(frame).as_bytes());
        }
        prop_assert_eq!(viewed, pane.screen());

        let looks = |screen: Screen| {
            let rows: Vec<_> = screen.lines.iter().map(|line| paint::ansi(line).trim_end().to_owned()).collect();
            let viewers_own = Switches::ALTERNATE_SCREEN | Switches::FOCUS | Switches::WHEEL_AS_ARROWS;
            (rows, screen.cursor, screen.modes.switches - viewers_own, screen.modes.kitty_keys)
        };
        prop_assert_eq!(looks(outer.screen()), looks(pane.screen()));
        outer.feed(Mirror::LEAVE.as_bytes());
        prop_assert_eq!(outer.modes(), Modes::default());
    }
}

#[test]
fn marks_with_no_end_are_cut_and_repeats_are_bounded() {
    let heaped = format!("e{}\x1b[65535bx\r\ny\x1b[3b", "\u{301}".repeat(3000));
    let screen = terminal(12, 3, &heaped).screen();
    assert_eq!(texts(screen.used_lines()), [&format!("e{}x", "\u{301}".repeat(32)), "yyyy"]);
}

#[test]
fn a_frame_may_put_its_cursor_anywhere() {
    let mut frame = Frame::from(terminal(12, 3, "").screen());
    (frame.cursor.row, frame.cursor.col) = (u16::MAX, u16::MAX);
    assert!(Mirror::default().show(frame).contains("\x1b[65535;65535H"));
}

/// Characters, and what a terminal with other ideas of their width might as well have been sent.
const DISPUTED: [(&str, &str); 6] = [
    ("👍", "·"),
    ("●", "日"),
    ("✓", ""),
    ("👩\u{200d}🚀", "👩🚀"),
    ("❤\u{fe0f}", "❤"),
    ("──", "日日"),
];

proptest! {
    #[test]
    fn a_dispute_about_a_width_stays_within_that_character(
        rows in prop::collection::vec(prop::collection::vec(0..DISPUTED.len() + 3, 0..8), 1..6),
    ) {
        let piece = |&index: &usize| DISPUTED.get(index).map_or(["a", "bc", " "][index % 3], |it| it.0);
        let (mut mirror, mut outer) = (Mirror::default(), terminal(24, 1, Mirror::ENTER));
        for row in rows {
            let row = format!("{}\x1b[20G|end", String::from_iter(row.iter().map(piece)));
            let pane = terminal(24, 1, &row).screen();
            let sent = mirror.show(pane.clone().into());
            outer.feed(DISPUTED.iter().fold(sent, |sent, it| sent.replace(it.0, it.1)).as_bytes());

            let letters = |screen: &Screen| {
                let cells = screen.lines[0].cells().filter(|it| it.1.is_ascii() && it.1 != " ");
                Vec::from_iter(cells.map(|(column, text)| (column, text.to_owned())))
            };
            prop_assert_eq!(letters(&outer.screen()), letters(&pane));
            for (column, _) in pane.lines[0].cells().filter(|cell| cell.1 == " ") {
                let line = &outer.screen().lines[0];
                prop_assert!(line.cells().any(|cell| cell == (column, " ")), "{:?}", line.text());
            }
        }
    }
}

#[test]
fn no_direction_control_reaches_the_viewer() {
    // Without mode 2027, the emulator keeps them in its cells.
    let output = "\x1b[?2027l\x1b]2;a\u{202e}b\x07c\u{202e}d\u{2067}\x1b]8;;x:\u{202e}\x07e";
    let screen = terminal(20, 1, output).screen();
    assert_eq!(paint::plain(&screen.lines[0]), "cde");
    let sent = Mirror::default().show(screen.into());
    assert!(sent.contains("\x1b]2;ab\x07") && !sent.contains(is_direction_control), "{sent:?}");
}
