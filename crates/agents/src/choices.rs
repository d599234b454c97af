//! What the user has chosen inside a running agent: its permission mode, its model and the like.
//!
//! A launch flag would undo such a choice at a resume. So each is kept as the flags that make it,
//! and those take the place of the launch's. A manifest's `[choices]` tables say where one shows.

use std::collections::BTreeMap;

use rekindle_terminal::Line;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::grammar::Item;
use crate::resume::{Command, Reason};
use crate::{Adapter, FieldTest, hook};

const LONGEST_VALUE: usize = 128;

type Flags = Option<Vec<String>>;

/// The flags for each setting, by its name. `None` says that its value is no longer known.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Choices(BTreeMap<String, Flags>);

impl Choices {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// These, except where `later` has the same setting.
    pub fn under(mut self, later: Self) -> Self {
        self.0.extend(later.0);
        self.0.retain(|_, flags| flags.is_some());
        self
    }

    /// Those that `known` has no or other flags for.
    pub fn news_to(mut self, known: &Self) -> Self {
        self.0.retain(|name, flags| known.0.get(name).unwrap_or(&None) != flags);
        self
    }
}

#[derive(Debug, Deserialize)]
pub(crate) struct Setting {
    /// The launch flags that set it. `FLAG KEY` stands for that flag with a value of `KEY=…`.
    replaces: Vec<String>,
    /// The variables that set it too.
    #[serde(default)]
    unsets: Vec<String>,
    /// A resume keeps the choice by itself, unless one of those flags is given.
    #[serde(default)]
    only_if_given: bool,
    /// The first that fits counts.
    signs: Vec<Sign>,
}

#[derive(Debug, Deserialize)]
struct Sign {
    #[serde(flatten)]
    source: Source,
    when: Option<FieldTest>,
    /// `{path}` stands for that field of the hook or the row. A sign that lacks it does not fit.
    flags: Flags,
    /// Launch flags that mean the same, and so stay as the user wrote them.
    #[serde(default)]
    same_as: Vec<Vec<String>>,
    /// It may grant more. An agent can print anything, so the screen counts only after a key.
    #[serde(default)]
    needs_key: bool,
    /// A row that fits it shows no choice.
    #[serde(default)]
    hides: bool,
}

#[derive(Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Source {
    /// The payload of this hook, or of any for `*`.
    Hook(String),
    /// The last row of the transcript that holds this text.
    Row(String),
    /// The lowest row of the screen that a sign of the setting starts.
    Screen(String),
    /// Like `Screen`, for the end of a row.
    ScreenEnd(String),
    /// The last word on the screen, as `{word}`, if it starts with this.
    LastWord(String),
}

impl Sign {
    fn may_give(&self, flags: &[String]) -> bool {
        let fits = |(own, word): (&String, &String)| own == word || own.contains('{');
        let own = self.flags.as_ref().filter(|own| own.len() == flags.len());
        own.is_some_and(|own| own.iter().zip(flags).all(fits))
    }

    fn flags_for(&self, json: &Value) -> Option<Flags> {
        let fits = self.when.as_ref().is_none_or(|test| test.fits(json));
        let filled =
            self.flags.iter().flatten().map(|word| fill(word, json)).collect::<Option<_>>();
        filled.filter(|_| fits).map(|flags| self.flags.as_ref().and(Some(flags)))
    }
}

/// `None` unless each value is there, and is a plain name that cannot pass for a flag.
fn fill(word: &str, json: &Value) -> Option<String> {
    let Some((before, rest)) = word.split_once('{') else { return Some(word.to_owned()) };
    let (path, after) = rest.split_once('}')?;
    let value = hook::field(json, path)?.as_str()?;
    let is_plain = |it: char| it.is_ascii_alphanumeric() || "-_.:/@[]".contains(it);
    let is_name = (1..=LONGEST_VALUE).contains(&value.len()) && !value.starts_with('-');
    (is_name && value.chars().all(is_plain))
        .then_some(format!("{before}{value}{}", fill(after, json)?))
}

