//! Why a pane waits for its user.

use rekindle_agents::secret;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Remedy;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HoldKind {
    /// The user quit the agent.
    Quit,
    /// Nothing is wrong, but nothing may run unasked.
    Ask,
    /// The pane could come back, but perhaps not as it was.
    Unsure,
    /// The agent ended by itself.
    Crash,
    /// The launch was refused, or failed.
    Failed,
}

/// Something that is missing, and may yet turn up: a disk is mounted late, or a keyring unlocked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Lack {
    Credentials,
    Transcript,
    Program,
    Directory,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hold {
    pub kind: HoldKind,
    #[serde(deserialize_with = "secret::read_message")]
    pub reason: String,
    /// The hold lifts by itself once this is there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lack: Option<Lack>,
    /// What must be done before a resume can succeed.
    #[serde(default, deserialize_with = "Remedy::read_if_known")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remedy: Option<Remedy>,
}

impl Hold {
    pub fn new(kind: HoldKind, reason: impl Into<String>) -> Self {
        Self { kind, reason: reason.into(), lack: None, remedy: None }
    }

    pub fn failed(reason: impl Into<String>) -> Self {
        Self::new(HoldKind::Failed, reason)
    }

    pub fn for_lack_of(self, lack: Lack) -> Self {
        Self { lack: Some(lack), ..self }
    }

    /// As the pane's own terminal shows it.
    pub fn with_command(&self) -> String {
        Remedy::append(self.remedy.as_ref(), &self.reason, |it| it.as_command(None))
    }

    /// There is no conversation to resume, so no client may offer that.
    pub fn leaves_only_fresh(&self) -> bool {
        matches!(self.remedy, Some(Remedy::StartFresh { .. }))
    }

    pub fn with_remedy(self, remedy: Remedy) -> Self {
        Self { remedy: Some(remedy), ..self }
    }
}
