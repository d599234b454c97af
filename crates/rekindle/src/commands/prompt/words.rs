//! Tells the panes of a prompt from its text, in such a way that no text is taken for a pane.

use rekindle_protocol::{Code, Error};

pub(super) const HOW_TO_QUOTE: &str =
    "put the prompt in quotes; for several panes, give a prompt of one word as --text WORD";

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Addressees {
    One(String),
    /// `--text` has the prompt, so these can only be panes.
    Several(Vec<String>),
    /// These came before a text in quotes.
    Presumed(Vec<String>),
}

/// `words` are the arguments that are not options, and `text` is `--text`.
pub(super) fn split(
    mut words: Vec<String>,
    text: Option<String>,
) -> Result<(Addressees, String), Error> {
    if let Some(text) = text {
        return Ok((Addressees::Several(words), text));
    }
    let text = if words.len() > 1 { words.pop().unwrap_or_default() } else { String::new() };
    // In `prompt api fix tests`, there may well be a pane called `fix`.
    let is_quoted = text.is_empty() || text == "-" || text.contains(char::is_whitespace);
    match &words[..] {
        [pane] => Ok((Addressees::One(pane.clone()), text)),
        _ if is_quoted => Ok((Addressees::Presumed(words), text)),
        _ => {
            let message = "it is not clear where the prompt begins; nothing was sent";
            Err(Error::new(Code::Usage, message, HOW_TO_QUOTE))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Addressees::{One, Presumed, Several};
    use super::*;

    fn read(line: &str, text: Option<&str>) -> Option<(Addressees, String)> {
        split(shlex::split(line).unwrap(), text.map(str::to_owned)).ok()
    }

    #[test]
    fn a_word_is_a_second_pane_only_where_it_cannot_be_part_of_the_text() {
        let (a, both) = (|| One("a".into()), || vec!["a".to_owned(), "b".to_owned()]);
        assert_eq!(read("a", None), Some((a(), "".into())));
        assert_eq!(read("a b", None), Some((a(), "b".into())));
        assert_eq!(read("a b 'fix it'", None), Some((Presumed(both()), "fix it".into())));
        assert_eq!(read("a b -", None), Some((Presumed(both()), "-".into())));
        assert_eq!(read("a b", Some("yes")), Some((Several(both()), "yes".into())));
        assert_eq!(read("a b yes", None), None);
        assert_eq!(read("a fix the bug", None), None);
    }
}