impl Setting {
    fn is_set_by(&self, item: &Item) -> bool {
        self.replaces.iter().any(|flag| match flag.split_once(' ') {
            None => item.is_flag(flag),
            Some((flag, key)) => {
                let given = item.value().and_then(|value| value.split_once('='));
                item.is_flag(flag) && given.is_some_and(|(name, _)| name.trim() == key)
            }
        })
    }

    fn on_screen(&self, rows: &[&str], follows_key: bool) -> Option<Flags> {
        let word = rows.last()?.rsplit(' ').next()?;
        let fits = |sign: &&Sign, row: &str| match &sign.source {
            Source::Screen(start) => row.starts_with(start),
            Source::ScreenEnd(end) => row.ends_with(end),
            Source::LastWord(start) => word.starts_with(start),
            Source::Hook(_) | Source::Row(_) => false,
        };
        let sign = rows.iter().rev().find_map(|row| self.signs.iter().find(|it| fits(it, row)))?;
        let counts = !sign.hides && (follows_key || !sign.needs_key);
        sign.flags_for(&json!({ "word": word })).filter(|_| counts)
    }
}

impl Adapter {
    pub fn choices_in_hook(&self, event: &str, payload: &Value) -> Choices {
        let is_for_it =
            |it: &&Sign| matches!(&it.source, Source::Hook(name) if name == event || name == "*");
        self.choices(|it| {
            it.signs.iter().filter(is_for_it).find_map(|sign| sign.flags_for(payload))
        })
    }

    /// `last_row` gives the transcript's last row that holds some text.
    pub fn choices_in_transcript(&self, last_row: impl Fn(&str) -> Option<Value>) -> Choices {
        self.choices(|setting| {
            setting.signs.iter().find_map(|sign| match &sign.source {
                Source::Row(mark) => sign.flags_for(&last_row(mark)?),
                _ => None,
            })
        })
    }

    pub fn shows_choices(&self) -> bool {
        let mut signs =
            self.layers.iter().flat_map(|it| it.choices.values()).flat_map(|it| &it.signs);
        signs.any(|it| !matches!(it.source, Source::Hook(_) | Source::Row(_)))
    }

    pub fn choices_on_screen(&self, lines: &[Line], follows_key: bool) -> Choices {
        let rows =
            Vec::from_iter(lines.iter().map(|it| it.text().trim()).filter(|it| !it.is_empty()));
        self.choices(|setting| setting.on_screen(&rows, follows_key))
    }

    /// The command that `build` makes of `launch`, once that has the flags for `choices`.
    pub fn with_choices(
        &self,
        launch: &[String],
        choices: &Choices,
        build: impl FnOnce(&[String]) -> Command,
    ) -> Command {
        let invocation = self.read(launch);
        let (mut items, mut left_out, mut unset) = (invocation.items.clone(), vec![], vec![]);
        for (name, flags) in choices.0.iter().filter(|_| !launch.is_empty()) {
            let Some((setting, flags)) = self.first(|it| it.choices.get(name)).zip(flags.as_ref())
            else {
                continue;
            };
            unset.extend(setting.unsets.iter().cloned());
            let given = Vec::from_iter(items.iter().filter(|item| setting.is_set_by(item)));
            let signs = setting.signs.iter().filter(|sign| sign.may_give(flags));
            let mut spellings = signs.flat_map(|sign| &sign.same_as).chain([flags]);
            let is_as_given = |words: &Vec<String>| {
                let items = self.read_flags(words);
                items.iter().map(Item::meaning).eq(given.iter().map(|item| item.meaning()))
            };
            if (given.is_empty() && setting.only_if_given) || spellings.any(is_as_given) {
                continue;
            }
            let replaced = items.extract_if(.., |item| setting.is_set_by(item));
            left_out.extend(replaced.map(|item| (item.words, Reason::ChosenInside)));
            items.extend(self.read_flags(flags));
        }
        let mut command = build(&invocation.rebuild(&items));
        command.left_out.extend(left_out);
        Command { unset, ..command }
    }

    fn choices(&self, find: impl Fn(&Setting) -> Option<Flags>) -> Choices {
        let settings = BTreeMap::from_iter(self.layers.iter().rev().flat_map(|it| &it.choices));
        Choices(
            settings.into_iter().filter_map(|(name, it)| Some((name.clone(), find(it)?))).collect(),
        )
    }
}
