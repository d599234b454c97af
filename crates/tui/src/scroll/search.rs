//! Searching as one types. Case counts only if the text has a capital.

use regex::{Regex, RegexBuilder};
use rekindle_terminal::input::Key;

use super::{Above, Point, Scroll};
use crate::dialogs::Field;

pub(crate) struct Search {
    pub(crate) field: Field,
    pub(crate) is_upward: bool,
    pub(crate) is_typing: bool,
    pub(crate) is_found: bool,
    pattern: Option<Regex>,
    /// Where the cursor was when it began.
    pub(super) origin: Point,
}

impl Scroll {
    pub(crate) fn begin_search(&mut self, is_upward: bool) {
        let (field, origin) = (Field::default(), self.cursor);
        self.search = Some(Search {
            field,
            is_upward,
            is_typing: true,
            is_found: false,
            pattern: None,
            origin,
        });
    }

    /// Returns whether a search took it.
    pub(crate) fn paste(&mut self, text: &str) -> bool {
        self.edit_search(|field| field.paste(text))
    }

    pub(super) fn search_key(&mut self, key: Key) {
        match key.to_string().as_str() {
            "Enter" => self.search.iter_mut().for_each(|search| search.is_typing = false),
            "Esc" | "C-c" | "C-g" => {
                self.cursor = self.search.take().map_or(self.cursor, |search| search.origin);
                self.reveal_cursor();
            }
            "Up" | "C-r" => self.find(self.cursor, true),
            "Down" | "C-s" => self.find(self.cursor, false),
            _ => _ = self.edit_search(|field| field.key(key)),
        }
    }

    pub(super) fn search_again(&mut self, is_reversed: bool) {
        if let Some(search) = &self.search {
            self.find(self.cursor, search.is_upward != is_reversed);
        }
    }

    /// More history has come, which may have what has not been found so far.
    pub(super) fn search_on(&mut self) {
        if let Some(&Search { origin, is_upward, is_found: false, .. }) = self.search.as_ref() {
            self.find(origin, is_upward);
        }
    }

    fn edit_search(&mut self, change: impl FnOnce(&mut Field)) -> bool {
        let Some(search) = self.search.as_mut().filter(|search| search.is_typing) else {
            return false;
        };
        change(&mut search.field);
        let text = search.field.text();
        let mut pattern = RegexBuilder::new(&regex::escape(text));
        pattern.case_insensitive(!text.contains(char::is_uppercase));
        (search.pattern, search.is_found) =
            (pattern.build().ok().filter(|_| !text.is_empty()), false);
        self.search_on();
        true
    }

    /// It goes round at the ends.
    fn find(&mut self, from: Point, is_upward: bool) {
        let firsts = (0..self.lines.len()).filter(|&row| row == 0 || !self.lines[row - 1].wrapped);
        let all = firsts.flat_map(|row| self.matches_around(row)).map(|(start, _)| start);
        let found = match is_upward {
            true if self.above != Above::Nothing => all.clone().rfind(|&it| it < from),
            true => all.clone().rfind(|&it| it < from).or_else(|| all.clone().next_back()),
            false => all.clone().find(|&it| it > from).or_else(|| all.clone().next()),
        };
        self.search.iter_mut().for_each(|search| search.is_found = found.is_some());
        let Some(found) = found else { return };
        self.cursor = found;
        if !(self.top..self.top + self.height()).contains(&found.0) {
            self.top = found.0.saturating_sub(self.height() / 2).min(self.lowest_top());
        }
    }

    /// Those in the line that `row` is a part of, each from its first cell to just past its last.
    pub(super) fn matches_around(&self, row: usize) -> Vec<(Point, Point)> {
        let Some(pattern) = self.search.as_ref().and_then(|search| search.pattern.as_ref()) else {
            return Vec::new();
        };
        let rows = self.whole_line(row);
        let text: String = self.lines[rows.clone()].iter().map(|line| line.text()).collect();
        if !pattern.is_match(&text) {
            return Vec::new();
        }
        let cells = rows
            .clone()
            .flat_map(|row| self.lines[row].cells().map(move |it| ((row, it.0), it.1.len())));
        let offsets: Vec<_> = cells
            .scan(0, |at, (point, length)| Some((std::mem::replace(at, *at + length), point)))
            .collect();
        let point = |offset| {
            let cell = offsets.get(offsets.partition_point(|it| it.0 < offset));
            cell.map_or((*rows.end(), usize::MAX), |cell| cell.1)
        };
        pattern
            .find_iter(&text)
            .map(|found| (point(found.start()), point(found.end())))
            .filter(|it| it.0 < it.1)
            .collect()
    }
}
