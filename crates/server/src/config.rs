//! `config.toml`. It is read when it is needed, so a change takes effect at once.

use std::collections::BTreeMap;
use std::io;
use std::num::NonZeroU16;
use std::path::Path;

use rekindle_model::plan::Wish;
use serde::Deserialize;
use serde::de::IgnoredAny;
use toml::Spanned;

const KEYS: [&str; 5] =
    ["restore", "restore_concurrency", "history_lines", "shims", "notifications"];
const NOTIFICATION_KEYS: [&str; 4] = ["desktop", "terminal", "command", "away_after"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Restore {
    Auto,
    Ask,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub(crate) struct Config {
    pub(crate) restore: Restore,
    /// How many panes start at a time.
    pub(crate) restore_concurrency: NonZeroU16,
    pub(crate) history_lines: u32,
    pub(crate) shims: bool,
    pub(crate) notifications: Notifications,
    #[serde(skip)]
    pub(crate) problems: Vec<String>,
    /// The file could not be parsed, so these are not the user's settings.
    #[serde(skip)]
    pub(crate) is_unusable: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub(crate) struct Notifications {
    pub(crate) desktop: bool,
    pub(crate) terminal: bool,
    pub(crate) command: Option<UserCommand>,
    /// Seconds without a key, after which someone who is attached no longer counts as looking.
    pub(crate) away_after: u32,
}

impl Default for Notifications {
    fn default() -> Self {
        Self { desktop: true, terminal: true, command: None, away_after: 120 }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(untagged, expecting = "a command is a string for the shell, or a list of words")]
pub(crate) enum UserCommand {
    Script(String),
    Words(Vec<String>),
}

impl UserCommand {
    pub(crate) fn argv(&self) -> Vec<&str> {
        match self {
            Self::Script(script) => vec!["/bin/sh", "-c", script],
            Self::Words(words) => words.iter().map(String::as_str).collect(),
        }
    }
}

type Keys = BTreeMap<Spanned<String>, IgnoredAny>;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tables {
    notifications: Keys,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            restore: Restore::Auto,
            restore_concurrency: const { NonZeroU16::new(4).expect("not zero") },
            history_lines: 50_000,
            shims: true,
            notifications: Notifications::default(),
            problems: Vec::new(),
            is_unusable: false,
        }
    }
}

impl Config {
    pub(crate) fn load(path: &Path) -> Self {
        let mut config = match std::fs::read_to_string(path) {
            Ok(text) => Self::parse(&text),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Self::default(),
            Err(error) => Self::unusable(format!("cannot read it: {error}")),
        };
        config
            .problems
            .iter_mut()
            .for_each(|problem| *problem = format!("{}: {problem}", path.display()));
        config
    }

    /// What a pane that nobody has asked for may do.
    pub(crate) fn wish(&self) -> Wish {
        if self.restore == Restore::Ask { Wish::Ask } else { Wish::Restore }
    }

    fn parse(text: &str) -> Self {
        let line = |offset| text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1;
        let mut config: Self = match toml::from_str(text) {
            Ok(config) => config,
            Err(error) => {
                let at = line(error.span().map_or(0, |span| span.start));
                return Self::unusable(format!("line {at}: {}", error.message()));
            }
        };
        let top: Keys = toml::from_str(text).unwrap_or_default();
        let tables: Tables = toml::from_str(text).unwrap_or_default();
        for (keys, known) in [(top, &KEYS[..]), (tables.notifications, &NOTIFICATION_KEYS)] {
            for key in keys.keys().filter(|key| !known.contains(&key.get_ref().as_str())) {
                let (at, known) = (line(key.span().start), known.join(", "));
                config
                    .problems
                    .push(format!("line {at}: unknown key `{key}`; the keys are {known}"));
            }
        }
        config
    }

    /// The file may have said `restore = "ask"`, so nothing is started against that wish.
    fn unusable(problem: String) -> Self {
        let problems =
            vec![format!("{problem}; until it is fixed, agents wait for a key to resume")];
        Self { restore: Restore::Ask, problems, is_unusable: true, ..Self::default() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_a_file_saved_on_windows() {
        let config = Config::parse("\u{feff}restore = \"ask\"\r\nhistory_lines = 7\r\n");
        assert_eq!(config, Config { restore: Restore::Ask, history_lines: 7, ..Config::default() });
    }

    #[test]
    fn a_mistake_names_its_line_and_starts_no_agent() {
        let config = Config::parse("history_lines = 7\nrestore = \"maybe\"");
        assert!(config.problems[0].starts_with("line 2: "), "{:?}", config.problems);
        assert_eq!(config.restore, Restore::Ask);
    }

    #[test]
    fn a_misspelt_key_is_named_and_the_others_count() {
        let config = Config::parse("history_lines = 7\nrestor = \"ask\"");
        assert!(
            config.problems[0].starts_with("line 2: unknown key `restor`"),
            "{:?}",
            config.problems
        );
        assert_eq!(config.history_lines, 7);
    }
}
