//! Draws a form. A long text gets the rows that the screen has to spare.

use std::path::Path;

use ratatui::layout::Rect;
use ratatui::text::Span;

use super::{CANCEL, Entry, Form, Kind, PER_ROW, Row, SUBMIT, long_text};
use crate::app::App;
use crate::dialogs::directories;
use crate::view::{Canvas, Target, wrap};

const WIDTH: u16 = 72;
/// A form with a long text takes half of a wide screen, up to this.
const WIDEST: u16 = 110;
const LABEL_WIDTH: u16 = 11;
/// The border and the margin, on both sides.
const SIDES: u16 = 4;
/// The border, the keys and the row above them.
const OTHER_ROWS: usize = 4;
const FEWEST_LONG_ROWS: usize = 3;

fn width(form: &Form, screen: u16) -> u16 {
    let has_long_text =
        form.rows.iter().any(|row| matches!(row.entry, Entry::Text(_, Kind::Long, _)));
    (screen / 2).clamp(WIDTH, if has_long_text { WIDEST } else { WIDTH }).min(screen)
}

pub(super) fn field_width(form: &Form, screen: u16) -> u16 {
    width(form, screen).saturating_sub(SIDES + LABEL_WIDTH)
}

pub(super) fn form(canvas: &mut Canvas, app: &App, form: &Form) {
    let (theme, screen) = (canvas.theme, canvas.area());
    let width = width(form, screen.width);
    let problem = wrap(&form.problem, width.saturating_sub(SIDES));
    let shown = Vec::from_iter((0..form.rows.len()).filter(|&it| form.shows(&form.rows[it])));
    let spare = usize::from(screen.height).saturating_sub(shown.len() + problem.len() + OTHER_ROWS);
    let height = |index: usize| match &form.rows[index].entry {
        _ if index == form.focus && form.typed_directory().is_some() && spare > 0 => 2,
        Entry::Text(field, Kind::Long, _) => {
            let needed = long_text::height(field, field_width(form, screen.width));
            needed.max(FEWEST_LONG_ROWS).min(spare).max(1) as u16
        }
        _ => 1,
    };
    let fields: u16 = shown.iter().map(|&index| height(index)).sum();
    let place = canvas.middle(width, fields + (problem.len() + OTHER_ROWS) as u16);
    let mut room = canvas.panel(place, &form.title, theme.accent);
    for index in shown {
        let taken = height(index).min(room.height);
        draw_row(canvas, app, form, index, Rect { height: taken, ..room });
        (room.y, room.height) = (room.y + taken, room.height - taken);
    }
    let mut rows = room.rows().skip(1);
    for (line, row) in problem.into_iter().zip(&mut rows) {
        canvas.write(row, Span::styled(line, theme.failed));
    }
    let Some(mut row) = rows.next() else { return };
    for (key, verb, item) in [("Enter", form.verb, SUBMIT), ("Esc", "cancel", CANCEL)] {
        let place = canvas.button(&mut row, key, verb);
        canvas.target(place, Target::Item(item));
    }
    if form.rows.len() > 1 {
        canvas.right(&mut row, Span::styled(hint(app, form), theme.muted));
    }
}

fn hint(app: &App, form: &Form) -> &'static str {
    match &form.rows[form.focus].entry {
        _ if form.completion("Tab", app).is_some() => "Tab completes",
        _ if form.completion("Right", app).is_some() => "Tab next · → takes it",
        Entry::Text(_, Kind::Long, _) => "Tab next · C-j new line",
        Entry::Text(..) => "Tab next",
        Entry::Choice(..) => "Tab next · ←→ choose",
    }
}

fn completions(canvas: &mut Canvas, paths: &[String], row: Rect) {
    let names = paths.iter().filter_map(|path| Path::new(path).file_name()?.to_str());
    let names = Vec::from_iter(names.take(row.width.into())).join("  ");
    canvas.write(row, Span::styled(names, canvas.theme.muted));
}

fn draw_row(canvas: &mut Canvas, app: &App, form: &Form, index: usize, area: Rect) {
    let (theme, Row { label, entry, .. }, has_focus) =
        (canvas.theme, &form.rows[index], index == form.focus);
    canvas.target(area, Target::Item(index * PER_ROW + PER_ROW - 1));
    if has_focus {
        canvas.highlight(area);
    }
    canvas.write(area, Span::styled(*label, if has_focus { theme.accent } else { theme.muted }));
    let room =
        Rect { x: area.x + LABEL_WIDTH, width: area.width.saturating_sub(LABEL_WIDTH), ..area };
    if let Some((below, typed)) =
        room.rows().nth(1).zip(form.typed_directory().filter(|_| has_focus))
    {
        completions(canvas, &directories::completions(app, typed), below);
    }
    match entry {
        Entry::Text(field, Kind::Long, _) if !field.text().is_empty() => {
            long_text::draw(canvas, field, room, has_focus)
        }
        Entry::Text(field, kind, placeholder) => {
            let suggestion =
                if let Kind::Suggested(suggest) = kind { suggest(app, form) } else { None };
            field.draw(
                canvas,
                room,
                &suggestion.unwrap_or_else(|| placeholder(app, form)),
                has_focus,
            )
        }
        Entry::Choice(options, chosen) => choice(canvas, options, *chosen, index * PER_ROW, room),
    }
}

/// Those at the start give way, so that the chosen one is always there.
fn choice(
    canvas: &mut Canvas,
    options: &[String],
    chosen: usize,
    first_item: usize,
    mut row: Rect,
) {
    let theme = canvas.theme;
    let fits = |first: &usize| {
        options[*first..=chosen].iter().map(|it| it.len() + 4).sum::<usize>()
            <= usize::from(row.width)
    };
    for (number, option) in
        options.iter().enumerate().skip((0..chosen).find(fits).unwrap_or(chosen))
    {
        let (mark, style) =
            if number == chosen { ("◉", theme.accent.bold()) } else { ("○", theme.muted) };
        let place = canvas.left(&mut row, Span::styled(format!("{mark} {option}  "), style));
        canvas.target(place, Target::Item(first_item + number));
    }
}
