//! A ratatui buffer that also knows what a click means, and what lies over the panes.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Position, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Clear, Widget};
use rekindle_config::Action;
use rekindle_model::PaneId;
use rekindle_terminal as terminal;

use super::{Theme, fit};
use crate::app::{App, Callback, callback};
use crate::dialogs::menus;
use crate::geometry::Divider;

#[derive(Clone)]
pub(crate) enum Target {
    Pane(PaneId),
    Rule(PaneId),
    Divider(Divider),
    SidebarEdge,
    /// A tab, or a row of the sidebar, and the pane that it leads to.
    Entry(menus::Of, PaneId),
    Button(Callback),
    /// Something that hides what is under it.
    Dialog,
    /// A dialog's own, by its number.
    Item(usize),
}

impl From<Action> for Target {
    fn from(action: Action) -> Self {
        Self::Button(callback(move |app| app.act(action)))
    }
}

/// Something that lies over the panes.
pub(super) struct Cover {
    pub(super) area: Rect,
    /// A terminal's own lines, which are shown in place of the buffer's cells.
    pub(super) lines: Option<Vec<terminal::Line>>,
}

pub(crate) struct Canvas {
    pub(crate) buffer: Buffer,
    pub(crate) theme: Theme,
    /// Where text is being typed, if that is not in a pane.
    pub(crate) cursor: Option<Position>,
    pub(super) targets: Vec<(Rect, Target)>,
    /// Topmost last.
    pub(super) covers: Vec<Cover>,
    /// In how many seconds an age that is shown will read differently.
    pub(super) next_tick: Option<i64>,
    panes: Rect,
    pub(crate) now: i64,
}

impl Canvas {
    pub(super) fn new(app: &App, now: i64) -> Self {
        let buffer = Buffer::empty(Rect::new(0, 0, app.here.size.cols, app.here.size.rows));
        let (cursor, targets, covers, next_tick) = Default::default();
        Self {
            buffer,
            theme: Theme::of(app),
            panes: app.areas().panes,
            cursor,
            targets,
            covers,
            next_tick,
            now,
        }
    }

    pub(crate) fn area(&self) -> Rect {
        self.buffer.area
    }

    pub(crate) fn target(&mut self, area: Rect, target: impl Into<Target>) {
        self.targets.push((area, target.into()));
    }

    pub(crate) fn shade(&mut self, area: Rect, style: Style) {
        self.buffer.set_style(area, style);
    }

    /// Marks rows of a panel as chosen, its margins included.
    pub(crate) fn highlight(&mut self, rows: Rect) {
        let wide = Rect { x: rows.x.saturating_sub(1), width: rows.width + 2, ..rows };
        self.shade(wide, self.theme.selected);
        for row in wide.rows() {
            self.write(row, Span::styled("▎", self.theme.accent));
        }
    }

    pub(crate) fn cover(&mut self, area: Rect) {
        let area = area.intersection(self.area());
        Clear.render(area, &mut self.buffer);
        self.covers.push(Cover { area, lines: None });
        self.target(area, Target::Dialog);
    }

    /// Shows a terminal's lines as they are, cut to the area.
    pub(crate) fn inset(&mut self, area: Rect, lines: Vec<terminal::Line>) {
        self.covers.push(Cover { area: area.intersection(self.area()), lines: Some(lines) });
    }

    /// A box over everything. Returns the room in it.
    pub(crate) fn panel(&mut self, area: Rect, title: &str, style: Style) -> Rect {
        self.cover(area);
        let block = Block::bordered().border_type(BorderType::Rounded).border_style(style);
        block.render(area, &mut self.buffer);
        if !title.is_empty() {
            let mut top = Rect { height: 1, ..area.inner(Margin::new(1, 0)) };
            self.left(&mut top, Span::styled(format!(" {title} "), style.bold()));
        }
        area.inner(Margin::new(2, 1))
    }

    /// A place of at most this size for a dialog, clear of the sidebar if there is room. Its top
    /// stays where it is as it grows.
    pub(crate) fn middle(&self, width: u16, height: u16) -> Rect {
        let (screen, panes) = (self.area(), self.panes);
        let x = panes.x + panes.width.saturating_sub(width) / 2;
        Rect::new(x, screen.height / 6, width, height).clamp(screen)
    }

    /// Writes at the start of `room`, takes that from it, and returns what it took.
    pub(crate) fn left<'a>(&mut self, room: &mut Rect, line: impl Into<Line<'a>>) -> Rect {
        let start = *room;
        if room.intersection(self.area()) != start || start.is_empty() {
            return Rect::default();
        }
        for span in line.into().spans {
            let text = fit(&span.content.replace(char::is_control, " "), room.width.into());
            let (end, _) =
                self.buffer.set_stringn(room.x, room.y, text, room.width.into(), span.style);
            (room.x, room.width) = (end, start.right() - end);
        }
        Rect::new(start.x, start.y, room.x - start.x, 1)
    }

    /// Writes at the right end of the room. Nothing is written unless all of it fits.
    pub(crate) fn right<'a>(&mut self, room: &mut Rect, line: impl Into<Line<'a>>) -> Rect {
        let line = line.into();
        let Some(left) = u16::try_from(line.width()).ok().and_then(|it| room.width.checked_sub(it))
        else {
            return Rect::default();
        };
        let mut place = Rect { x: room.x + left, width: room.width - left, ..*room };
        room.width = left;
        self.left(&mut place, line)
    }

    /// A key and what it does, at the start of `room`. Returns where that is.
    pub(crate) fn button(&mut self, room: &mut Rect, key: &str, words: &str) -> Rect {
        let spans =
            vec![Span::styled(key, self.theme.accent.bold()), Span::raw(format!(" {words}"))];
        let place = self.left(room, spans);
        self.left(room, &"   "[..usize::from(room.width.min(3))]);
        place
    }

    pub(crate) fn write<'a>(&mut self, mut room: Rect, line: impl Into<Line<'a>>) {
        self.left(&mut room, line);
    }

    /// Seconds are counted only where `is_busy`, so that an idle screen is left alone.
    pub(crate) fn age(&mut self, since: i64, is_busy: bool) -> String {
        let seconds = (self.now - since).max(0);
        let (unit, name) = match seconds {
            _ if is_busy && seconds < 60 => (1, "s"),
            ..3600 => (60, "m"),
            3600..86_400 => (3600, "h"),
            _ => (86_400, "d"),
        };
        let left = unit - seconds % unit;
        self.next_tick = Some(self.next_tick.map_or(left, |other| other.min(left)));
        if seconds < unit && !is_busy {
            "now".to_owned()
        } else {
            format!("{}{name}", seconds / unit)
        }
    }
}
