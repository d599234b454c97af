//! Redacts long text, such as a conversation, in which code must stay as it is.

use super::{QUOTES, REDACTED, SHORTEST_CREDENTIAL, holds_secret, redact_word};

/// The text as one printable line, without its credentials. A word with neither a digit nor an `@`
/// is taken for code, as in `token=read_token()`.
pub fn redact_prose(text: &str) -> String {
    redact(text, &mut false)
}

/// The same, but it keeps the lines and their indentation.
pub fn redact_lines(text: &str) -> String {
    let mut is_in_key = false;
    let line = |line: &str| {
        let indentation = &line[..line.len() - line.trim_start().len()];
        [indentation, &redact(line, &mut is_in_key)].concat()
    };
    Vec::from_iter(text.lines().map(line)).join("\n")
}

/// `is_in_key` says whether a private key has begun and not ended.
fn redact(text: &str, is_in_key: &mut bool) -> String {
    let mut line = String::with_capacity(text.len());
    let text = rekindle_terminal::without_direction_controls(text);
    for word in text.split(|it: char| it == ' ' || it.is_control()).filter(|it| !it.is_empty()) {
        let is_suspect = word.len() >= SHORTEST_CREDENTIAL
            && word.bytes().any(|it| it.is_ascii_digit() || it == b'@');
        let safe = match *is_in_key && is_base64(word) {
            true => Some(REDACTED.to_owned()),
            false => is_suspect.then(|| redact_after(&line, word)),
        };
        *is_in_key = (*is_in_key || ends_key_header(&line, word)) && !word.contains("-----END");
        line.push_str(safe.as_deref().unwrap_or(word));
        line.push(' ');
    }
    line.pop();
    line
}

/// As in `-----BEGIN RSA PRIVATE KEY-----`.
fn ends_key_header(line: &str, word: &str) -> bool {
    let earlier = || line.rsplit(' ').skip(1).take(3);
    word.starts_with("KEY-----")
        && line.ends_with("PRIVATE ")
        && earlier().any(|it| it.ends_with("-----BEGIN"))
}

/// A diff may have put its sign before the line.
fn is_base64(word: &str) -> bool {
    let is_digit = |it: u8| it.is_ascii_alphanumeric() || b"+/=-".contains(&it);
    word.len() >= 2 * SHORTEST_CREDENTIAL && !word.contains("--") && word.bytes().all(is_digit)
}

fn redact_after(line: &str, word: &str) -> String {
    let mut earlier = line.rsplit(' ').skip(1);
    let previous = earlier.next().unwrap_or_default();
    let name = match previous {
        "=" | ":=" => earlier.next(),
        _ => previous.strip_suffix([':', '=']),
    };
    match name.map(|name| format!("{}={word}", name.trim_matches(QUOTES))) {
        Some(assignment) if holds_secret(&assignment) => REDACTED.to_owned(),
        _ => redact_word(word, previous),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_go_and_code_stays() {
        for (text, safe) in [
            ("use\tghp_0123456789abcdefghij\nnow", "use <redacted> now"),
            ("export API_KEY=abc123def", "export API_KEY=<redacted>"),
            (r#"{ "api_key": "abc123def", }"#, r#"{ "api_key": <redacted> }"#),
            ("PASSWORD = 'hunter2222'", "PASSWORD = <redacted>"),
            ("Authorization: Bearer abc123def", "Authorization: Bearer <redacted>"),
            (
                "-----BEGIN EC PRIVATE KEY-----\nMHcCAQEEIBkgAAAABBBB\n-----END EC PRIVATE KEY-----\nAVeryLongIdentifier",
                "-----BEGIN EC PRIVATE KEY----- <redacted> -----END EC PRIVATE KEY----- AVeryLongIdentifier",
            ),
            ("psql postgres://me:secret@db/app", "psql <redacted>"),
        ] {
            assert_eq!(redact_prose(text), safe);
        }
        for code in ["token=read_token()", "src/token.rs:120: max_tokens=4096", "id = 49f59a1c0d"] {
            assert_eq!(redact_prose(code), code);
        }
    }

    #[test]
    fn a_private_key_is_followed_from_line_to_line() {
        let key =
            |body| format!("-----BEGIN PRIVATE KEY-----\n  {body}\n-----END PRIVATE KEY-----");
        assert_eq!(redact_lines(&key("MHcCAQEEIBkgAAAABBBB")), key(REDACTED));
    }
}
