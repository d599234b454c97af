//! The few facts about an agent that a pane keeps, so that its journal folds the same whatever
//! becomes of the manifests.

use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::Kind;
use crate::escaped::from_os;

const ID: &str = "{session_id}";
const TRANSCRIPT: &str = "{transcript}";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Profile {
    /// What its hooks call it: its kind, or a generic manifest's name.
    pub id: String,
    pub kind: Kind,
    /// What people call it.
    pub name: String,
    /// The base name of the program that was launched; empty if that is not known.
    pub binary: String,
    pub resume: Template,
    pub quit_sign: QuitSign,
    /// Its first hook fires at launch, rather than at the first prompt.
    pub announces_itself: bool,
    /// It is generic, but has the hooks of a built-in agent.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub borrows_dialect: bool,
    /// A turn's answer is known only once its transcript has it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub answers_in_transcript: bool,
    /// It wraps a path or an address after punctuation.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub wraps_at_marks: bool,
    /// Whether its transcripts can be read, if that is not as usual for its kind.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) has_chat: Option<bool>,
}

impl Profile {
    pub fn has_chat(&self) -> bool {
        self.has_chat.unwrap_or(self.kind != Kind::Generic)
    }

    /// Whether a hook or a known screen will show that it has started.
    pub fn tells_of_its_start(&self) -> bool {
        self.announces_itself || self.kind != Kind::Generic
    }

    /// Whether its hooks are the user's own scripts, and not those of a dialect.
    pub fn has_scripted_hooks(&self) -> bool {
        self.kind == Kind::Generic && !self.borrows_dialect
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

/// How an agent shows that the user quit it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum QuitSign {
    /// A hook says so. Exit status 0 proves nothing.
    Hook,
    /// It exits with 0 for no other reason.
    ExitZero,
    /// It exits with 0 at a shutdown too.
    #[default]
    None,
}

/// A command with a place for a conversation. It is empty for an agent that has no such command.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Template(pub(crate) Vec<String>);

impl Template {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The place for a transcript stays open until its path is known.
    pub fn fill(&self, id: &str, transcript: Option<&Path>) -> Vec<String> {
        let argv: Vec<_> = self.0.iter().map(|word| word.replace(ID, id)).collect();
        transcript.map(|it| Self::complete(&argv, it)).unwrap_or(argv)
    }

    /// Fills the place that [`Self::fill`] left open.
    pub fn complete(argv: &[String], transcript: &Path) -> Vec<String> {
        argv.iter().map(|word| word.replace(TRANSCRIPT, &from_os(transcript))).collect()
    }

    pub fn needs_transcript(&self) -> bool {
        self.0.iter().any(|word| word.contains(TRANSCRIPT))
    }

    /// The flag or the word that the conversation follows.
    pub(crate) fn selector(&self) -> Option<&str> {
        let place = self.0.iter().position(|word| is_place(word))?;
        let attached = self.0[place].split_once('=').map(|(flag, _)| flag);
        attached.or(self.0[..place].iter().skip(1).next_back().map(String::as_str))
    }

    /// What is wrong with it, as a manifest gave it.
    pub(crate) fn fault(&self) -> Option<String> {
        let is_name = |name: &&str| {
            !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_')
        };
        let names = self.0.iter().flat_map(|word| word.split('{').skip(1));
        let mut places =
            names.filter_map(|rest| rest.split_once('}').map(|(name, _)| name)).filter(is_name);
        if let Some(unknown) = places.find(|name| !is_place(&format!("{{{name}}}"))) {
            return Some(format!("{{{unknown}}} is not known; use {ID} or {TRANSCRIPT}"));
        }
        let program = self.0.first()?;
        (program.is_empty() || is_place(program)).then(|| "it must start with a program".to_owned())
    }
}

fn is_place(word: &str) -> bool {
    word.contains(ID) || word.contains(TRANSCRIPT)
}
