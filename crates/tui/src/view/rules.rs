//! The lines between the panes, and what each pane's rule says.

use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;
use ratatui::symbols::merge::MergeStrategy;
use ratatui::text::Span;
use rekindle_config::Action;
use rekindle_model::Direction;
use rekindle_protocol::Remedy;
use rekindle_protocol::view::{PaneView, Process};

use super::status::{doing, memory};
use super::{Canvas, Target};
use crate::app::{App, callback, label};
use crate::dialogs::{continuing, usage};
use crate::geometry::{Tile, Tiling};

pub(super) fn draw(canvas: &mut Canvas, app: &App, tiling: &Tiling) {
    for divider in tiling.dividers.iter().filter(|it| it.direction == Direction::Right) {
        let Rect { x, y, height, .. } = divider.line;
        stroke(canvas, Rect::new(x, y, 1, height.min(1)), "╷");
        stroke(canvas, Rect::new(x, y + 1, 1, height.saturating_sub(1)), "│");
        // It meets the rule of the panes below, if there are any.
        stroke(canvas, Rect::new(x, y + height, 1, 1).intersection(app.areas().panes), "╵");
        canvas.target(divider.line, Target::Divider(divider.clone()));
    }
    let tiles = || tiling.tiles.iter().filter(|tile| !tile.frame.is_empty());
    for tile in tiles() {
        let rule = Rect { height: 1, ..tile.frame };
        stroke(canvas, rule, "─");
        let [before, after] = sides(tile, app);
        stroke(canvas, Rect { height: before.height.min(1), ..before }, "╶");
        stroke(canvas, Rect { height: after.height.min(1), ..after }, "╴");
    }
    let mut panes: Vec<_> =
        tiles().filter_map(|it| Some((it, app.world.panes.get(&it.pane)?))).collect();
    // Where two share a line, the one that needs you has it.
    panes.sort_by_key(|(_, pane)| pane.needs_you().then_some(pane.status));
    for (tile, pane) in panes {
        mark(canvas, app, tile, pane);
    }
}

fn stroke(canvas: &mut Canvas, area: Rect, symbol: &str) {
    for at in area.intersection(canvas.area()).positions() {
        canvas.buffer[at].merge_symbol(symbol, MergeStrategy::Exact).set_style(canvas.theme.rule);
    }
}

/// The columns on its left and right. They are empty at the edge.
fn sides(tile: &Tile, app: &App) -> [Rect; 2] {
    let column = |x: Option<u16>| {
        x.map(|x| Rect { x, width: 1, ..tile.frame }.intersection(app.areas().panes))
    };
    [tile.frame.x.checked_sub(1), Some(tile.frame.right())]
        .map(|x| column(x).filter(|it| !it.is_empty()).unwrap_or_default())
}

fn mark(canvas: &mut Canvas, app: &App, tile: &Tile, pane: &PaneView) {
    let (theme, status, rule) = (canvas.theme, pane.status, Rect { height: 1, ..tile.frame });
    let is_focused = app.focus() == Some(pane.id);
    let border = match pane.needs_you() {
        true => Some(theme.style(status)),
        false => is_focused.then_some(theme.accent),
    };
    for line in sides(tile, app).into_iter().chain([rule]) {
        canvas.shade(line, border.unwrap_or_default());
    }
    if pane.needs_you() {
        canvas.write(rule, "━".repeat(rule.width.into()));
    }
    canvas.target(rule, Target::Rule(pane.id));

    let mut room = rule.inner(Margin::new(1, 0));
    buttons(canvas, app, &mut room, pane);
    usage::draw_in_rule(canvas, &mut room, pane);
    let name =
        if is_focused { border.unwrap_or_default().bold() } else { border.unwrap_or(theme.muted) };
    let mut words = vec![
        " ".into(),
        theme.glyph(app.world.status_of(pane)),
        Span::styled(format!(" {} ", label(pane)), name),
    ];
    let title = app.windows.get(&pane.id).map(|window| window.screen.title.clone());
    let detail =
        Some(doing(pane)).filter(|it| !it.is_empty()).or(title).filter(|it| !it.is_empty());
    let style = theme.detail_style(status);
    words.extend(detail.map(|detail| Span::styled(format!("· {detail} "), style)));
    canvas.write(room, words);
}

/// From the right, as long as they leave room for the name.
fn buttons(canvas: &mut Canvas, app: &App, room: &mut Rect, pane: &PaneView) {
    let (theme, id) = (canvas.theme, pane.id);
    let is_zoomed = app.world.tab().is_some_and(|tab| app.zoomed.contains(&tab.id));
    let key =
        |action| app.config.keys.spellings(action).into_iter().next().unwrap_or("click".to_owned());
    let offer = pane.offers_step().then(|| match pane.remedy {
        _ if pane.process == Process::Exited => "Enter: run again".to_owned(),
        Some(Remedy::Continue { .. }) => {
            format!("{}: {}", key(Action::Resume), continuing::offer(pane))
        }
        Some(Remedy::InstallHooks { .. }) => format!("{}: add hooks", key(Action::Resume)),
        Some(Remedy::StartFresh { .. }) => format!("{}: start fresh", key(Action::Resume)),
        Some(Remedy::Rerun { .. }) => format!("{}: run again", key(Action::Resume)),
        _ => format!("{}: resume", key(Action::Resume)),
    });
    let size = app.windows.get(&id).filter(|_| !pane.asleep).and_then(|it| it.foreign_size());
    let buttons: [(Option<String>, Style, Action); _] = [
        (Some("≡".to_owned()), theme.muted, Action::Menu),
        (offer, theme.blocked.bold(), Action::Resume),
        (pane.asleep.then(|| "asleep: a key wakes it".to_owned()), theme.accent, Action::Sleep),
        (is_zoomed.then(|| "zoomed".to_owned()), theme.accent, Action::Zoom),
        (size.map(|size| format!("{size}, for another client")), theme.muted, Action::Redraw),
        (memory(pane), theme.muted, Action::Menu),
    ];
    for (text, style, action) in buttons {
        if let Some(text) = text.filter(|text| usize::from(room.width) > text.len() + 8) {
            let place = canvas.right(room, Span::styled(format!(" {text} "), style));
            let press = callback(move |app| {
                app.go_to(id);
                app.act(action);
            });
            canvas.target(place, Target::Button(press));
        }
    }
}
