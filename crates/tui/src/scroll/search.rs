//! Searching as one types, for a text as it stands or else as a regular expression.

use regex::Regex;
use rekindle_terminal::input::Key;

use super::pattern::{Patterns, Syntax};
use super::{Above, Point, Scroll};
use crate::dialogs::Field;

pub(crate) struct Search {
    pub(crate) field: Field,
    pub(crate) is_upward: bool,
    pub(crate) is_typing: bool,
    pub(crate) is_found: bool,
    patterns: Patterns,
    /// How the text is read now, and how the user has said to read it.
    syntax: Syntax,
    chosen: Option<Syntax>,
    /// Where the cursor was when it began.
    pub(super) origin: Point,
}

impl Search {
    /// How the text is read, if there are two ways.
    pub(crate) fn syntax(&self) -> Option<Syntax> {
        self.patterns.regex.is_some().then_some(self.syntax)
    }

    fn pattern(&self) -> Option<&Regex> {
        let regex = self.patterns.regex.as_ref().filter(|_| self.syntax == Syntax::Regex);
        regex.or(self.patterns.text.as_ref())
    }
}

impl Scroll {
    pub(crate) fn begin_search(&mut self, is_upward: bool) {
        let (field, origin) = (Field::default(), self.cursor);
        self.search = Some(Search {
            field,
            is_upward,
            is_typing: true,
            is_found: false,
            patterns: Patterns::default(),
            syntax: Syntax::Text,
            chosen: None,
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
            "Tab" => self.switch_syntax(),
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
        let syntax = self.fitting_syntax();
        let Some(search) = &mut self.search else { return };
        let is_same = std::mem::replace(&mut search.syntax, syntax) == syntax;
        if !(search.is_found && is_same) {
            let (origin, is_upward) = (search.origin, search.is_upward);
            self.find(origin, is_upward);
        }
    }

    /// Unless the user has chosen, a text that is there as it stands is no regular expression.
    fn fitting_syntax(&self) -> Syntax {
        let is_there =
            |text: &Regex| self.first_rows().any(|row| text.is_match(&self.text_at(row)));
        match self.search.as_ref().filter(|it| it.patterns.regex.is_some()) {
            Some(&Search { chosen: Some(syntax), .. }) => syntax,
            Some(search) if !search.patterns.text.as_ref().is_some_and(is_there) => Syntax::Regex,
            _ => Syntax::Text,
        }
    }

    fn switch_syntax(&mut self) {
        if let Some(search) = &mut self.search {
            search.chosen = search.syntax().map(Syntax::other).or(search.chosen);
        }
        self.search_on();
    }

    fn edit_search(&mut self, change: impl FnOnce(&mut Field)) -> bool {
        let Some(search) = self.search.as_mut().filter(|search| search.is_typing) else {
            return false;
        };
        change(&mut search.field);
        (search.patterns, search.is_found) = (Patterns::of(search.field.text()), false);
        self.search_on();
        true
    }

    /// It goes round at the ends.
    fn next_match(&self, from: Point, is_upward: bool) -> Option<Point> {
        let all =
            self.first_rows().flat_map(|row| self.matches_around(row)).map(|(start, _)| start);
        match is_upward {
            true if self.above != Above::Nothing => all.clone().rfind(|&it| it < from),
            true => all.clone().rfind(|&it| it < from).or_else(|| all.clone().next_back()),
            false => all.clone().find(|&it| it > from).or_else(|| all.clone().next()),
        }
    }

    fn find(&mut self, from: Point, is_upward: bool) {
        let found = self.next_match(from, is_upward);
        self.search.iter_mut().for_each(|search| search.is_found = found.is_some());
        let Some(found) = found else { return };
        self.cursor = found;
        if !(self.top..self.top + self.height()).contains(&found.0) {
            self.top = found.0.saturating_sub(self.height() / 2).min(self.lowest_top());
        }
    }

    /// The rows at which lines begin.
    fn first_rows(&self) -> impl DoubleEndedIterator<Item = usize> + Clone {
        (0..self.lines.len()).filter(|&row| row == 0 || !self.lines[row - 1].wrapped)
    }

    /// That of the line that `row` is a part of.
    fn text_at(&self, row: usize) -> String {
        self.lines[self.whole_line(row)].iter().map(|line| line.text()).collect()
    }

    /// Those in the line that `row` is a part of, each from its first cell to just past its last.
    pub(super) fn matches_around(&self, row: usize) -> Vec<(Point, Point)> {
        let Some(pattern) = self.search.as_ref().and_then(Search::pattern) else {
            return Vec::new();
        };
        let (rows, text) = (self.whole_line(row), self.text_at(row));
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

#[cfg(test)]
mod tests {
    use rekindle_terminal::{Line, Screen, Shape, Size, Span, Style};

    use super::*;

    const LINES: [&str; 5] = ["$ go", "axb0 = foo(1)", "a.b[0] = 2", "Error 404", "error 5"];

    /// Where the cursor is once `text` has been typed, if that is found.
    fn found(text: &str, switches: bool) -> Option<Point> {
        let line = |text| {
            let mut line = Line::default();
            line.push(Span { text, shape: Shape::Narrow, style: Style::default(), link: None });
            line
        };
        let screen = Screen { lines: LINES.map(line).into(), ..Screen::default() };
        let mut scroll = Scroll::new(&screen, 0, Size { cols: 20, rows: 5 });
        scroll.begin_search(false);
        scroll.paste(text);
        if switches {
            scroll.switch_syntax();
        }
        scroll.search.as_ref().unwrap().is_found.then_some(scroll.cursor)
    }

    #[test]
    fn a_text_is_found_as_it_stands_before_it_counts_as_an_expression() {
        assert_eq!(found("foo(", false), Some((1, 7)));
        assert_eq!(found("a.b[0]", false), Some((2, 0)));
        assert_eq!(found("a.b[0]", true), Some((1, 0)));
        assert_eq!(found(r"^error \d$", false), Some((4, 0)));
        assert_eq!(found(r"error \S{3}", false), Some((3, 0)), "an escape is no capital");
        assert_eq!(found(r"Error \d$", false), None);
        for half_typed_or_empty in ["error (", "[0-", "z*"] {
            assert_eq!(found(half_typed_or_empty, false), None);
        }
    }
}
