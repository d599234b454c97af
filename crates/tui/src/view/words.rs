//! Text that has to fit.

use rekindle_model::text::printable;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::app::App;

pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Cuts text to a width, and marks the cut with an ellipsis.
pub(crate) fn fit(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.to_owned();
    }
    let mut used = 1;
    let fits = |character: &char| {
        used += character.width().unwrap_or(0);
        used <= width
    };
    text.chars().take_while(fits).chain((width > 0).then_some('…')).collect()
}

pub(crate) fn wrap(text: &str, width: u16) -> Vec<String> {
    let rows = |line| {
        Vec::from_iter(
            textwrap::wrap(&printable(line), width.max(1) as usize).into_iter().map(String::from),
        )
    };
    text.lines().flat_map(rows).collect()
}

pub(crate) fn home_as_tilde(app: &App, path: &str) -> String {
    let rest = app
        .here
        .environment
        .get("HOME")
        .and_then(|home| path.strip_prefix(home.trim_end_matches('/')));
    rest.filter(|it| it.is_empty() || it.starts_with('/'))
        .map_or(path.to_owned(), |rest| format!("~{rest}"))
}
