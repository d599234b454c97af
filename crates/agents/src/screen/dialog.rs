//! A dialog that is on the screen: what it asks, and what to press in it.

use super::keys::{ARROWS, LETTERS, NUMBER, Names, TEXT};
use super::menu::{Entry, Menu};
use super::rules::Fields;
use crate::request::{Account, Means, Question, QuestionOption, Request, Step, Subject};
use crate::{Adapter, Attention, Choice};

pub struct Dialog<'a> {
    pub(super) agent: &'a Adapter,
    pub(super) rule: &'a Fields,
    /// Its words as one line.
    pub(super) question: String,
    /// Its rows as they are drawn, and all else on the screen that may be a part of it.
    pub(super) text: String,
    /// Some of it is off the screen, or left out by the agent.
    pub(super) is_cut: bool,
    pub(super) menu: Menu,
}

/// What to press next for a step.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Press {
    pub keys: Vec<String>,
    /// It is pasted after those keys.
    pub text: Option<String>,
    /// They only move a pointer or open a field. The step is taken once the screen shows that they have.
    pub only_prepares: bool,
}

impl Dialog<'_> {
    /// `None` if no key takes that step.
    pub fn press_for(&self, step: &Step) -> Option<Press> {
        let scroll = || self.press(&self.rule.keys.scroll, None);
        self.press_here(step).or_else(|| Some(Press { only_prepares: true, ..scroll()? }))
    }

    /// `None` if no key takes that step in the part of the dialog that shows.
    fn press_here(&self, step: &Step) -> Option<Press> {
        let (Fields { keys, labels, .. }, menu) = (self.rule, &self.menu);
        let own = || menu.starting_with(&labels.own);
        match step {
            Step::Choose(Choice::Allow) if labels.allow.is_empty() => self.press(&keys.allow, None),
            Step::Choose(Choice::Allow) => {
                let is_it = |it: &&Entry| labels.allow.iter().any(|label| label == it.label());
                self.press(&keys.allow, Some(menu.entries.iter().find(is_it)?))
            }
            Step::Choose(Choice::Deny) => self.press(&keys.deny, None),
            Step::Choose(Choice::Option(_)) if menu.has_boxes() => None,
            Step::Choose(Choice::Option(label)) => {
                self.press(&keys.option, Some(menu.entry(label)?))
            }
            Step::Always(cover) if self.always().as_ref() != Some(cover) => None,
            Step::Always(_) => self.press(&keys.always, menu.starting_with(&labels.always)),
            Step::Mark { label, is_ticked } => match menu.entry(label)? {
                entry if entry.is_ticked? == *is_ticked => Some(Press::default()),
                entry => {
                    Some(Press { only_prepares: true, ..self.press(&keys.mark, Some(entry))? })
                }
            },
            Step::Marked => self.press(&keys.marked, menu.starting_with(&labels.marked)),
            Step::Text(text) if keys.text.are_given() => {
                let mut press = self.press(&keys.text, own())?;
                let key = |it: char| if it == ' ' { "Space".to_owned() } else { it.to_string() };
                match (press.only_prepares, keys.text.have(LETTERS)) {
                    (true, _) => {}
                    (false, true) => press.keys.extend(text.chars().map(key)),
                    (false, false) => press.text = Some(text.clone()),
                }
                Some(press)
            }
            Step::Text(_) => Some(Press { only_prepares: true, ..self.press(&keys.own, own())? }),
            Step::Typed => self.press(&keys.typed, None),
            Step::Submit => self.press(&keys.submit, None),
        }
    }

    /// A pointer is seen to be on its entry before any other key is pressed.
    fn press(&self, names: &Names, entry: Option<&Entry>) -> Option<Press> {
        let keys = if names.have(ARROWS) { self.menu.arrows_to(entry?)? } else { Vec::new() };
        if !keys.is_empty() {
            return Some(Press { keys, text: None, only_prepares: true });
        }
        let fill = |key: &String| match key.as_str() {
            NUMBER => Some(entry?.number.to_string()),
            _ => Some(key.clone()),
        };
        let keys =
            names.0.iter().filter(|it| ![ARROWS, TEXT, LETTERS].contains(&it.as_str())).map(fill);
        names
            .are_given()
            .then_some(Press { keys: keys.collect::<Option<_>>()?, ..Press::default() })
    }

    /// What the answer `always` would cover, in the agent's own words where it has any.
    fn always(&self) -> Option<String> {
        let entry = self.menu.starting_with(&self.rule.labels.always);
        self.press(&self.rule.keys.always, entry)?;
        let words = entry.map(|it| without_key(&it.whole()).to_owned());
        match self.rule.labels.always.is_empty() {
            true => self.rule.always_covers.clone(),
            false => words.map(|words| self.rule.always_covers.clone().unwrap_or(words)),
        }
    }

    pub fn is_permission(&self) -> bool {
        self.rule.attention == Some(Attention::PermissionRequired)
    }

    /// Whether it asks about a plan, which is not in the dialog itself.
    pub fn is_about_plan(&self) -> bool {
        self.rule.is_about_plan
    }

    /// Whether it is sure to quote the start of its command.
    pub fn shows_command(&self) -> bool {
        self.rule.shows_command && !self.is_cut
    }

    pub fn quotes(&self, subject: Subject<'_>) -> bool {
        subject.is_in(&self.text, self.is_cut)
    }

    /// The entries that answer a question by themselves.
    pub(super) fn options(&self) -> impl Iterator<Item = &Entry> {
        let Fields { keys, labels, .. } = self.rule;
        let are_options = keys.option.are_given() || keys.mark.are_given();
        let others = || labels.own.iter().chain(&labels.marked).chain(&labels.other);
        let is_option = move |it: &&Entry| !others().any(|start| it.label().starts_with(start));
        self.menu.entries.iter().filter(move |_| are_options).filter(is_option)
    }

    pub fn account(&self) -> Account {
        let option =
            |it: &Entry| QuestionOption { label: it.label().into(), description: it.description() };
        let own = &self.rule.labels.own;
        let lacks_field = !own.is_empty() && self.menu.starting_with(own).is_none();
        let question = Question {
            question: self.question.clone(),
            header: None,
            options: self.options().map(option).collect(),
            takes_several: self.menu.has_boxes(),
            takes_text: self.rule.keys.take_text() && !lacks_field,
        };
        let request =
            if self.is_permission() || (question.options.is_empty() && !question.takes_text) {
                Request::Dialog { text: self.text.clone() }
            } else {
                Request::Questions { questions: vec![question] }
            };
        Account {
            request: Some(request),
            is_cut: self.is_cut,
            names_command: self.rule.shows_command,
            names_file: self.rule.shows_file,
            subject: None,
            hidden_call: self.rule.hidden_call,
            means: self.means(),
        }
    }

    /// A later question may fit another rule than this one, so all of the agent's rules count for those.
    fn means(&self) -> Means {
        let can = |step: Step| self.press_here(&step).is_some();
        let any =
            |has: fn(&Fields) -> bool| self.agent.rules().filter(|it| it.is_question()).any(has);
        let keys = &self.rule.keys;
        let asks = keys.option.are_given() || keys.mark.are_given() || keys.take_text();
        let asks = asks && !self.is_permission();
        Means {
            allow: can(Step::Choose(Choice::Allow)),
            always: self.always(),
            deny: can(Step::Choose(Choice::Deny)),
            reason: self.is_permission() && can(Step::Text(String::new())),
            option: asks,
            several_options: asks && any(|it| it.keys.mark.are_given()),
            several_questions: asks && any(|it| it.leads_on),
            text: asks && any(|it| it.keys.take_text()),
            text_among_options: false,
        }
    }
}

/// A label may end with the key that chooses it, as in "(p)" or "(shift+tab)".
fn without_key(label: &str) -> &str {
    let is_key = |it: &str| it.chars().count() == 1 || (it.contains('+') && !it.contains(' '));
    let parts = label.strip_suffix(')').and_then(|it| it.rsplit_once(" ("));
    parts.filter(|(_, key)| is_key(key)).map_or(label, |(words, _)| words)
}
