//! A command line in its two forms: as the user gave it, and as it may be stored or shown.

use std::ops::Deref;

use serde::{Deserialize, Serialize};

use super::{REDACTED, is_redacted, is_secret_variable, redact_text, redact_words};
use crate::environment::Environment;
use crate::grammar::{Item, Role};
use crate::{Adapter, Catalog};

const STAND_IN: &str = "<secret-";
/// A shorter value would be found in harmless text too.
const SHORTEST_MASKED: usize = 6;

/// A command line that holds no secret.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Words(Vec<String>);

/// A command line as the user gave it. It can be neither printed nor serialised.
#[derive(Clone)]
pub struct Unredacted(Vec<String>);

/// The secrets of a command line, each with the word that stands for it.
#[derive(Default)]
pub struct Secrets(Vec<(String, String)>);

/// An agent's prompt stays whole: its transcript holds it anyway.
pub fn redact(argv: &[String], agent: Option<&Adapter>) -> Words {
    let items = agent.map(|agent| agent.read(argv).items).unwrap_or_default();
    let is_in = |word: &String, wanted: fn(&Item) -> bool| {
        let holds = |item: &Item| item.words.last() == Some(word) && wanted(item);
        items.iter().any(holds)
    };
    let store = |(index, (word, safe)): (usize, (&String, String))| {
        if index == 0 || is_in(word, Item::is_prompt) {
            word.clone()
        } else if !is_redacted(&safe) && is_in(word, |item| item.role() == Some(Role::Secret)) {
            let flag = word.split_once('=').filter(|(flag, _)| flag.starts_with("--"));
            flag.map_or(REDACTED.to_owned(), |(flag, _)| format!("{flag}={REDACTED}"))
        } else {
            safe
        }
    };
    Words(argv.iter().zip(redact_words(argv)).enumerate().map(store).collect())
}

impl Words {
    /// For a launch by the first release, which knew fewer kinds of secret.
    pub fn redact_again(&mut self, is_agent: bool) {
        let built_in = self.first().and_then(|program| Catalog::default().of_binary(program));
        let Self(safe) = redact(self, built_in.as_ref());
        // The user's manifests are not at hand here, so the prompt is known only by its looks.
        let may_be_prompt = |at: usize| {
            let (word, previous) = (&self[at], &self[at.saturating_sub(1)]);
            let is_bare = !word.starts_with('-') && !previous.starts_with('-');
            is_agent && built_in.is_none() && (is_bare || word.contains(char::is_whitespace))
        };
        let choose = |(at, safe)| if may_be_prompt(at) { self[at].clone() } else { safe };
        self.0 = safe.into_iter().enumerate().map(choose).collect();
    }

    /// For paths that have moved.
    pub fn paths_mut(&mut self) -> impl Iterator<Item = &mut String> {
        self.0.iter_mut()
    }
}

impl Deref for Words {
    type Target = [String];

    fn deref(&self) -> &[String] {
        &self.0
    }
}

impl From<Vec<String>> for Unredacted {
    fn from(argv: Vec<String>) -> Self {
        Self(argv)
    }
}

impl Unredacted {
    /// For the program that is to run with them.
    pub fn expose(&self) -> &[String] {
        &self.0
    }

    /// Unlike one that is redacted, a word that stands for a secret is carried over to a resume.
    pub fn with_stand_ins(&self, agent: Option<&Adapter>) -> (Words, Secrets) {
        let (mut words, mut secrets) = (redact(&self.0, agent), Secrets::default());
        for (word, given) in words.0.iter_mut().zip(&self.0).filter(|(word, given)| word != given) {
            // A flag with its value attached must not pass for the prompt.
            let flag =
                if given.starts_with('-') && !word.starts_with('-') { "--flag=" } else { "" };
            let kept = word.strip_suffix(REDACTED).unwrap_or_default();
            *word = format!("{flag}{kept}{STAND_IN}{}>", secrets.0.len());
            secrets.0.push((word.clone(), given.clone()));
        }
        (words, secrets)
    }
}

pub(crate) fn is_stand_in(word: &str) -> bool {
    word.contains(STAND_IN)
}

impl Secrets {
    /// The command to run.
    pub fn fill(&self, argv: &[String]) -> Unredacted {
        let given =
            |word: &String| self.0.iter().find(|it| it.0 == *word).map_or(word, |it| &it.1).clone();
        Unredacted(argv.iter().map(given).collect())
    }

    /// For a message of a program that has these secrets and that `environment`. It may quote one
    /// as it refuses it.
    pub fn mask(&self, text: &str, environment: &Environment) -> String {
        let in_words = self.0.iter().map(|(word, given)| {
            word.split_once(STAND_IN)
                .and_then(|(kept, _)| given.strip_prefix(kept))
                .unwrap_or(given)
        });
        let in_variables =
            environment.iter().filter(|(name, value)| is_secret_variable(name, value));
        let values = in_words.chain(in_variables.map(|it| it.1.as_str()));
        let values = values.filter(|value| value.len() >= SHORTEST_MASKED);
        redact_text(&values.fold(text.to_owned(), |text, value| text.replace(value, REDACTED)))
    }
}
