//! How text is cut into the tokens that FTS5 keeps.
//!
//! A word is what stands between spaces. A run is a word's letters and digits up to any punctuation,
//! and in a script with no spaces each character is a run. A run has a new part where its case changes.
//!
//! | Word | Tokens |
//! |---|---|
//! | `getUserName` | `getusername`, `username`, `name` |
//! | `api/mod.rs` | `api`, `mod`, `rs`, and the pairs `_api_mod`, `_mod_rs` |
//! | `日本語` | `日`, `本`, `語`, `_日_本`, `_本_語` |
//!
//! The pairs are what makes a path or an identifier rare, though each of its runs is common.

use std::collections::HashSet;
use std::iter;
use std::ops::Range;

/// A run of fewer characters is not taken for the start of a longer one.
const SHORTEST_PREFIX: usize = 3;
/// In bytes. A token has no more of a run.
const LONGEST_TOKEN: usize = 32;
/// A longer run is data, such as Base64, and has no parts.
const LONGEST_NAME: usize = 80;

/// The text in lower case, with each character at the offset that it had.
pub(super) fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let lower = |it: char| match it {
        'ς' => 'σ',
        _ if it.is_ascii() => it.to_ascii_lowercase(),
        _ => it.to_lowercase().next().filter(|low| low.len_utf8() == it.len_utf8()).unwrap_or(it),
    };
    text.chars().map(lower).collect()
}

/// Thai, Lao, Burmese, Khmer, Korean, Japanese and Chinese.
pub(super) fn is_unspaced(character: char) -> bool {
    matches!(character,
        '\u{0E00}'..='\u{0EFF}' | '\u{1000}'..='\u{11FF}' | '\u{1780}'..='\u{17FF}'
        | '\u{2E80}'..='\u{9FFF}' | '\u{AC00}'..='\u{D7FF}' | '\u{F900}'..='\u{FAFF}'
        | '\u{FF66}'..='\u{FFDC}' | '\u{20000}'..='\u{3FFFF}')
}

/// Whether it makes one run with a neighbour of which that is true too.
fn joins(character: char) -> bool {
    character.is_alphanumeric() && !is_unspaced(character)
}

pub(super) fn runs(word: &str) -> impl Iterator<Item = Range<usize>> {
    let mut characters = word.char_indices().peekable();
    iter::from_fn(move || {
        let (start, first) = characters.find(|it| it.1.is_alphanumeric())?;
        while joins(first) && characters.next_if(|it| joins(it.1)).is_some() {}
        Some(start..characters.peek().map_or(word.len(), |it| it.0))
    })
}

pub(super) fn is_short(run: &str) -> bool {
    run.chars().nth(SHORTEST_PREFIX - 1).is_none()
}

/// Whether that offset is at an end of a part, and so not inside one.
pub(super) fn is_boundary(text: &str, at: usize) -> bool {
    let mut rest = text[at..].chars();
    let (Some(before), Some(after)) = (text[..at].chars().next_back(), rest.next()) else {
        return true;
    };
    let starts_part = after.is_uppercase()
        && (!before.is_uppercase() || rest.next().is_some_and(char::is_lowercase));
    starts_part || !(joins(before) && joins(after))
}

pub(super) fn token(run: &str) -> &str {
    &run[..run.floor_char_boundary(LONGEST_TOKEN)]
}

pub(super) fn pair<'a>(left: &'a str, right: &'a str) -> [&'a str; 4] {
    ["_", token(left), "_", token(right)]
}

/// The tokens of these lines, with a space after each.
pub(super) fn tokens<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    let (mut seen, mut all) = (HashSet::new(), String::new());
    for word in lines.flat_map(|line| line.split(' ')).filter(|word| seen.insert(*word)) {
        add_tokens(word, &mut all);
    }
    all
}

fn add_tokens(word: &str, all: &mut String) {
    let mut add = |pieces: &[&str]| all.extend(pieces.iter().copied().chain([" "]));
    let (folded, mut runs) = (fold(word), runs(word).peekable());
    while let Some(run) = runs.next() {
        let mut parts = part_starts(word, run.clone()).peekable();
        while let Some(start) = parts.next() {
            let rest = &folded[start..run.end];
            add(&[token(rest)]);
            if let Some(&end) = parts.peek().filter(|&&end| is_short(&folded[start..end])) {
                add(&[&folded[start..end]]);
            }
            if let Some(next) = runs.peek() {
                add(&pair(rest, &folded[next.clone()]));
            }
        }
    }
}

fn part_starts(word: &str, Range { start, end }: Range<usize>) -> impl Iterator<Item = usize> {
    let name = if end - start > LONGEST_NAME { "" } else { &word[start..end] };
    let capitals = name.char_indices().skip(1).filter(|it| it.1.is_uppercase());
    let inner = capitals.map(move |it| start + it.0).filter(|&at| is_boundary(word, at));
    iter::once(start).chain(inner)
}
