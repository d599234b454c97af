//! What one source knows of a request. It may hold secrets, so it is kept in a file of its own, and
//! only while that request is open.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Request;
use crate::{base_name, secret};

/// This many letters identify a text. A dialog may cut the rest.
const QUOTED: usize = 200;
/// Of a text that a dialog has cut, only so many are sure to show, of its first line or of its end.
const QUOTED_IF_CUT: usize = 40;

/// Names an account's file. Journals and the database have only this.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AccountId(pub u64);

impl fmt::Display for AccountId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

/// It comes from a hook or from the screen. Keepers outlive upgrades, so a field may only be added.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Account {
    /// `None` if the source does not tell what is asked.
    pub request: Option<Request>,
    /// A part of the request is missing.
    pub is_cut: bool,
    /// What a dialog is sure to name, so that it can be matched with a tool's call.
    pub names_command: bool,
    pub names_file: bool,
    /// The words that a started call has in common with a hook that asks about it.
    pub subject: Option<String>,
    pub hidden_call: Option<HiddenCall>,
    pub means: Means,
}

/// The kind of started call that a dialog is about, if it may leave out any part of it with no mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HiddenCall {
    Command,
    Any,
}

/// The answers that can be given through a source: in its hook's reply, or by its dialog's keys.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Means {
    pub allow: bool,
    /// What the answer `always` covers, in words.
    pub always: Option<String>,
    pub deny: bool,
    /// A denial can carry a reason to the model.
    pub reason: bool,
    pub option: bool,
    pub several_options: bool,
    pub several_questions: bool,
    /// A question can be answered in one's own words.
    pub text: bool,
    /// Those words can go with the options of a question that takes several.
    pub text_among_options: bool,
}

impl Means {
    /// What every hook that waits can pass on.
    pub fn plain() -> Self {
        Self { allow: true, deny: true, option: true, ..Self::default() }
    }

    pub(crate) fn with_any_answer(self) -> Self {
        Self {
            several_options: true,
            several_questions: true,
            text: true,
            text_among_options: true,
            ..self
        }
    }
}

/// The words by which a request can be found in a dialog.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Subject<'a>(pub &'a str);

impl Subject<'_> {
    /// Only letters and digits count, since a dialog wraps and frames what it quotes.
    pub fn is_in(self, dialog: &str, is_cut: bool) -> bool {
        let words = secret::before_redaction(self.0);
        let (own, all) = (Vec::from_iter(letters(words)), String::from_iter(letters(dialog)));
        let count = own.len().min(if is_cut { QUOTED_IF_CUT } else { QUOTED });
        let shows = |part: &[char]| match String::from_iter(part) {
            // A few letters are inside many a word, as "ls" is in "tools".
            short if part.len() < QUOTED_IF_CUT => has_as_whole_words(dialog, &short),
            long => all.contains(&long),
        };
        let in_first_line = words.trim_start().lines().next().map_or(0, |it| letters(it).count());
        let parts = [&own[..count.min(in_first_line)], &own[own.len() - count..]];
        shows(&own[..count]) || (is_cut && parts.into_iter().any(shows))
    }

    pub fn has_letters(&self) -> bool {
        letters(secret::before_redaction(self.0)).next().is_some()
    }
}

/// Whether some words that follow each other in `text` have just these letters.
fn has_as_whole_words(text: &str, wanted: &str) -> bool {
    let words = text.split(|it: char| !it.is_alphanumeric()).filter(|it| !it.is_empty());
    let words = Vec::from_iter(words);
    (0..words.len()).any(|start| {
        let rests = words[start..].iter().scan(wanted, |rest, word| {
            *rest = rest.strip_prefix(word)?;
            Some(*rest)
        });
        rests.last() == Some("")
    })
}

fn letters(text: &str) -> impl Iterator<Item = char> {
    text.chars().filter(|it| it.is_alphanumeric())
}

impl Account {
    /// Whether this account of a dialog names the command or the file of that tool's call. One that
    /// is sure to name neither may be about any call of the kind that it hides.
    pub fn names(&self, call: &Request) -> bool {
        let Some(Request::Dialog { text }) = &self.request else { return false };
        // A short command is never the one that was seen to be cut, though its letters may be in that one.
        let is_long = self.is_cut && self.hidden_call.is_none();
        let subject = match call {
            Request::Command { command, .. } if self.names_command => {
                Some(command.as_str()).filter(|it| !is_long || letters(it).count() >= QUOTED_IF_CUT)
            }
            Request::Edit { files } if self.names_file => {
                files.first().map(|it| base_name(&it.path))
            }
            _ if self.names_command || self.names_file => None,
            Request::Command { .. } => return self.hidden_call.is_some(),
            _ => return self.hidden_call == Some(HiddenCall::Any),
        };
        subject.is_some_and(|it| Subject(it).is_in(text, self.is_cut))
    }

    /// Whether this account of a hook has that call's subject, alone or as in "Run command: ls".
    pub fn is_about(&self, call: &Self) -> bool {
        let Some((own, other)) = self.subject.as_ref().zip(call.subject.as_ref()) else {
            return false;
        };
        own == other || own.split_once(": ").is_some_and(|(_, rest)| rest == other)
    }

    /// Whether it asks something else. Spinners, timers and pointers change with no new request.
    pub fn differs_from(&self, other: &Self) -> bool {
        let words = |it: &Self| {
            let text = it.request.as_ref().map(Request::to_string).unwrap_or_default();
            String::from_iter(text.chars().filter(|it| it.is_alphabetic()))
        };
        (&self.means, self.is_cut) != (&other.means, other.is_cut) || words(self) != words(other)
    }
}
