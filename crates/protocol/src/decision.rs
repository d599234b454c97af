//! A decision as clients see it.

use std::hash::{DefaultHasher, Hash, Hasher};

use rekindle_agents::request::spelled_out;
pub use rekindle_agents::request::{Question, QuestionOption, Request};
use rekindle_model::answering::{Offer, lacks_a_part};
use rekindle_model::{Decision, DecisionId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct DecisionView {
    pub id: DecisionId,
    /// One line about it, which may be cut short, and has no secrets.
    pub prompt: String,
    /// `allow` and `deny`, or a single question's options. `pane.show` leaves out what cannot be given.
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
    /// Opaque; an answer that has it is given only if the request still reads as it does here.
    pub digest: Option<String>,
}

impl DecisionView {
    pub(crate) fn of(decision: &Decision) -> Self {
        let permission = || vec!["allow".to_owned(), "deny".to_owned()];
        let mut revision = DefaultHasher::new();
        let accounts = [decision.hook_account, decision.screen_account].map(|it| it.map(|it| it.0));
        // What the screen shows adds nothing for as long as a hook waits.
        let sources = if decision.waiter.is_some() { &accounts[..1] } else { &accounts };
        (sources, decision.is_shown() || decision.waiter.is_some(), &decision.prompt)
            .hash(&mut revision);
        Self {
            id: decision.id,
            prompt: decision.prompt.clone(),
            options: if decision.is_permission { permission() } else { decision.options.clone() },
            permission: decision.is_permission,
            revision: format!("{:x}", revision.finish()),
            whole: None,
        }
    }

    pub fn complete(&mut self, offer: Offer) {
        self.options = offer.options().iter().map(|it| spelled_out(it)).collect();
        let (digest, request) = (Some(offer.digest()), offer.request.spelled_out());
        self.whole = Some(WholeDecision {
            detail: request.to_string(),
            request,
            always: offer.means.always.as_deref().map(spelled_out),
            takes_deny: offer.means.deny,
            takes_reason: offer.takes_reason,
            obstacle: offer.obstacle.map(str::to_owned),
            digest,
        });
    }

    /// For a host whose older server tells no more than the prompt.
    pub fn complete_from_prompt(&mut self) {
        let (text, is_cut) = (spelled_out(&self.prompt), lacks_a_part(&self.prompt));
        self.options.retain(|it| !is_cut || it == "deny");
        self.whole = Some(WholeDecision {
            detail: text.clone(),
            request: Request::Dialog { text },
            always: None,
            takes_deny: true,
            takes_reason: false,
            obstacle: is_cut.then(|| "its host's older server gives only a part of it".to_owned()),
            digest: None,
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_older_hosts_prompt_can_be_allowed_only_if_it_is_whole() {
        for (prompt, offered) in [("ls", "allow deny"), ("ls…", "deny"), ("<redacted> a", "deny")]
        {
            let options = vec!["allow".to_owned(), "deny".to_owned()];
            let mut view = DecisionView { prompt: prompt.into(), options, ..Default::default() };
            view.complete_from_prompt();
            assert_eq!(view.options.join(" "), offered);
            assert_eq!(view.whole.unwrap().detail, prompt);
        }
    }
}
