//! Draws all that is around the panes, and puts their lines in.
//!
//! The panes' lines never pass through ratatui's cells, which have no place for links, curly
//! underlines or the emulator's own idea of a width. So a keystroke's echo redraws no widget.

mod bar;
mod canvas;
mod flow;
mod groups;
mod markdown;
mod names;
mod notes;
mod picture;
mod popup;
mod rules;
mod sidebar;
pub(crate) mod standing;
mod status;
mod theme;
mod welcome;
mod words;

pub(crate) use self::canvas::{Canvas, Target};
pub(crate) use self::flow::{prose, verbatim};
pub(crate) use self::groups::{GroupId, current_group, grouped};
pub(crate) use self::markdown::markdown;
pub(crate) use self::names::cut_apart;
pub(crate) use self::picture::Picture;
pub(crate) use self::status::{doing, most_urgent};
pub(crate) use self::theme::Theme;
pub(crate) use self::words::{counted, fit, home_as_tilde, wrap};
use crate::app::App;

/// `now` is in seconds since 1970.
pub(crate) fn draw(app: &mut App, now: i64) -> Picture {
    let (areas, tiling) = (app.areas(), app.tiling());
    let mut canvas = Canvas::new(app, now);
    for tile in &tiling.tiles {
        canvas.target(tile.body, Target::Pane(tile.pane));
    }
    if app.only.is_none() {
        rules::draw(&mut canvas, app, &tiling);
        bar::draw(&mut canvas, app, areas.bar);
    }
    tiling.tiles.iter().for_each(|tile| notes::scroll(&mut canvas, app, tile));
    if !areas.sidebar.is_empty() {
        app.sidebar.shown = sidebar::draw(&mut canvas, app, areas.sidebar);
    }
    if let Some(mut dialog) = app.dialog.take() {
        canvas.cursor = None;
        dialog.draw(&mut canvas, app);
        app.dialog = Some(dialog);
    }
    popup::draw(&mut canvas, app);
    notes::toast(&mut canvas, app, areas.panes);
    notes::hints(&mut canvas, app);
    app.targets = std::mem::take(&mut canvas.targets);
    Picture::of(&canvas, &tiling.tiles)
}

#[cfg(test)]
mod tests;
