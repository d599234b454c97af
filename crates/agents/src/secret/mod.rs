//! Recognises secrets, so that only their names are stored.
//!
//! A launch's words are stored and shown only as [`Words`], and its variables only as
//! [`Remembered`](crate::environment::Remembered). Neither can be made without passing this module.

mod command;
mod prose;
mod quoted;
mod words;

pub use self::command::redact_command;
pub use self::prose::{redact_lines, redact_prose};
pub use self::quoted::{had_quoted_secret, read_message, without_quoted_secret};
pub(crate) use self::words::is_stand_in;
pub use self::words::{Secrets, Unredacted, Words, redact};

const REDACTED: &str = "<redacted>";
const LONGEST_HARMLESS: usize = 5;
/// A longer name before the `@` of a URL is a token.
const LONGEST_USER: usize = 24;
const QUOTES: [char; 2] = ['"', '\''];
const VALUE_ENDS: [char; 3] = [' ', '"', '\''];
const SWITCHES: &[&str] = &["true", "false", "null", "none", "on", "off", "yes", "no", "auto"];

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
/// So is one that ends with one of these.
const SECRET_ENDINGS: &[&str] =
    &["_AUTH", "_AUTH_CONTENT", "_CREDENTIAL", "_PASS", "_PAT", "_PW", "_PWD"];
/// Unless it ends with one of these, which say where a secret is, or count tokens.
const HARMLESS_ENDINGS: &[&str] =
    &["DIR", "ENV", "FILE", "HELPER", "LIMIT", "MS", "PATH", "URL", "VAR", "VARS"];
/// These name a file, a method or a keystroke as often as a credential.
const DOUBTFUL_NAMES: &[&str] = &["auth", "bearer", "credential", "credentials", "key", "pass"];
const SHORTEST_CREDENTIAL: usize = 8;
/// How well-known credentials begin.
const SECRET_PREFIXES: &[&str] =
    &["sk-", "sk_live_", "ghp_", "gho_", "github_pat_", "glpat-", "xoxb-", "xoxp-", "AKIA", "AIza"];

pub fn is_secret_variable(name: &str, value: &str) -> bool {
    is_secret_name(name) || holds_secret(value) || is_proxy_with_login(name, value)
}

/// Whether a variable, flag or config key is named like a secret.
fn is_secret_name(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let words: Vec<_> =
        name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let is_key = words.windows(2).any(|pair| pair[1] == "KEY" && pair[0] != "ENV");
    let is_secret = |word: &&str| SECRET_WORDS.iter().any(|secret| word.ends_with(secret));
    (is_key
        || SECRET_ENDINGS.iter().any(|ending| name.ends_with(ending))
        || words.iter().any(is_secret))
        && !words.last().is_some_and(|last| HARMLESS_ENDINGS.contains(last))
}

fn holds_secret(text: &str) -> bool {
    has_known_credential(text)
        || has_url_with_password(text)
        || has_address_with_password(text)
        || has_assigned_secret(text)
        || has_announced_secret(text)
}

fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '-' | '.')
}

fn has_known_credential(text: &str) -> bool {
    text.split(|c| !is_in_name(c))
        .any(|word| word.len() >= 20 && SECRET_PREFIXES.iter().any(|p| word.starts_with(p)))
}

/// The user's name may be an e-mail address, and the password may hold anything.
fn has_url_with_password(text: &str) -> bool {
    let is_login = |login: &str| match login.split_once(':') {
        // After a host, what follows a colon is a port or a path.
        Some((user, password)) => {
            let path = password.split_once('/');
            !user.contains(['/', '['])
                && !path.is_some_and(|it| is_port(it.0) || user.starts_with("git@"))
        }
        None => login.len() > LONGEST_USER && login.chars().all(|it| is_in_name(it) && it != '.'),
    };
    let mut urls = text.split("://").skip(1).filter_map(|rest| rest.split(VALUE_ENDS).next());
    urls.any(|url| url.match_indices('@').any(|(at, _)| is_login(&url[..at])))
}

/// As in `user:password@host`. Without a port or a domain it could as well be a package or a model.
fn has_address_with_password(text: &str) -> bool {
    text.contains('@')
        && text.split(VALUE_ENDS).filter(|word| !word.contains("://")).any(|word| {
            let Some((login, place)) = word.rsplit_once('@') else { return false };
            let host = place.split(['/', ')']).next().unwrap_or(place);
            let is_domain =
                |end: &str| end.len() > 1 && end.bytes().all(|it| it.is_ascii_alphabetic());
            let has_domain =
                host.rsplit_once('.').is_some_and(|it| is_domain(it.1)) && !login.contains('/');
            let is_host = has_domain || host.rsplit_once(':').is_some_and(|it| is_port(it.1));
            login.contains(':') && !login.contains("mailto:") && is_host
        })
}

/// A proxy's address needs neither a scheme nor a port, and has an `@` only after a login.
fn is_proxy_with_login(name: &str, value: &str) -> bool {
    value.contains('@') && name.to_ascii_lowercase().contains("proxy")
}

