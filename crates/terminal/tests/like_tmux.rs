//! Random runs of ordinary control sequences leave the same screen as they do in a real tmux.
//! `SEED` and `RUNS` choose others.
//!
//! Where tmux departs from xterm, the runs keep away, and `like_xterm.rs` has the right result.
#![allow(clippy::unwrap_used)]

use std::process::Command;
use std::{env, fs};

use fastrand::Rng;
use rekindle_terminal::{Line, Size, Style, Terminal};

const COLS: u16 = 20;
const ROWS: u16 = 8;
const STEPS: usize = 40;

/// Plays each run, waits for the answer to a question, and then saves the cursor and the screen.
const PLAYER: &str = r#"stty raw -echo
for run in *.run; do
    printf '\033[?1049l\033c'; cat "$run"; printf '\033[5n'; head -c 4 >/dev/null
    tmux display -p '#{cursor_y} #{cursor_x}' \; capture-pane -ep >"$run.shown"
done
tmux wait-for -S played"#;

fn terminal(rows: u16) -> Terminal<Vec<Line>> {
    Terminal::new(Size { cols: COLS, rows }, Vec::new())
}

struct Run {
    random: Rng,
    output: String,
    ours: Terminal<Vec<Line>>,
    margins: (u16, u16),
    /// tmux leaves halves of wide characters behind, so a run either has those or edits within rows.
    has_wide_text: bool,
}

impl Run {
    fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let has_wide_text = random.u8(..4) == 0;
        let (output, ours, margins) = (String::new(), terminal(ROWS), (0, ROWS - 1));
        let mut run = Self { random, output, ours, margins, has_wide_text };
        (0..STEPS).for_each(|_| run.step());
        run
    }

    fn write(&mut self, text: &str) {
        self.output.push_str(text);
        self.ours.feed(text.as_bytes());
        // A keeper reads only the rows that the emulator has marked as changed.
        assert_eq!(&self.ours.screen(), self.ours.followed_screen(), "{:?}", self.output);
    }

    fn one_of(&mut self, choices: &str) -> String {
        self.random.choice(Vec::from_iter(choices.split(' '))).unwrap().to_owned()
    }

    /// `CSI count verb`, with a count that may be missing, zero or too large.
    fn counted(&mut self, verbs: &str) -> String {
        format!("\x1b[{}{}", self.one_of(" 0 1 2 3 5 7 12 30"), self.one_of(verbs))
    }

    fn place(&mut self) -> String {
        format!("\x1b[{};{}H", self.random.u16(..ROWS + 2), self.random.u16(..COLS + 2))
    }

    fn step(&mut self) {
        let cursor = self.ours.screen().cursor;
        let is_within_margins = (self.margins.0..=self.margins.1).contains(&cursor.row);
        let text = match self.random.u8(..20) {
            0..6 => return self.text(),
            6 => self.one_of("\r \n \r\n \t \x1bD \x1bE \x1bM \x0b"),
            // tmux backs up into a wrapped row above.
            7 if cursor.col > 0 => "\x08".to_owned(),
            8 => self.place(),
            9 | 10 => self.counted("A B C D E F G ` d Z"),
            11 => self.counted("S T"),
            12 if !self.has_wide_text => self.counted("P X"),
            // tmux erases too little when more is inserted than is moved.
            13 if !self.has_wide_text => {
                format!("\x1b[{}@", self.random.u16(..=(COLS - cursor.col) / 2))
            }
            14 if !self.has_wide_text => format!("\x1b[{}", self.one_of("K 0K 1K 2K J 1J 2J")),
            // tmux leaves the cursor in its column, and acts outside the margins too.
            15 if is_within_margins => format!("\r{}", self.counted("L M")),
            16 => format!(
                "\x1b[{}m",
                self.one_of(" 0 1 2 3 4 7 9 22 24 27 31 39 42 49 93 38;5;200 48;2;1;2;3")
            ),
            17 => return self.set_margins(),
            18 => self.one_of("\x1b[?6h \x1b[?6l \x1bH \x1b[g \x1b(0 \x1b(B"),
            19 => self.excursion(),
            _ => return,
        };
        self.write(&text);
    }

    fn text(&mut self) {
        let mut text = self.one_of("a bc quick 0123456789 lazy-dogs-jump-over-foxes");
        if self.has_wide_text {
            text = format!("\r\x1b[2K{text}{}\r\n\x1b[2K", self.one_of("日本語 한 é"));
        }
        let mode = if self.has_wide_text { String::new() } else { self.one_of("    \x1b[?7l") };
        self.write(&format!("{mode}{text}\x1b[?7h"));
        // With a full row, tmux has its cursor past the last column, where xterm has it in that.
        if self.ours.screen().cursor.col == COLS - 1 {
            let away = self.one_of("\r \r\n \x1b[3G");
            self.write(&away);
        }
    }

    /// tmux then goes to the screen's corner also in origin mode, so a move follows.
    fn set_margins(&mut self) {
        let top = self.random.u16(..ROWS - 1);
        self.margins = (top, self.random.u16(top + 1..ROWS));
        let place = self.place();
        self.write(&format!("\x1b[{};{}r{place}", top + 1, self.margins.1 + 1));
    }

    /// Saves the cursor, or the screen too, changes things, and comes back.
    fn excursion(&mut self) -> String {
        let ways = [("\x1b7", "\x1b8"), ("\x1b[s", "\x1b[u"), ("\x1b[?1049h", "\x1b[?1049l")];
        let (leave, come_back) = self.random.choice(ways).unwrap();
        let mark = if self.has_wide_text { "" } else { "*" };
        format!("{leave}{}\x1b[35m{mark}{come_back}", self.place())
    }
}

