//! What was drawn, with gaps for the panes, and the screen that it makes with their lines.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use ratatui::layout::Position;
use rekindle_model::PaneId;
use rekindle_model::text::printable;
use rekindle_terminal::{Cursor, Frame, Line, Modes, Screen, Shape, Span, Style, Switches};
use unicode_width::UnicodeWidthStr;

use super::Canvas;
use super::canvas::Cover;
use super::theme::to_terminal;
use crate::app::{App, Popup, Window, label};
use crate::geometry::Tile;
use crate::links::WrappedAddresses;

/// The kitty keyboard flags that tell every key apart, and give the shifted one too.
const DISTINCT_KEYS: u8 = 1 | 4;
/// Those that also report a plain key, with its place on the keyboard and its text.
const EVERY_KEY: u8 = DISTINCT_KEYS | 8 | 16;
const BAR_CURSOR: u8 = 6;
const BLOCK_CURSOR: u8 = 2;

enum Piece {
    Drawn(Line),
    /// These columns of the screen.
    Gap(Tile, Range<u16>),
}

/// Where a cell of the screen comes from.
enum Owner<'a> {
    Canvas,
    /// A line that starts at this column.
    Inset(u16, Option<&'a Line>),
    Pane(&'a Tile),
}

impl Owner<'_> {
    fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Canvas, Self::Canvas) => true,
            (Self::Inset(one, _), Self::Inset(other, _)) => one == other,
            (Self::Pane(one), Self::Pane(other)) => one == other,
            _ => false,
        }
    }
}

#[derive(Default)]
pub(crate) struct Picture {
    rows: Vec<Vec<Piece>>,
    tiles: Vec<Tile>,
    cursor: Option<Position>,
    found: Style,
    /// As of the last frame.
    addresses: BTreeMap<PaneId, WrappedAddresses>,
    /// In how many seconds it will be out of date.
    pub(crate) next_tick: Option<i64>,
}

impl Picture {
    pub(super) fn of(canvas: &Canvas, tiles: &[Tile]) -> Self {
        let area = canvas.area();
        let row = |y: u16| {
            let owner = |x: u16| {
                let at = Position::new(x, y);
                match canvas.covers.iter().rfind(|cover| cover.area.contains(at)) {
                    Some(Cover { area, lines: Some(lines) }) => {
                        Owner::Inset(area.x, lines.get(usize::from(y - area.y)))
                    }
                    Some(_) => Owner::Canvas,
                    None => tiles
                        .iter()
                        .find(|it| it.body.contains(at))
                        .map_or(Owner::Canvas, Owner::Pane),
                }
            };
            let owners: Vec<_> = (0..area.width).map(owner).collect();
            let mut end = 0;
            let piece = |run: &[Owner<'_>]| {
                let columns = end..end + run.len() as u16;
                end = columns.end;
                match run[0] {
                    Owner::Canvas => Piece::Drawn(drawn(canvas, y, columns)),
                    Owner::Inset(left, line) => Piece::Drawn(inset(line, left, columns)),
                    Owner::Pane(&tile) => Piece::Gap(tile, columns),
                }
            };
            owners.chunk_by(Owner::is_same).map(piece).collect()
        };
        Self {
            rows: (0..area.height).map(row).collect(),
            tiles: tiles.to_vec(),
            cursor: canvas.cursor,
            found: to_terminal(canvas.theme.blocked.reversed()),
            addresses: BTreeMap::new(),
            next_tick: canvas.next_tick,
        }
    }

    /// With `touched`, only the rows that hold those rows of any pane.
    pub(crate) fn frame(&mut self, app: &App, touched: Option<&[u16]>) -> Frame {
        let is_shifted = |tile: &Tile| {
            let is_cut = |it: &Window| it.screen.size.rows > tile.body.height;
            app.scrolls.contains_key(&tile.pane) || app.windows.get(&tile.pane).is_some_and(is_cut)
        };
        let addresses = BTreeMap::from_iter(self.tiles.iter().map(|tile| {
            let ((lines, top), body) = (app.lines_of(tile), tile.body);
            let shown = top..top + usize::from(body.height);
            (tile.pane, WrappedAddresses::on(lines, shown, app.wrapping_of(tile)))
        }));
        // A change to one row of an address changes the link on the others.
        let has_same_links = addresses == self.addresses;
        self.addresses = addresses;
        let touched = touched.filter(|_| has_same_links && !self.tiles.iter().any(is_shifted));
        let is_wanted = |y: u16| {
            let rows = || self.tiles.iter().filter_map(|tile| y.checked_sub(tile.body.y));
            touched.is_none_or(|touched| rows().any(|row| touched.contains(&row)))
        };
        let line = |(y, pieces): (u16, &Vec<Piece>)| {
            let mut line = Line::default();
            for piece in pieces {
                match piece {
                    Piece::Drawn(drawn) => drawn.spans().for_each(|span| line.push(span)),
                    Piece::Gap(tile, columns) => {
                        let [start, end] =
                            [columns.start, columns.end].map(|x| usize::from(x - tile.body.x));
                        self.pane_line(app, tile, y - tile.body.y)
                            .cut(start..end)
                            .for_each(|span| line.push(span));
                        if columns.end < app.here.size.cols {
                            line.pad(columns.end.into());
                        }
                    }
                }
            }
            (y, line)
        };
        Frame {
            size: app.here.size,
            changed: (0..).zip(&self.rows).filter(|&(y, _)| is_wanted(y)).map(line).collect(),
            cursor: self.cursor(app).unwrap_or_default(),
            modes: modes(app),
            title: printable(&title(app).unwrap_or_default()),
        }
    }

