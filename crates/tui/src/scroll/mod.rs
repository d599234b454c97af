//! A pane's screen, frozen, with its history above it. It holds still whatever the pane prints.

mod keys;
mod pattern;
mod search;
mod selection;

use std::time::Instant;

use rekindle_protocol::methods::HistoryPage;
use rekindle_terminal::{Line, Screen, Size, rewrap};

pub(crate) use self::keys::Outcome;
pub(crate) use self::pattern::literal;
pub(crate) use self::search::Search;
pub(crate) use self::selection::Unit;
use crate::links::Point;

/// More rows than any history has.
const ALL_THE_WAY: usize = usize::MAX / 4;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Above {
    /// There may be more lines: before the screen, or before this one.
    Unread(Option<u64>),
    Asked(Option<u64>),
    Nothing,
}

pub(crate) struct Scroll {
    lines: Vec<Line>,
    above: Above,
    size: Size,
    /// The first row that is shown.
    top: usize,
    /// How much further up it would be, were the lines here.
    owed: usize,
    cursor: Point,
    selection: Option<(Point, Unit)>,
    pub(crate) search: Option<Search>,
    /// The mouse brought it about, so typing goes to the pane and ends it.
    pub(crate) is_casual: bool,
    /// When what the mouse has copied stops being marked.
    pub(crate) expires: Option<Instant>,
    pub(crate) wraps_at_marks: bool,
}

impl Scroll {
    pub(crate) fn new(screen: &Screen, top: u16, size: Size) -> Self {
        let mut lines = screen.lines.clone();
        lines.resize_with(lines.len().max(size.rows.into()), Line::default);
        Self {
            lines,
            above: Above::Unread(None),
            size,
            top: top.into(),
            owed: 0,
            cursor: (screen.cursor.row.into(), screen.cursor.col.into()),
            selection: None,
            search: None,
            is_casual: true,
            wraps_at_marks: false,
            expires: None,
        }
    }

    pub(crate) fn fit(&mut self, size: Size) {
        if std::mem::replace(&mut self.size, size) != size {
            self.top = self.top.min(self.lowest_top());
            self.reveal_cursor();
        }
    }

    /// All its lines, and the first that is shown.
    pub(crate) fn lines(&self) -> (&[Line], usize) {
        (&self.lines, self.top)
    }

    pub(crate) fn rows_up(&self) -> usize {
        self.lowest_top().saturating_sub(self.top)
    }

    pub(crate) fn is_at_bottom(&self) -> bool {
        self.top >= self.lowest_top() && self.owed == 0
    }

    /// The mouse brought it about, and it shows nothing that the live pane would not.
    pub(crate) fn is_needless(&self) -> bool {
        self.is_casual && self.is_at_bottom() && self.selection.is_none()
    }

    /// Its column and row in the window.
    pub(crate) fn cursor(&self) -> (u16, u16) {
        (self.cursor.1 as u16, self.cursor.0.saturating_sub(self.top) as u16)
    }

    /// Moves the view. The cursor moves only as far as it must to stay in it.
    pub(crate) fn shift(&mut self, rows: isize) {
        let wanted = self.top.cast_signed().saturating_add(rows);
        let is_short = wanted < 0 && self.above != Above::Nothing;
        self.owed = if is_short { self.owed.saturating_add(wanted.unsigned_abs()) } else { 0 };
        self.top = wanted.max(0).cast_unsigned().min(self.lowest_top());
        if self.selection.is_none() || !self.is_casual {
            self.cursor.0 = self.cursor.0.clamp(self.top, self.top + self.height() - 1);
        }
    }

    /// By half pages, with the cursor.
    pub(crate) fn page(&mut self, halves: isize) {
        let rows = halves * self.height().cast_signed() / 2;
        self.cursor.0 = self.cursor.0.saturating_add_signed(rows).min(self.lines.len() - 1);
        self.shift(rows);
    }

    fn go_to_top(&mut self) {
        (self.cursor, self.top) = ((0, 0), 0);
        self.owed = if self.above == Above::Nothing { 0 } else { ALL_THE_WAY };
    }

    pub(crate) fn point_at(&mut self, col: u16, row: u16) {
        let row = self.top + usize::from(row).min(self.height() - 1);
        self.cursor = (row.min(self.lines.len() - 1), col.min(self.size.cols - 1).into());
    }

    /// The `before` of the page to fetch, if one is wanted now.
    pub(crate) fn take_wish_for_more(&mut self) -> Option<Option<u64>> {
        // Someone who stays gets it all at once, before new output pushes it out of the history.
        let is_wanted = self.top < 3 * self.height() || !self.is_casual;
        let Above::Unread(before) = self.above else { return None };
        self.above = if is_wanted { Above::Asked(before) } else { self.above };
        is_wanted.then_some(before)
    }

    pub(crate) fn go_without_more(&mut self) {
        (self.above, self.owed) = (Above::Nothing, 0);
    }

    pub(crate) fn add_page(&mut self, before: Option<u64>, page: HistoryPage) {
        if self.above != Above::Asked(before) {
            return;
        }
        self.above = page.more.map_or(Above::Nothing, |more| Above::Unread(Some(more)));
        let lines = if before.is_none() { self.above_own_screen(page) } else { page.lines };
        let lines = rewrap(lines, self.size.cols.into());
        let added = lines.len();
        self.lines.splice(..0, lines);
        self.top += added;
        let anchor = self.selection.iter_mut().map(|(anchor, _)| anchor);
        let searched = self.search.iter_mut().map(|search| &mut search.origin);
        anchor.chain(searched).chain([&mut self.cursor]).for_each(|point| point.0 += added);
        let owed = std::mem::take(&mut self.owed);
        self.shift(-owed.cast_signed());
        if owed >= ALL_THE_WAY {
            self.go_to_top();
        }
        self.search_on();
    }

    /// The pane may have scrolled on between the frame that was frozen and this page.
    fn above_own_screen(&self, HistoryPage { mut lines, screen, .. }: HistoryPage) -> Vec<Line> {
        let (stored, start) = (lines.len(), &self.lines[..self.lines.len().min(3)]);
        lines.extend(screen.lines);
        let at = (0..=stored).rfind(|&at| lines[at..].starts_with(start));
        lines.truncate(at.unwrap_or(stored));
        lines
    }

    fn height(&self) -> usize {
        self.size.rows.into()
    }

    fn lowest_top(&self) -> usize {
        self.lines.len().saturating_sub(self.height())
    }

    fn reveal_cursor(&mut self) {
        self.top = self.top.clamp((self.cursor.0 + 1).saturating_sub(self.height()), self.cursor.0);
    }

    /// The rows of the line that `row` is a part of, where that was wrapped.
    fn whole_line(&self, row: usize) -> std::ops::RangeInclusive<usize> {
        let first = self.lines[..row].iter().rposition(|line| !line.wrapped).map_or(0, |it| it + 1);
        let length = self.lines[row..].iter().position(|line| !line.wrapped);
        first..=length.map_or(self.lines.len() - 1, |length| row + length)
    }
}
