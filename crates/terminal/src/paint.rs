//! Turns lines and frames back into escape sequences, for a real terminal.

use std::fmt::Write;

use crate::{Attributes, Color, Frame, Line, Modes, Screen, Shape, Size, Span, Style, Switches};

/// A line's text alone.
pub fn plain(line: &Line) -> String {
    line.text().trim_end().to_owned()
}

/// A line with its colours and links. It leaves the terminal's pen as it found it: plain.
pub fn ansi(line: &Line) -> String {
    let mut out = String::new();
    let mut pen = Pen::default();
    for span in line.spans() {
        pen.write(span, &mut out);
    }
    pen.lift(&mut out);
    out
}

/// Keeps a real terminal looking, and reporting keys, like a pane.
pub struct Mirror {
    screen: Screen,
    viewport: Size,
}

impl Mirror {
    /// Takes over a terminal: the alternate screen, no wrapping, and the title saved. It reports
    /// its focus whether the pane has asked for that or not.
    pub const ENTER: &str = "\x1b[?1049h\x1b[?7l\x1b[?1007l\x1b[?1004h\x1b[22;2t\x1b[H\x1b[2J";

    pub fn new(viewport: Size) -> Self {
        Self { screen: Screen::default(), viewport }
    }

    pub fn screen(&self) -> &Screen {
        &self.screen
    }

    /// Undoes [`Self::ENTER`] and every mode that was mirrored.
    pub fn leave(&self) -> String {
        let mut out = String::new();
        switch_modes(self.screen.modes, Modes::default(), &mut out);
        out + "\x1b[?1004l\x1b[m\x1b[0 q\x1b[?25h\x1b[?7h\x1b[23;2t\x1b[?1049l"
    }

    /// Draws everything again, for a terminal whose size has changed.
    pub fn resize(&mut self, viewport: Size) -> String {
        self.viewport = viewport;
        let mut out = String::from("\x1b[2J");
        for (row, line) in (0..).zip(&self.screen.lines) {
            self.draw_row(row, line, &mut out);
        }
        self.place_cursor(&mut out);
        out
    }

    pub fn show(&mut self, frame: Frame) -> String {
        let mut out = String::new();
        let many_rows = frame.changed.len() > 1;
        if many_rows {
            out.push_str("\x1b[?2026h\x1b[?25l");
        }
        if frame.size.rows < self.screen.size.rows.min(self.viewport.rows) {
            _ = write!(out, "\x1b[{}H\x1b[J", frame.size.rows + 1);
        }
        for (row, line) in &frame.changed {
            self.draw_row(*row, line, &mut out);
        }
        switch_modes(self.screen.modes, frame.modes, &mut out);
        if frame.title != self.screen.title {
            _ = write!(out, "\x1b]2;{}\x07", frame.title);
        }
        if frame.cursor.shape != self.screen.cursor.shape {
            _ = write!(out, "\x1b[{} q", frame.cursor.shape);
        }
        self.screen.apply(frame);
        self.place_cursor(&mut out);
        if many_rows {
            out.push_str("\x1b[?2026l");
        }
        out
    }

    fn draw_row(&self, row: u16, line: &Line, out: &mut String) {
        if row >= self.viewport.rows {
            return;
        }
        _ = write!(out, "\x1b[{}H", row + 1);
        let columns = usize::from(self.viewport.cols);
        let (mut pen, mut column) = (Pen::default(), 0);
        for span in line.spans() {
            let (shown, cut) = span.split_at_column(columns - column);
            pen.write(shown, out);
            if !shown.text.is_empty() {
                column += shown.width();
            }
            if !cut.text.is_empty() {
                break;
            }
            // Terminals disagree about the width of emoji. This keeps the error to one cell.
            if span.shape != Shape::Narrow && column < columns {
                _ = write!(out, "\x1b[{}G", column + 1);
            }
        }
        pen.lift(out);
        if column < columns {
            out.push_str("\x1b[K");
        }
    }

    fn place_cursor(&self, out: &mut String) {
        let cursor = self.screen.cursor;
        let shown =
            cursor.visible && cursor.row < self.viewport.rows && cursor.col < self.viewport.cols;
        _ = write!(
            out,
            "\x1b[{};{}H\x1b[?25{}",
            cursor.row + 1,
            cursor.col + 1,
            if shown { 'h' } else { 'l' }
        );
    }
}

