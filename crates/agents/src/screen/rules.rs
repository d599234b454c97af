//! The `[[screen]]` rules: an agent's state by its title and its last rows.

use rekindle_terminal::{Line, Screen, Switches};
use serde::{Deserialize, Serialize};

use super::dialog::Dialog;
use super::keys::{Keys, Labels};
use super::menu::{Menu, has_pointer};
use super::rows::{as_text, framed, is_top_edge, undecorated};
use crate::request::{AccountId, HiddenCall};
use crate::{Adapter, Attention, Lifecycle, secret};

#[derive(Debug, Deserialize)]
#[serde(try_from = "Fields")]
pub(crate) struct Rule(Fields);

#[derive(Debug, Deserialize)]
pub(super) struct Fields {
    /// The title holds this.
    title: Option<String>,
    /// The title starts with one of these characters.
    spinner: Option<String>,
    /// The screen holds each of these, in this order, from the last line that holds the first.
    #[serde(default)]
    text: Vec<String>,
    /// Only so many of the last rows count, blank ones apart.
    rows: Option<usize>,
    /// The pointer is on the entry with this label.
    points_at: Option<String>,
    /// Whether the cursor is visible, and whether bracketed paste is on.
    shows_cursor: Option<bool>,
    takes_paste: Option<bool>,
    /// Only what is inside a rounded frame counts, because other text shows on both sides of it.
    #[serde(default)]
    in_frame: bool,
    lifecycle: Lifecycle,
    #[serde(default)]
    pub(super) attention: Option<Attention>,
    /// How many rows above that line belong to the question.
    #[serde(default)]
    above: usize,
    /// The question starts after the last row that holds this. If none does, a part of it may be off
    /// the screen.
    starts_after: Option<String>,
    /// A character that runs down the left of the dialog. The question starts where that does.
    bar: Option<char>,
    /// The dialog starts with a line from the screen's left edge. Without that, its top is off the screen.
    #[serde(default)]
    has_top_edge: bool,
    /// A dialog that holds one of these has left a part of its request out. A row ends in a newline.
    #[serde(default)]
    cut_marks: Vec<String>,
    /// It scrolls, with no mark, once its frame starts this far up from the bottom of the screen.
    cut_at_percent: Option<usize>,
    /// It never counts as whole, so only a started call can tell what it asks.
    pub(super) hidden_call: Option<HiddenCall>,
    /// The question ends before the last row that holds this.
    ends_at: Option<String>,
    /// The question quotes the command that it asks about, or names the file.
    #[serde(default)]
    pub(super) shows_command: bool,
    #[serde(default)]
    pub(super) shows_file: bool,
    /// It asks about the plan that the last turn has proposed.
    #[serde(default)]
    pub(super) is_about_plan: bool,
    /// It shows the last step of the agent's loading.
    #[serde(default)]
    ends_loading: bool,
    /// It tells of a limit, and asks what to do about that.
    #[serde(default)]
    is_about_limit: bool,
    /// The agent's reports do not tell of this dialog.
    #[serde(default)]
    is_unreported: bool,
    /// An answer leads on to the next of several questions.
    #[serde(default)]
    pub(super) leads_on: bool,
    /// What the answer `always` covers, if its label does not say.
    pub(super) always_covers: Option<String>,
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
    pub(super) keys: Keys,
    #[serde(default)]
    pub(super) labels: Labels,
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
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_unreported: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_about_limit: bool,
    /// Where the whole dialog is kept.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub account: Option<AccountId>,
}

impl Adapter {
    pub(super) fn rules(&self) -> impl Iterator<Item = &Fields> {
        self.merged(|it| &it.screen).map(|Rule(rule)| rule)
    }

    pub fn has_screen_rules(&self) -> bool {
        self.rules().next().is_some()
    }

    pub(crate) fn has_answer_keys(&self) -> bool {
        self.rules().any(|rule| rule.keys.allow.are_given())
    }

    /// Whether its questions may end with a review of their answers.
    pub fn reviews_answers(&self) -> bool {
        self.rules().any(|rule| rule.keys.submit.are_given())
    }

    /// Whether a dialog may be about a started call of any tool.
    pub fn hides_calls(&self) -> bool {
        self.rules().any(|rule| rule.hidden_call.is_some())
    }

    pub fn has_unreported_dialogs(&self) -> bool {
        self.rules().any(|rule| rule.is_unreported)
    }

    /// Whether any rule tells of this state.
    pub fn shows(&self, lifecycle: Lifecycle) -> bool {
        self.rules().any(|rule| rule.lifecycle == lifecycle)
    }

    /// `lines` are those of `screen` that the agent drew.
    pub fn sight(&self, screen: &Screen, lines: &[Line]) -> Sighting {
        let Some(dialog) = self.fit(screen, lines) else { return Sighting::default() };
        let rule = dialog.rule;
        let Fields { lifecycle, overrules_hooks, .. } = *rule;
        let sighting = Sighting { lifecycle, overrules_hooks, ..Sighting::default() };
        if !matches!(lifecycle, Lifecycle::Blocked | Lifecycle::Failed) {
            return sighting;
        }
        Sighting {
            attention: rule.attention,
            overrules_report: rule.overrules_report,
            voids_turn: rule.voids_turn,
            is_unreported: rule.is_unreported,
            is_about_limit: rule.is_about_limit,
            question: Some(secret::redact_command(&dialog.question)).filter(|it| !it.is_empty()),
            options: dialog.options().map(|it| it.label().to_owned()).collect(),
            ..sighting
        }
    }

    /// A rule whose lifecycle is `unknown` tells of an agent that looks ready, and is not.
    pub fn is_loading(&self, screen: &Screen) -> bool {
        self.fit(screen, &screen.lines)
            .is_some_and(|found| found.rule.lifecycle == Lifecycle::Unknown)
    }

