//! The `[[screen]]` rules: an agent's state by its title and its last rows, and the keys that
//! answer its dialogs.

use rekindle_terminal::input::Key;
use rekindle_terminal::{Line, Screen, Switches};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

use super::menu::Menu;
use crate::{Adapter, Attention, Choice, Lifecycle, secret};

/// Frames, scroll bars, and the marks of a selected choice.
const DECORATION: &str = " \u{a0}│┃╻╹╭╮╰╯┌┐└┘╱─━╌▄▀█❯›●○→>";
const NUMBER: &str = "{number}";
const ARROWS: &str = "{arrows}";
/// This much of a command identifies it. A dialog may cut the rest.
const COMMAND_START: usize = 200;

#[derive(Debug, Deserialize)]
#[serde(try_from = "Fields")]
pub(crate) struct Rule(Fields);

#[derive(Debug, Deserialize)]
struct Fields {
    /// The title holds this.
    title: Option<String>,
    /// The title starts with one of these characters.
    spinner: Option<String>,
    /// The screen holds each of these, in this order, from the last line that holds the first.
    #[serde(default)]
    text: Vec<String>,
    /// Only so many of the last rows count, blank ones apart.
    rows: Option<usize>,
    /// Whether the cursor is visible, and whether bracketed paste is on.
    shows_cursor: Option<bool>,
    takes_paste: Option<bool>,
    /// Only what is inside a rounded frame counts, because other text shows on both sides of it.
    #[serde(default)]
    in_frame: bool,
    lifecycle: Lifecycle,
    #[serde(default)]
    attention: Option<Attention>,
    /// How many rows above that line belong to the question.
    #[serde(default)]
    above: usize,
    /// The question starts after the last row that holds this. If none does, a part of it may be off
    /// the screen, so no key allows it.
    starts_after: Option<String>,
    /// A character that runs down the left of the dialog. The question starts where that does.
    bar: Option<char>,
    /// The labels of the choice that allows once, in a dialog where its place varies.
    #[serde(default)]
    allow_labels: Vec<String>,
    /// The question ends before the last row that holds this.
    ends_at: Option<String>,
    /// The question quotes the command that it asks about.
    #[serde(default)]
    shows_command: bool,
    /// No hook tells of this state, so it ends a turn that a hook began.
    #[serde(default)]
    overrules_hooks: bool,
    /// The dialog says more than the agent's status report of it.
    #[serde(default)]
    overrules_report: bool,
    /// The agent may take a turn behind the dialog, and takes it again once that is answered.
    #[serde(default)]
    voids_turn: bool,
    /// It leaves the screen after some seconds, and until then would pass for the next turn's end.
    #[serde(default)]
    fades: bool,
    #[serde(default)]
    keys: Keys,
}

impl TryFrom<Fields> for Rule {
    type Error = &'static str;

    fn try_from(fields: Fields) -> Result<Self, Self::Error> {
        let has_condition =
            fields.title.iter().chain(&fields.spinner).chain(&fields.text).any(|it| !it.is_empty())
                || fields.shows_cursor.or(fields.takes_paste).is_some();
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
    let mut keys =
        names.iter().filter(|it| *it != NUMBER && *it != ARROWS).map(|it| it.parse::<Key>());
    keys.find_map(Result::err).map_or(Ok(names.clone()), |unknown| Err(Error::custom(unknown)))
}

/// What the screen shows of an agent's state. It is `Unknown` where no rule fits.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sighting {
    pub lifecycle: Lifecycle,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attention: Option<Attention>,
    /// What a dialog asks, or the words of a failure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub question: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub options: Vec<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub overrules_hooks: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub overrules_report: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub voids_turn: bool,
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
    is_whole: bool,
    menu: Menu,
}