fn switch_modes(from: Modes, to: Modes, out: &mut String) {
    const PRIVATE_MODES: [(Switches, u16); 9] = [
        (Switches::APPLICATION_CURSOR, 1),
        (Switches::MOUSE_PRESS, 9),
        (Switches::MOUSE_CLICK, 1000),
        (Switches::MOUSE_DRAG, 1002),
        (Switches::MOUSE_MOTION, 1003),
        (Switches::MOUSE_UTF8, 1005),
        (Switches::MOUSE_SGR, 1006),
        (Switches::WHEEL_AS_ARROWS, 1007),
        (Switches::BRACKETED_PASTE, 2004),
    ];
    // Off before on, because turning off one mouse mode turns off all of them.
    let (off, on) = (from.switches - to.switches, to.switches - from.switches);
    for (changed, verb, keypad) in [(off, 'l', "\x1b>"), (on, 'h', "\x1b=")] {
        for (_, number) in PRIVATE_MODES.iter().filter(|(switch, _)| changed.contains(*switch)) {
            _ = write!(out, "\x1b[?{number}{verb}");
        }
        if changed.contains(Switches::APPLICATION_KEYPAD) {
            out.push_str(keypad);
        }
    }
    if from.kitty_keys != to.kitty_keys {
        _ = write!(out, "\x1b[={};1u", to.kitty_keys);
    }
    if from.other_keys != to.other_keys {
        _ = write!(out, "\x1b[>4;{}m", to.other_keys);
    }
}

#[derive(Default)]
struct Pen<'a> {
    style: Style,
    link: Option<&'a str>,
}

impl<'a> Pen<'a> {
    fn write(&mut self, span: Span<'a>, out: &mut String) {
        if span.style != self.style {
            write_style(span.style, out);
        }
        if span.link != self.link {
            _ = write!(out, "\x1b]8;;{}\x1b\\", span.link.unwrap_or_default());
        }
        (self.style, self.link) = (span.style, span.link);
        out.push_str(span.text);
    }

    fn lift(mut self, out: &mut String) {
        self.write(
            Span { text: "", shape: Shape::Narrow, style: Style::default(), link: None },
            out,
        );
    }
}

fn write_style(style: Style, out: &mut String) {
    const CODES: [(Attributes, &str); 12] = [
        (Attributes::BOLD, ";1"),
        (Attributes::DIM, ";2"),
        (Attributes::ITALIC, ";3"),
        (Attributes::UNDERLINE, ";4"),
        (Attributes::DOUBLE_UNDERLINE, ";4:2"),
        (Attributes::CURLY_UNDERLINE, ";4:3"),
        (Attributes::DOTTED_UNDERLINE, ";4:4"),
        (Attributes::DASHED_UNDERLINE, ";4:5"),
        (Attributes::BLINK, ";5"),
        (Attributes::INVERSE, ";7"),
        (Attributes::HIDDEN, ";8"),
        (Attributes::STRIKE, ";9"),
    ];
    out.push_str("\x1b[0");
    out.extend(
        CODES.iter().filter(|(bit, _)| style.attributes.contains(*bit)).map(|(_, code)| *code),
    );
    for (color, base) in [(style.foreground, 30), (style.background, 40)] {
        _ = match color {
            Color::Default => Ok(()),
            Color::Indexed(index @ ..8) => write!(out, ";{}", base + index),
            Color::Indexed(index @ 8..16) => write!(out, ";{}", base + 52 + index),
            Color::Indexed(index) => write!(out, ";{};5;{index}", base + 8),
            Color::Rgb(r, g, b) => write!(out, ";{};2;{r};{g};{b}", base + 8),
        };
    }
    // With colons, a terminal that lacks underline colours skips the whole parameter.
    _ = match style.underline {
        Color::Default => Ok(()),
        Color::Indexed(index) => write!(out, ";58:5:{index}"),
        Color::Rgb(r, g, b) => write!(out, ";58:2::{r}:{g}:{b}"),
    };
    out.push('m');
}
