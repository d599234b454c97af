//! Waiting for a turn, a state or some output.

use rekindle_model::{Attention, Lifecycle};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::PaneText;
use crate::view::{PaneView, Process};
use crate::{Qualify, Routing};

method! {
    /// Replies when the turn has ended, or waits on a decision.
    "pane.wait_turn", WaitTurn {
        pub pane: String,
        pub turn: u64,
        /// Also wait until the agent has saved its final answer, and give that.
        #[serde(default)]
        pub answer: bool,
        pub timeout_ms: Option<u64>,
    } -> TurnEnd,
    access: Socket,
    route: |it| Routing::change(&mut it.pane).wait_if(true).timeout(it.timeout_ms),
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct TurnEnd {
    pub outcome: TurnOutcome,
    /// One line: its last words, its failure, or what it asks.
    pub message: Option<String>,
    /// All of it, if that was asked for and the turn is done.
    pub answer: Option<String>,
    /// In milliseconds since 1970, once the turn has ended.
    pub began_ms: Option<i64>,
    pub ended_ms: Option<i64>,
}

impl Qualify for TurnEnd {}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TurnOutcome {
    Done,
    Failed,
    Interrupted,
    Blocked,
}

method! {
    /// Replies when the pane is in one of the states.
    "pane.wait", WaitUntil {
        pub pane: String,
        pub until: Vec<PaneState>,
        /// An event's cursor. A state that the pane has been in since then counts too.
        pub since: Option<String>,
        pub timeout_ms: Option<u64>,
    } -> PaneView,
    // It has no route, because the mirror of each host has all that it needs.
    access: Socket,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a state must be a lifecycle, attention or process value")]
pub enum PaneState {
    Lifecycle(Lifecycle),
    Attention(Attention),
    Process(Process),
}

impl PaneState {
    pub fn describes(self, pane: &PaneView) -> bool {
        [
            Self::Lifecycle(pane.lifecycle),
            Self::Attention(pane.attention),
            Self::Process(pane.process),
        ]
        .contains(&self)
    }
}

method! {
    /// Replies with the first match on the screen, now or later.
    "pane.wait_match", WaitMatch {
        pub pane: String,
        pub pattern: String,
        /// The `more` of a `pane.history` of no lines. What has scrolled away since counts too.
        pub from_line: Option<u64>,
        pub timeout_ms: Option<u64>,
    } -> PaneText,
    access: Socket,
    route: |it| Routing::change(&mut it.pane).wait_if(true).timeout(it.timeout_ms),
}
