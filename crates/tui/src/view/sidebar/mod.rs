//! Every workspace and pane, at a glance.

mod outline;
mod rows;

use ratatui::layout::{Margin, Rect};
use ratatui::text::Span;
use rekindle_config::Action;

use self::outline::{Density, Outline, Row};
use self::rows::Painter;
use super::{Canvas, Target, grouped, welcome};
use crate::app::{App, Shown};

pub(super) fn draw(canvas: &mut Canvas, app: &App, area: Rect) -> Shown {
    canvas.cover(area);
    let edge = Rect { x: area.right() - 1, width: 1, ..area };
    for row in edge.rows() {
        canvas.write(row, Span::styled("│", canvas.theme.rule));
    }
    canvas.target(edge, Target::SidebarEdge);
    let mut list = Rect { width: area.width - 1, height: area.height - 1, ..area };
    let groups = grouped(&app.world);
    let outline = Outline::fitting(app, &groups, list.height.into());
    footer(canvas, app, &outline, Rect { y: list.bottom(), height: 1, ..list });

    let rows = &outline.rows;
    if app.world.is_new {
        let taken = list.height.min(rows.len() as u16 + 1);
        welcome::draw(canvas, app, Rect { y: list.y + taken, height: list.height - taken, ..list });
    }
    let is_long = rows.len() > usize::from(list.height) && list.height > 2;
    if is_long {
        list = list.inner(Margin::new(0, 1));
    }
    let (top, painter) =
        (top(app, &outline, list.height.into()), Painter::new(app, &groups, &outline));
    for (row, place) in rows[top..].iter().zip(list.rows()) {
        painter.draw(canvas, row, place);
    }
    if is_long {
        let below = rows.get(top + usize::from(list.height)..).unwrap_or_default();
        more(canvas, &rows[..top], "↑", Rect { y: list.y - 1, height: 1, ..list });
        more(canvas, below, "↓", Rect { y: list.bottom(), height: 1, ..list });
    }
    Shown { top, is_by_need: outline.is_by_need }
}

/// Unless the wheel has moved it, it stays with those who need the user if it is in that order, and
/// otherwise moves only as far as it must to show the focused pane.
fn top(app: &App, Outline { rows, is_by_need, .. }: &Outline<'_>, height: usize) -> usize {
    let first = rows.iter().position(|row| row.has_focus(app)).unwrap_or(0).saturating_sub(1);
    let end = rows.iter().rposition(|row| row.has_focus(app)).map_or(0, |last| last + 1);
    let near = app.sidebar.shown.top.min(first).max(end.saturating_sub(height));
    let usual = if *is_by_need { 0 } else { near };
    app.sidebar.top.unwrap_or(usual).min(rows.len().saturating_sub(height))
}

fn more(canvas: &mut Canvas, hidden: &[Row<'_>], arrow: &str, place: Rect) {
    let entries = || hidden.iter().flat_map(Row::entries);
    let span = match (entries().filter(|it| it.needs_you()).count(), entries().count()) {
        (_, 0) => return,
        (0, all) => Span::styled(format!(" {arrow} {all} more"), canvas.theme.muted),
        (1, _) => Span::styled(format!(" {arrow} 1 needs you"), canvas.theme.blocked),
        (count, _) => Span::styled(format!(" {arrow} {count} need you"), canvas.theme.blocked),
    };
    canvas.write(place, span);
}

fn footer(canvas: &mut Canvas, app: &App, outline: &Outline<'_>, mut room: Rect) {
    let theme = canvas.theme;
    let unread = &app.world.unread;
    let reminders = app.world.panes.values().filter_map(|pane| pane.reminder(unread));
    let inbox = match unread.len() + reminders.count() {
        0 => Span::styled(" inbox ", theme.muted),
        count => Span::styled(format!(" inbox {count} "), theme.accent.bold()),
    };
    for (span, action) in [
        (Span::styled(" + agent ", theme.muted), Action::NewAgent),
        (inbox, Action::Inbox),
        (Span::styled(" find", theme.muted), Action::Palette),
    ] {
        if span.width() <= usize::from(room.width) {
            let place = canvas.left(&mut room, span);
            canvas.target(place, action);
        }
    }
    if outline.is_by_need || outline.density != Density::Roomy {
        let order = if outline.is_by_need { " ↕ need " } else { " ↕ tabs " };
        let place = canvas.right(&mut room, Span::styled(order, theme.muted));
        canvas.target(place, Action::SidebarOrder);
    }
}
