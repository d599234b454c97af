//! A list that is narrowed by typing.

use std::cmp::Reverse;

use nucleo_matcher::pattern::{CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher, Utf32Str};
use ratatui::layout::Rect;
use ratatui::text::Span;
use rekindle_terminal::input::Key;

use super::{Dialog, Field, Flow, is_cancel, step_of};
use crate::app::{App, Deed};
use crate::view::{Canvas, State, Target};

const MOST_ROWS: usize = 16;

pub(super) struct Item {
    pub(super) state: Option<State>,
    pub(super) label: String,
    pub(super) detail: String,
    /// On the right: its keys, or else the age of `time`.
    pub(super) keys: String,
    pub(super) time: Option<i64>,
    pub(super) deed: Deed,
}

impl Item {
    pub(super) fn new(label: impl Into<String>, detail: impl Into<String>, deed: Deed) -> Self {
        Self {
            state: None,
            label: label.into(),
            detail: detail.into(),
            keys: String::new(),
            time: None,
            deed,
        }
    }
}

pub(super) struct Picker {
    title: &'static str,
    /// Asked again each time, so that the list is live.
    source: fn(&App) -> Vec<Item>,
    query: Field,
    matcher: Matcher,
    selected: usize,
    top: usize,
}

impl Picker {
    pub(super) fn new(title: &'static str, source: fn(&App) -> Vec<Item>) -> Self {
        Self {
            title,
            source,
            query: Field::default(),
            matcher: Matcher::new(Config::DEFAULT),
            selected: 0,
            top: 0,
        }
    }

    /// Best first. A match in the label comes before any other.
    fn items(&mut self, app: &App) -> Vec<Item> {
        let pattern = Pattern::parse(self.query.text(), CaseMatching::Ignore, Normalization::Smart);
        let mut buffer = Vec::new();
        let mut score =
            |text: &str| pattern.score(Utf32Str::new(text, &mut buffer), &mut self.matcher);
        let scored = (self.source)(app).into_iter().filter_map(|item| {
            let anywhere = score(&[&item.label, " ", &item.detail, " ", &item.keys].concat())?;
            Some((Reverse((score(&item.label), anywhere)), item))
        });
        let mut items: Vec<_> = scored.collect();
        items.sort_by_key(|it| it.0);
        items.into_iter().map(|it| it.1).collect()
    }

    fn draw_item(canvas: &mut Canvas, item: &Item, mut row: Rect) {
        let theme = canvas.theme;
        let age = item.time.map(|time| canvas.age(time, false));
        canvas.right(&mut row, Span::styled(format!(" {}", item.keys), theme.accent));
        canvas.right(&mut row, Span::styled(age.unwrap_or_default(), theme.muted));
        let glyph = item.state.into_iter().flat_map(|state| [state.glyph(&theme), " ".into()]);
        let words =
            [Span::raw(&item.label), Span::styled(format!("  {} ", item.detail), theme.muted)];
        canvas.write(row, Vec::from_iter(glyph.chain(words)));
    }
}

impl Dialog for Picker {
    fn draw(&mut self, canvas: &mut Canvas, app: &App) {
        let (theme, items) = (canvas.theme, self.items(app));
        let room = canvas.panel(
            canvas.middle(84, items.len().clamp(1, MOST_ROWS) as u16 + 4),
            self.title,
            theme.accent,
        );
        let mut rows = room.rows();
        if let Some(mut row) = rows.next() {
            canvas.left(&mut row, Span::styled("› ", theme.accent));
            self.query.draw(canvas, row, "type to search", true);
        }
        let height = usize::from(room.height.saturating_sub(2)).max(1);
        self.selected = self.selected.min(items.len().saturating_sub(1));
        self.top = self.top.clamp((self.selected + 1).saturating_sub(height), self.selected);
        let mut rows = rows.skip(1);
        if let Some(row) = items.is_empty().then(|| rows.next()).flatten() {
            canvas.write(row, Span::styled("Nothing matches.", theme.muted));
        }
        for ((index, item), row) in items.iter().enumerate().skip(self.top).zip(rows) {
            if index == self.selected {
                canvas.highlight(row);
            }
            Self::draw_item(canvas, item, row);
            canvas.target(row, Target::Item(index));
        }
    }

    fn key(&mut self, key: Key, app: &mut App) -> Flow {
        match key.to_string().as_str() {
            name if is_cancel(name) => Flow::Close,
            "Enter" => self.click(self.selected, app),
            name if let Some(step) = step_of(name) => self.wheel(step, app),
            _ => {
                self.query.key(key);
                self.hover(0)
            }
        }
    }

    fn click(&mut self, item: usize, app: &mut App) -> Flow {
        let Some(item) = self.items(app).into_iter().nth(item) else { return Flow::Stay };
        (item.deed)(app);
        Flow::Close
    }

    fn hover(&mut self, item: usize) -> Flow {
        self.selected = item;
        Flow::Stay
    }

    fn wheel(&mut self, rows: isize, app: &mut App) -> Flow {
        let last = self.items(app).len().saturating_sub(1);
        self.hover(self.selected.saturating_add_signed(rows).min(last))
    }

    fn paste(&mut self, text: &str) -> Flow {
        self.query.paste(text);
        self.hover(0)
    }
}
