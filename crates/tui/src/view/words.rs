//! Text that has to fit.

use rekindle_model::text::printable;
pub(crate) use rekindle_model::text::{counted, fit};

use crate::app::App;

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
