//! Finds the words in which added lines differ from the removed ones that they replace.

use std::ops::Range;
use std::time::{Duration, Instant};

use rekindle_protocol::methods::{DiffLine, LineKind};
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

use crate::LONGEST_LINE;

const PATIENCE: Duration = Duration::from_millis(500);
/// A line with less than this share of its letters left is new, and marks in it would only be noise.
const LEAST_KEPT_PERCENT: usize = 40;

struct Word<'a> {
    text: &'a str,
    line: usize,
    start: usize,
}

/// For each line, the ranges of its code that have changed.
pub(crate) fn changed(lines: &[DiffLine]) -> Vec<Vec<Range<usize>>> {
    let (mut changed, deadline) = (vec![Vec::new(); lines.len()], Instant::now() + PATIENCE);
    let is_shared = |line: &DiffLine| {
        matches!(line.kind, LineKind::Context | LineKind::Hunk) && !line.text.starts_with('\\')
    };
    let indexed = Vec::from_iter(lines.iter().enumerate());
    for block in indexed.split(|(_, line)| is_shared(line)) {
        let [old, new] = [LineKind::Removed, LineKind::Added].map(|kind| {
            let side = block
                .iter()
                .filter(|(_, line)| line.kind == kind && line.text.len() <= LONGEST_LINE);
            Vec::from_iter(side.flat_map(|(at, line)| words(*at, line.code())))
        });
        let [old_texts, new_texts] =
            [&old, &new].map(|side| Vec::from_iter(side.iter().map(|it| it.text)));
        let steps = capture_diff_slices_deadline(
            Algorithm::Patience,
            &old_texts,
            &new_texts,
            Some(deadline),
        );
        for step in steps.iter().filter(|it| it.tag() != DiffTag::Equal) {
            for word in old[step.old_range()].iter().chain(&new[step.new_range()]) {
                changed[word.line].push(word.start..word.start + word.text.len());
            }
        }
    }
    for (line, ranges) in lines.iter().zip(&mut changed) {
        let letters = |text: &str| text.split_whitespace().map(str::len).sum::<usize>();
        let (all, new) = (
            letters(line.code()),
            ranges.iter().map(|it| letters(&line.code()[it.clone()])).sum::<usize>(),
        );
        if all == 0 || (all - new) * 100 < all * LEAST_KEPT_PERCENT {
            ranges.clear();
        }
    }
    changed
}

/// A word is an identifier, or any other one character.
fn words(line: usize, code: &str) -> impl Iterator<Item = Word<'_>> {
    let is_letter = |it: char| it.is_alphanumeric() || it == '_';
    let mut next = 0;
    std::iter::from_fn(move || {
        let (start, rest) = (next, &code[next..]);
        let first = rest.chars().next()?;
        next += (rest.len() - rest.trim_start_matches(is_letter).len()).max(first.len_utf8());
        Some(Word { text: &code[start..next], line, start })
    })
}
