//! The choices that a dialog lists.

use super::{POINTERS, undecorated};

/// What may stand between a choice's number and its label.
const AFTER_NUMBER: [&str; 4] = [". ", "] ", " (○) ", " (●) "];
/// A program may wrap its text this many columns short of the screen's edge.
const MARGIN: usize = 4;

#[derive(Default)]
pub(super) struct Menu {
    entries: Vec<Entry>,
    /// The number of the entry that is selected, where that matters.
    selected: usize,
    /// Which of the dialog's rows it starts in.
    pub(super) first_row: Option<usize>,
}

pub(super) struct Entry {
    pub(super) number: usize,
    text: String,
}

impl Menu {
    /// The rows that start with a number, from the last that is a first. A command that the dialog
    /// quotes may have a numbered list of its own.
    pub(super) fn numbered(rows: &[&str]) -> Self {
        let entry = |row: &&str| {
            AFTER_NUMBER.iter().find_map(|mark| {
                let (number, text) = row.trim_start_matches('[').split_once(mark)?;
                Some(Entry { number: number.parse::<u8>().ok()?.into(), text: text.trim().into() })
            })
        };
        let first = rows.iter().rposition(|row| entry(row).is_some_and(|it| it.number == 1));
        let first_row = first.or(rows.iter().position(|row| entry(row).is_some()));
        let entries = rows.iter().skip(first_row.unwrap_or(0)).filter_map(entry).collect();
        Self { entries, selected: 0, first_row }
    }

    /// The row with a pointer, and those around it whose text starts in the same column. It has no
    /// entries if a row may be the rest of the one above, since they could then be miscounted.
    pub(super) fn pointed_at(drawn: &[&str], width: usize) -> Self {
        let Some(pointed) = drawn.iter().rposition(|it| has_pointer(it)) else {
            return Self::default();
        };
        let column = |row: &str| row.find(undecorated(row)).map(|at| row[..at].chars().count());
        let is_aligned = |row: &&&str| column(row) == column(drawn[pointed]);
        let first = pointed - drawn[..pointed].iter().rev().take_while(is_aligned).count();
        let texts = drawn[first..].iter().take_while(is_aligned).map(|row| undecorated(row));
        let texts = Vec::from_iter(texts);

        let room = width.saturating_sub(column(drawn[pointed]).unwrap_or(0) + MARGIN);
        let may_wrap = texts.array_windows().any(|[above, below]| {
            above.chars().count() + below.chars().take_while(|&it| it != ' ').count() >= room
        });
        let entries =
            texts.iter().zip(1..).map(|(&text, number)| Entry { number, text: text.into() });
        Self {
            entries: entries.filter(|_| !may_wrap).collect(),
            selected: pointed - first + 1,
            first_row: Some(first),
        }
    }

    /// A description may follow a label, after a gap.
    pub(super) fn labels(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().filter_map(|it| it.text.split("  ").next())
    }

    pub(super) fn entry(&self, label: &str) -> Option<&Entry> {
        let described = format!("{label}  ");
        self.entries.iter().rfind(|it| it.text == label || it.text.starts_with(&described))
    }

    pub(super) fn arrows_to(&self, entry: &Entry) -> Vec<String> {
        let key = if entry.number < self.selected { "Up" } else { "Down" };
        vec![key.to_owned(); entry.number.abs_diff(self.selected)]
    }
}

/// Some lists point with `>` or `→`, which elsewhere on a screen are too common to count.
fn has_pointer(row: &str) -> bool {
    row.trim_start_matches([' ', '│'])
        .starts_with(|first| ">→".contains(first) || POINTERS.contains(&first))
}
