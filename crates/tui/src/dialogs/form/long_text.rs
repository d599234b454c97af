//! A field as several rows: it is wrapped between words, and scrolls to show its cursor.

use std::ops::Range;

use ratatui::layout::{Position, Rect};
use ratatui::text::Span;
use unicode_truncate::UnicodeTruncateStr;
use unicode_width::UnicodeWidthStr;

use crate::dialogs::Field;
use crate::view::Canvas;

struct Wrapped {
    /// With a space for each tab, so that it has the field's own offsets.
    text: String,
    rows: Vec<Range<usize>>,
    /// The cursor's.
    row: usize,
    column: usize,
}

impl Wrapped {
    fn of(field: &Field, width: u16) -> Self {
        // The last column is for the cursor at the end of a row.
        let (text, width) = (field.text().replace('\t', " "), usize::from(width.max(2) - 1));
        let (mut rows, mut line_start) = (Vec::new(), 0);
        for line in text.split('\n') {
            let mut end = 0;
            for row in textwrap::wrap(line, width) {
                let start = end + line[end..].find(&*row).unwrap_or(0);
                end = start + row.len();
                rows.push(line_start + start..line_start + end);
            }
            line_start += line.len() + 1;
        }
        let row = rows.iter().rposition(|row| row.start <= field.cursor()).unwrap_or(0);
        let before = rows.get(row).and_then(|row| text.get(row.start..field.cursor()));
        Self { column: before.map_or(0, |it| it.width()).min(width), row, rows, text }
    }

    /// The offset that is nearest to this column of that row.
    fn offset(&self, row: usize, column: usize) -> Option<usize> {
        let row = self.rows.get(row)?;
        Some(row.start + self.text[row.clone()].unicode_truncate(column).0.len())
    }
}

pub(super) fn height(field: &Field, width: u16) -> usize {
    Wrapped::of(field, width).rows.len()
}

/// Returns whether the key was one for several rows. Up and Down are not, at the first and the last.
pub(super) fn takes(field: &mut Field, key: &str, width: u16) -> bool {
    let goal: fn(&Wrapped) -> Option<usize> = match key {
        "C-j" | "M-Enter" | "S-Enter" => {
            field.break_line();
            return true;
        }
        "Up" => |it| it.offset(it.row.checked_sub(1)?, it.column),
        "Down" => |it| it.offset(it.row + 1, it.column),
        "Home" => |it| it.offset(it.row, 0),
        "End" => |it| it.offset(it.row, usize::MAX),
        _ => return false,
    };
    goal(&Wrapped::of(field, width)).map(|offset| field.move_to(offset)).is_some()
}

pub(super) fn draw(canvas: &mut Canvas, field: &Field, room: Rect, has_focus: bool) {
    let (wrapped, height) = (Wrapped::of(field, room.width), usize::from(room.height));
    let top = wrapped.row.saturating_sub(height / 2).min(wrapped.rows.len().saturating_sub(height));
    for ((index, row), mut place) in wrapped.rows.iter().enumerate().skip(top).zip(room.rows()) {
        if index == wrapped.row && has_focus {
            canvas.cursor = Some(Position::new(place.x + wrapped.column as u16, place.y));
        }
        if index == top && top > 0 {
            canvas.right(&mut place, Span::styled("↑", canvas.theme.muted));
        } else if index + 1 == top + height && index + 1 < wrapped.rows.len() {
            canvas.right(&mut place, Span::styled("↓", canvas.theme.muted));
        }
        canvas.write(place, &wrapped.text[row.clone()]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cursor_moves_by_rows_as_they_are_shown() {
        let mut field = Field::new("one two three\n\n日本語");
        assert_eq!(height(&field, 9), 4);
        assert!(!takes(&mut field, "Down", 9));
        for key in ["Up", "Up", "End", "Up", "C-j"] {
            assert!(takes(&mut field, key, 9), "{key}");
        }
        assert_eq!(field.text(), "one t\nwo three\n\n日本語");
        assert!(takes(&mut field, "Up", 9) && !takes(&mut field, "Up", 9));
    }
}
