//! All that an agent asks of its user in one decision, and the answers that it takes.

mod account;
mod answer;
mod edit;
pub mod fields;
mod patch;
mod reading;
mod text;

use rekindle_diff::FileChange;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::account::{Account, AccountId, HiddenCall, Means, Subject};
pub use self::answer::{Answer, Choice, QuestionAnswer, Step};
pub(crate) use self::edit::first_file;
pub use self::edit::{Disk, OnDisk};
pub use self::patch::{Patch, Section, Verb};
pub use self::text::spelled_out;

/// Nothing in it is cut or redacted.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[schemars(rename = "DecisionRequest")]
pub enum Request {
    Command {
        command: String,
        directory: Option<String>,
        /// All else that the agent gives with it, such as its purpose or that it leaves a sandbox.
        notes: Vec<String>,
    },
    /// Each file's change is against that file on disk.
    Edit {
        files: Vec<FileChange>,
    },
    Tool {
        name: String,
        /// Its arguments, as text.
        input: String,
    },
    Plan {
        markdown: String,
    },
    Questions {
        questions: Vec<Question>,
    },
    /// No more is known than the words of the agent's dialog.
    Dialog {
        text: String,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Question {
    pub question: String,
    /// A word or two that name it.
    pub header: Option<String>,
    pub options: Vec<QuestionOption>,
    pub takes_several: bool,
    /// It can be answered in one's own words.
    pub takes_text: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct QuestionOption {
    pub label: String,
    pub description: Option<String>,
}
