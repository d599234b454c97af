//! The one message in which the first release quoted a secret. Its launchers may still be running.

use serde::{Deserialize, Deserializer};

use super::{announces_secret, holds_secret};

const BEFORE_WORD: &str = "not restarted, because \"";
const AFTER_WORD: &str = "\" may be the value of ";
const AFTER_FLAG: &str = " or the prompt";
const CLEANED: &str = "a secret may be the value of ";

/// `None` if it quotes none.
pub fn without_quoted_secret(text: &str) -> Option<String> {
    // A long word has filled the message, which was then cut before it named the flag.
    if let Some((start, rest)) = text.split_once(BEFORE_WORD)
        && rest.ends_with('…')
        && !rest.contains(AFTER_FLAG)
    {
        return Some(format!("{start}not restarted, because {CLEANED}a flag"));
    }
    text.match_indices(AFTER_WORD).find_map(|(end, _)| {
        let rest = &text[end + AFTER_WORD.len()..];
        let is_opening = |&(at, _): &(usize, _)| !text[..at].ends_with('\\');
        let (start, _) = text[..end].rmatch_indices('"').find(is_opening)?;
        let flag = rest.split(AFTER_FLAG).next()?;
        (announces_secret(flag) || holds_secret(&text[start..end])).then(|| {
            let cleaned = format!("{}{CLEANED}{rest}", &text[..start]);
            without_quoted_secret(&cleaned).unwrap_or(cleaned)
        })
    })
}

/// For a stored field that may hold that message.
pub fn read_message<'de, D: Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    String::deserialize(input).map(|text| without_quoted_secret(&text).unwrap_or(text))
}

/// Whether it is what [`without_quoted_secret`] has left.
pub fn had_quoted_secret(text: &str) -> bool {
    text.contains(CLEANED)
}