    pub fn shows_end_of_loading(&self, screen: &Screen) -> bool {
        self.fit(screen, &screen.lines).is_some_and(|found| found.rule.ends_loading)
    }

    pub fn shows_fading_state(&self, screen: &Screen) -> bool {
        self.fit(screen, &screen.lines).is_some_and(|found| found.rule.fades)
    }

    pub fn dialog(&self, screen: &Screen, lines: &[Line]) -> Option<Dialog<'_>> {
        self.fit(screen, lines).filter(|found| found.rule.lifecycle == Lifecycle::Blocked)
    }

    fn fit(&self, screen: &Screen, lines: &[Line]) -> Option<Dialog<'_>> {
        let drawn = Vec::from_iter(lines.iter().map(Line::text));
        let rows = Rows::of(&drawn);
        self.rules().find_map(|rule| {
            if !rule.in_frame {
                return rule.fit(self, screen, &rows);
            }
            let framed = framed(lines)?;
            rule.fit(self, screen, &Rows::of(&Vec::from_iter(framed.iter().map(String::as_str))))
        })
    }
}

/// Rules count only the rows that have text.
struct Rows<'a> {
    all: &'a [&'a str],
    /// Of each row with text: its place among all, how it is drawn, and that without decoration.
    places: Vec<usize>,
    drawn: Vec<&'a str>,
    bare: Vec<&'a str>,
}

impl<'a> Rows<'a> {
    fn of(all: &'a [&'a str]) -> Self {
        let rows = all.iter().enumerate().map(|(place, &row)| (place, row, undecorated(row)));
        let (places, drawn, bare) = rows.filter(|(_, _, bare)| !bare.is_empty()).collect();
        Self { all, places, drawn, bare }
    }
}

impl Fields {
    pub(super) fn is_question(&self) -> bool {
        self.attention != Some(Attention::PermissionRequired)
    }

    fn fit<'a>(
        &'a self,
        agent: &'a Adapter,
        screen: &Screen,
        rows: &Rows<'_>,
    ) -> Option<Dialog<'a>> {
        let Rows { all, places, drawn, bare: rows } = rows;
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
            let text =
                if self.lifecycle == Lifecycle::Blocked { as_text(all) } else { String::new() };
            return Some(Dialog { agent, rule: self, question, text, is_cut: false, menu });
        };
        let top = rows.len().saturating_sub(self.rows.unwrap_or(rows.len()));
        let heading = top + rows[top..].iter().rposition(|row| holds(row, first))?;
        let below = rows[heading..].join("\n").to_lowercase();
        // A narrow dialog breaks its lines between any words.
        let unbroken = below.replace('\n', " ");
        let find = |from: usize, part: &String| {
            let text = if part.contains('\n') { &below } else { &unbroken };
            Some(from + text[from..].find(&part.to_lowercase())?)
        };
        self.text.iter().try_fold(0, find)?;

        let is_pointed_at = |label: &String| {
            drawn[heading..].iter().any(|row| has_pointer(row) && undecorated(row) == label)
        };
        self.points_at.iter().all(is_pointed_at).then_some(())?;

        let has_bar = |row: &&&str| self.bar.is_some_and(|bar| row.trim_start().starts_with(bar));
        let above = drawn[..heading].iter().rev().take_while(has_bar).count().max(self.above);
        let marked = match &self.starts_after {
            Some(mark) => rows[..heading].iter().rposition(|row| holds(row, mark)).map(|it| it + 1),
            None => Some(heading.saturating_sub(above)),
        };
        let start = marked.unwrap_or(0);
        let menu = match self.keys.only_point() {
            true => Menu::pointed_at(&drawn[start..], screen.size.cols.into()),
            false => match Menu::numbered(&drawn[start..]) {
                menu if menu.entries.is_empty() && self.keys.mark.are_given() => {
                    Menu::of_boxes(&drawn[start..])
                }
                menu => menu,
            },
        };
        let end = match self.lifecycle {
            Lifecycle::Failed => Some(heading + 1 - start),
            _ if let Some(mark) = &self.ends_at => {
                let last = all.iter().rposition(|row| holds(row, mark));
                last.and_then(|last| places.partition_point(|&it| it < last).checked_sub(start))
            }
            _ => menu.first_row,
        };
        let words = rows[start..].iter().take(end.unwrap_or(usize::MAX));
        // `above` is only a guess at where the dialog starts, and what it misses must still be read.
        let edge = all[..=places[start]].iter().rposition(|row| is_top_edge(row));
        // A command may itself hold the dialog's heading, and must not hide its own start by that.
        let earliest = rows[top..start.max(top)].iter().position(|row| holds(row, first));
        let top = match self.above {
            _ if self.is_about_plan => 0,
            0 if self.cut_at_percent.is_none() => places[earliest.map_or(start, |it| top + it)],
            _ => edge.unwrap_or(0),
        };
        let lacks_top = marked.is_none() || (self.has_top_edge && edge.is_none());
        let bottom = end.and_then(|end| places.get(start + end)).map_or(all.len(), |&it| it);
        let shown = String::from_iter(all[top..].iter().flat_map(|row| [row.trim_end(), "\n"]));
        let fills = |percent| all.len() - top >= usize::from(screen.size.rows) * percent / 100;
        let is_cut = lacks_top
            || self.hidden_call.is_some()
            || self.cut_marks.iter().any(|mark| holds(&shown, mark))
            || self.cut_at_percent.is_some_and(fills);
        Some(Dialog {
            agent,
            rule: self,
            question: words.flat_map(|row| row.split_whitespace()).collect::<Vec<_>>().join(" "),
            text: as_text(&all[top..bottom]),
            is_cut,
            menu,
        })
    }
}
