//! A screen's rows without the frames and marks that are drawn around their text.

use rekindle_terminal::Line;

/// Frames, scroll bars, and the marks of a selected choice.
const DECORATION: &str = " \u{a0}│┃╻╹╭╮╰╯┌┐└┘╱─━╌▄▀█❯›●○→▶>";
/// The sides of a frame.
const SIDES: [char; 2] = ['│', '┃'];

pub(crate) fn undecorated(text: &str) -> &str {
    text.trim_matches(|it| DECORATION.contains(it))
}

/// What a dialog quotes is indented, so only the dialog itself draws in the first column.
pub(super) fn is_top_edge(row: &str) -> bool {
    row.starts_with(['─', '━', '╭', '┌'])
}

/// The rows inside the first rounded frame.
pub(super) fn framed(lines: &[Line]) -> Option<Vec<String>> {
    let top = lines.iter().position(|line| line.text().contains('╭'))?;
    let column = |corner| lines[top].text().chars().position(|it| it == corner);
    let (left, right) = (column('╭')?, column('╮')?);
    let cut = |line: &Line| String::from_iter(line.text().chars().take(right).skip(left));
    Some(lines[top..].iter().map(cut).take_while(|row| !row.starts_with('╰')).collect())
}

/// Rows as a text to read elsewhere. Only frames are taken away: a `>` may be a part of a command.
pub(super) fn as_text(rows: &[&str]) -> String {
    let is_drawing = |it: char| it == ' ' || ('\u{2500}'..='\u{259f}').contains(&it);
    let inside = rows.iter().map(|row| {
        let row = row.trim_start().strip_prefix(SIDES).unwrap_or(row);
        row.trim_end_matches(is_drawing)
    });
    let mut rows = Vec::from_iter(inside);
    rows.dedup_by(|row, above| row.is_empty() && above.is_empty());
    textwrap::dedent(&rows.join("\n")).trim_matches('\n').to_owned()
}