    fn pane_line<'a>(&self, app: &'a App, tile: &Tile, row: u16) -> Cow<'a, Line> {
        let (lines, top) = app.lines_of(tile);
        let index = top + usize::from(row);
        let line = match app.scrolls.get(&tile.pane) {
            Some(scroll) => Cow::Owned(scroll.row(row, self.found)),
            None => lines.get(index).map_or_else(Cow::default, Cow::Borrowed),
        };
        self.addresses[&tile.pane].marked(index, &line).map_or(line, Cow::Owned)
    }

    fn cursor(&self, app: &App) -> Option<Cursor> {
        if let Some(Popup { screen: Screen { cursor, .. }, .. }) = &app.popup {
            let (_, body) = Popup::areas(app.here.size);
            let (col, row) = (body.x.saturating_add(cursor.col), body.y.saturating_add(cursor.row));
            return body.contains(Position::new(col, row)).then_some(Cursor {
                col,
                row,
                ..*cursor
            });
        }
        if let Some(Position { x, y }) = self.cursor {
            return Some(Cursor { col: x, row: y, visible: true, shape: BAR_CURSOR });
        }
        let tile = self
            .tiles
            .iter()
            .find(|tile| Some(tile.pane) == app.focus() && app.dialog.is_none())?;
        let own = match app.scrolls.get(&tile.pane) {
            Some(scroll) => {
                let (col, row) = scroll.cursor();
                Cursor { col, row, visible: !scroll.is_casual, shape: BLOCK_CURSOR }
            }
            None => {
                let window = app.windows.get(&tile.pane)?;
                let cursor = window.screen.cursor;
                Cursor {
                    row: cursor.row - window.hidden_rows(tile.body.height).min(cursor.row),
                    ..cursor
                }
            }
        };
        let (col, row) = (tile.body.x.saturating_add(own.col), tile.body.y.saturating_add(own.row));
        let is_there = |piece: &Piece| matches!(piece, Piece::Gap(it, columns) if it == tile && columns.contains(&col));
        self.rows.get(usize::from(row))?.iter().any(is_there).then_some(Cursor { col, row, ..own })
    }
}

fn inset(line: Option<&Line>, left: u16, columns: Range<u16>) -> Line {
    let [start, end] = [columns.start, columns.end].map(|x| usize::from(x - left));
    let mut part = Line::default();
    line.into_iter().flat_map(|it| it.cut(start..end)).for_each(|span| part.push(span));
    part.pad(end - start);
    part
}

fn drawn(canvas: &Canvas, y: u16, columns: Range<u16>) -> Line {
    let (mut line, mut x) = (Line::default(), columns.start);
    while x < columns.end {
        let cell = &canvas.buffer[(x, y)];
        // A box may have been drawn over the second half of a wide character.
        let has_room = x + 1 < columns.end && canvas.buffer[(x + 1, y)].symbol() == " ";
        let text = Some(cell.symbol()).filter(|it| it.width() == 1 || has_room).unwrap_or(" ");
        let wide = text.width() > 1;
        let shape = match text.chars().count() {
            1 if wide => Shape::Wide,
            1 => Shape::Narrow,
            _ => Shape::Cluster { wide },
        };
        line.push(Span { text, shape, style: to_terminal(cell.style()), link: None });
        x += 1 + u16::from(wide);
    }
    line
}

/// The terminal is given the focused pane's keyboard, so that most keys need no translation.
fn modes(app: &App) -> Modes {
    let own = match &app.popup {
        Some(popup) => popup.screen.modes,
        None => app.focus().map(|pane| app.modes_of(pane)).unwrap_or_default(),
    };
    let is_extended =
        own.kitty_keys != 0 || own.other_keys != 0 || app.config.keys.needs_extended_keys();
    let mouse = match app.config.tui.mouse {
        true if app.dialog.is_some() || own.switches.contains(Switches::MOUSE_MOTION) => {
            Switches::MOUSE_MOTION
        }
        true => Switches::MOUSE_DRAG,
        false => own.switches & Switches::MOUSE,
    };
    let keypad = own.switches & (Switches::APPLICATION_CURSOR | Switches::APPLICATION_KEYPAD);
    Modes {
        switches: keypad | mouse | Switches::MOUSE_SGR | Switches::BRACKETED_PASTE,
        kitty_keys: match own.kitty_keys {
            flags if app.awaits_command() => flags | EVERY_KEY,
            0 if is_extended => DISTINCT_KEYS,
            0 => 0,
            // Without a key's place, the prefix would not be known on a keyboard of another alphabet.
            flags => flags | DISTINCT_KEYS,
        },
        other_keys: if is_extended { 2 } else { 0 },
    }
}

fn title(app: &App) -> Option<String> {
    if let Some(pane) = app.only {
        return Some(app.windows.get(&pane)?.screen.title.clone());
    }
    let count = Some(app.world.needy().len()).filter(|&count| count > 0);
    let count = count.map(|count| format!("({count}) ")).unwrap_or_default();
    Some(format!("{count}{} · {}", label(app.focused()?), app.world.workspace()?.name))
}
