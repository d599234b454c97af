//! What an input box makes of a prompt's text.

use crate::Adapter;

/// How many letters of a prompt tell it from others.
const OPENING: usize = 200;

/// Whether `text` is for the agent's interface or its shell, and so may begin no turn.
pub fn is_command(text: &str) -> bool {
    let first_word = text.split_whitespace().next().unwrap_or_default();
    text.starts_with('!') || (text.starts_with('/') && !first_word[1..].contains('/'))
}

/// `text` in a form that Enter submits. After a backslash Enter would be a newline, and after
/// `@word` it would pick a file.
pub fn submittable(text: &str) -> String {
    let text = text.trim_end();
    let last_word = text.split_whitespace().next_back().unwrap_or_default();
    let needs_space = text.ends_with('\\') || last_word.starts_with(['@', '$']);
    format!("{text}{}", if needs_space { " " } else { "" })
}

impl Adapter {
    /// A full stop keeps a word such as `exit` from being obeyed.
    pub fn as_prompt(&self, text: String) -> String {
        let mut words = self.merged(|it| &it.composer.command_words);
        if words.any(|word| word.eq_ignore_ascii_case(text.trim())) { text + "." } else { text }
    }
}

/// Whether a message in a transcript can be the prompt that was `typed`. An agent may add to it.
pub fn opens_alike(saved: &str, typed: &str) -> bool {
    letters(saved).contains(&String::from_iter(letters(typed).chars().take(OPENING)))
}

/// What stays of a text however it is wrapped.
pub(super) fn letters(text: &str) -> String {
    text.split_whitespace().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_not_a_slash_command() {
        assert!(is_command("/clear") && is_command("/add-dir /src/lib") && is_command("!ls"));
        assert!(!is_command("/src/main.rs is broken") && !is_command("fix it") && !is_command(""));
    }

    #[test]
    fn endings_that_would_swallow_enter_get_a_space() {
        assert_eq!(["a\\", "see @src", "a@b\n"].map(submittable), ["a\\ ", "see @src ", "a@b"]);
    }
}
