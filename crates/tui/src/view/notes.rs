//! What lies over the panes for a moment: key hints, a toast, and where a scrollback stands.

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Span;
use rekindle_config::Binding;
use unicode_width::UnicodeWidthStr;

use super::{Canvas, Target, counted, wrap};
use crate::app::{App, Chord, callback};
use crate::geometry::Tile;

const HINT_WIDTH: u16 = 30;
const MOST_HINT_ROWS: u16 = 9;
const TOAST_WIDTH: u16 = 64;

pub(super) fn hints(canvas: &mut Canvas, app: &App) {
    let (Chord::Begun(_, None), None) = (&app.keyboard.chord, app.only) else { return };
    let (theme, keys, bar) = (canvas.theme, &app.config.keys, app.areas().bar);
    let height = (MOST_HINT_ROWS + 2).min(bar.y);
    let room = canvas.panel(
        Rect { y: bar.y - height, height, ..bar },
        &format!("{} and", keys.prefix),
        theme.accent,
    );
    let columns = (room.width / HINT_WIDTH).max(2);
    let width = room.width / columns;
    let places = (0..columns).flat_map(|it| {
        Rect { x: room.x + it * width, width: width.saturating_sub(1), ..room }.rows()
    });
    let hints = app.config.actions().filter_map(|(action, label)| {
        keys.bindings(action).find_map(|binding| match binding {
            Binding::AfterPrefix(key) => Some((key.to_string(), action, label.clone())),
            Binding::Chord(_) => None,
        })
    });
    for ((key, action, label), place) in hints.zip(places) {
        canvas
            .write(place, vec![Span::styled(format!("{key} "), theme.accent.bold()), label.into()]);
        canvas.target(place, action);
    }
}

pub(super) fn toast(canvas: &mut Canvas, app: &App, area: Rect) {
    let Some((toast, _)) = &app.toast else { return };
    let most = TOAST_WIDTH.min(area.width).saturating_sub(4);
    let (title, body) = (wrap(&toast.title, most), wrap(&toast.body, most));
    let width = title.iter().chain(&body).map(|row| row.width()).max().unwrap_or(0) as u16 + 4;
    let (width, height) =
        (width.min(area.width), ((title.len() + body.len()) as u16 + 2).min(area.height));
    let place =
        Rect::new(area.right() - width, (area.y + 1).min(area.bottom() - height), width, height);
    let style = if toast.is_error { canvas.theme.failed } else { canvas.theme.accent };
    let room = canvas.panel(place, "", style);
    let title = title.into_iter().map(|row| Span::styled(row, Style::new().bold()));
    for (span, row) in title.chain(body.into_iter().map(Span::raw)).zip(room.rows()) {
        canvas.write(row, span);
    }
    canvas.target(place, Target::Button(callback(|app| app.toast = None)));
}

pub(super) fn scroll(canvas: &mut Canvas, app: &App, tile: &Tile) {
    let Some(scroll) = app.scrolls.get(&tile.pane).filter(|_| !tile.body.is_empty()) else {
        return;
    };
    let (theme, pane) = (canvas.theme, tile.pane);
    if !scroll.is_casual || !scroll.is_at_bottom() {
        let text = format!(" ↑ {} ", counted(scroll.rows_up(), "line"));
        let width = (text.width() as u16).min(tile.frame.width);
        let place = Rect::new(tile.frame.right() - width, tile.frame.y, width, 1);
        canvas.cover(place);
        canvas.write(place, Span::styled(text, theme.accent.reversed()));
        canvas.target(place, Target::Button(callback(move |app| _ = app.scrolls.remove(&pane))));
    }
    if let Some(search) = scroll.search.as_ref().filter(|it| it.is_typing || !it.is_found) {
        let mut row = Rect { y: tile.body.bottom() - 1, height: 1, ..tile.body };
        canvas.cover(row);
        canvas.shade(row, theme.surface);
        if !search.is_found && !search.field.text().is_empty() {
            canvas.right(&mut row, Span::styled(" not found ", theme.failed));
        }
        if let Some(syntax) = search.syntax().filter(|_| search.is_typing) {
            let words = format!(" as {} · Tab: {} ", syntax.name(), syntax.other().name());
            canvas.right(&mut row, Span::styled(words, theme.muted));
        }
        let way = if search.is_upward { "search up: " } else { "search down: " };
        canvas.left(&mut row, Span::styled(way, theme.accent));
        search.field.draw(canvas, row, "", search.is_typing && app.focus() == Some(pane));
    }
}
