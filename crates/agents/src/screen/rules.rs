//! The `[[screen]]` rules: an agent's state by its title and its last rows, and the keys that
//! answer its dialogs.

use rekindle_terminal::input::Key;
use rekindle_terminal::{Line, Screen};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

use crate::composer::InputBox;
use crate::{Adapter, Attention, Choice, Lifecycle, secret};

/// Frames, and the marks of a selected choice.
const DECORATION: &str = " \u{a0}│┃╭╮╰╯─━╌▄▀❯›●○→>";
const NUMBER: &str = "{number}";
/// This much of a command identifies it. A dialog may cut the rest.
const COMMAND_START: usize = 200;

#[derive(Debug, Deserialize)]
#[serde(try_from = "Fields")]
pub(crate) struct Rule(Fields);

#[derive(Debug, Deserialize)]
struct Fields {
    /// The title holds this.
    title: Option<String>,
    /// The screen holds each of these, in this order, from the last line that holds the first.
    #[serde(default)]
    text: Vec<String>,
    /// Only so many of the last rows count, blank ones apart.
    rows: Option<usize>,
    lifecycle: Lifecycle,
    #[serde(default)]
    attention: Option<Attention>,
    /// How many rows above that line belong to the question.
    #[serde(default)]
    above: usize,
    /// The question quotes the command that it asks about.
    #[serde(default)]
    shows_command: bool,
    /// No hook tells of this state, so it ends a turn that a hook began.
    #[serde(default)]
    overrules_hooks: bool,
    #[serde(default)]
    keys: Keys,
}

impl TryFrom<Fields> for Rule {
    type Error = &'static str;

    fn try_from(fields: Fields) -> Result<Self, Self::Error> {
        let has_condition = fields.title.iter().chain(&fields.text).any(|it| !it.is_empty());
        has_condition.then_some(Self(fields)).ok_or("a screen rule needs a `title` or some `text`")
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct Keys {
    #[serde(deserialize_with = "key_names")]
    allow: Vec<String>,
    #[serde(deserialize_with = "key_names")]
    deny: Vec<String>,
    #[serde(deserialize_with = "key_names")]
    option: Vec<String>,
}

pub(crate) fn key_names<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    let names = Vec::<String>::deserialize(input)?;
    let mut keys = names.iter().filter(|name| *name != NUMBER).map(|name| name.parse::<Key>());
    keys.find_map(Result::err).map_or(Ok(names.clone()), |unknown| Err(Error::custom(unknown)))
}

/// What the screen shows of an agent's state. It is `Unknown` where no rule fits.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sighting {
    pub lifecycle: Lifecycle,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attention: Option<Attention>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub question: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub options: Vec<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub overrules_hooks: bool,
    /// No rule fits, but it looks like a dialog. That counts until another source has spoken.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_guess: bool,
    /// It is only a guess because the agent has given no sign that it is ready.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_stall: bool,
}

/// A dialog that is on the screen.
pub struct Dialog<'a> {
    rule: &'a Fields,
    question: String,
    /// Each with its number.
    choices: Vec<(String, String)>,
}

impl Dialog<'_> {
    /// `None` if no key gives that answer.
    pub fn keys_for(&self, choice: &Choice) -> Option<Vec<String>> {
        let keys = match choice {
            Choice::Allow => self.rule.keys.allow.clone(),
            Choice::Deny => self.rule.keys.deny.clone(),
            Choice::Option(label) => {
                // A description may follow the label, after a gap.
                let is_it = |text: &str| text == label || text.starts_with(&format!("{label}  "));
                let (number, _) = self.choices.iter().find(|(_, text)| is_it(text))?;
                self.rule.keys.option.iter().map(|key| key.replace(NUMBER, number)).collect()
            }
        };
        Some(keys).filter(|keys| !keys.is_empty())
    }

    pub fn is_permission(&self) -> bool {
        self.rule.attention == Some(Attention::PermissionRequired)
    }

    /// Whether it can be the dialog that asks about `command`, and not one queued beside it.
    pub fn may_be_about(&self, command: &str) -> bool {
        let letters =
            |text: &str| text.chars().filter(|it| it.is_alphanumeric()).collect::<String>();
        let start = letters(secret::before_redaction(command));
        let start: String = start.chars().take(COMMAND_START).collect();
        !self.rule.shows_command || letters(&self.question).contains(&start)
    }
}

