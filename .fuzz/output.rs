//! A program's output, with resizes, through to what a viewer and the screen rules make of it.
#![no_main]

use rekindle_agents::Catalog;
use rekindle_terminal::{Mirror, Screen, Size, Terminal, paint, rewrap};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let mut terminal = Terminal::new(Size { cols: 20, rows: 6 }, Vec::new());
    let (mut mirror, mut viewed) = (Mirror::default(), Screen::default());
    for piece in data.split(|&byte| byte == 0xfe) {
        if let [0xfd, cols, rows, ..] = *piece {
            terminal.resize(Size { cols: u16::from(cols % 40), rows: u16::from(rows % 12) });
            if cols > 127 {
                terminal.shrink();
            }
        }
        terminal.feed(piece);
        let screen = terminal.screen();
        viewed.apply(terminal.followed_screen().frame_since(&viewed));
        assert_eq!(viewed, screen);
        mirror.show(screen.into());
    }
    for agent in Catalog::default().all() {
        agent.sight(&viewed, &viewed.lines);
        agent.input_box(&viewed);
    }
    let snapshot = terminal.snapshot();
    for line in rewrap(snapshot.lines_after(0).cloned(), 7) {
        assert!(!paint::plain(&line).contains(char::is_control));
    }
});
