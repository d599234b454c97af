use std::fmt::Display;

use rekindle_model::{Hint, Host, Remedy};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Qualify;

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
    UnknownPrompt,
    /// The turn has no checkpoint, or there is nothing of it to undo or to redo.
    UnknownTurn,
    UnknownAttachment,
    TranscriptMissing,
    UnknownDevice,
    UnknownHost,
    NameTaken,
    LaunchFailed,
    NotRunning,
    AlreadyRunning,
    /// The request's key has started a pane, which has been closed since.
    AlreadyStarted,
    Unreachable,
    Blocked,
    /// Putting the agent to sleep would lose something.
    StaysAwake,
    /// The decision is over, or there is none.
    StaleDecision,
    /// It can be answered only in the terminal.
    NotAnswerable,
    NotSubmitted,
    /// The prompt can no longer be taken back.
    TooLate,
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
#[serde(from = "ErrorJson", into = "ErrorJson")]
#[error("{message}")]
pub struct Error {
    pub code: Code,
    pub message: String,
    // Advice that names no command. It may be empty if there is a remedy.
    pub hint: String,
    pub remedy: Option<Box<Remedy>>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(inline)]
struct ErrorJson {
    code: Code,
    /// The cause.
    message: String,
    /// A next step, with its remedy worded as a command.
    hint: String,
    /// For a client that has a key or a button of its own for it.
    #[serde(default, deserialize_with = "Remedy::read_if_known")]
    #[serde(skip_serializing_if = "Option::is_none")]
    remedy: Option<Remedy>,
    /// What `hint` says beside its remedy, if it has one.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    advice: String,
}

impl From<Error> for ErrorJson {
    fn from(error: Error) -> Self {
        let hint = error.hint_with(|remedy| remedy.as_command(None));
        let Error { code, message, hint: advice, remedy } = error;
        let advice = if remedy.is_some() { advice } else { String::new() };
        Self { code, message, hint, remedy: remedy.map(|it| *it), advice }
    }
}

impl From<ErrorJson> for Error {
    fn from(ErrorJson { code, message, hint, remedy, advice }: ErrorJson) -> Self {
        Self::new(code, message, remedy.map_or(hint.into(), |remedy| remedy.after(advice)))
    }
}

impl Qualify for Error {
    fn qualify(&mut self, host: Host) {
        self.remedy.iter_mut().for_each(|remedy| remedy.qualify(host));
        self.qualify_untyped(&host.to_string());
    }
}

impl Error {
    /// `hint` is words that name no command, a [`Remedy`], or both by [`Remedy::after`].
    pub fn new(code: Code, message: impl Display, hint: impl Into<Hint>) -> Self {
        let Hint { advice, remedy } = hint.into();
        Self { code, message: message.to_string(), hint: advice, remedy: remedy.map(Box::new) }
    }

    /// Replaces both the advice and the remedy.
    pub fn with_hint(self, hint: impl Into<Hint>) -> Self {
        Self::new(self.code, self.message, hint)
    }

    /// Adds to the advice, and keeps the remedy.
    pub fn advise(self, advice: &str) -> Self {
        Self { hint: join(advice, &self.hint), ..self }
    }

    /// The whole hint, with the remedy in a client's own words.
    pub fn hint_with(&self, word: impl FnOnce(&Remedy) -> String) -> String {
        Remedy::append(self.remedy.as_deref(), &self.hint, word)
    }

    /// Words the remedy into the hint, for a command line that was given `--host` if `via` is set.
    pub fn for_command_line(mut self, via: Option<&str>) -> Self {
        via.into_iter().for_each(|host| self.qualify_untyped(host));
        let hint = self.hint_with(|remedy| remedy.as_command(via));
        self.with_hint(hint)
    }

    /// Another version's command arrives as text if it has no remedy that this one knows. Run as
    /// it stands, it would act on this machine's pane of that id.
    fn qualify_untyped(&mut self, host: &str) {
        self.hint = self.hint.replace("`rekindle ", &format!("`rekindle --host {host} "));
    }

    pub fn not_for_devices() -> Self {
        let hint = "use the command line on the machine itself";
        Self::new(Code::Forbidden, "no device may call that method", hint)
    }

    pub fn read_only() -> Self {
        let hint = Remedy::command("web", "gives a code that pairs it with full access");
        Self::new(Code::Forbidden, "this device is read-only", hint)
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
        Self::new(Code::UnsupportedVersion, message, Remedy::restart_server())
    }

    /// For a failure of the system that the user did not cause.
    pub fn failed(action: impl Display, cause: impl Display) -> Self {
        let hint = "check the disk's free space and the state directory's permissions; server.log there may say more";
        Self::new(Code::Failed, format!("cannot {action}: {cause}"), hint)
    }
}

fn join(first: &str, second: &str) -> String {
    let separator = if first.is_empty() || second.is_empty() { "" } else { "; " };
    [first, separator, second].concat()
}

#[cfg(test)]
mod tests {
    use rekindle_model::PaneId;
    use serde_json::{Value, json};

    use super::*;

    fn blocked() -> Error {
        let remedy = Remedy::Answer { pane: PaneId::new(7) };
        Error::new(Code::Blocked, "p7 asks", remedy.after("nothing was sent"))
    }

    fn hint_from_box(sent: Value) -> Value {
        let mut error: Error = serde_json::from_value(sent).unwrap();
        error.qualify("box".parse().unwrap());
        json!(error)["hint"].take()
    }

    #[test]
    fn a_script_reads_the_remedy_as_a_command_and_a_client_gets_it_typed() {
        let sent = json!(blocked());
        assert_eq!(sent["hint"], "nothing was sent; `rekindle answer p7` answers it");
        assert_eq!(sent["remedy"], json!({ "kind": "answer", "pane": "p7" }));
        assert_eq!(serde_json::from_value::<Error>(sent).unwrap(), blocked());

        let plain = json!({ "code": "usage", "message": "m", "hint": "h" });
        assert_eq!(json!(Error::new(Code::Usage, "m", "h")), plain);
    }

    #[test]
    fn a_command_from_another_machine_acts_on_that_machine() {
        let typed = "nothing was sent; `rekindle answer box:p7` answers it";
        assert_eq!(hint_from_box(json!(blocked())), typed);
        let listing = Error::new(Code::UnknownTab, "m", Remedy::command("tab ls", "lists them"));
        assert_eq!(hint_from_box(json!(listing)), "`rekindle --host box tab ls` lists them");
        assert_eq!(
            blocked().for_command_line(Some("me@box")).hint,
            "nothing was sent; `rekindle --host me@box answer p7` answers it"
        );
    }

    #[test]
    fn the_hint_of_an_earlier_or_a_later_version_is_kept_whole() {
        let mut sent = json!({ "code": "failed", "message": "m", "hint": "run `rekindle x p7`" });
        assert_eq!(hint_from_box(sent.clone()), "run `rekindle --host box x p7`");
        (sent["remedy"], sent["advice"]) = (json!({ "kind": "x", "pane": "p7" }), json!("run"));
        assert_eq!(hint_from_box(sent), "run `rekindle --host box x p7`");
    }
}
