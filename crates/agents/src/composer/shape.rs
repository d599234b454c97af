//! Input boxes that neither a pointer nor a frame around the cursor is enough to find.

use rekindle_terminal::{Attributes, Color, Line, Screen};
use serde::Deserialize;

use super::reading::{Contents, GAP, RULES, frame_around};
use crate::screen::undecorated;

const GREY: Color = Color::Indexed(8);
/// A sidebar is set off from an empty row of a box by a gap this wide.
const WIDE_GAP: usize = 40;

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Shape {
    /// This character runs down the left of the box, and of a status line below that.
    Bar(char),
    /// Each row starts with this, so the cursor is in no box on any other row.
    Edge(char),
    /// The first row starts with this, and the others are indented as far.
    Lead(String),
    /// Each row but the first starts with this.
    Margin(String),
    /// Each row has the same prefix, which ends with this.
    PrefixEnd(String),
    /// The box is between the last two rules on the screen, and the cursor is kept elsewhere.
    LastFrame,
}

impl Shape {
    pub(super) fn excludes_cursor(&self, screen: &Screen) -> bool {
        let row = screen.lines.get(usize::from(screen.cursor.row)).map_or("", Line::text);
        matches!(*self, Self::Edge(edge) if !row.trim_start().starts_with(edge))
    }

    pub(super) fn read(&self, screen: &Screen) -> Option<Contents> {
        match self {
            Self::Bar(bar) => beside_bar(screen, *bar),
            Self::Edge(_) => None,
            Self::Lead(lead) => after_lead(screen, lead),
            Self::Margin(margin) => beside_margin(screen, margin),
            Self::PrefixEnd(end) => after_prefix(screen, end),
            Self::LastFrame => in_last_frame(&screen.lines),
        }
    }

    /// Agents with the other shapes may draw an ordinary box too, in some modes or themes.
    pub(super) fn is_the_only_one(&self) -> bool {
        matches!(self, Self::Margin(_) | Self::PrefixEnd(_) | Self::LastFrame)
    }
}

/// The box has a blank row above it, and another between it and its status line.
fn beside_bar(screen: &Screen, bar: char) -> Option<Contents> {
    let row = usize::from(screen.cursor.row);
    let in_box = |row: usize| {
        let (margin, rest) = screen.lines.get(row)?.text().split_once(bar)?;
        let rest = Some(rest.trim_start()).filter(|it| rest.len() - it.len() < WIDE_GAP);
        // A list of suggestions above the box has a bar on its right as well.
        let is_own = margin.trim().is_empty() && rest.is_none_or(|it| !it.contains(bar));
        is_own.then(|| rest.and_then(|it| it.split(GAP).next()).unwrap_or_default())
    };
    let first = (0..=row).rev().take_while(|&row| in_box(row).is_some()).last()?;
    let rows = Vec::from_iter((first..).map_while(in_box));
    rows.get(1..rows.iter().rposition(|it| it.is_empty())?).map(Contents::of)
}

/// The box starts with a pointer. A first row that ends in faint text is a placeholder.
fn in_last_frame(lines: &[Line]) -> Option<Contents> {
    let bottom = lines.iter().rposition(|line| line.text().starts_with(RULES))?;
    let (first, others) = lines[frame_around(lines, bottom)?].split_first()?;
    let mut typed = first.text().chars();
    let pointer = typed.next()?;
    let last = first.spans().filter(|span| !span.text.trim().is_empty()).last()?;
    let is_faint = last.style.attributes.contains(Attributes::DIM) || last.style.foreground == GREY;
    let own = if is_faint { "" } else { typed.as_str() };
    let rows = Vec::from_iter([own].into_iter().chain(others.iter().map(Line::text)));
    Some(Contents { pointer: Some(pointer), ..Contents::of(&rows) })
}

fn after_lead(screen: &Screen, lead: &str) -> Option<Contents> {
    let (row, indent) = (usize::from(screen.cursor.row), " ".repeat(lead.chars().count()));
    let rows = Vec::from_iter(screen.lines.iter().map(|it| format!("{}{indent}", it.text())));
    let first = rows.get(..=row)?.iter().rposition(|it| !it.starts_with(&indent))?;
    let rest = rows[first + 1..].iter().map_while(|it| it.strip_prefix(&indent));
    let mut texts = vec![undecorated(rows[first].strip_prefix(lead)?)];
    texts.extend(rest);
    // The blank rows below the cursor and the text are the rest of the screen.
    let last = texts.iter().rposition(|it| !it.trim().is_empty()).unwrap_or(0).max(row - first);
    Some(Contents::of(&texts[..=last]))
}

fn beside_margin(screen: &Screen, margin: &str) -> Option<Contents> {
    let has_margin = |line: &Line| line.text().starts_with(margin);
    let last = screen.lines.iter().rposition(has_margin)?;
    let first = screen.lines[..last].iter().rposition(|it| !has_margin(it))?;
    let text = |line: &Line| String::from_iter(line.text().chars().skip(margin.chars().count()));
    let rows = Vec::from_iter(screen.lines[first..=last].iter().map(text));
    (first..=last).contains(&usize::from(screen.cursor.row)).then(|| Contents::of(&rows))
}

fn after_prefix(screen: &Screen, end: &str) -> Option<Contents> {
    let row = usize::from(screen.cursor.row);
    // A row's last blank is not kept.
    let text = |row: usize| Some(format!("{} ", screen.lines.get(row)?.text()));
    let prefix = format!("{}{end}", text(row)?.split_once(end)?.0);
    let in_box = |row| Some(text(row)?.strip_prefix(&prefix)?.to_owned());
    let first = (0..=row).rev().take_while(|&row| in_box(row).is_some()).last()?;
    Some(Contents::of(&Vec::from_iter((first..).map_while(in_box))))
}
