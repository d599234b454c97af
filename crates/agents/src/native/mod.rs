//! What no manifest can say: how each agent takes hooks, and what it wants to hear from them.

mod claude;
mod codex;
mod cursor;
mod gemini;
mod plugins;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::environment::Environment;
use crate::grammar::Invocation;
use crate::{Adapter, Choice, Kind};

/// Our hook files are in a directory of this name, which tells them from the user's.
const HOOK_FILES: &str = "rekindle-hooks";

const AWS_KEYS: [&str; 3] = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"];

/// How an agent comes to call our hooks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Route {
    /// They are added to each launch.
    PerLaunch,
    /// `agents install` puts them in its settings.
    Installed,
    /// The user has it call `rekindle hook`.
    Manual,
}

/// Where an agent's hooks should report.
pub struct HookSetup<'a> {
    /// The `rekindle` executable.
    pub program: &'a str,
    /// A directory for hook files.
    pub directory: &'a str,
}

impl HookSetup<'_> {
    fn command(&self, agent: &str, event: &str) -> String {
        // Only a NUL byte cannot be quoted, and no path holds one.
        let quote = |word| shlex::try_quote(word).unwrap_or_default();
        format!("{} hook {agent} {}", quote(self.program), quote(event))
    }
}

/// A launch with hooks injected.
#[derive(Debug, Default)]
pub struct Arming {
    pub argv: Vec<String>,
    pub variables: Environment,
    /// Paths under [`HookSetup::directory`], and what they must hold.
    pub files: Vec<(String, String)>,
}

/// A file under an agent's home that `agents install` writes or edits.
pub struct InstalledFile {
    pub path: &'static str,
    /// From what the file holds, if it exists, to what it must hold.
    pub add: fn(Option<&str>, &Adapter, &HookSetup<'_>) -> Result<String, String>,
    /// What is left without our entries, unless the whole file is ours.
    pub remove: fn(&str) -> Result<Option<String>, String>,
}

impl InstalledFile {
    pub fn is_in(&self, text: &str) -> bool {
        (self.remove)(text).is_ok_and(|rest| rest.as_deref() != Some(text))
    }
}

pub(crate) fn is_hook_file(path: &str) -> bool {
    path.split('/').any(|part| part == HOOK_FILES)
}

impl Adapter {
    pub fn route(&self) -> Route {
        match self.kind {
            Kind::Claude | Kind::Codex | Kind::OpenCode | Kind::Pi => Route::PerLaunch,
            Kind::Gemini | Kind::Cursor => Route::Installed,
            Kind::Generic => Route::Manual,
        }
    }

    /// `None` if this launch can be given no hooks.
    pub fn arm(
        &self,
        argv: &[String],
        environment: &Environment,
        setup: &HookSetup<'_>,
    ) -> Option<Arming> {
        let invocation = self.read(argv);
        match self.kind {
            Kind::Claude => Some(claude::arm(self, &invocation, setup)),
            Kind::Codex => Some(codex::arm(self, &invocation, setup)),
            Kind::OpenCode => plugins::arm_opencode(argv, environment, setup),
            Kind::Pi => Some(plugins::arm_pi(&invocation, setup)),
            Kind::Gemini | Kind::Cursor | Kind::Generic => None,
        }
    }

    pub fn installed_files(&self) -> &'static [InstalledFile] {
        match self.kind {
            Kind::Gemini => &gemini::FILES,
            Kind::Cursor => &cursor::FILES,
            _ => &[],
        }
    }

    /// Further variables that are credentials for this launch. `read` gives a file by its path from the agent's home.
    pub fn named_credentials(
        &self,
        argv: &[String],
        environment: &Environment,
        read: impl Fn(&str) -> Option<String>,
    ) -> Vec<String> {
        match self.kind {
            Kind::Claude => claude::credentials(environment),
            Kind::Codex => codex::credentials(&self.read(argv), read),
            _ => Vec::new(),
        }
    }

    /// What a hook must print whatever else happens.
    pub fn acknowledgement(&self, event: &str) -> Option<&'static str> {
        (self.kind == Kind::Cursor && event == "beforeSubmitPrompt")
            .then_some(r#"{"continue":true}"#)
    }

    /// What a hook that asked with `payload` prints to give this answer.
    pub fn reply(&self, payload: &Value, choice: &Choice) -> Value {
        match self.kind {
            Kind::Claude => claude::reply(payload, choice),
            _ => json!({ "choice": choice.to_string() }),
        }
    }

    /// A turn's last words, for an agent whose hook does not have them. `tail` reads the end of
    /// its transcript.
    pub fn last_words(&self, tail: impl FnOnce() -> Option<String>) -> Option<String> {
        (self.kind == Kind::Gemini).then(tail)?.as_deref().and_then(gemini::last_words)
    }

    pub(crate) fn omits_installed_hooks(&self, invocation: &Invocation<'_>) -> bool {
        self.kind == Kind::Gemini && gemini::omits_our_extension(invocation)
    }

    /// Whether a flag, given its spellings and value, is one that Rekindle injected.
    pub(crate) fn is_injected(&self, flag: &str, value: &str) -> bool {
        match self.kind {
            Kind::Codex => codex::is_injected(flag, value),
            _ => matches!(flag, "--plugin-dir" | "-e|--extension") && is_hook_file(value),
        }
    }
}
