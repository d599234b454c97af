//! Redacts a shell command, in which a secret's word may also hold what is to run.

use super::{REDACTED, redact_word};

/// The command without its secrets. An operator or a substitution is never hidden with one.
pub fn redact_command(command: &str) -> String {
    let previous = [""].into_iter().chain(command.split(' '));
    Vec::from_iter(command.split(' ').zip(previous).map(keep_what_runs)).join(" ")
}

fn keep_what_runs((word, previous): (&str, &str)) -> String {
    let safe = redact_word(word, previous);
    let Some(at) = start_of_what_runs(word).filter(|_| safe != word) else { return safe };
    let (value, operator, rest) = (&word[..at], &word[at..=at], &word[at + 1..]);
    let name = safe.strip_suffix(REDACTED).unwrap_or_default();
    let is_bare = !value.strip_prefix(name).unwrap_or(value).contains(char::is_alphanumeric);
    let safe_rest = keep_what_runs((rest, ""));
    let safe_value = match safe_rest != rest {
        _ if is_bare => value.to_owned(),
        // The word may have a secret only after the operator.
        true => redact_word(value, previous),
        false => safe,
    };
    format!("{safe_value}{operator}{safe_rest}")
}

/// Where a word stops being one value. The character there is ASCII.
fn start_of_what_runs(word: &str) -> Option<usize> {
    let (mut quote, mut is_escaped) = (None, false);
    for (at, character) in word.char_indices() {
        match (quote, character) {
            _ if std::mem::take(&mut is_escaped) => {}
            // A quote with no partner may close one from an earlier word, and then protects nothing.
            (None, '"' | '\'') if word[at + 1..].contains(character) => quote = Some(character),
            (Some(open), _) if open == character => quote = None,
            (Some('\''), _) => {}
            (_, '\\') => is_escaped = true,
            (_, '`') => return Some(at),
            (_, '$') if word[at + 1..].starts_with('(') => return Some(at),
            (None, ';' | '|' | '&' | '<' | '>' | '\n' | '\t') => return Some(at),
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_hidden_and_what_runs_is_not() {
        for (command, shown) in [
            (r#"x --password "$(rm -rf build)""#, r#"x --password "$(rm -rf build)""#),
            ("x --password `reboot`", "x --password `reboot`"),
            ("x --password s3cret;rm -rf a", "x --password <redacted>;rm -rf a"),
            ("x --password s3cret\nreboot", "x --password <redacted>\nreboot"),
            ("x --token=s3cret$(reboot)", "x --token=<redacted>$(reboot)"),
            ("TOKEN=s3cret&&SECRET=an0ther|sh", "TOKEN=<redacted>&&SECRET=<redacted>|sh"),
            ("reboot;ghp_0123456789abcdefghij", "reboot;<redacted>"),
            ("reboot;TOKEN=s3cret x", "reboot;TOKEN=<redacted> x"),
            ("sh -c 'x --token s3cret';reboot", "sh -c 'x --token <redacted>;reboot"),
            ("x --password 's3;c$(r)et' y", "x --password <redacted> y"),
            (r#"x --password "s3;cr&et" y"#, "x --password <redacted> y"),
            (r"x --password s3\;cret y", "x --password <redacted> y"),
        ] {
            assert_eq!(redact_command(command), shown);
        }
    }
}
