//! Syntax colours and changed words for the lines of a diff. No I/O.

mod syntax;
mod words;

use std::ops::Range;

use rekindle_protocol::methods::{DiffLine, Piece, Token};

pub use self::syntax::Painter;

/// A longer line is generated code, which nobody reads and which takes long to parse.
const LONGEST_LINE: usize = 1000;

impl Painter {
    pub fn paint(&self, path: &str, lines: &[DiffLine]) -> Vec<Vec<Piece>> {
        let marks = self.tokens(path, lines).into_iter().zip(words::changed(lines));
        let cut = |(line, (tokens, changed)): (&DiffLine, (Vec<_>, Vec<_>))| {
            pieces(line.code(), &tokens, &changed)
        };
        lines.iter().zip(marks).map(cut).collect()
    }
}

fn pieces(code: &str, tokens: &[(Range<usize>, Token)], changed: &[Range<usize>]) -> Vec<Piece> {
    let mut pieces = Vec::<Piece>::new();
    for (at, character) in code.char_indices() {
        let token = tokens.iter().find(|it| it.0.contains(&at)).map(|it| it.1);
        let changed = changed.iter().any(|it| it.contains(&at));
        match pieces.last_mut().filter(|it| (it.token, it.changed) == (token, changed)) {
            Some(piece) => piece.text.push(character),
            None => pieces.push(Piece { text: character.into(), token, changed }),
        }
    }
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;

    fn painted(path: &str, hunks: &str) -> Vec<String> {
        let show = |Piece { text, token, changed }: Piece| {
            let text = token.map_or(text.clone(), |token| format!("{token:?}({text})"));
            if changed { format!("[{text}]") } else { text }
        };
        let lines =
            Painter::default().paint(path, &Vec::from_iter(hunks.lines().map(DiffLine::new)));
        lines.into_iter().map(|line| line.into_iter().map(show).collect()).collect()
    }

    #[test]
    fn a_line_has_its_syntax_and_its_changed_words() {
        assert_eq!(
            painted("src/A.PY", "-return é.old(1) # a\n+return é.new(1) # a"),
            [
                "Keyword(return) é.[old](Constant(1)) Comment(# a)",
                "Keyword(return) é.[new](Constant(1)) Comment(# a)"
            ]
        );
    }

    #[test]
    fn a_removed_line_opens_no_comment_in_the_new_file() {
        assert_eq!(painted("a.css", "-/* one\n+\n two")[2], "two");
    }

    #[test]
    fn a_line_that_was_written_anew_has_no_changed_words() {
        assert_eq!(
            painted("unknown", "-one two three\n+four five six"),
            ["one two three", "four five six"]
        );
    }
}
