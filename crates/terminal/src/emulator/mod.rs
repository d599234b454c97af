//! The live screen. `rio-vt` does the emulation, and is named nowhere outside this module.

mod convert;
mod core;
mod corrected;
mod replies;
mod simple;

use self::core::Core;
use crate::filter::{Filter, Token};
use crate::kitty_notification::Pieces;
use crate::line::trim_blank_end;
use crate::{Cursor, Event, Line, Modes, Palette, Screen, Size, Snapshot, paint};

/// Written by the launcher once its agent has ended, so that it arrives after the agent's output.
/// It resets the modes and keeps the agent's last screen. CAN ends any unfinished sequence.
pub const AGENT_ENDED: &str = "\x18\x1b]7599;agent-ended\x07";

/// History is drained after this many bytes, which keeps the emulator's own share small.
const STEP: usize = 4096;
/// The step while marks are being heaped on one cell, each of which costs more than the last.
const SHORT_STEP: usize = 128;
/// How often one sequence may repeat a character: the widest row.
const MOST_REPEATS: u32 = 1000;
/// The longest title, link or colour command that the emulator is given.
const LONGEST_COMMAND: usize = 8192;
/// The links of rows that have scrolled away are freed after this many bytes of new ones.
const LINKS_BETWEEN_SWEEPS: usize = 2 << 20;
/// How many lines of text are reported as an ended agent's last words.
const LAST_LINES: usize = 3;

/// The modes that DECSTR resets, apart from the margins. The emulator lacks that sequence.
const SOFT_RESET: &[u8] = b"\x1b[4l\x1b[?1l\x1b[?7;25h\x1b>\x1b(B\x1b)B\x0f\x1b[m";
/// The modes that a killed program leaves behind and a soft reset does not touch.
const INPUT_RESET: &[u8] =
    b"\x1b[?1000;1004;1005;1006;2004;2026l\x1b[<99u\x1b[>4m\x1b[0 q\x1b]8;;\x07";

/// Receives the lines that scroll out of a terminal.
pub trait Scrollback {
    fn push(&mut self, line: &Line);
    /// The program has asked for its history to be erased.
    fn clear(&mut self);
    /// The number that the next line will have.
    fn end(&self) -> u64;
}

impl Scrollback for Vec<Line> {
    fn push(&mut self, line: &Line) {
        Vec::push(self, line.clone());
    }

    fn clear(&mut self) {
        Vec::clear(self);
    }

    fn end(&self) -> u64 {
        self.len() as u64
    }
}

pub struct Terminal<S> {
    filter: Filter,
    /// It is large, and each move of it would cost a keeper more stack.
    core: Box<Core>,
    scrollback: S,
    /// The main screen and its newest history, while the alternate screen covers them.
    covered: Vec<Line>,
    /// The alternate screen as it last was. Programs blank or leave it on their way out.
    last_alternate: Vec<Line>,
    /// The number of the line that the cursor returned to from there.
    returned_to: Option<u64>,
    notification: Pieces,
    /// The program wants to be told when the colours change.
    follows_scheme: bool,
    step: usize,
    link_bytes: usize,
}

impl<S: Scrollback> Terminal<S> {
    pub fn new(size: Size, scrollback: S) -> Self {
        Self {
            filter: Filter::default(),
            core: Core::boxed(size.clamped()),
            scrollback,
            covered: Vec::new(),
            last_alternate: Vec::new(),
            returned_to: None,
            notification: Pieces::default(),
            follows_scheme: false,
            step: STEP,
            link_bytes: 0,
        }
    }

    pub fn feed(&mut self, mut bytes: &[u8]) {
        let mut filter = std::mem::take(&mut self.filter);
        while let Some(step @ [_, ..]) = bytes.split_off(..self.step.min(bytes.len())) {
            filter.feed(step, &mut |token| match token {
                Token::Plain(bytes) => self.core.advance(bytes),
                Token::Control(sequence) => self.control(sequence),
                Token::Command(body, terminator) => self.command(body, terminator),
            });
            self.step = if self.core.trim_marks() { SHORT_STEP } else { STEP.min(2 * self.step) };
            self.core.drain_old(&mut self.scrollback);
        }
        self.filter = filter;
    }

