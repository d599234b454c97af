//! A decision as clients see it.

pub use rekindle_agents::request::{Question, QuestionOption, Request};
use rekindle_model::{Decision, DecisionId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct DecisionView {
    pub id: DecisionId,
    /// One line about it, which may be cut short, and has no secrets.
    pub prompt: String,
    /// Those of `allow` and `deny` that can be given from outside, or a single question's options.
    pub options: Vec<String>,
    /// It asks for permission, and is no question.
    #[serde(default)]
    pub permission: bool,
    /// Opaque; it changes whenever `pane.show` has more to tell of the request.
    #[serde(default)]
    pub revision: String,
    /// Only `pane.show` gives it, since events and lists may be stored.
    #[serde(flatten)]
    pub whole: Option<WholeDecision>,
}

/// Its texts are safe to print: any control or invisible character but a newline or a tab is spelled out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct WholeDecision {
    /// The whole request as plain text: the command, a unified diff, the plan or the questions.
    pub detail: String,
    pub request: Request,
    /// What the answer `always` would cover, if it can be given.
    pub always: Option<String>,
    /// The answer `deny` can be given. It dismisses a question.
    pub takes_deny: bool,
    /// A `reason` can go with that.
    pub takes_reason: bool,
    /// Why the request cannot be allowed or answered from outside the terminal, if it cannot.
    pub obstacle: Option<String>,
}

impl DecisionView {
    pub(crate) fn of(decision: &Decision) -> Self {
        let permission = || vec!["allow".to_owned(), "deny".to_owned()];
        Self {
            id: decision.id,
            prompt: decision.prompt.clone(),
            options: if decision.is_permission { permission() } else { decision.options.clone() },
            permission: decision.is_permission,
            ..Self::default()
        }
    }
}
