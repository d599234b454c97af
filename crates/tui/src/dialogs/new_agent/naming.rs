//! Makes a name for a pane and its branch out of a prompt.

use rekindle_agents::secret::{before_redaction, redact_text};
use rekindle_model::PaneId;
use rekindle_model::text::printable;

const MOST_WORDS: usize = 4;
const LONGEST: usize = 32;
/// Only this many bytes of a prompt are looked at, since that is done at each key.
const START: usize = 400;
const FILLERS: &str = "a an and are at be can could for from i in into is it its me my of on our \
    please so that the this to us we will with would you your";

/// The first words that say something, joined by dashes, and numbered if that name is taken.
pub(super) fn name_for(prompt: &str, is_taken: impl Fn(&str) -> bool) -> Option<String> {
    let start = redact_text(&printable(&prompt[..prompt.floor_char_boundary(START)]));
    let start = before_redaction(&start).to_lowercase().replace(['\'', '’'], "");
    let says_something = |word: &&str| {
        !word.is_empty() && word.is_ascii() && FILLERS.split_whitespace().all(|it| it != *word)
    };
    let mut length = 0;
    let fits = |word: &&str| {
        length += word.len() + 1;
        length <= LONGEST + 1
    };
    let words = start.split(|it: char| !it.is_alphanumeric()).filter(says_something);
    let name = Vec::from_iter(words.take(MOST_WORDS).take_while(fits)).join("-");
    if name.is_empty() || name.parse::<PaneId>().is_ok() {
        return None;
    }
    let numbered = (2..).map(|number| format!("{name}-{number}"));
    [name.clone()].into_iter().chain(numbered).find(|name| !is_taken(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_has_the_words_that_matter_and_no_secret() {
        let name = |prompt| name_for(prompt, |it| ["fix-login", "fix-login-2"].contains(&it));
        assert_eq!(name("Please fix the flaky\nlogin test in CI").unwrap(), "fix-flaky-login-test");
        assert_eq!(name("Fix the login!").unwrap(), "fix-login-3");
        assert_eq!(name("don't touch src/main.rs").unwrap(), "dont-touch-src-main");
        assert_eq!(name("rotate ghp_a1B2c3D4e5F6g7H8i9J0k1L2 now").unwrap(), "rotate");
        assert_eq!(
            ["", "the", "日本語", "p7", &"x".repeat(99)].map(|it| name_for(it, |_| false)),
            [const { None }; 5]
        );
    }
}