    /// Shows `lines` at the cursor, as if a program had printed them.
    pub fn print<'a>(&mut self, lines: impl IntoIterator<Item = &'a Line>) {
        let mut open = false;
        for line in lines {
            let mut text = paint::ansi(line);
            open = line.wrapped;
            if !open {
                text.push_str("\r\n");
            }
            self.core.advance(text.as_bytes());
            self.core.drain_old(&mut self.scrollback);
        }
        if open {
            self.core.advance(b"\r\n");
        }
    }

    pub fn resize(&mut self, size: Size) {
        self.core.resize(size.clamped());
        self.core.drain_old(&mut self.scrollback);
    }

    /// The colours that a program is told of, unless it has set its own.
    pub fn set_palette(&mut self, palette: Palette) {
        let old = std::mem::replace(&mut self.core.palette, palette);
        if self.follows_scheme && old != self.core.palette {
            self.tell_scheme();
        }
    }

    /// The answers to queries since the last call, for the program's input.
    pub fn take_replies(&mut self) -> Vec<u8> {
        self.core.outbox().take_replies()
    }

    pub fn take_events(&mut self) -> Vec<Event> {
        self.core.outbox().take_events()
    }

    pub fn size(&self) -> Size {
        self.core.size()
    }

    pub fn modes(&self) -> Modes {
        self.core.modes()
    }

    pub fn screen(&self) -> Screen {
        self.core.screen()
    }

    /// The same screen, for a caller that asks at each change: only the rows that were written since
    /// the last call are read again.
    pub fn followed_screen(&mut self) -> &Screen {
        self.core.followed_screen()
    }

    /// The program is in the middle of a synchronized update, so the screen is half drawn.
    pub fn is_drawing(&self) -> bool {
        self.core.is_drawing()
    }

    pub fn scrollback(&mut self) -> &mut S {
        &mut self.scrollback
    }

    /// Takes the screen as it is now for a settled one.
    pub fn snapshot(&mut self) -> Snapshot {
        self.remember_alternate();
        let above =
            if self.core.is_alternate() { self.covered.clone() } else { self.core.recent() };
        Snapshot { scrollback_end: self.scrollback.end(), above, screen: self.screen() }
    }

    /// Gives back the memory that scrolling took.
    pub fn shrink(&mut self) {
        self.link_bytes = 0;
        self.core.shrink();
    }

    fn control(&mut self, sequence: &[u8]) {
        if let [_, b'[', b'?', modes @ .., verb @ (b'h' | b'l')] = sequence
            && modes.split(|&byte| byte == b';').any(|mode| mode == b"2031")
        {
            self.follows_scheme = *verb == b'h';
        }
        match sequence {
            b"\x1b[?996n" => self.tell_scheme(),
            b"\x1b[?2031$p" => {
                let state = if self.follows_scheme { 1 } else { 2 };
                self.core.outbox().reply(&format!("\x1b[?2031;{state}$y"));
            }
            b"\x1b[!p" => self.reset_softly(),
            b"\x1b[3J" if !self.core.is_alternate() => {
                self.core.drain_all(&mut self.scrollback);
                self.scrollback.clear();
            }
            b"\x1bc" => {
                self.follows_scheme = false;
                self.leave_alternate();
                self.core.drain_all(&mut self.scrollback);
                self.core.advance(sequence);
            }
            [_, b'[', b'?', modes @ .., b'h'] if switches_screen(modes) => {
                self.enter_alternate();
                self.core.advance(sequence);
            }
            [_, b'[', b'?', modes @ .., b'l'] if switches_screen(modes) => {
                self.leave_alternate();
                self.core.advance(sequence);
            }
            [_, b'[', count @ .., b'b'] => self.repeat(count),
            [.., b'J'] => {
                self.before_erase(sequence);
                self.core.advance(sequence);
            }
            _ => self.core.advance(sequence),
        }
    }

    /// The cursor stays where it is, and the saved one goes home.
    fn reset_softly(&mut self) {
        let Cursor { row, col, .. } = self.core.cursor();
        self.core.advance(SOFT_RESET);
        self.core.advance(format!("\x1b[?6l\x1b[r\x1b7\x1b[{};{}H", row + 1, col + 1).as_bytes());
    }

    fn repeat(&mut self, count: &[u8]) {
        let count = String::from_utf8_lossy(count).parse().unwrap_or(1).min(MOST_REPEATS);
        self.core.advance(format!("\x1b[{count}b").as_bytes());
        self.core.trim_marks();
        self.core.drain_old(&mut self.scrollback);
    }

    fn tell_scheme(&self) {
        let scheme = if self.core.palette.is_light() { 2 } else { 1 };
        self.core.outbox().reply(&format!("\x1b[?997;{scheme}n"));
    }

    fn before_erase(&mut self, sequence: &[u8]) {
        if let (b"\x1b[2J", _) | (b"\x1b[J" | b"\x1b[0J", 0) = (sequence, self.core.cursor().row) {
            self.remember_alternate();
        }
    }

    fn command(&mut self, command: &[u8], terminator: &str) {
        let command = String::from_utf8_lossy(command);
        match command.split_once(';').unwrap_or((&command, "")) {
            ("7501", "?") => self.core.outbox().reply(&format!("\x1b]7501;?{terminator}")),
            ("7599", "agent-ended") => self.agent_ended(),
            ("8", link) => {
                self.link_bytes += link.len();
                if self.link_bytes > LINKS_BETWEEN_SWEEPS {
                    self.shrink();
                }
                // The emulator would cut the address at its first semicolon.
                let (parameters, address) = link.split_once(';').unwrap_or_default();
                self.pass_on(
                    &format!("8;{parameters};{}", address.replace(';', "%3B")),
                    terminator,
                );
            }
            // The title and the palette.
            ("0" | "2" | "4" | "10" | "11" | "12" | "104" | "110" | "111" | "112", _) => {
                self.pass_on(&command, terminator);
            }
            (code, body) => {
                let event = if code == "99" {
                    self.notification.add(body)
                } else {
                    Event::from_command(code, body)
                };
                if let Some(event) = event {
                    self.core.outbox().raise(event);
                }
            }
        }
    }

    fn pass_on(&mut self, command: &str, terminator: &str) {
        if command.len() <= LONGEST_COMMAND {
            self.core.advance(format!("\x1b]{command}{terminator}").as_bytes());
        }
    }

    fn enter_alternate(&mut self) {
        if !self.core.is_alternate() {
            self.core.drain_old(&mut self.scrollback);
            self.covered = self.core.recent();
            self.covered.extend_from_slice(self.screen().used_lines());
            self.core.advance(b"\x1b[?1049h");
        }
    }

    fn leave_alternate(&mut self) {
        if self.core.is_alternate() {
            self.remember_alternate();
            self.covered = Vec::new();
            self.core.advance(b"\x1b[?1049l");
            self.returned_to = Some(self.screen_start() + u64::from(self.core.cursor().row));
        }
    }

    fn screen_start(&self) -> u64 {
        self.scrollback.end() + self.core.recent_rows() as u64
    }

    fn remember_alternate(&mut self) {
        if self.core.is_alternate() {
            let screen = self.screen();
            if !screen.used_lines().is_empty() {
                self.last_alternate = screen.used_lines().to_vec();
            }
        }
    }

    /// Puts the terminal back in order, with the agent's last screen on the main one, above
    /// whatever it printed on its way out.
    fn agent_ended(&mut self) {
        let last_words = last_words(printed(&self.screen(), self.core.is_alternate()));
        self.core.outbox().raise(Event::AgentEnded { last_words });
        self.follows_scheme = false;
        self.core.advance(INPUT_RESET);
        self.leave_alternate();
        self.core.advance(INPUT_RESET);
        self.reset_softly();
        // A title that says "working" would be taken for the next agent's.
        self.core.advance(b"\x1b]2;\x07");
        let screen = self.screen();
        let used = screen.used_lines();
        let returned_to =
            self.returned_to.take().and_then(|line| line.checked_sub(self.screen_start()));
        let (above, farewell) =
            used.split_at(returned_to.map_or(used.len(), |row| used.len().min(row as usize)));
        let below = if above.is_empty() {
            "\x1b[H".to_owned()
        } else {
            format!("\x1b[{}H\r\n", above.len())
        };
        self.core.advance(format!("{below}\x1b[J").as_bytes());
        let last_screen = std::mem::take(&mut self.last_alternate);
        self.print(last_screen.iter().chain(farewell));
    }
}

/// The emulator knows mode 1049 alone, so the older two are treated like it.
fn switches_screen(modes: &[u8]) -> bool {
    modes.split(|&byte| byte == b';').any(|mode| matches!(mode, b"47" | b"1047" | b"1049"))
}

/// The lines that end in what was printed last. A full-screen program keeps its cursor in a box,
/// so one at the left edge follows a message that it printed as it died.
fn printed(screen: &Screen, is_alternate: bool) -> &[Line] {
    match screen.cursor {
        _ if !is_alternate => &screen.lines,
        Cursor { col: 0, row, .. } => screen.lines.get(..row.into()).unwrap_or_default(),
        _ => &[],
    }
}

/// The last paragraph on the screen, as one line. A divider ends the search.
fn last_words(lines: &[Line]) -> String {
    let lines = crate::rewrap(trim_blank_end(lines).iter().cloned(), usize::MAX);
    let texts = lines.iter().rev().map(|line| line.text().trim());
    let mut words: Vec<_> = texts
        .take_while(|text| !text.is_empty() && !text.starts_with('─'))
        .take(LAST_LINES)
        .collect();
    words.reverse();
    words.join(" ")
}
