//! The screen of the pane that is selected in a list. It is read, and not attached to: that would
//! count as looking at the pane, and hold its notifications back.

use ratatui::layout::Rect;
use ratatui::text::Span;
use rekindle_model::PaneId;
use rekindle_protocol::methods::ReadHistory;
use rekindle_protocol::view::PaneView;
use rekindle_terminal::Line;

use crate::app::App;
use crate::view::Canvas;

#[derive(Default)]
pub(crate) struct Preview {
    /// The pane as it was when its screen was read, and the lines or why there are none.
    read: Option<(PaneView, Result<Vec<Line>, String>)>,
    /// One request is made at a time, however fast the selection moves.
    is_reading: bool,
}

/// Reads the pane's screen if it is another pane than before, or if its state has changed.
pub(super) fn follow(app: &mut App, pane: PaneId) {
    let is_news = |view: &&PaneView| app.preview.read.as_ref().is_none_or(|it| it.0 != **view);
    let view = app.world.panes.get(&pane).filter(is_news).filter(|_| !app.preview.is_reading);
    let Some(view) = view.cloned() else { return };
    app.preview.is_reading = true;
    app.attempt(ReadHistory { pane: pane.to_string(), before: None, count: 0 }, |app, page| {
        let lines = page.map(|it| it.screen.used_lines().to_vec()).map_err(|it| it.message);
        app.preview = Preview { read: Some((view, lines)), is_reading: false };
    });
}

/// Shows the end of the screen, where a question or an answer is. Blank lines give way if it is short of room.
pub(super) fn draw(canvas: &mut Canvas, app: &App, pane: PaneId, area: Rect) {
    match app.preview.read.as_ref().filter(|it| it.0.id == pane).map(|it| &it.1) {
        Some(Ok(lines)) => {
            let height = usize::from(area.height);
            let fits = lines.len() <= height;
            let shown = Vec::from_iter(
                lines.iter().filter(|it| fits || !it.text().trim().is_empty()).cloned(),
            );
            canvas.inset(area, shown[shown.len().saturating_sub(height)..].to_vec())
        }
        Some(Err(why)) => canvas.write(area, Span::styled(why, canvas.theme.muted)),
        None => {}
    }
}
