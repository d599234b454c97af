//! What a user's words ask for. No character of theirs is syntax, but for quotes around a phrase.

use std::ops::Range;

use memchr::memmem::Finder;
use rekindle_model::text::printable;

use super::words::{fold, is_boundary, is_short, is_unspaced, pair, runs, token};

pub struct Query {
    pub(super) terms: Vec<Term>,
}

/// A word or a phrase. It is found in any case, where a word or a part of one begins.
pub(super) struct Term {
    finder: Finder<'static>,
    /// Its last word is too short to be taken for the start of a longer one.
    is_whole: bool,
    /// What a passage must have, as FTS5's strings. There are none if it is all punctuation.
    pub(super) tokens: Vec<String>,
}

impl Query {
    /// `None` if there are no words.
    pub fn parse(words: &str) -> Option<Self> {
        let (mut terms, words) = (Vec::new(), printable(&words.replace('\u{3000}', " ")));
        let mut rest = words.as_str();
        while !rest.is_empty() {
            let (term, after) = phrase(rest).or(rest.split_once(' ')).unwrap_or((rest, ""));
            terms.push(Term::new(term));
            rest = after;
        }
        (!terms.is_empty()).then_some(Self { terms })
    }
}

/// The phrase with which the words begin, and what follows it.
fn phrase(words: &str) -> Option<(&str, &str)> {
    let inside = words.strip_prefix('"')?;
    let (phrase, rest) = inside.split_once("\" ").or(inside.strip_suffix('"').zip(Some("")))?;
    Some((phrase.trim(), rest)).filter(|it| !it.0.is_empty())
}

impl Term {
    fn new(text: &str) -> Self {
        let (folded, mut tokens) = (fold(text), Vec::new());
        let (mut ends_in_run, mut is_lone_short_run) = (false, false);
        for word in folded.split(' ') {
            let runs = Vec::from_iter(runs(word).map(|run| &word[run]));
            match runs[..] {
                [only] => tokens.push(token(only).to_owned()),
                _ => tokens.extend(runs.windows(2).map(|it| pair(it[0], it[1]).concat())),
            }
            ends_in_run = word.ends_with(|it: char| it.is_alphanumeric() && !is_unspaced(it));
            is_lone_short_run = matches!(runs[..], [only] if is_short(only));
        }
        tokens.iter_mut().for_each(|token| *token = format!("\"{token}\""));
        if let Some(last) = tokens.last_mut().filter(|_| ends_in_run && !is_lone_short_run) {
            last.push('*');
        }
        let is_whole = ends_in_run && is_lone_short_run;
        Self { finder: Finder::new(&folded).into_owned(), is_whole, tokens }
    }

    /// Where it is in `text`, of which `folded` is the [`fold`].
    pub(super) fn places<'a>(
        &'a self,
        text: &'a str,
        folded: &'a str,
    ) -> impl Iterator<Item = Range<usize>> {
        let all = self.finder.find_iter(folded.as_bytes());
        all.map(|start| start..start + self.finder.needle().len()).filter(|place| {
            is_boundary(text, place.start) && (!self.is_whole || is_boundary(text, place.end))
        })
    }

    pub(super) fn is_in(&self, text: &str, folded: &str) -> bool {
        self.places(text, folded).next().is_some()
    }
}