impl Adapter {
    pub fn has_screen_rules(&self) -> bool {
        self.merged(|it| &it.screen).next().is_some()
    }

    pub(crate) fn has_answer_keys(&self) -> bool {
        self.merged(|it| &it.screen).any(|Rule(rule)| !rule.keys.allow.is_empty())
    }

    pub fn shows_idle(&self) -> bool {
        self.merged(|it| &it.screen).any(|Rule(rule)| rule.lifecycle == Lifecycle::Idle)
    }

    /// Whether an agent that no rule has found idle would show more than this if it were ready.
    pub fn looks_unready(&self, screen: &Screen) -> bool {
        self.shows_idle() || matches!(self.input_box(screen), InputBox::Hidden | InputBox::Menu(_))
    }

    /// `lines` are those of `screen` that the agent drew.
    pub fn sight(&self, screen: &Screen, lines: &[Line]) -> Sighting {
        let Some(Dialog { rule, question, choices }) = self.fit(screen, lines) else {
            return Sighting::default();
        };
        let Fields { lifecycle, overrules_hooks, .. } = *rule;
        let sighting = Sighting { lifecycle, overrules_hooks, ..Sighting::default() };
        if rule.lifecycle != Lifecycle::Blocked {
            return sighting;
        }
        let labels = choices.iter().filter_map(|(_, text)| text.split("  ").next());
        Sighting {
            attention: rule.attention,
            question: Some(secret::redact_text(&question)).filter(|it| !it.is_empty()),
            options: labels.filter(|_| !rule.keys.option.is_empty()).map(str::to_owned).collect(),
            ..sighting
        }
    }

    /// A rule whose lifecycle is `unknown` tells of an agent that looks ready, and is not.
    pub fn is_loading(&self, screen: &Screen) -> bool {
        self.fit(screen, &screen.lines)
            .is_some_and(|found| found.rule.lifecycle == Lifecycle::Unknown)
    }

    pub fn dialog(&self, screen: &Screen, lines: &[Line]) -> Option<Dialog<'_>> {
        self.fit(screen, lines).filter(|found| found.rule.lifecycle == Lifecycle::Blocked)
    }

    fn fit(&self, screen: &Screen, lines: &[Line]) -> Option<Dialog<'_>> {
        let bare = lines.iter().map(|line| undecorated(line.text()));
        let rows: Vec<_> = bare.filter(|text| !text.is_empty()).collect();
        self.merged(|it| &it.screen).find_map(|Rule(rule)| rule.fit(&screen.title, &rows))
    }
}

impl Fields {
    fn fit(&self, title: &str, rows: &[&str]) -> Option<Dialog<'_>> {
        let holds = |text: &str, part: &str| text.to_lowercase().contains(&part.to_lowercase());
        if self.title.as_ref().is_some_and(|wanted| !holds(title, wanted)) {
            return None;
        }
        let Some(first) = self.text.first() else {
            return Some(Dialog { rule: self, question: String::new(), choices: Vec::new() });
        };
        let top = rows.len().saturating_sub(self.rows.unwrap_or(rows.len()));
        let heading = top + rows[top..].iter().rposition(|row| holds(row, first))?;
        let below = rows[heading..].join("\n").to_lowercase();
        let in_order = |rest: &'_ str, part: &String| rest.find(&part.to_lowercase());
        self.text.iter().try_fold(0, |from, part| Some(from + in_order(&below[from..], part)?))?;

        let shown = &rows[heading.saturating_sub(self.above)..];
        let words = shown.iter().take_while(|row| numbered(row).is_none());
        Some(Dialog {
            rule: self,
            question: words.flat_map(|row| row.split_whitespace()).collect::<Vec<_>>().join(" "),
            choices: shown.iter().filter_map(|row| numbered(row)).collect(),
        })
    }
}

pub(crate) fn undecorated(text: &str) -> &str {
    text.trim_matches(|it| DECORATION.contains(it))
}

fn numbered(row: &str) -> Option<(String, String)> {
    let (number, text) = row.split_once(". ").filter(|(it, _)| it.parse::<u8>().is_ok())?;
    Some((number.to_owned(), text.trim().to_owned()))
}