impl Dialog<'_> {
    /// `None` if no key gives that answer.
    pub fn keys_for(&self, choice: &Choice) -> Option<Vec<String>> {
        let Fields { keys, allow_labels, .. } = self.rule;
        let keys = match choice {
            Choice::Allow if !self.is_whole => return None,
            Choice::Allow if allow_labels.is_empty() => keys.allow.clone(),
            Choice::Allow => allow_labels.iter().find_map(|it| self.choosing(it, &keys.allow))?,
            Choice::Deny => keys.deny.clone(),
            Choice::Option(label) => self.choosing(label, &keys.option)?,
        };
        Some(keys).filter(|keys| !keys.is_empty())
    }

    fn choosing(&self, label: &str, keys: &[String]) -> Option<Vec<String>> {
        let entry = self.menu.entry(label)?;
        let fill = |key: &String| match key.as_str() {
            ARROWS => self.menu.arrows_to(entry),
            _ => vec![key.replace(NUMBER, &entry.number.to_string())],
        };
        Some(keys.iter().flat_map(fill).collect())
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

    /// Whether any rule tells of this state.
    pub fn shows(&self, lifecycle: Lifecycle) -> bool {
        self.merged(|it| &it.screen).any(|Rule(rule)| rule.lifecycle == lifecycle)
    }

    /// `lines` are those of `screen` that the agent drew.
    pub fn sight(&self, screen: &Screen, lines: &[Line]) -> Sighting {
        let Some(Dialog { rule, question, menu, .. }) = self.fit(screen, lines) else {
            return Sighting::default();
        };
        let Fields { lifecycle, overrules_hooks, .. } = *rule;
        let sighting = Sighting { lifecycle, overrules_hooks, ..Sighting::default() };
        if !matches!(lifecycle, Lifecycle::Blocked | Lifecycle::Failed) {
            return sighting;
        }
        let labels = menu.labels();
        Sighting {
            attention: rule.attention,
            overrules_report: rule.overrules_report,
            voids_turn: rule.voids_turn,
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

    pub fn shows_fading_state(&self, screen: &Screen) -> bool {
        self.fit(screen, &screen.lines).is_some_and(|found| found.rule.fades)
    }

    pub fn dialog(&self, screen: &Screen, lines: &[Line]) -> Option<Dialog<'_>> {
        self.fit(screen, lines).filter(|found| found.rule.lifecycle == Lifecycle::Blocked)
    }

    fn fit(&self, screen: &Screen, lines: &[Line]) -> Option<Dialog<'_>> {
        let rows = lines.iter().map(|line| (line.text(), undecorated(line.text())));
        let (drawn, bare): (Vec<_>, Vec<_>) = rows.filter(|(_, bare)| !bare.is_empty()).unzip();
        self.merged(|it| &it.screen).find_map(|Rule(rule)| {
            if !rule.in_frame {
                return rule.fit(screen, &drawn, &bare);
            }
            let framed = framed(lines)?;
            let inside = Vec::from_iter(framed.iter().map(String::as_str));
            rule.fit(screen, &inside, &inside)
        })
    }
}

impl Fields {
    /// `rows` are the `drawn` ones without their decoration.
    fn fit(&self, screen: &Screen, drawn: &[&str], rows: &[&str]) -> Option<Dialog<'_>> {
        let title = &screen.title;
        let holds = |text: &str, part: &str| text.to_lowercase().contains(&part.to_lowercase());
        let spins = |frames: &String| title.starts_with(|it| frames.contains(it));
        let takes_paste = screen.modes.switches.contains(Switches::BRACKETED_PASTE);
        if self.title.as_ref().is_some_and(|it| !holds(title, it))
            || !self.spinner.iter().all(spins)
            || self.shows_cursor.is_some_and(|wanted| wanted != screen.cursor.visible)
            || self.takes_paste.is_some_and(|wanted| wanted != takes_paste)
        {
            return None;
        }
        let Some(first) = self.text.first() else {
            let (question, menu) = Default::default();
            return Some(Dialog { rule: self, question, is_whole: true, menu });
        };
        let top = rows.len().saturating_sub(self.rows.unwrap_or(rows.len()));
        let heading = top + rows[top..].iter().rposition(|row| holds(row, first))?;
        let below = rows[heading..].join("\n").to_lowercase();
        let in_order = |rest: &'_ str, part: &String| rest.find(&part.to_lowercase());
        self.text.iter().try_fold(0, |from, part| Some(from + in_order(&below[from..], part)?))?;

        let has_bar = |row: &&&str| self.bar.is_some_and(|bar| row.trim_start().starts_with(bar));
        let above = drawn[..heading].iter().rev().take_while(has_bar).count().max(self.above);
        let marked = match &self.starts_after {
            Some(mark) => rows[..heading].iter().rposition(|row| holds(row, mark)).map(|it| it + 1),
            None => Some(heading.saturating_sub(above)),
        };
        let start = marked.unwrap_or(0);
        let menu = match self.keys.option.iter().any(|key| key == ARROWS) {
            true => Menu::pointed_at(&drawn[start..], screen.size.cols.into()),
            false => Menu::numbered(&rows[start..]),
        };
        let end = match self.lifecycle {
            Lifecycle::Failed => Some(heading + 1 - start),
            _ if let Some(mark) = &self.ends_at => {
                rows[start..].iter().rposition(|row| holds(row, mark))
            }
            _ => menu.first_row,
        };
        let words = rows[start..].iter().take(end.unwrap_or(usize::MAX));
        Some(Dialog {
            rule: self,
            question: words.flat_map(|row| row.split_whitespace()).collect::<Vec<_>>().join(" "),
            is_whole: marked.is_some(),
            menu,
        })
    }
}

