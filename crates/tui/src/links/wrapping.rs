//! Whether a row goes on in the next.
//!
//! The terminal marks a row that it has wrapped. Agents wrap their own text and indent it, and
//! nothing marks where they have cut a word, so that is judged by the words on both sides.

use rekindle_terminal::Line;

/// How far from the pane's right edge an agent may end a full row.
const WIDEST_MARGIN: usize = 5;
/// What an agent may indent a row with.
const INDENT: [char; 2] = [' ', '┃'];
const MARKS: [char; 4] = ['/', '.', '-', '?'];
/// Each of these follows an address far more often than it is the cut end of one.
const NEXT_WORDS: [&str; 20] = [
    "-", "after", "and", "as", "before", "but", "for", "from", "if", "in", "is", "on", "or", "so",
    "that", "then", "to", "when", "which", "with",
];

/// How the program in a pane wraps its text.
#[derive(Clone, Copy)]
pub(crate) struct Wrapping {
    pub(crate) cols: usize,
    /// It cuts a word after one of [`MARKS`] if the part up to the next would not fit.
    pub(crate) at_marks: bool,
}

/// A place where an agent seems to have cut a word.
struct Cut {
    indent: usize,
    /// The two parts begin alike, as two paths of a list do.
    is_list_like: bool,
}

impl Wrapping {
    /// The column from which the next row goes on with this one, if it does.
    pub(crate) fn continuation(self, lines: &[Line], row: usize) -> Option<usize> {
        if lines.get(row)?.wrapped {
            return lines.get(row + 1).map(|_| 0);
        }
        // A row that is itself the middle of a word is no entry of a list.
        let above = || self.cut(lines, row.checked_sub(1)?);
        let cut = self.cut(lines, row)?;
        (!cut.is_list_like || above().is_some_and(|it| !it.is_list_like)).then_some(cut.indent)
    }

    fn cut(self, lines: &[Line], row: usize) -> Option<Cut> {
        let (line, next) = (lines.get(row)?, lines.get(row + 1)?);
        let indent =
            next.text().chars().position(|it| !INDENT.contains(&it)).filter(|&it| it > 0)?;
        let head = line.text().split_whitespace().next_back().filter(|it| it.is_ascii())?;
        let tail = next.text().trim_start_matches(INDENT).split_whitespace().next()?;
        let end = end_of_text(line);
        // Other words are cut only if they are longer than a whole row.
        let is_at_margin = end + WIDEST_MARGIN >= self.cols && end_of_text(next) <= end;
        let is_too_long = indent + head.len() <= end && indent + head.len() + tail.len() > end;
        let is_cut = (is_at_margin && is_too_long) || self.is_cut_at_mark(head, tail, end);
        let is_list_like = head.get(..8).is_some_and(|start| tail.starts_with(start));
        (is_cut && tail.is_ascii() && !starts_anew(tail)).then_some(Cut { indent, is_list_like })
    }

    fn is_cut_at_mark(self, head: &str, tail: &str, end: usize) -> bool {
        let next_part = tail.split_inclusive(MARKS).next().unwrap_or_default();
        let would_fit = end + next_part.len() + WIDEST_MARGIN < self.cols;
        self.at_marks && head.ends_with(MARKS) && head.contains(['/', '=']) && !would_fit
    }
}

/// Whether a row's first word is an address, prose or a bullet.
fn starts_anew(tail: &str) -> bool {
    let is_address = ["http://", "https://"].iter().any(|scheme| tail.starts_with(scheme));
    let is_capitalised = matches!(tail.as_bytes(), [b'A'..=b'Z', rest @ ..]
        if !rest.is_empty() && rest.iter().all(u8::is_ascii_lowercase));
    is_address || is_capitalised || NEXT_WORDS.contains(&tail)
}

/// The column after the last that is not blank.
pub(super) fn end_of_text(line: &Line) -> usize {
    line.width().saturating_sub(line.text().len() - line.text().trim_end_matches(' ').len())
}
