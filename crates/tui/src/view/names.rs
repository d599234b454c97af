//! Cuts a name so that it can still be told from the others in its list.

use std::collections::BTreeSet;
use std::ops::Range;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// A word is kept whole only this far to either side of where it differs.
const WORD_REACH: usize = 10;

/// Fits `name` into `width` columns, with `…` for each part that is left out. It keeps first the
/// characters at which it parts from `others`, then their words, and then as much of its start as
/// there is room for.
pub(crate) fn cut_apart(name: &str, others: &[impl AsRef<str>], width: usize) -> String {
    if name.width() <= width {
        return name.to_owned();
    }
    let mut cut = Cut { name: name.chars().collect(), kept: BTreeSet::new(), width };
    let others = others.iter().map(AsRef::as_ref).filter(|&other| other != name);
    let partings = BTreeSet::from_iter(others.map(|other| parting(&cut.name, other)));
    for &at in partings.iter().rev() {
        cut.keep(at..at + 1);
    }
    for &at in partings.iter().rev() {
        cut.keep(word_around(&cut.name, at));
    }
    _ = (0..cut.name.len()).all(|at| cut.keep(at..at + 1));
    if width == 0 { String::new() } else { cut.text(&cut.kept) }
}

struct Cut {
    name: Vec<char>,
    /// The indices of the characters that are shown.
    kept: BTreeSet<usize>,
    width: usize,
}

impl Cut {
    /// Keeps all of them if they fit, and returns whether they did.
    fn keep(&mut self, more: Range<usize>) -> bool {
        let kept = self.kept.iter().copied().chain(more).collect();
        let width: usize = self.text(&kept).chars().filter_map(UnicodeWidthChar::width).sum();
        if width <= self.width {
            self.kept = kept;
        }
        width <= self.width
    }

    fn text(&self, kept: &BTreeSet<usize>) -> String {
        let (mut text, mut next) = (String::new(), 0);
        for &at in kept {
            text.extend((at > next).then_some('…').into_iter().chain([self.name[at]]));
            next = at + 1;
        }
        text.extend((next < self.name.len()).then_some('…'));
        text
    }
}

/// The first character of `name` that tells it from `other`, or its last if `other` only goes on.
fn parting(name: &[char], other: &str) -> usize {
    let shared = name.iter().zip(other.chars()).take_while(|&(&a, b)| a == b).count();
    // After the end of `other`, the next word says more than the dash before it.
    let dashes = name[shared..].iter().take_while(|it| !it.is_alphanumeric()).count();
    let skipped = if shared == other.chars().count() { dashes } else { 0 };
    (shared + skipped).min(name.len() - 1)
}

fn word_around(name: &[char], at: usize) -> Range<usize> {
    let is_in_word = |it: &&char| it.is_alphanumeric();
    let before = name[..at].iter().rev().take(WORD_REACH).take_while(is_in_word).count();
    let after = name[at..].iter().take(WORD_REACH).take_while(is_in_word).count();
    at - before..at + after.max(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cut_all(names: &[impl AsRef<str>], width: usize) -> Vec<String> {
        names.iter().map(|name| cut_apart(name.as_ref(), names, width)).collect()
    }

    #[test]
    fn names_that_differ_early_are_cut_at_their_end() {
        assert_eq!(
            cut_all(&["fix-the-login", "add-a-logout", "ui"], 8),
            ["fix-the…", "add-a-l…", "ui"]
        );
    }

    #[test]
    fn the_words_that_differ_are_kept_wherever_they_are() {
        let names = [
            "fix-flaky-login-test-in-chrome-1",
            "fix-flaky-login-test-in-chrome-12",
            "fix-flaky-login-test-in-firefox-1",
            "fix-flaky-logout-test",
        ];
        let cut = [
            "fix-…login…chrome…1",
            "fix…login…chrome…12",
            "fix-…login…firefox…",
            "fix-flaky-logout-t…",
        ];
        assert_eq!(cut_all(&names, 19), cut);
        assert_eq!(
            cut_all(&["fix-the-login", "fix-the-login-again"], 10),
            ["fix-…login", "fix-…again"]
        );
    }

    #[test]
    fn forty_alike_stay_apart_and_within_any_width() {
        for stem in ["fix-flaky-login-test-", "日本語の長い名前日本語の長い名前"] {
            let names = Vec::from_iter((1..=40).map(|number| format!("{stem}{number}-again")));
            for width in 0..30 {
                let cut = BTreeSet::from_iter(cut_all(&names, width));
                assert!(cut.iter().all(|it| it.width() <= width), "{cut:?}");
                assert!(width < 5 || cut.len() == 40, "{cut:?}");
            }
        }
    }
}
