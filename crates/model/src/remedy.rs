//! What the user can do about a problem. Each client words it as its own command, key or button.

use std::borrow::Cow;
use std::fmt::Display;
use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use crate::{Host, Lack, PaneId};

/// A next step. Later versions may add kinds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Remedy {
    /// Start the pane's program again, with `pane.resume`.
    Resume { pane: PaneId },
    /// Resume it without the credentials that it was started with, by `force` in `pane.resume`.
    ResumeWithout { pane: PaneId },
    /// Start its agent in a new conversation, by `fresh` in `pane.resume`.
    StartFresh { pane: PaneId },
    /// Run the shell's job that was cut off again, with `pane.resume`.
    Rerun { pane: PaneId },
    /// Tell `pane.resume` where the pane's program or directory is now.
    Relocate { pane: PaneId, what: Lack, likely: Option<String> },
    /// Have the agent go on with its unfinished turn, with `pane.continue`.
    Continue { pane: PaneId },
    /// Send the prompt again with `replace`, in place of the draft in the agent's input box.
    Replace { pane: PaneId },
    /// Put Rekindle's hooks in the agent's settings, with `pane.arm`.
    InstallHooks { pane: PaneId },
    /// Answer what the agent asks.
    Answer { pane: PaneId },
    /// Look at the pane's screen.
    Look { pane: PaneId },
    /// Type in the pane's terminal.
    Attach { pane: PaneId },
    /// Wait until the agent's turn has ended.
    Wait { pane: PaneId },
    /// Close the pane.
    Close { pane: PaneId },
    /// Send the same `task.new` again, with `no_setup`.
    SkipSetup,
    /// Choose among the panes that exist.
    ListPanes,
    /// A step that only the command line offers: `rekindle ARGUMENTS`, which does `effect`.
    Command { host: Option<Host>, arguments: String, effect: String },
}

impl Remedy {
    /// `effect` completes a sentence whose subject is the command, as in "lists them".
    pub fn command(arguments: impl Display, effect: impl Display) -> Self {
        Self::Command { host: None, arguments: arguments.to_string(), effect: effect.to_string() }
    }

    pub fn restart_server() -> Self {
        Self::command("server restart", "starts the installed version; panes keep running")
    }

    pub fn reset_task(name: &str) -> Self {
        Self::command(format!("task reset {name}"), "makes it again")
    }

    pub fn trust_setup(repository: &Path) -> Self {
        let arguments = format!("task trust --cwd {}", path_word(repository.to_str()));
        Self::command(arguments, "allows it from now on")
    }

    /// Puts advice that names no command before the remedy.
    pub fn after(self, advice: impl Display) -> Hint {
        Hint { advice: advice.to_string(), remedy: Some(self) }
    }

    /// `text`, and then the remedy, if there is one, in a client's own words.
    pub fn append(remedy: Option<&Self>, text: &str, word: impl FnOnce(&Self) -> String) -> String {
        let parts = [text.to_owned(), remedy.map(word).unwrap_or_default()];
        Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join("; ")
    }

    /// Makes a remedy that `host` gave refer to that machine.
    pub fn qualify(&mut self, host: Host) {
        let own = match self {
            Self::Resume { pane }
            | Self::ResumeWithout { pane }
            | Self::StartFresh { pane }
            | Self::Rerun { pane }
            | Self::Relocate { pane, .. }
            | Self::Continue { pane }
            | Self::Replace { pane }
            | Self::InstallHooks { pane }
            | Self::Answer { pane }
            | Self::Look { pane }
            | Self::Attach { pane }
            | Self::Wait { pane }
            | Self::Close { pane } => &mut pane.host,
            Self::Command { host, .. } => host,
            Self::SkipSetup | Self::ListPanes => return,
        };
        *own = Some(host);
    }

    /// The end of a sentence whose subject is the command, key or tool that takes the step.
    pub fn effect(&self) -> &str {
        match self {
            Self::Resume { .. } => "starts it again",
            Self::ResumeWithout { .. } => "goes on without",
            Self::StartFresh { .. } => "starts a new conversation",
            Self::Rerun { .. } => "runs it again",
            Self::Relocate { .. } => "starts it again if it has moved",
            Self::Continue { .. } => "goes on",
            Self::Replace { .. } => "keeps that draft, and types in its place",
            Self::InstallHooks { .. } => "adds them",
            Self::Answer { .. } => "answers it",
            Self::Look { .. } => "shows its screen",
            Self::Attach { .. } => "opens its terminal",
            Self::Wait { .. } => "waits for the end of its turn",
            Self::Close { .. } => "closes it",
            Self::SkipSetup => "starts the task without its set-up",
            Self::ListPanes => "lists the panes",
            Self::Command { effect, .. } => effect,
        }
    }

    /// The wording for a command line, which was itself given `--host` if `via` is set.
    pub fn as_command(&self, via: Option<&str>) -> String {
        let host = match self {
            // It is added to the command that has just failed.
            Self::SkipSetup => return format!("`{}` {}", self.arguments(), self.effect()),
            Self::Command { host: Some(host), .. } => Some(host.to_string()),
            _ => via.map(str::to_owned),
        };
        let flag = host.map(|host| format!("--host {host} ")).unwrap_or_default();
        format!("`rekindle {flag}{}` {}", self.arguments(), self.effect())
    }

    fn arguments(&self) -> String {
        match self {
            Self::Resume { pane } | Self::Rerun { pane } => format!("resume {pane}"),
            Self::ResumeWithout { pane } => format!("resume {pane} --force"),
            Self::StartFresh { pane } => format!("resume {pane} --fresh"),
            Self::Relocate { pane, what, likely } => {
                let flag = if *what == Lack::Program { "--program" } else { "--cwd" };
                format!("resume {pane} {flag} {}", path_word(likely.as_deref()))
            }
            Self::Continue { pane } => format!("continue {pane}"),
            Self::Replace { pane } => format!("prompt {pane} --replace TEXT"),
            Self::InstallHooks { pane } => format!("agents install --pane {pane}"),
            Self::Answer { pane } => format!("answer {pane}"),
            Self::Look { pane } => format!("read {pane}"),
            Self::Attach { pane } => format!("attach {pane}"),
            Self::Wait { pane } => format!("wait {pane} --until done,failed,idle"),
            Self::Close { pane } => format!("close {pane}"),
            Self::SkipSetup => "--no-setup".to_owned(),
            Self::ListPanes => "ls".to_owned(),
            Self::Command { arguments, .. } => arguments.clone(),
        }
    }

    /// Reads a kind that a later version has added as no remedy, so that the rest is still read.
    pub fn read_if_known<'de, D: Deserializer<'de>, T: From<Self>>(
        from: D,
    ) -> Result<Option<T>, D::Error> {
        Ok(Self::deserialize(serde_json::Value::deserialize(from)?).ok().map(T::from))
    }
}

/// A path that is unknown, or cannot be written as text, is left for the user to fill in.
fn path_word(path: Option<&str>) -> Cow<'_, str> {
    path.and_then(|path| shlex::try_quote(path).ok()).unwrap_or("PATH".into())
}

/// An error's next step, made from plain words, from a [`Remedy`], or by [`Remedy::after`].
pub struct Hint {
    pub advice: String,
    pub remedy: Option<Remedy>,
}

impl<T: Display> From<T> for Hint {
    fn from(advice: T) -> Self {
        Self { advice: advice.to_string(), remedy: None }
    }
}

impl From<Remedy> for Hint {
    fn from(remedy: Remedy) -> Self {
        remedy.after("")
    }
}
