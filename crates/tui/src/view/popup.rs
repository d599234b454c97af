//! The box of a popup, with its terminal in it.

use ratatui::layout::{Margin, Rect};
use ratatui::text::Span;
use rekindle_config::Action;

use super::{Canvas, Target};
use crate::app::{App, Popup, callback};

pub(super) fn draw(canvas: &mut Canvas, app: &App) {
    let Some(popup) = &app.popup else { return };
    let (theme, (frame, body)) = (canvas.theme, Popup::areas(app.here.size));
    let (title, style, key) = match &popup.failure {
        Some(how) => (format!("{} {how}", popup.title), theme.failed, Some("Enter".to_owned())),
        None => {
            let key = app.config.keys.spellings(Action::ClosePane).into_iter().next();
            (popup.title.clone(), theme.accent, key)
        }
    };
    // Nothing that is beside it takes a click either.
    canvas.target(canvas.area(), Target::Dialog);
    canvas.panel(frame, &title, style);
    canvas.inset(body, popup.screen.lines.clone());

    let mut bottom =
        Rect { y: frame.bottom().saturating_sub(1), height: 1, ..frame.inner(Margin::new(1, 0)) };
    let words = format!(" {} closes ", key.as_deref().unwrap_or("a click"));
    let place = canvas.right(&mut bottom, Span::styled(words, style));
    canvas.target(place, Target::Button(callback(App::close_popup)));
}
