use std::fmt::Display;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    /// The request or the command line is malformed.
    Usage,
    TooLarge,
    UnsupportedVersion,
    UnknownMethod,
    UnknownPane,
    UnknownWorkspace,
    UnknownTab,
    UnknownTask,
    UnknownConversation,
    TranscriptMissing,
    UnknownDevice,
    UnknownHost,
    NameTaken,
    LaunchFailed,
    NotRunning,
    AlreadyRunning,
    Unreachable,
    Blocked,
    /// The decision is over, or there is none.
    StaleDecision,
    /// It can be answered only in the terminal.
    NotAnswerable,
    NotSubmitted,
    NotInterrupted,
    TurnFailed,
    /// `git` or `gh` refused, or could not do it.
    Git,
    MergeConflict,
    /// Something is uncommitted or unmerged.
    UnsavedWork,
    WorktreeMissing,
    /// An agent is in the middle of a turn there.
    InTurn,
    /// No paired device has that token, or no pairing has that code.
    Unauthorized,
    Forbidden,
    TooManyTries,
    Timeout,
    CursorExpired,
    ServerStopped,
    /// The connection ended before the reply.
    ServerLost,
    /// Also stands for any code that a later version adds.
    #[serde(other)]
    Failed,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error, JsonSchema)]
#[error("{message}")]
pub struct Error {
    pub code: Code,
    /// The cause.
    pub message: String,
    /// A next step.
    pub hint: String,
}

impl Error {
    /// For one from another machine. A command in its hint would act on this one's pane of that id.
    pub fn readdressed(self, host: impl std::fmt::Display) -> Self {
        Self { hint: self.hint.replace("`rekindle ", &format!("`rekindle --host {host} ")), ..self }
    }

    pub fn new(code: Code, message: impl Display, hint: impl Display) -> Self {
        Self { code, message: message.to_string(), hint: hint.to_string() }
    }

    pub fn too_large() -> Self {
        let message = format!("the request is longer than {} MiB", crate::LONGEST_REQUEST >> 20);
        Self::new(Code::TooLarge, message, "put long text in a file, and send the file's name")
    }

    pub fn lost(cause: impl Display) -> Self {
        let hint = "the request may have been carried out; look before you repeat it";
        Self::new(Code::ServerLost, format!("lost the connection to the server: {cause}"), hint)
    }

    pub(crate) fn strange_reply(cause: serde_json::Error) -> Self {
        let message = format!("cannot understand the server's reply: {cause}");
        Self::new(
            Code::UnsupportedVersion,
            message,
            "run `rekindle server restart`; panes keep running",
        )
    }

    /// For a failure of the system that the user did not cause.
    pub fn failed(action: impl Display, cause: impl Display) -> Self {
        let hint = "check the disk's free space and the state directory's permissions; server.log there may say more";
        Self::new(Code::Failed, format!("cannot {action}: {cause}"), hint)
    }
}