/// The rows of text inside the first rounded frame.
fn framed(lines: &[Line]) -> Option<Vec<String>> {
    let top = lines.iter().position(|line| line.text().contains('╭'))?;
    let column = |corner| lines[top].text().chars().position(|it| it == corner);
    let (left, right) = (column('╭')?, column('╮')?);
    let cut = |line: &Line| String::from_iter(line.text().chars().take(right).skip(left));
    let inside = lines[top..].iter().map(cut).take_while(|row| !row.starts_with('╰'));
    Some(inside.map(|row| undecorated(&row).to_owned()).filter(|it| !it.is_empty()).collect())
}

pub(crate) fn undecorated(text: &str) -> &str {
    text.trim_matches(|it| DECORATION.contains(it))
}

#[cfg(test)]
mod tests {
    use rekindle_terminal::{Size, Terminal};

    use super::*;
    use crate::{Catalog, Source};

    /// The question that `rule` reads off the screen, and the keys for `choice`.
    fn read(rule: &str, text: &str, choice: Choice) -> (String, Option<String>) {
        let mut terminal = Terminal::new(Size::default(), Vec::new());
        terminal.feed(text.replace('\n', "\r\n").as_bytes());
        let text = format!("[agent]\nkind = 'generic'\n[[screen]]\nlifecycle = 'blocked'\n{rule}");
        let agent = Catalog::new(&[Source { name: "own".into(), text }]).of_binary("own").unwrap();
        let screen = terminal.screen();
        let dialog = agent.dialog(&screen, &screen.lines).unwrap();
        (dialog.question.clone(), dialog.keys_for(&choice).map(|keys| keys.join(" ")))
    }

    #[test]
    fn a_request_is_allowed_by_its_label_and_never_for_good() {
        let rule = "text = ['1 (']\nbar = '┃'\nallow_labels = ['Yes']\nkeys.allow = ['{number}']";
        let card = "Running for 3 s\n┃ rm a\n┃ rm b\n┃ 1 (●) Yes, always";
        assert_eq!(read(rule, card, Choice::Allow), ("rm a rm b".into(), None));
        assert_eq!(read(rule, &format!("{card}\n┃ 2 (○) Yes"), Choice::Allow).1.unwrap(), "2");
    }

    #[test]
    fn a_number_may_be_in_brackets_and_a_question_may_end_at_its_buttons() {
        let rule = "text = ['Which']\nkeys.option = ['{number}']";
        let blue = Choice::Option("Blue".into());
        assert_eq!(read(rule, "Which?\n→ [1] Red\n  [2] Blue", blue).1.unwrap(), "2");
        let rule = "text = ['Run']\nends_at = '[y]'";
        assert_eq!(read(rule, "Run?\necho [y]\n[y] Yes\nfooter", Choice::Allow).0, "Run? echo [y]");
    }

    #[test]
    fn no_part_of_a_command_is_left_out_of_its_question() {
        let rule = "text = ['Run?']\nkeys.allow = ['1']";
        let dialog = "Run?\ncat <<END\n1. a\n2. b\nEND\npush -f\n1. Yes\n2. No";
        assert_eq!(read(rule, dialog, Choice::Allow).0, "Run? cat <<END 1. a 2. b END push -f");
        let rule = format!("{rule}\nstarts_after = 'Tokens:'");
        let whole = read(&rule, "Tokens: 1\nrm a\nrm b\nRun?", Choice::Allow);
        assert_eq!(whole, ("rm a rm b Run?".into(), Some("1".into())));
        assert_eq!(read(&rule, "rm b\nRun?", Choice::Allow).1, None);
    }

    #[test]
    fn an_option_without_a_number_is_reached_by_arrows() {
        let rule = "text = ['Which']\nkeys.option = ['{arrows}', 'Enter']";
        let choose = |list: &str, label: &str| {
            read(rule, &format!(" Which?\n{list}\n esc cancel"), Choice::Option(label.into()))
        };
        let list = "   Red\n ❯ Green\n   Blue\n   Grey";
        assert_eq!(choose(list, "Grey"), ("Which?".into(), Some("Down Down Enter".into())));
        assert_eq!(choose(list, "Red").1.unwrap(), "Up Enter");
        let wrapped = format!(" ❯ {}\n   continued\n   Blue", "word ".repeat(22));
        assert_eq!(choose(&wrapped, "Blue").1, None);
    }
}
