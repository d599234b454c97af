//! A list that is narrowed by typing.

use std::cmp::Reverse;
use std::time::Instant;

use nucleo_matcher::pattern::{CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher, Utf32Str};
use ratatui::layout::{Margin, Rect};
use ratatui::text::Span;
use rekindle_model::PaneId;
use rekindle_protocol::view::Status;
use rekindle_terminal::input::Key;

use super::{Dialog, Field, Flow, is_cancel, preview, step_of};
use crate::app::{App, Callback};
use crate::view::{Canvas, Target, cut_apart};

const MOST_ROWS: usize = 16;
const WIDTH: u16 = 84;
/// A screen that is this wide has the preview beside the list, and one that is this tall below it.
const WIDE: u16 = 150;
const TALL: u16 = 18;
const READ_KEY: &str = "C-o";
/// The number of its button, which no item has.
const READ_BUTTON: usize = usize::MAX;

pub(super) struct Item {
    pub(super) status: Option<Status>,
    pub(super) pane: Option<PaneId>,
    pub(super) label: String,
    pub(super) detail: String,
    /// On the right: its keys, or else the age of `time`.
    pub(super) keys: String,
    pub(super) time: Option<i64>,
    /// It stays the same while the rest changes.
    pub(super) id: String,
    pub(super) callback: Callback,
    /// Shows it without choosing it. The list stays open.
    pub(super) read: Option<Callback>,
}

impl Item {
    pub(super) fn new(
        label: impl Into<String>,
        detail: impl Into<String>,
        callback: Callback,
    ) -> Self {
        let (label, detail) = (label.into(), detail.into());
        let id = [&*label, &detail].concat();
        Self {
            status: None,
            pane: None,
            label,
            detail,
            keys: String::new(),
            time: None,
            id,
            callback,
            read: None,
        }
    }
}

pub(super) struct Picker {
    title: &'static str,
    /// Asked again each time, so that the list is live.
    source: fn(&App) -> Vec<Item>,
    query: Field,
    matcher: Matcher,
    /// The id of the item that the user has moved to; the list may change under it.
    selected: Option<String>,
    /// The ids, as they were last drawn.
    drawn: Vec<String>,
    top: usize,
    has_preview: bool,
    on_cancel: fn(&mut App),
}

impl Picker {
    pub(super) fn new(title: &'static str, source: fn(&App) -> Vec<Item>) -> Self {
        Self {
            title,
            source,
            query: Field::default(),
            matcher: Matcher::new(Config::DEFAULT),
            selected: None,
            drawn: Vec::new(),
            top: 0,
            has_preview: false,
            on_cancel: |_| {},
        }
    }

    pub(super) fn with_preview(self) -> Self {
        Self { has_preview: true, ..self }
    }

    pub(super) fn on_cancel(self, on_cancel: fn(&mut App)) -> Self {
        Self { on_cancel, ..self }
    }