fn is_port(text: &str) -> bool {
    text.parse::<u16>().is_ok()
}

/// As in `secret_name=value`, JSON or a header.
fn has_assigned_secret(text: &str) -> bool {
    text.match_indices(['=', ':']).any(|(at, sign)| {
        let (before, after) = (text[..at].trim_end(), &text[at + 1..]);
        let key = before.trim_end_matches(QUOTES);
        let (lead, name) = key.split_at(key.trim_end_matches(is_in_name).len());
        // A colon also ends a label in prose, and a part of a rule such as `secret:read`.
        let is_header = (lead.is_empty() || lead.ends_with(QUOTES))
            && (after.starts_with(' ') || name.contains('-') || name == "Authorization");
        let value = after.trim_start_matches(VALUE_ENDS).split(VALUE_ENDS).next();
        (sign == "=" || before.ends_with('"') || is_header)
            && value.is_some_and(|value| {
                (may_be_secret(value) && is_secret_name(name)) || shows_itself(name, value)
            })
    })
}

/// For a value whose name tells nothing: whether a part of it looks like a key or a token.
pub fn could_be_credential(value: &str) -> bool {
    let mut parts = value.split(|it: char| !it.is_ascii_alphanumeric());
    !value.starts_with('/') && parts.any(|it| it.len() >= SHORTEST_CREDENTIAL && looks_made_up(it))
}

/// A switch or a small number can be no secret.
pub fn is_harmless(value: &str) -> bool {
    SWITCHES.contains(&value) || value.parse::<u16>().is_ok()
}

/// A reference, a pattern, a switch or a count gives nothing away.
fn may_be_secret(value: &str) -> bool {
    let bare = value.trim_end_matches([')', ',', '}', ']']);
    let is_short = bare.trim_end_matches('*').len() <= LONGEST_HARMLESS;
    let is_harmless = bare.ends_with('*') || is_harmless(bare);
    bare.contains(char::is_alphanumeric)
        && !(bare.starts_with(['$', '{']) || is_short && is_harmless)
}

/// As in a command line that is a part of a script, or an array in JSON or TOML.
fn has_announced_secret(text: &str) -> bool {
    let words = text.split(|c| VALUE_ENDS.contains(&c) || ",[]".contains(c));
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    words.windows(2).any(|pair| {
        (announces_secret(pair[0]) && looks_made_up(pair[1])) || follows_flag(pair[0], pair[1])
    })
}

/// For a name that may or may not be a secret's, so that the value decides.
fn shows_itself(name: &str, value: &str) -> bool {
    let name = name.trim_start_matches('-').to_ascii_lowercase();
    let value = value.split(['&', '}', ',']).next().unwrap_or(value);
    let is_credential =
        value.len() >= SHORTEST_CREDENTIAL && looks_made_up(value) && !value.contains(['/', '.']);
    is_proxy_with_login(&name, value)
        || (name == "proxy-user" && value.contains(':'))
        || (DOUBTFUL_NAMES.contains(&name.as_str()) && is_credential)
}

fn follows_flag(flag: &str, value: &str) -> bool {
    flag.starts_with('-') && !flag.contains('=') && shows_itself(flag, value)
}

fn announces_secret(word: &str) -> bool {
    word == "Bearer" || word.starts_with('-') && !word.contains('=') && is_secret_name(word)
}

/// Tells a credential from a word of prose or a flag, where either could stand.
fn looks_made_up(word: &str) -> bool {
    (word.contains(|c: char| c.is_ascii_digit()) || word.len() >= 16)
        && !word.starts_with("--")
        && may_be_secret(word)
}

/// A message without the words that are secrets.
pub fn redact_text(text: &str) -> String {
    let words: Vec<_> = text.split(' ').map(str::to_owned).collect();
    redact_words(&words).join(" ")
}

pub fn was_redacted(words: &[String]) -> bool {
    words.iter().any(|word| is_redacted(word))
}

/// The text up to its first secret.
pub fn before_redaction(text: &str) -> &str {
    text.split(REDACTED).next().unwrap_or(text)
}

pub(crate) fn is_redacted(word: &str) -> bool {
    word.ends_with(REDACTED)
}

pub(crate) fn redact_words(words: &[String]) -> Vec<String> {
    let previous = [""].into_iter().chain(words.iter().map(String::as_str));
    words.iter().zip(previous).map(|(word, previous)| redact_word(word, previous)).collect()
}

fn redact_word(word: &str, previous: &str) -> String {
    let is_announced = announces_secret(previous)
        && (!word.starts_with('-') || looks_made_up(word))
        || follows_flag(previous, word);
    if !(holds_secret(word) || is_announced) {
        return word.to_owned();
    }
    let name = word.split_once('=').map(|(name, _)| name);
    match name.filter(|name| !is_announced && !name.contains([' ', '"']) && !holds_secret(name)) {
        Some(name) => format!("{name}={REDACTED}"),
        None => REDACTED.to_owned(),
    }
}
