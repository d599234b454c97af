//! Tells the panes of a prompt from its text.

pub(super) const HOW_TO_QUOTE: &str = "put the prompt in quotes, or give it as --text TEXT";

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Addressees {
    One(String),
    /// `--text` has the prompt, so these can only be panes.
    Several(Vec<String>),
    /// These came before the last word, and may be a text whose quotes were forgotten.
    Presumed(Vec<String>),
}

/// `words` are the arguments that are not options, and `text` is `--text`.
pub(super) fn split(mut words: Vec<String>, text: Option<String>) -> (Addressees, String) {
    if let Some(text) = text {
        return (Addressees::Several(words), text);
    }
    let text = if words.len() > 1 { words.pop().unwrap_or_default() } else { String::new() };
    match &words[..] {
        [pane] => (Addressees::One(pane.clone()), text),
        _ => (Addressees::Presumed(words), text),
    }
}

#[cfg(test)]
mod tests {
    use super::Addressees::{One, Presumed, Several};
    use super::*;

    #[test]
    fn the_last_word_is_the_text_unless_an_option_has_that() {
        let read =
            |line, text: Option<&str>| split(shlex::split(line).unwrap(), text.map(str::to_owned));
        let (a, both) = (|| One("a".into()), || vec!["a".to_owned(), "b".to_owned()]);
        assert_eq!(read("a", None), (a(), "".into()));
        assert_eq!(read("a b", None), (a(), "b".into()));
        assert_eq!(read("a b yes", None), (Presumed(both()), "yes".into()));
        assert_eq!(read("a b", Some("yes")), (Several(both()), "yes".into()));
    }
}
