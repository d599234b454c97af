//! Where the reader of a diff is, and what they are writing or looking for.

use std::ops::Range;

use regex::Regex;
use rekindle_protocol::methods::{Comment, DiffLine, FileChange, LineKind, PaneDiff, Review};

use super::colours::Colours;
use super::sheet::{self, Page, Row};
use crate::dialogs::Field;
use crate::scroll::literal;

pub(super) struct Reader {
    pub(super) diff: PaneDiff,
    pub(super) review: Review,
    pub(super) colours: Colours,
    pub(super) rows: Vec<Row>,
    page: Page,
    /// These three are rows.
    pub(super) cursor: usize,
    pub(super) top: usize,
    pub(super) selected_from: Option<usize>,
    pub(super) sought: Option<Regex>,
    pub(super) typing: Option<Typing>,
}

pub(super) struct Typing {
    pub(super) field: Field,
    pub(super) purpose: Purpose,
}

pub(super) enum Purpose {
    /// It began at this row.
    Search(usize),
    Comment(Comment),
}

/// A place that can be found again in other rows.
struct Bookmark {
    path: String,
    line: Option<DiffLine>,
}

impl Reader {
    pub(super) fn new(diff: PaneDiff) -> Self {
        let (review, colours, rows, page, selected_from, sought, typing) = Default::default();
        Self { diff, review, colours, rows, page, cursor: 0, top: 0, selected_from, sought, typing }
    }

    pub(super) fn fit(&mut self, page: Page) {
        if page != self.page {
            self.lay_out(|it| it.page = page);
        }
    }

    pub(super) fn show(&mut self, diff: PaneDiff) {
        self.colours.keep_unchanged(&self.diff.files, &diff.files);
        let is_another = diff.turn != self.diff.turn;
        self.lay_out(|it| it.diff = diff);
        if is_another {
            (self.top, self.cursor) = (0, 0);
        }
    }

    pub(super) fn show_review(&mut self, review: Review) {
        if review.version > self.review.version {
            self.lay_out(|it| it.review = review);
        }
    }

    /// The cursor stays on its line, and that line where it is on the screen.
    fn lay_out(&mut self, change: impl FnOnce(&mut Self)) {
        let (cursor, from) =
            (self.bookmark(self.cursor), self.selected_from.and_then(|it| self.bookmark(it)));
        let from_top = self.cursor - self.top;
        change(self);
        self.rows = sheet::rows(&self.diff, &self.review, self.page);
        self.selected_from = from.and_then(|it| self.find(&it));
        self.cursor = cursor.and_then(|it| self.find(&it)).unwrap_or(self.cursor);
        self.top = self.cursor.saturating_sub(from_top);
        self.go_to(self.cursor);
    }

    fn bookmark(&self, row: usize) -> Option<Bookmark> {
        let mut above = self.rows.get(..=row).filter(|_| row > 0)?.iter().rev();
        above
            .find_map(|row| match *row {
                Row::Heading(file) => Some((file, None)),
                Row::Code { file, line, .. } => Some((file, Some(line))),
                _ => None,
            })
            .map(|(file, line)| {
                let file = &self.diff.files[file];
                Bookmark { path: file.path.clone(), line: line.map(|it| file.lines[it].clone()) }
            })
    }

    fn find(&self, Bookmark { path, line }: &Bookmark) -> Option<usize> {
        let index = self.diff.files.iter().position(|it| it.path == *path)?;
        let lines = &self.diff.files[index].lines;
        let place = line.as_ref().and_then(|line| {
            let distance =
                |at: &usize| lines[*at].number.unwrap_or(0).abs_diff(line.number.unwrap_or(0));
            line.place_in(lines).or_else(|| (0..lines.len()).min_by_key(distance))
        });
        let is_it = |row: &Row| matches!(*row, Row::Code { file, line, .. } if (file, Some(line)) == (index, place));
        self.rows.iter().position(is_it).or_else(|| self.heading_of(index))
    }

    fn heading_of(&self, file: usize) -> Option<usize> {
        self.rows.iter().position(|row| *row == Row::Heading(file))
    }

    pub(super) fn height(&self) -> usize {
        usize::from(self.page.height).max(1)
    }

    pub(super) fn shown(&self) -> Range<usize> {
        self.top..(self.top + self.height()).min(self.rows.len())
    }

    pub(super) fn go_to(&mut self, row: usize) {
        self.cursor = row.min(self.rows.len().saturating_sub(1));
        self.top = self.top.clamp((self.cursor + 1).saturating_sub(self.height()), self.cursor);
    }

    pub(super) fn step(&mut self, rows: isize) {
        self.go_to(self.cursor.saturating_add_signed(rows));
    }

    /// Moves the rows, and the cursor only as far as it has to follow.
    pub(super) fn scroll(&mut self, rows: isize) {
        let lowest = self.rows.len().saturating_sub(self.height()).max(self.top);
        self.top = self.top.saturating_add_signed(rows).min(lowest);
        self.go_to(self.cursor.clamp(self.top, self.top + self.height() - 1));
    }

