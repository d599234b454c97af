//! The part of a message that a hit shows.

use std::ops::Range;

use rekindle_protocol::methods::{Hit, Mark};

use super::passage::Said;
use super::query::Term;

/// In characters. The lead is short, so that a narrow screen still shows the first mark.
const LEAD: usize = 30;
const LENGTH: usize = 200;
/// Only so many places of each term are considered.
const MOST_PLACES: usize = 64;

/// `folded` is the fold of the message's text.
pub(super) fn hit(said: &Said, folded: &str, terms: &[Term]) -> Hit {
    let text = said.text.as_str();
    let of_term = |term: &Term| Vec::from_iter(term.places(text, folded).take(MOST_PLACES));
    let places = Vec::from_iter(terms.iter().map(of_term));
    let shown = window(text, best_start(&places));
    let before = if shown.start > 0 { "…" } else { "" };
    let after = if shown.end < text.len() { "…" } else { "" };
    let offset = |at: usize| before.chars().count() + text[shown.start..at].chars().count();
    let mut places = places.concat();
    places.retain(|it| shown.contains(&it.start));
    places.sort_by_key(|it| it.start);
    let mark =
        |it: &Range<usize>| Mark { start: offset(it.start), end: offset(it.end.min(shown.end)) };
    let mut marks = Vec::from_iter(places.iter().map(mark));
    marks.dedup_by(|next, mark| {
        let overlaps = next.start <= mark.end;
        mark.end = if overlaps { mark.end.max(next.end) } else { mark.end };
        overlaps
    });
    let text = format!("{before}{}{after}", &text[shown]);
    Hit { message: said.id.clone(), role: said.role, time: said.time, text, marks }
}

/// The first place after which the most terms follow soon.
fn best_start(places: &[Vec<Range<usize>>]) -> usize {
    let terms_after = |start: usize| {
        let near = start..start + LENGTH / 2;
        places.iter().filter(|all| all.iter().any(|it| near.contains(&it.start))).count()
    };
    let starts = places.iter().flatten().map(|it| it.start);
    starts.max_by_key(|&start| (terms_after(start), std::cmp::Reverse(start))).unwrap_or(0)
}

/// It begins a little before `at`, with a whole word if it can.
fn window(text: &str, at: usize) -> Range<usize> {
    let start = match text[..at].char_indices().nth_back(LEAD) {
        Some((lead, _)) => text[lead..at].find(' ').map_or(lead, |space| lead + space + 1),
        None => 0,
    };
    start..text[start..].char_indices().nth(LENGTH).map_or(text.len(), |(end, _)| start + end)
}
