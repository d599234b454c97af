use rekindle_os::clock;
use rekindle_protocol::usage::PaneUsage;

use crate::output::Cell;

/// The fields of `show`.
pub(super) fn describe(usage: &PaneUsage) -> Vec<(&'static str, Option<Cell>)> {
    let now = clock::now();
    let quotas = usage.quotas.iter().filter(|it| it.holds_at(now));
    let own = [("tokens", Some(usage.spent.to_string())), ("context", usage.context())];
    let all = own.into_iter().chain(quotas.map(|it| ("quota", Some(it.describe(now)))));
    all.map(|(name, words)| (name, words.map(Cell::plain))).collect()
}