    pub(super) fn go_to_file(&mut self, file: usize) {
        if let Some(row) = self.heading_of(file) {
            let lowest = self.rows.len().saturating_sub(self.height());
            (self.top, self.cursor, self.selected_from) = (row.min(lowest), row, None);
        }
    }

    pub(super) fn step_file(&mut self, is_forward: bool) {
        let heading = |row: &Row| if let Row::Heading(file) = *row { Some(file) } else { None };
        let (above, below) =
            (&self.rows[..self.cursor], self.rows.get(self.cursor + 1..).unwrap_or_default());
        match if is_forward {
            below.iter().find_map(heading)
        } else {
            above.iter().rev().find_map(heading)
        } {
            Some(file) => self.go_to_file(file),
            None if is_forward => {}
            None => self.go_to(0),
        }
    }

    pub(super) fn is_in_list(&self, row: usize) -> bool {
        matches!(self.rows.get(row), Some(Row::Listed(_)))
    }

    /// The index of the file that a row is about.
    pub(super) fn file_at(&self, row: usize) -> Option<usize> {
        let file = |row: &Row| match *row {
            Row::Heading(file) | Row::Code { file, .. } => Some(file),
            _ => None,
        };
        match self.rows.get(row)? {
            Row::Listed(file) => Some(*file),
            _ => self.rows[..=row].iter().rev().find_map(file),
        }
    }

    pub(super) fn file(&self) -> Option<&FileChange> {
        self.diff.files.get(self.file_at(self.cursor)?)
    }

    pub(super) fn comment(&self) -> Option<&Comment> {
        let Row::Comment { comment, .. } = self.rows.get(self.cursor)? else { return None };
        self.review.comments.get(*comment)
    }

    pub(super) fn selection(&self) -> Range<usize> {
        let from = self.selected_from.unwrap_or(self.cursor);
        from.min(self.cursor)..from.max(self.cursor) + 1
    }

    /// The comment at the cursor, or else a new one on the selected lines of the cursor's file.
    pub(super) fn draft(&self, id: String) -> Option<Comment> {
        if let Some(comment) = self.comment().filter(|_| self.selected_from.is_none()) {
            return Some(comment.clone());
        }
        let (index, file) = (self.file_at(self.cursor)?, self.file()?);
        let line = |row: &Row| match *row {
            Row::Code { file: own, line, ref part }
                if own == index && (part.start == 0 || self.selected_from.is_none()) =>
            {
                Some(line)
            }
            _ => None,
        };
        let lines =
            self.rows[self.selection()].iter().filter_map(line).map(|it| file.lines[it].clone());
        let lines = lines.filter(|it| it.number.is_some()).collect();
        Some(Comment { id, path: file.path.clone(), lines, text: String::new() })
    }

    /// The number, in the file as it is now, of the cursor's line or of the nearest that it still has.
    pub(super) fn line_number(&self) -> u32 {
        let Some(file) = self.file() else { return 1 };
        let at = if let Row::Code { line, .. } = self.rows[self.cursor] { line } else { 0 };
        let (above, below) = file.lines.split_at(at);
        let below =
            below.iter().enumerate().take_while(|(at, it)| *at == 0 || it.kind != LineKind::Hunk);
        let mut near = below.map(|it| it.1).chain(above.iter().rev());
        near.find_map(|it| it.number.filter(|_| it.kind != LineKind::Removed)).unwrap_or(1)
    }

    pub(super) fn search_as_typed(&mut self) {
        let Some(Typing { field, purpose: Purpose::Search(start) }) = &self.typing else { return };
        let start = *start;
        self.sought = literal(field.text());
        self.go_to(start);
        if !self.matches(start) {
            self.step_match(true);
        }
    }

    /// Goes round the end. Returns whether there is a match.
    pub(super) fn step_match(&mut self, is_forward: bool) -> bool {
        let count = self.rows.len();
        let mut rows = (1..=count)
            .map(|step| (self.cursor + if is_forward { step } else { count - step }) % count);
        let Some(row) = rows.find(|&row| self.matches(row)) else { return false };
        if !self.shown().contains(&row) {
            self.top = row.saturating_sub(self.height() / 3);
        }
        self.go_to(row);
        true
    }

    pub(super) fn matches(&self, row: usize) -> bool {
        let Some((sought, row)) = self.sought.as_ref().zip(self.rows.get(row)) else {
            return false;
        };
        match row {
            // A folded file's lines have no rows of their own.
            Row::Heading(file) => {
                let file = &self.diff.files[*file];
                let has_it = || file.lines.iter().any(|it| sought.is_match(it.code()));
                sought.is_match(&file.path) || (sheet::is_read(&self.review, file) && has_it())
            }
            Row::Code { file, line, part } => {
                let code = self.diff.files[*file].lines[*line].code();
                sought.find_at(code, part.start).is_some_and(|it| part.contains(&it.start()))
            }
            Row::Comment { text, .. } => sought.is_match(text),
            Row::Blank | Row::Warning(_) | Row::Listed(_) => false,
        }
    }
}
