//! Tells keywords, strings and comments, by the grammars of `syntect`.

use std::ops::Range;
use std::time::{Duration, Instant};

use rekindle_protocol::methods::{DiffLine, LineKind, Token};
use syntect::easy::ScopeRangeIterator;
use syntect::parsing::{ParseState, Scope, ScopeStack, SyntaxReference, SyntaxSet};

use crate::LONGEST_LINE;

/// The lines that are left after this long stay plain.
const PATIENCE: Duration = Duration::from_secs(20);

/// The first that fits a scope counts.
const SCOPES: [(&str, Option<Token>); 12] = [
    ("comment", Some(Token::Comment)),
    ("string", Some(Token::String)),
    ("markup.raw", Some(Token::String)),
    ("constant", Some(Token::Constant)),
    ("keyword.operator", None),
    ("keyword", Some(Token::Keyword)),
    ("storage", Some(Token::Keyword)),
    ("markup.heading", Some(Token::Keyword)),
    ("entity.name", Some(Token::Name)),
    ("support.type", Some(Token::Name)),
    // Code within a string is code again.
    ("meta.interpolation", None),
    ("meta.template.expression", None),
];

/// It compiles a grammar at its first use, which takes megabytes, and keeps it.
pub struct Painter {
    syntaxes: SyntaxSet,
    scopes: Vec<(Scope, Option<Token>)>,
}

/// How far one of the two versions of a file has been parsed.
#[derive(Clone)]
struct Side(ParseState, ScopeStack);

impl Default for Painter {
    fn default() -> Self {
        let scopes = SCOPES.iter().filter_map(|&(name, token)| Some((name.parse().ok()?, token)));
        Self { syntaxes: two_face::syntax::extra_newlines(), scopes: scopes.collect() }
    }
}

impl Painter {
    pub(crate) fn tokens(&self, path: &str, lines: &[DiffLine]) -> Vec<Vec<(Range<usize>, Token)>> {
        let Some(syntax) = self.syntax_of(path) else { return vec![Vec::new(); lines.len()] };
        let (start, deadline) =
            (Side(ParseState::new(syntax), ScopeStack::new()), Instant::now() + PATIENCE);
        // The old side is parsed apart only from a removed line until the next that both sides have.
        let (mut old, mut new) = (None, start.clone());
        let tokens = |line: &DiffLine| {
            let side = match line.kind {
                _ if line.text.len() > LONGEST_LINE || line.text.starts_with('\\') => return None,
                _ if Instant::now() > deadline => return None,
                LineKind::Hunk => {
                    (old, new) = (None, start.clone());
                    return None;
                }
                LineKind::Removed => old.get_or_insert_with(|| new.clone()),
                LineKind::Added => &mut new,
                LineKind::Context => {
                    old = None;
                    &mut new
                }
            };
            self.parse(side, line.code())
        };
        lines.iter().map(tokens).map(Option::unwrap_or_default).collect()
    }

    fn syntax_of(&self, path: &str) -> Option<&SyntaxReference> {
        let last =
            |separator| self.syntaxes.find_syntax_by_extension(path.rsplit(separator).next()?);
        last('/').or_else(|| last('.'))
    }

    fn parse(
        &self,
        Side(state, stack): &mut Side,
        code: &str,
    ) -> Option<Vec<(Range<usize>, Token)>> {
        let (line, mut tokens) = (format!("{code}\n"), Vec::new());
        let steps = state.parse_line(&line, &self.syntaxes).ok()?;
        for (range, step) in ScopeRangeIterator::new(&steps, &line) {
            stack.apply(step).ok()?;
            let known = |scope: &Scope| self.scopes.iter().find(|it| it.0.is_prefix_of(*scope));
            let token = stack.as_slice().iter().rev().find_map(known).and_then(|it| it.1);
            tokens.extend(token.filter(|_| !range.is_empty()).map(|token| (range, token)));
        }
        Some(tokens)
    }
}
