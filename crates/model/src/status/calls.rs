//! The calls of tools that have started, for an agent that may ask about one with no further hook.

use rekindle_agents::HookPayload;
use rekindle_agents::request::AccountId;
use serde::{Deserialize, Serialize};

/// Beyond this many, the oldest is taken to have ended unseen.
const MOST_STARTED: usize = 16;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Calls(Vec<Call>);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Call {
    account: AccountId,
    checksum: Option<u32>,
    subagent: Option<String>,
}

impl Calls {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn accounts(&self) -> impl Iterator<Item = AccountId> {
        self.0.iter().map(|it| it.account)
    }

    pub(super) fn started(&mut self, payload: &HookPayload) {
        let Some(account) = payload.account else { return };
        self.0.drain(..self.0.len().saturating_sub(MOST_STARTED - 1));
        self.0.push(Call { account, checksum: payload.call, subagent: payload.subagent.clone() });
    }

    pub(super) fn ended(&mut self, payload: &HookPayload) {
        let is_it = |it: &Call| it.checksum == payload.call && it.subagent == payload.subagent;
        if let Some(at) = self.0.iter().position(is_it) {
            self.0.remove(at);
        }
    }

    /// The main agent's turn, or that subagent's, is over.
    pub(super) fn end_all_of(&mut self, subagent: Option<&str>) {
        self.0.retain(|it| it.subagent.as_deref() != subagent);
    }
}
