//! Keeps a real terminal looking, and reporting input, like a screen.

use std::fmt::Write;

use crate::paint::Pen;
use crate::{Abilities, Frame, Line, Modes, Screen, Shape, Size, Span, Switches};

pub struct Mirror {
    shown: Screen,
    abilities: Abilities,
    /// What is on the terminal is not known.
    is_stale: bool,
}

impl Default for Mirror {
    fn default() -> Self {
        Self { shown: Screen::default(), abilities: Abilities::default(), is_stale: true }
    }
}

impl Mirror {
    /// Takes over a terminal: the alternate screen, no wrapping, and the title saved. It reports
    /// its focus, and when it turns light or dark.
    pub const ENTER: &str = "\x1b[?1049h\x1b[?7l\x1b[?1004;2031h\x1b[22;2t\x1b[H\x1b[2J";

    /// Undoes that, and all that any screen may have set since.
    pub const LEAVE: &str = concat!(
        "\x1b[?2026;1;9;1000;1002;1003;1004;1005;1006;2004;2031l\x1b>\x1b[=0;1u\x1b[>4m",
        "\x1b[m\x1b[0 q\x1b[?7;25h\x1b[23;2t\x1b[?1049l"
    );

    pub fn set_abilities(&mut self, abilities: Abilities) {
        self.is_stale |= std::mem::replace(&mut self.abilities, abilities) != abilities;
    }

    /// The next screen is drawn whole.
    pub fn forget(&mut self) {
        self.is_stale = true;
    }

    /// Whether the next frame, of this size, must be a whole one.
    pub fn needs_every_row(&self, size: Size) -> bool {
        self.is_stale || size != self.shown.size
    }

    /// What shows `frame` on the terminal, which has its size. Nothing is erased before it is drawn,
    /// so nothing flickers.
    pub fn show(&mut self, frame: Frame) -> String {
        let is_stale = self.needs_every_row(frame.size);
        let (mut rows, mut changed) = (String::new(), 0);
        for (row, line) in frame.changed.iter().map(|(row, line)| (usize::from(*row), line)) {
            let old = self.shown.lines.get(row).filter(|_| !is_stale);
            if old != Some(line) {
                self.draw_row(row, line, old, frame.size.cols.into(), &mut rows);
                changed += 1;
            }
        }
        let (old, cursor) = (&self.shown, frame.cursor);
        let is_much = changed > 1;
        let mut out = if is_much { format!("\x1b[?2026h\x1b[?25l{rows}") } else { rows };
        switch_modes(old.modes, frame.modes, &mut out);
        if frame.title != old.title {
            _ = write!(out, "\x1b]2;{}\x07", frame.title);
        }
        if cursor.shape != old.cursor.shape {
            _ = write!(out, "\x1b[{} q", cursor.shape);
        }
        // A hidden cursor has its place too: an input method opens there.
        if changed > 0 || cursor != old.cursor {
            let verb = if cursor.visible { 'h' } else { 'l' };
            let [row, col] = [cursor.row, cursor.col].map(|it| it.saturating_add(1));
            _ = write!(out, "\x1b[{row};{col}H\x1b[?25{verb}");
        }
        if is_much {
            out.push_str("\x1b[?2026l");
        }
        self.is_stale = false;
        self.shown.apply(frame);
        out
    }

    /// The spans at either end that are as they were are left alone.
    fn draw_row(&self, row: usize, line: &Line, old: Option<&Line>, cols: usize, out: &mut String) {
        let spans: Vec<_> = line.spans().collect();
        let before: Vec<_> = old.into_iter().flat_map(Line::spans).collect();
        let is_same = |(new, old): &(&Span<'_>, &Span<'_>)| new == old;
        let head = spans.iter().zip(&before).take_while(is_same).count();
        let (width, old_width) = (line.width(), old.map_or(cols, Line::width));
        let ends = spans[head..].iter().rev().zip(before[head..].iter().rev());
        let tail = if width == old_width { ends.take_while(is_same).count() } else { 0 };

        let mut column: usize = spans[..head].iter().map(Span::width).sum();
        _ = write!(out, "\x1b[{};{}H", row + 1, column + 1);
        let mut pen = Pen::default();
        for span in &spans[head..spans.len() - tail] {
            pen.write(Span { style: self.abilities.limit(span.style), ..*span }, out);
            column += span.width();
            // Terminals disagree about the width of emoji. This keeps the error to one cell.
            if span.shape != Shape::Narrow && column < cols {
                _ = write!(out, "\x1b[{}G", column + 1);
            }
        }
        pen.lift(out);
        if width < old_width {
            out.push_str("\x1b[K");
        }
    }
}

fn switch_modes(from: Modes, to: Modes, out: &mut String) {
    const PRIVATE_MODES: [(Switches, u16); 8] = [
        (Switches::APPLICATION_CURSOR, 1),
        (Switches::MOUSE_PRESS, 9),
        (Switches::MOUSE_CLICK, 1000),
        (Switches::MOUSE_DRAG, 1002),
        (Switches::MOUSE_MOTION, 1003),
        (Switches::MOUSE_UTF8, 1005),
        (Switches::MOUSE_SGR, 1006),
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
