//! Keeps a real terminal looking, and reporting input, like a screen.

use std::fmt::Write;

use crate::paint::Pen;
use crate::{
    Abilities, Frame, Line, Modes, Screen, Shape, Size, Span, Switches, without_direction_controls,
};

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
            _ = write!(out, "\x1b]2;{}\x07", without_direction_controls(&frame.title));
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

    /// What is as it was at either end is left alone.
    fn draw_row(&self, row: usize, line: &Line, old: Option<&Line>, cols: usize, out: &mut String) {
        let (width, old_width) = (line.width(), old.map_or(cols, Line::width));
        let (start, end) = old.map_or((0, width), |old| difference(line, old));
        // A character that comes out wider than we think spoils the cells after it.
        let may_spill = line.cut(start..end).any(|span| !span.text.is_ascii());
        let (mut pen, mut column) = (Pen::naming_links(), start);
        _ = write!(out, "\x1b[{};{}H", row + 1, column + 1);
        for piece in line.cut(start..if may_spill { width } else { end }).flat_map(pieces) {
            let piece = Span { style: self.abilities.limit(piece.style), ..piece };
            let is_doubtful = !piece.text.is_ascii();
            if is_doubtful {
                // If it comes out narrower, the rest of its cells must not show what they held.
                pen.write(Span { text: "", ..piece }, out);
                _ = write!(out, "\x1b[{}X", piece.width());
            }
            pen.write(piece, out);
            column += piece.width();
            if is_doubtful && column < cols {
                _ = write!(out, "\x1b[{}G", column + 1);
            }
        }
        pen.lift(out);
        if width < old_width || (may_spill && width < cols) {
            out.push_str("\x1b[K");
        }
    }
}

/// The columns at which `new` starts and stops differing from `old`.
fn difference(new: &Line, old: &Line) -> (usize, usize) {
    let [spans, before] = [new, old].map(|line| Vec::from_iter(line.spans()));
    let is_same = |(new, old): &(&Span<'_>, &Span<'_>)| new == old;
    let head = spans.iter().zip(&before).take_while(is_same).count();
    let ends = spans[head..].iter().rev().zip(before[head..].iter().rev());
    let tail = if new.width() == old.width() { ends.take_while(is_same).count() } else { 0 };
    let shared = match (spans.get(head), before.get(head)) {
        (Some(&new), Some(&old))
            if new.shape == Shape::Narrow && Span { text: old.text, ..new } == old =>
        {
            new.text.chars().zip(old.text.chars()).take_while(|(new, old)| new == old).count()
        }
        _ => 0,
    };
    let width = |spans: &[Span<'_>]| spans.iter().map(Span::width).sum::<usize>();
    let start = width(&spans[..head]) + shared;
    (start, width(&spans[..spans.len() - tail]).max(start))
}

/// Cuts a span where the terminal's idea of a width may differ from ours, so that each piece can be
/// put in its own place. Emoji and symbols, on which terminals differ most, are a piece each.
fn pieces(span: Span<'_>) -> impl Iterator<Item = Span<'_>> {
    let is_of_a_run = |it: char| it.is_alphabetic() || ('─'..='▟').contains(&it);
    let mut rest = span.text;
    std::iter::from_fn(move || {
        let first = rest.chars().next()?;
        let end = match first {
            _ if matches!(span.shape, Shape::Cluster { .. }) => None,
            ..='\x7f' => rest.find(|it: char| !it.is_ascii()),
            _ if is_of_a_run(first) => rest.find(|it: char| it.is_ascii() || !is_of_a_run(it)),
            _ => Some(first.len_utf8()),
        };
        let text;
        (text, rest) = rest.split_at(end.unwrap_or(rest.len()));
        Some(Span { text, ..span })
    })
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