    /// Draws the box, and returns the room for the query with the list, and that for the preview.
    fn draw_frame(&self, canvas: &mut Canvas, count: usize) -> (Rect, Rect) {
        let (theme, screen) = (canvas.theme, canvas.area());
        let rows = count.clamp(1, MOST_ROWS) as u16 + 2;
        if !self.has_preview || screen.height < TALL {
            let room = canvas.panel(canvas.middle(WIDTH, rows + 2), self.title, theme.accent);
            return (room, Rect::default());
        }
        let place = screen.inner(Margin::new(screen.width / 40, 1));
        let room = canvas.panel(place, self.title, theme.accent);
        if screen.width >= WIDE {
            let list = Rect { width: room.width * 2 / 5, ..room };
            for row in (Rect { x: list.right() + 1, width: 1, ..room }).rows() {
                canvas.write(row, Span::styled("│", theme.rule));
            }
            return (
                list,
                Rect { x: list.right() + 3, width: room.width - list.width - 3, ..room },
            );
        }
        let list = Rect { height: rows.min(room.height / 2), ..room };
        let rule = Span::styled("─".repeat(room.width.into()), theme.rule);
        canvas.write(Rect { y: list.bottom(), height: 1, ..room }, rule);
        (list, Rect { y: list.bottom() + 1, height: room.height - list.height - 1, ..room })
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

    fn choose(&mut self, app: &mut App) -> Flow {
        let items = self.items(app);
        let Some(at) = self.position(&items) else { return Flow::Stay };
        (items[at].callback)(app);
        Flow::Close
    }

    fn read(&mut self, app: &mut App) -> Flow {
        let items = self.items(app);
        if let Some(read) = self.position(&items).and_then(|at| items[at].read.as_ref()) {
            read(app);
        }
        Flow::Stay
    }

    /// The first, until another is chosen. `None` if that one has gone.
    fn position(&self, items: &[Item]) -> Option<usize> {
        items.iter().position(|item| self.selected.as_ref().is_none_or(|id| *id == item.id))
    }

    fn draw_item(canvas: &mut Canvas, item: &Item, labels: &[&str], mut row: Rect) {
        let theme = canvas.theme;
        let age = item.time.map(|time| canvas.age(time, false));
        canvas.right(&mut row, Span::styled(format!(" {}", item.keys), theme.accent));
        canvas.right(&mut row, Span::styled(age.unwrap_or_default(), theme.muted));
        let glyph = item.status.into_iter().flat_map(|status| [theme.glyph(status), " ".into()]);
        // A pane's details have a share of the row, however long its name is.
        let width = if item.pane.is_some() { row.width / 2 } else { row.width };
        let words = [
            Span::raw(cut_apart(&item.label, labels, width.into())),
            Span::styled(format!("  {} ", item.detail), theme.muted),
        ];
        canvas.write(row, Vec::from_iter(glyph.chain(words)));
    }
}

impl Dialog for Picker {
    fn draw(&mut self, canvas: &mut Canvas, app: &App) {
        let (theme, items) = (canvas.theme, self.items(app));
        let (room, beside) = self.draw_frame(canvas, items.len());
        let mut rows = room.rows();
        if let Some(mut row) = rows.next() {
            if self.position(&items).is_some_and(|at| items[at].read.is_some()) {
                let words = vec![Span::styled(READ_KEY, theme.accent.bold()), " read".into()];
                let place = canvas.right(&mut row, words);
                canvas.target(place, Target::Item(READ_BUTTON));
            }
            canvas.left(&mut row, Span::styled("› ", theme.accent));
            self.query.draw(canvas, row, "type to search", true);
        }
        let height = usize::from(room.height.saturating_sub(2)).max(1);
        let selected = self.position(&items);
        self.top = selected.map_or(0, |at| self.top.clamp((at + 1).saturating_sub(height), at));
        self.drawn = items.iter().map(|item| item.id.clone()).collect();
        if let Some(pane) = selected.and_then(|at| items[at].pane) {
            preview::draw(canvas, app, pane, beside);
        }
        let panes = items.iter().filter(|item| item.pane.is_some());
        let labels = Vec::from_iter(panes.map(|item| item.label.as_str()));
        let mut rows = rows.skip(1);
        if let Some(row) = items.is_empty().then(|| rows.next()).flatten() {
            canvas.write(row, Span::styled("Nothing matches.", theme.muted));
        }
        for ((index, item), row) in items.iter().enumerate().skip(self.top).zip(rows) {
            if Some(index) == selected {
                canvas.highlight(row);
            }
            Self::draw_item(canvas, item, &labels, row);
            canvas.target(row, Target::Item(index));
        }
    }

    fn tend(&mut self, _: Instant, app: &mut App) {
        if self.has_preview && app.is_dirty {
            let items = self.items(app);
            if let Some(pane) = self.position(&items).and_then(|at| items[at].pane) {
                preview::follow(app, pane);
            }
        }
    }

    fn takes_text(&self) -> bool {
        true
    }

    fn key(&mut self, key: Key, app: &mut App) -> Flow {
        match key.to_string().as_str() {
            name if is_cancel(name) => {
                (self.on_cancel)(app);
                Flow::Close
            }
            "Enter" => self.choose(app),
            READ_KEY => self.read(app),
            name if let Some(step) = step_of(name) => self.wheel(step, app),
            _ => {
                self.query.key(key);
                self.selected = None;
                Flow::Stay
            }
        }
    }

    fn click(&mut self, item: usize, app: &mut App) -> Flow {
        if item == READ_BUTTON {
            return self.read(app);
        }
        self.hover(item);
        self.choose(app)
    }

    fn hover(&mut self, item: usize) -> Flow {
        self.selected = self.drawn.get(item).cloned().or(self.selected.take());
        Flow::Stay
    }

    fn wheel(&mut self, rows: isize, app: &mut App) -> Flow {
        let items = self.items(app);
        let next = self.position(&items).map_or(0, |at| at.saturating_add_signed(rows));
        self.selected = items.get(next).or(items.last()).map(|item| item.id.clone());
        Flow::Stay
    }

    fn paste(&mut self, text: &str, _: &mut App) -> Flow {
        self.query.paste(text);
        self.selected = None;
        Flow::Stay
    }
}