/// Each cell that is not blank.
fn cells(lines: &[Line]) -> Vec<Vec<(usize, String, Style)>> {
    let row = |line: &Line| {
        let style = |column| line.cut(column..column + 1).next().unwrap().style;
        let used = line.cells().filter(|cell| cell.1 != " ");
        used.map(|(column, text)| (column, text.to_owned(), style(column))).collect()
    };
    lines.iter().take(ROWS.into()).map(row).collect()
}

#[test]
fn random_output_leaves_the_same_screen_as_in_tmux() {
    let number = |name, usual| env::var(name).map_or(usual, |it| it.parse().unwrap());
    let (first, folder) = (number("SEED", 0), tempfile::tempdir().unwrap());
    let runs =
        Vec::from_iter((first..first + number("RUNS", 400)).map(|seed| (seed, Run::new(seed))));
    for (seed, run) in &runs {
        fs::write(folder.path().join(format!("{seed}.run")), &run.output).unwrap();
    }
    let size = format!("-x {COLS} -y {ROWS}");
    let played = Command::new("tmux")
        .args(format!("-u -S socket -f /dev/null set -g status off ; new -d {size}").split(' '))
        .args([PLAYER, ";", "wait-for", "played"])
        .current_dir(&folder)
        .envs([("SHELL", "/bin/sh"), ("LC_ALL", "C.UTF-8")])
        .env_remove("TMUX")
        .status();
    assert!(played.unwrap().success());

    for (seed, Run { output, ours, .. }) in runs {
        let shown = fs::read_to_string(folder.path().join(format!("{seed}.run.shown"))).unwrap();
        let (cursor, rows) = shown.split_once('\n').unwrap();
        let mut theirs = terminal(ROWS + 1);
        theirs.feed(format!("\x1b)0{}", rows.replace('\n', "\r\n")).as_bytes());
        let (ours, theirs) = (ours.screen(), theirs.screen());
        let texts = |lines: &[Line]| Vec::from_iter(lines.iter().map(|it| it.text().to_owned()));
        assert!(
            cells(&ours.lines) == cells(&theirs.lines)
                && format!("{} {}", ours.cursor.row, ours.cursor.col) == cursor,
            "seed {seed}: {output:?}\nours {:?} {:#?}\ntmux {cursor} {:#?}",
            ours.cursor,
            texts(&ours.lines),
            texts(&theirs.lines)
        );
    }
}
