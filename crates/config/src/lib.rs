//! `config.toml`. The server and each client read it for themselves.

mod actions;
mod keys;
mod on;
mod run;
mod sleep_after;
mod span;
mod theme;

use std::collections::BTreeMap;
use std::num::NonZeroU16;
use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use rekindle_model::plan::Wish;
use rekindle_userfile::{Mistake, parse};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use toml::Spanned;

pub use self::actions::{ACTIONS, Action, Described, Side};
pub use self::keys::{Binding, Keymap};
pub use self::on::{EVENT_TYPES, EventPattern, On};
pub use self::run::{Opening, Run};
pub use self::sleep_after::SleepAfter;
pub use self::span::Span;
pub use self::theme::{Scheme, Theme, Tint};

/// How long to wait after a change. An editor that saves the file may take it away for a moment.
pub const SETTLING: Duration = Duration::from_millis(50);

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct Config {
    pub restore: Restore,
    /// How many panes start at a time.
    pub restore_concurrency: NonZeroU16,
    pub sleep_after: SleepAfter,
    pub history_lines: u32,
    pub shims: bool,
    /// Whether what each turn changes in a git checkout is kept.
    pub checkpoints: bool,
    pub notifications: Notifications,
    pub on: Vec<On>,
    pub run: Vec<Run>,
    pub mcp: Mcp,
    pub tui: Tui,
    pub theme: Theme,
    #[serde(skip)]
    pub keys: Keymap,
    /// The file's mistakes, each with its line.
    #[serde(skip)]
    pub problems: Vec<String>,
    /// Whether the whole file was understood, so that no default stands in for a mistake.
    #[serde(skip)]
    is_good: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Restore {
    Auto,
    Ask,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct Notifications {
    pub desktop: bool,
    pub terminal: bool,
    pub command: Option<UserCommand>,
    /// A topic's URL.
    pub ntfy: Option<String>,
    pub webhook: Option<String>,
    /// The time without a key, after which someone who is attached no longer counts as looking.
    pub away_after: Span,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct Tui {
    pub sidebar: bool,
    pub sidebar_width: u16,
    pub sidebar_order: Order,
    pub mouse: bool,
    /// The bar shows the first line of its output.
    pub status_command: Option<UserCommand>,
    /// The pause between two runs of that.
    pub status_every: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Order {
    /// By need once there are so many panes that each has only one row.
    Auto,
    Tabs,
    Need,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged, expecting = "a command is a string for the shell, or a list of words")]
pub enum UserCommand {
    Script(String),
    Words(Vec<String>),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct Mcp {
    /// One agent may answer another's permission requests.
    pub allow_answers: bool,
    /// One agent may give another flags, and prompts that start with `!` or `/`.
    pub allow_commands: bool,
}

impl UserCommand {
    /// For a field in which a command is needed.
    fn not_empty<'de, D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let command = Self::deserialize(input)?;
        match command.line().trim() {
            "" => Err(serde::de::Error::custom("the command is empty")),
            _ => Ok(command),
        }
    }

    fn line(&self) -> String {
        match self {
            Self::Script(script) => script.clone(),
            Self::Words(words) => words.join(" "),
        }
    }

    pub fn argv(&self) -> Vec<&str> {
        match self {
            Self::Script(script) => vec!["/bin/sh", "-c", script],
            Self::Words(words) => words.iter().map(String::as_str).collect(),
        }
    }
}

impl Default for Config {
    fn default() -> Self {
        Self {
            restore: Restore::Auto,
            restore_concurrency: const { NonZeroU16::new(4).expect("not zero") },
            sleep_after: SleepAfter::Unset,
            history_lines: 50_000,
            shims: true,
            checkpoints: true,
            notifications: Notifications::default(),
            on: Vec::new(),
            run: Vec::new(),
            mcp: Mcp::default(),
            tui: Tui::default(),
            theme: Theme::default(),
            keys: Keymap::default(),
            problems: Vec::new(),
            is_good: false,
        }
    }
}

impl Default for Notifications {
    fn default() -> Self {
        Self {
            desktop: true,
            terminal: true,
            command: None,
            ntfy: None,
            webhook: None,
            away_after: Span(Duration::from_secs(120)),
        }
    }
}

impl Default for Tui {
    fn default() -> Self {
        Self {
            sidebar: true,
            sidebar_width: 32,
            sidebar_order: Order::Auto,
            mouse: true,
            status_command: None,
            status_every: Span(Duration::from_secs(15)),
        }
    }
}

/// Where it is in the text, and what is wrong.
type Fault = (Range<usize>, String);
type Names = BTreeMap<Spanned<String>, IgnoredAny>;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tables {
    notifications: Names,
    mcp: Names,
    tui: Names,
    theme: Names,
    keys: keys::Written,
}

impl Config {
    pub fn load(path: &Path) -> Self {
        Self::default().reloaded(path)
    }

    /// What the file says now. If it cannot be used, these settings stay.
    pub fn reloaded(&self, path: &Path) -> Self {
        let text = rekindle_userfile::read(path);
        let parsed = text.and_then(|text| Self::parse(&text.unwrap_or_default()));
        let mut config = match parsed {
            // The key that is misspelt may be one that was in force.
            Ok(new) if self.is_good && !new.is_good => self.despite(&new.problems.join("\n")),
            parsed => parsed.unwrap_or_else(|problem| self.despite(&problem.to_string())),
        };
        config.problems.iter_mut().for_each(|it| *it = format!("{}: {it}", path.display()));
        config
    }

    /// The user's own commands, and then the built-in actions, each with its label.
    pub fn actions(&self) -> impl Iterator<Item = (Action, String)> {
        let own = self
            .run
            .iter()
            .enumerate()
            .map(|(index, it)| (Action::Run(index), format!("Run {}", it.title())));
        own.chain(ACTIONS.iter().map(|it| (it.action, it.label.to_owned())))
    }

    /// How a pane is to come back when nobody has asked for it.
    pub fn wish(&self) -> Wish {
        if self.restore == Restore::Ask { Wish::Ask } else { Wish::Restore }
    }

    fn despite(&self, problem: &str) -> Self {
        let (restore, meanwhile) = match self.is_good {
            true => (self.restore, "the last good settings stay"),
            // The file may have said `restore = "ask"`, so nothing is started against that wish.
            false => (Restore::Ask, "agents wait for a key to resume"),
        };
        let problems = vec![format!("{problem}; until it is fixed, {meanwhile}")];
        Self { restore, problems, ..self.clone() }
    }

    fn parse(text: &str) -> Result<Self, Mistake> {
        let text = &rekindle_userfile::plain(text);
        let placed = |(span, what): Fault| Mistake::at(text, span.start, what);
        let config: Self = parse(text)?;
        let tables: Tables = parse(text)?;
        let (keys, mut unknown) =
            Keymap::from_written(&tables.keys, &config.run).map_err(placed)?;
        for (names, known) in [
            (
                parse(text)?,
                "restore restore_concurrency sleep_after history_lines shims checkpoints notifications on run mcp tui theme keys",
            ),
            (tables.notifications, "desktop terminal command ntfy webhook away_after"),
            (tables.mcp, "allow_answers allow_commands"),
            (tables.tui, "sidebar sidebar_width sidebar_order mouse status_command status_every"),
            (tables.theme, "scheme colors accent working blocked done failed muted surface"),
        ] {
            unknown.extend(unknown_among(&names, known));
        }
        Ok(Self {
            keys,
            is_good: unknown.is_empty(),
            problems: unknown.into_iter().map(|it| placed(it).to_string()).collect(),
            ..config
        })
    }
}

fn unknown_among(names: &Names, known: &str) -> Vec<Fault> {
    let unknown = names.keys().filter(|name| !known.split(' ').any(|it| it == name.get_ref()));
    let known = known.replace(' ', ", ");
    unknown.map(|key| (key.span(), format!("unknown key `{key}`; the keys are {known}"))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_a_file_saved_on_windows() {
        let config = Config::parse("\u{feff}restore = \"ASK\"\r\nhistory_lines = 7\r\n").unwrap();
        assert_eq!((config.restore, config.history_lines), (Restore::Ask, 7));
    }

    #[test]
    fn every_example_of_the_manual_is_taken_without_a_problem() {
        let blocks = include_str!("../../../docs/config.md").split("```toml\n").skip(1);
        let examples = Vec::from_iter(blocks.map(|it| it.split_once("```").unwrap().0));
        assert!(!examples.is_empty());
        for example in examples {
            assert_eq!(Config::parse(example).unwrap().problems, [""; 0], "{example}");
        }
    }

    #[test]
    fn a_mistake_names_its_line() {
        for (text, words) in [
            ("\nrestore = 'maybe'", "unknown variant `maybe`"),
            ("[theme]\naccent = 'mauve'", "a colour is"),
            ("[keys]\nzoom = 'prefix C-Entr'", "there is no key called \"C-Entr\""),
            ("[keys]\nzoom = 'z'", "write \"prefix z\""),
            ("[keys]\nprefix = 'a'", "could no longer be typed"),
            ("keys.zoom = 'M-z'\nkeys.detach = ['M-z']", "M-z is bound to `zoom` too"),
            ("keys.zoom = 'M-z'\nrun = [{ key = 'M-z', command = 'a' }]", "bound to `zoom` too"),
            ("[[run]]\nkey = 'g'\ncommand = 'lazygit'", "write \"prefix g\""),
            ("[[run]]\ncommand = []", "the command is empty"),
        ] {
            let problem = Config::parse(text).unwrap_err().to_string();
            assert!(problem.starts_with("line 2: ") && problem.contains(words), "{problem}");
        }
    }

    #[test]
    fn with_no_good_settings_to_keep_no_agent_starts_unasked() {
        assert_eq!(Config::default().despite("oops").restore, Restore::Ask);
        let kept = Config::parse("history_lines = 7").unwrap().despite("oops").despite("oops");
        assert_eq!((kept.restore, kept.history_lines), (Restore::Auto, 7));
    }

    #[test]
    fn a_misspelt_key_is_named_and_the_others_count() {
        let config = Config::parse("history_lines = 7\nrestor = 'ask'\nkeys.zom = 'M-z'").unwrap();
        assert!(config.problems[0].starts_with("line 3: unknown key `zom`"), "{config:?}");
        assert!(config.problems[1].starts_with("line 2: unknown key `restor`"), "{config:?}");
        assert_eq!(config.history_lines, 7);
    }

    #[test]
    fn a_binding_takes_its_key_from_the_default_that_had_it() {
        let keys = Config::parse("[keys]\nzoom = ['prefix c', 'M-z']\ndetach = []").unwrap().keys;
        let after_prefix = |name: &str| keys.action(Binding::AfterPrefix(name.parse().unwrap()));
        assert_eq!(["c", "z", "d"].map(after_prefix), [Some(Action::Zoom), None, None]);
        assert_eq!(keys.spellings(Action::Zoom), ["C-b c", "M-z"]);
    }
}
