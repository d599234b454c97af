//! What holds up a pane's turn, as clients see it.

use rekindle_model::Pane;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SetbackView {
    /// What holds its turn up. `pane.continue` takes up all but one that is `retrying` or `waiting`.
    pub setback: Option<Setback>,
    /// When its limit resets, in seconds since 1970, if that is known and yet to come.
    pub limited_until: Option<i64>,
    /// When its turn is taken up with no further word, in seconds since 1970.
    pub continues_at: Option<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Setback {
    /// The agent is about to try a request again.
    Retrying,
    /// The agent waits, within its turn, for a limit to reset.
    Waiting,
    /// A limit has stopped the turn.
    Limited,
    /// That limit has reset since.
    Reset,
    /// Something else has.
    #[serde(other)]
    Failed,
}

impl SetbackView {
    pub(crate) fn of(pane: &Pane) -> Self {
        let setback = match (pane.limit(), pane.retry()) {
            (Some(_), Some(_)) => Some(Setback::Waiting),
            (None, Some(_)) => Some(Setback::Retrying),
            // Like the failure itself, it shows once the turn has been saved.
            _ if !pane.unsaved.is_empty() => return Self::default(),
            (Some(limit), None) if limit.has_reset => Some(Setback::Reset),
            (Some(_), None) => Some(Setback::Limited),
            (None, None) => pane.has_failed_turn().then_some(Setback::Failed),
        };
        let standing = pane.limit().filter(|it| !it.has_reset);
        Self {
            setback,
            limited_until: standing.and_then(|it| it.setback.until.as_ref()).map(|it| it.at),
            continues_at: pane.continues_at().map(|it| it.at),
        }
    }

    pub fn has_stopped_turn(&self) -> bool {
        self.is_limited() || self.setback == Some(Setback::Failed)
    }

    /// Queued prompts wait for a reset or for the time that was set.
    pub fn holds_queue(&self) -> bool {
        self.setback == Some(Setback::Limited) || self.continues_at.is_some()
    }

    /// A limit has stopped its turn, whether or not that has reset since.
    pub fn is_limited(&self) -> bool {
        matches!(self.setback, Some(Setback::Limited | Setback::Reset))
    }
}
