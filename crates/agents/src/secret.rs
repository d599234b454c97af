//! Recognises secrets, so that only their names are stored.

use crate::Adapter;
use crate::grammar::{Item, Role};

const REDACTED: &str = "<redacted>";
const SHORTEST_SECRET: usize = 6;

/// A name with one of these words is a secret's.
const SECRET_WORDS: &[&str] = &[
    "APIKEY",
    "AUTHORIZATION",
    "COOKIE",
    "HEADERS",
    "PASSPHRASE",
    "PASSWD",
    "PASSWORD",
    "SECRET",
    "TOKEN",
];
/// Unless it ends with one of these, which say where a secret is, or count tokens.
const HARMLESS_ENDINGS: &[&str] =
    &["DIR", "ENV", "FILE", "HELPER", "LIMIT", "MS", "PATH", "URL", "VAR"];
/// How well-known credentials begin.
const SECRET_PREFIXES: &[&str] =
    &["sk-", "ghp_", "gho_", "github_pat_", "glpat-", "xoxb-", "xoxp-", "AKIA", "AIza"];

pub fn is_secret_variable(name: &str, value: &str) -> bool {
    is_secret_name(name) || holds_secret(value)
}

/// Whether a variable, flag or config key is named like a secret.
fn is_secret_name(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let words: Vec<_> =
        name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let is_key = words.windows(2).any(|pair| pair[1] == "KEY" && pair[0] != "ENV");
    let is_secret = |word: &&str| SECRET_WORDS.iter().any(|secret| word.ends_with(secret));
    (is_key || words.iter().any(is_secret))
        && !words.last().is_some_and(|last| HARMLESS_ENDINGS.contains(last))
}

/// Whether text holds a well-known credential, a URL with a password, or `secret_name=value`.
fn holds_secret(text: &str) -> bool {
    let is_name = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.');
    let known = text
        .split(|c| !is_name(c))
        .any(|word| word.len() >= 20 && SECRET_PREFIXES.iter().any(|p| word.starts_with(p)));
    let in_url = text.split("://").skip(1).any(|rest| {
        let authority = rest.split(['/', ' ']).next().unwrap_or_default();
        authority.split_once('@').is_some_and(|(user, _)| user.contains(':'))
    });
    let assigned = text.match_indices(['=', ':']).any(|(at, sign)| {
        let before = text[..at].trim_end();
        let name =
            before.trim_end_matches(['"', '\'']).rsplit(|c| !is_name(c)).next().unwrap_or_default();
        let after = &text[at + 1..];
        // A colon also ends a label in prose, so it counts only in JSON and in a header.
        let is_header = name.len() == before.len() && after.starts_with(' ');
        let assigns = sign == "=" || before.ends_with('"') || is_header;
        // A pattern or a reference, as in `API_KEY=*` or `TOKEN=$T`, gives nothing away.
        let value = after
            .trim_start_matches([' ', '"', '\''])
            .split([' ', '"', '\'', '*', '$', '{'])
            .next();
        assigns && value.is_some_and(|value| value.len() >= SHORTEST_SECRET) && is_secret_name(name)
    });
    known || in_url || assigned
}

/// `argv` as it may be stored. An agent's prompt stays whole: its transcript holds it anyway.
pub fn redact(argv: &[String], agent: Option<&Adapter>) -> Vec<String> {
    let items = agent.map(|agent| agent.read(argv).items).unwrap_or_default();
    let is_in = |word: &String, wanted: fn(&Item) -> bool| {
        let holds = |item: &Item| item.words.last() == Some(word) && wanted(item);
        items.iter().any(holds)
    };
    let store = |(index, (word, safe)): (usize, (&String, String))| {
        if index == 0 || is_in(word, Item::is_prompt) {
            word.clone()
        } else if !is_redacted(&safe) && is_in(word, |item| item.role() == Some(Role::Secret)) {
            let flag = word.split_once('=').filter(|(flag, _)| flag.starts_with("--"));
            flag.map_or(REDACTED.to_owned(), |(flag, _)| format!("{flag}={REDACTED}"))
        } else {
            safe
        }
    };
    argv.iter().zip(redact_words(argv)).enumerate().map(store).collect()
}

/// A command or a message without the words that are secrets.
pub fn redact_text(text: &str) -> String {
    let words: Vec<_> = text.split(' ').map(str::to_owned).collect();
    redact_words(&words).join(" ")
}

pub fn was_redacted(words: &[String]) -> bool {
    words.iter().any(|word| is_redacted(word))
}

/// The text up to its first secret.
pub(crate) fn before_redaction(text: &str) -> &str {
    text.split(REDACTED).next().unwrap_or(text)
}

pub(crate) fn is_redacted(word: &str) -> bool {
    word.ends_with(REDACTED)
}

pub(crate) fn redact_words(words: &[String]) -> Vec<String> {
    let previous = [""].into_iter().chain(words.iter().map(String::as_str));
    let redact = |(word, previous): (&String, &str)| {
        let is_announced = previous == "Bearer"
            || previous.starts_with('-') && !previous.contains('=') && is_secret_name(previous);
        if !(holds_secret(word) || is_announced && !word.starts_with('-')) {
            return word.clone();
        }
        let name = word.split_once('=').map(|(name, _)| name);
        match name.filter(|name| !is_announced && !name.contains([' ', '"']) && !holds_secret(name))
        {
            Some(name) => format!("{name}={REDACTED}"),
            None => REDACTED.to_owned(),
        }
    };
    words.iter().zip(previous).map(redact).collect()
}
