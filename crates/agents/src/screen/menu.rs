//! The choices that a dialog lists.

use super::{POINTERS, undecorated};

/// What may stand between a choice's number and its label.
const AFTER_NUMBER: [&str; 4] = [". ", "] ", " (○) ", " (●) "];
/// The boxes before the options of a question that takes several.
const EMPTY_BOXES: [&str; 4] = ["[ ] ", "☐ ", "□ ", "• "];
const TICKED_BOXES: [&str; 8] = ["[x] ", "[X] ", "[✓] ", "[✔] ", "☑ ", "☒ ", "■ ", "✓ "];
/// A program may wrap its text this many columns short of the screen's edge.
const MARGIN: usize = 4;

#[derive(Default)]
pub(super) struct Menu {
    pub(super) entries: Vec<Entry>,
    /// The number of the entry that has the pointer, if one has.
    selected: Option<usize>,
    /// Which of the dialog's rows it starts in.
    pub(super) first_row: Option<usize>,
}

pub(super) struct Entry {
    pub(super) number: usize,
    /// `None` if it has no box.
    pub(super) is_ticked: Option<bool>,
    text: String,
    /// The rows between it and the next entry: the rest of its label, or its description.
    below: Vec<String>,
}

impl Entry {
    fn new(number: usize, text: &str) -> Self {
        let (is_ticked, text) = unboxed(text);
        Self { number, is_ticked, text: text.trim().to_owned(), below: Vec::new() }
    }

    /// A description may follow a label, after a gap.
    pub(super) fn label(&self) -> &str {
        self.text.split("  ").next().unwrap_or_default()
    }

    pub(super) fn description(&self) -> Option<String> {
        Some(self.whole()[self.label().len()..].trim().to_owned()).filter(|it| !it.is_empty())
    }

    pub(super) fn whole(&self) -> String {
        self.below.iter().fold(self.text.clone(), |text, row| text + " " + row)
    }
}

impl Menu {
    /// The rows that start with a number, from the last that is a first. A command that the dialog
    /// quotes may have a numbered list of its own.
    pub(super) fn numbered(drawn: &[&str]) -> Self {
        let entry = |row: &&str| {
            let (is_ticked, row) = unboxed(undecorated(row));
            AFTER_NUMBER.iter().find_map(|mark| {
                let (number, text) = row.trim_start_matches('[').split_once(mark)?;
                let entry = Entry::new(number.parse::<u8>().ok()?.into(), text.trim());
                Some(Entry { is_ticked: entry.is_ticked.or(is_ticked), ..entry })
            })
        };
        let first = drawn.iter().rposition(|row| entry(row).is_some_and(|it| it.number == 1));
        let first_row = first.or(drawn.iter().position(|row| entry(row).is_some()));
        let (mut menu, mut below) = (Self { first_row, ..Self::default() }, Vec::new());
        for row in drawn.iter().skip(first_row.unwrap_or(0)) {
            let Some(next) = entry(row) else {
                below.push(undecorated(row).to_owned());
                continue;
            };
            // What follows the last entry cannot be told from the dialog's footer.
            menu.entries.last_mut().into_iter().for_each(|it| it.below.append(&mut below));
            menu.selected = has_pointer(row).then_some(next.number).or(menu.selected);
            menu.entries.push(next);
        }
        menu
    }

    /// The rows that start with a box, in a list that shows no numbers but is ticked by them.
    pub(super) fn of_boxes(drawn: &[&str]) -> Self {
        let has_box = |row: &&str| unboxed(undecorated(row)).0.is_some();
        let rows = drawn.iter().copied().filter(has_box).zip(1..);
        Self {
            entries: rows.map(|(row, number)| Entry::new(number, undecorated(row))).collect(),
            selected: None,
            first_row: drawn.iter().position(has_box),
        }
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
        let entries = texts.iter().zip(1..).map(|(text, number)| Entry::new(number, text));
        Self {
            entries: entries.filter(|_| !may_wrap).collect(),
            selected: Some(pointed - first + 1),
            first_row: Some(first),
        }
    }

    /// A long label goes on in the next row, or ends in an ellipsis.
    pub(super) fn entry(&self, label: &str) -> Option<&Entry> {
        let mut cut = self.entries.iter().filter(|it| {
            let (start, is_cut) = (it.label().trim_end_matches('…'), it.label().ends_with('…'));
            let wraps = it
                .below
                .first()
                .and_then(|row| row.split(' ').next())
                .is_some_and(|next| label.starts_with(&format!("{start} {next}")));
            wraps || (is_cut && label.starts_with(start))
        });
        let only_cut = cut.next().filter(|_| cut.next().is_none());
        self.entries.iter().rfind(|it| it.text == label || it.label() == label).or(only_cut)
    }

    /// The first entry that starts with one of these, whichever apostrophe it has.
    pub(super) fn starting_with(&self, starts: &[String]) -> Option<&Entry> {
        let fits =
            |it: &&Entry| starts.iter().any(|start| it.text.replace('’', "'").starts_with(start));
        self.entries.iter().find(fits)
    }

    pub(super) fn has_boxes(&self) -> bool {
        self.entries.iter().any(|it| it.is_ticked.is_some())
    }

    /// `None` if no entry has the pointer.
    pub(super) fn arrows_to(&self, entry: &Entry) -> Option<Vec<String>> {
        let key = if entry.number < self.selected? { "Up" } else { "Down" };
        Some(vec![key.to_owned(); entry.number.abs_diff(self.selected?)])
    }
}

/// Whether the box that `text` starts with is ticked, if it has one, and the rest of it.
fn unboxed(text: &str) -> (Option<bool>, &str) {
    let after = |boxes: &[&str]| boxes.iter().find_map(|it| text.strip_prefix(it));
    let (empty, ticked) = (after(&EMPTY_BOXES), after(&TICKED_BOXES));
    (ticked.or(empty).map(|_| ticked.is_some()), ticked.or(empty).unwrap_or(text))
}

/// Some lists point with `>`, `→`, `▶` or `●`, which elsewhere on a screen are too common to count.
pub(super) fn has_pointer(row: &str) -> bool {
    row.trim_start_matches([' ', '│', '┃'])
        .starts_with(|first| ">→▶●".contains(first) || POINTERS.contains(&first))
}
