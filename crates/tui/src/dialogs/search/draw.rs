//! The words, the filters, the hits under their conversations, and what the hits lack.

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Span;
use rekindle_protocol::methods::{ConversationHits, Hit};

use super::filters::Filter;
use crate::app::App;
use crate::dialogs::conversation;
use crate::view::{Canvas, Target, fit};

enum Row<'a> {
    Gap,
    Heading(&'a ConversationHits),
    /// With its number.
    Hit(usize, &'a Hit),
}

/// `top` is moved to keep the chosen hit in view.
pub(super) fn panel(canvas: &mut Canvas, app: &App, top: &mut usize) {
    let (theme, area) = (canvas.theme, Rect { height: app.areas().bar.y, ..canvas.area() });
    let mut lines = canvas.panel(area, "Search all conversations", theme.accent).rows();
    let (Some(mut head), Some(mut foot)) = (lines.next(), lines.next_back()) else { return };
    canvas.left(&mut head, Span::styled("› ", theme.accent));
    app.search.words.draw(canvas, head, "words, an identifier or a path", true);
    for (index, filter) in Filter::ALL.into_iter().enumerate() {
        if let Some(label) = filter.label(app) {
            let place = canvas.button(&mut foot, filter.key(), &label);
            canvas.target(place, Target::Item(index));
        }
    }
    for (note, line) in notes(canvas, app).into_iter().zip(lines.by_ref()) {
        canvas.write(line, note);
    }
    let (lines, rows) = (Vec::from_iter(lines), rows(app));
    let is_chosen =
        |row: &Row<'_>| matches!(row, Row::Hit(number, _) if *number == app.search.selected);
    let chosen = rows.iter().position(is_chosen).unwrap_or(0);
    // The two rows above the first hit are its conversation's.
    *top = (*top).min(chosen.saturating_sub(2)).max((chosen + 1).saturating_sub(lines.len()));
    for (row, line) in rows.iter().skip(*top).zip(lines) {
        if is_chosen(row) {
            canvas.highlight(line);
        }
        match row {
            Row::Gap => {}
            Row::Heading(found) => heading(canvas, app, found, line),
            Row::Hit(number, it) => {
                hit(canvas, it, line);
                canvas.target(line, Target::Item(Filter::ALL.len() + number));
            }
        }
    }
}

fn notes(canvas: &Canvas, app: &App) -> Vec<Span<'static>> {
    let theme = canvas.theme;
    let results = match &app.search.reply {
        None => return Vec::new(),
        Some(Ok(results)) => results,
        Some(Err(error)) => return vec![Span::styled(error.message.clone(), theme.failed)],
    };
    let state = match results.indexing {
        Some(progress) => Some(Span::styled(format!("{progress}…"), theme.working)),
        None if results.conversations.is_empty() => {
            Some(Span::styled("Nothing was found.", theme.muted))
        }
        None => {
            results.has_more.then(|| Span::styled("These are the newest of more.", theme.muted))
        }
    };
    let skipped = results.skipped.iter().map(|it| Span::styled(it.message.clone(), theme.blocked));
    state.into_iter().chain(skipped).collect()
}

fn rows(app: &App) -> Vec<Row<'_>> {
    let (mut rows, mut numbers) = (Vec::new(), 0..);
    for found in app.search.results().into_iter().flat_map(|it| &it.conversations) {
        rows.extend([Row::Gap, Row::Heading(found)]);
        rows.extend(found.hits.iter().zip(&mut numbers).map(|(hit, number)| Row::Hit(number, hit)));
    }
    rows
}

fn heading(canvas: &mut Canvas, app: &App, found: &ConversationHits, line: Rect) {
    let about = &found.conversation;
    let details = format!("  {} · {}", about.agent, conversation::whereabouts(app, about));
    let name = fit(conversation::name(about), (line.width / 2).into());
    let spans =
        vec![Span::styled(name, Style::new().bold()), Span::styled(details, canvas.theme.muted)];
    canvas.write(line, spans);
}

fn hit(canvas: &mut Canvas, hit: &Hit, mut line: Rect) {
    let (theme, age) = (canvas.theme, canvas.age(hit.time, false));
    canvas.left(&mut line, Span::styled(format!("{age:>4} {:<6} ", hit.speaker()), theme.muted));
    let style = |is_marked| if is_marked { theme.blocked.bold() } else { Style::new() };
    let pieces =
        hit.pieces().into_iter().map(|(text, is_marked)| Span::styled(text, style(is_marked)));
    canvas.write(line, Vec::from_iter(pieces));
}
