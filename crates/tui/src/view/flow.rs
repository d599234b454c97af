//! Text that is laid out in rows, with nothing cut off.

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_truncate::UnicodeTruncateStr;

use super::Theme;

const TAB: &str = "    ";
/// It begins a row that goes on with the line above.
const CONTINUED: &str = "↪";

/// Breaks between words. `lead` begins the first row, and the others are indented as far.
pub(crate) fn prose(lead: Span<'static>, words: &[Span<'_>], width: u16) -> Vec<Line<'static>> {
    let parts = Vec::from_iter(words.iter().map(|it| it.content.replace('\t', TAB)));
    let (text, indent) = (parts.concat(), Span::raw(" ".repeat(lead.width())));
    let room = usize::from(width).saturating_sub(lead.width()).max(1);
    let (mut lead, mut end) = (Some(lead), 0);
    let row = |row: std::borrow::Cow<'_, str>| {
        let start = end + text[end..].find(&*row).unwrap_or(0);
        end = start + row.len();
        let mut line = Line::from(lead.take().unwrap_or(indent.clone()));
        let mut offset = 0;
        for (part, word) in parts.iter().zip(words) {
            let (from, to) = (start.max(offset), end.min(offset + part.len()));
            if from < to {
                line.push_span(Span::styled(text[from..to].to_owned(), word.style));
            }
            offset += part.len();
        }
        line
    };
    textwrap::wrap(&text, room).into_iter().map(row).collect()
}

/// Keeps every space, and tells a line that was too long from one that has ended. In a command
/// both change what runs.
pub(crate) fn verbatim(text: &str, style: Style, theme: &Theme, width: u16) -> Vec<Line<'static>> {
    let mut rows = Vec::new();
    for line in text.split('\n').map(|line| line.replace('\t', TAB)) {
        let (mut rest, mut lead) = (line.as_str(), "");
        loop {
            let room = usize::from(width).saturating_sub(lead.chars().count());
            let (row, after) = rest.split_at(end_of_row(rest, room));
            rows.push(
                vec![Span::styled(lead, theme.muted), Span::styled(row.to_owned(), style)].into(),
            );
            (rest, lead) = (after, CONTINUED);
            if rest.is_empty() {
                break;
            }
        }
    }
    rows
}

/// A row ends before a space if one is near, so that the space is seen at the start of the next.
fn end_of_row(text: &str, room: usize) -> usize {
    let fitting = text.unicode_truncate(room).0;
    if fitting == text {
        return text.len();
    }
    let words = fitting.rfind(' ').map(|space| fitting[..space].trim_end().len());
    let end = words.filter(|&end| end > fitting.len() / 2).unwrap_or(fitting.len());
    end.max(text.ceil_char_boundary(1))
}
