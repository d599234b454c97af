//! An answer: whole, as one word, and as the steps that give it in a dialog.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    Allow,
    /// Allow, and do not ask again. It has the words that said what that covers.
    Always(String),
    Deny {
        reason: Option<String>,
    },
    /// One for each question, in their order.
    Questions(Vec<QuestionAnswer>),
}

/// The answer to one question. Unless that takes several, it is one option or a text.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct QuestionAnswer {
    /// Each is an option's label.
    pub options: Vec<String>,
    pub text: Option<String>,
}

impl QuestionAnswer {
    pub fn option(label: impl Into<String>) -> Self {
        Self { options: vec![label.into()], text: None }
    }

    /// Its options, and then its text.
    pub(crate) fn words(&self) -> Vec<&str> {
        self.options.iter().chain(&self.text).map(String::as_str).collect()
    }
}

/// An answer without its user's own words. Journals have this, and every keeper and hook knows it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Choice {
    Allow,
    Deny,
    /// By its label.
    Option(String),
}

impl Answer {
    pub fn choice(&self) -> Choice {
        match self {
            Self::Allow | Self::Always(_) => Choice::Allow,
            Self::Deny { .. } => Choice::Deny,
            Self::Questions(answers) => {
                let labels = answers.iter().flat_map(|it| &it.options).map(String::as_str);
                Choice::Option(Vec::from_iter(labels).join(", "))
            }
        }
    }
}

impl From<Choice> for Answer {
    fn from(choice: Choice) -> Self {
        match choice {
            Choice::Allow => Self::Allow,
            Choice::Deny => Self::Deny { reason: None },
            Choice::Option(label) => Self::Questions(vec![QuestionAnswer::option(label)]),
        }
    }
}

impl fmt::Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Allow => "allow",
            Self::Deny => "deny",
            Self::Option(label) => label,
        })
    }
}

/// One thing to do in a dialog. The screen is checked before each.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Choose(Choice),
    /// Choose what covers this, and nothing else.
    Always(String),
    /// Have an option's box ticked, or have it empty.
    Mark {
        label: String,
        is_ticked: bool,
    },
    /// Leave a question whose boxes are as they should be.
    Marked,
    /// Type this into the field for one's own words.
    Text(String),
    /// Enter what has been typed there.
    Typed,
    /// Send the answers, if the dialog ends with a review of them.
    Submit,
}
