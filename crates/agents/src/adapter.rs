//! The facts that make up one agent's support.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::environment::Environment;
use crate::grammar::{Grammar, Invocation};
use crate::hook::{HookPayload, Meaning};
use crate::{base_name, claude, codex};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Claude,
    Codex,
}

impl Kind {
    pub const ALL: [Self; 2] = [Self::Claude, Self::Codex];

    pub fn adapter(self) -> &'static Adapter {
        match self {
            Self::Claude => &claude::ADAPTER,
            Self::Codex => &codex::ADAPTER,
        }
    }

    /// The agent that `argv` runs directly, for a conversation or not.
    pub fn of_program(argv: &[String]) -> Option<Self> {
        let program = base_name(argv.first()?);
        Self::ALL.into_iter().find(|kind| kind.adapter().name == program)
    }

    /// The agent that `argv` opens a conversation with.
    pub fn of_session(argv: &[String]) -> Option<Self> {
        Self::of_program(argv).filter(|kind| kind.adapter().read(argv).is_session())
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.adapter().name)
    }
}

#[derive(Debug, thiserror::Error)]
#[error("there is no agent called {0:?}")]
pub struct UnknownAgent(String);

impl FromStr for Kind {
    type Err = UnknownAgent;

    fn from_str(name: &str) -> Result<Self, UnknownAgent> {
        let known =
            Self::ALL.into_iter().find(|kind| kind.adapter().name.eq_ignore_ascii_case(name));
        known.ok_or_else(|| UnknownAgent(name.to_owned()))
    }
}

/// How an agent shows that the user quit it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum QuitSign {
    /// A hook says so. Exit status 0 proves nothing.
    Hook,
    /// It exits with 0 for no other reason.
    ExitZero,
}

/// How a running agent shows which conversation it holds, under its home directory.
#[derive(Clone, Copy, Debug)]
pub enum Presence {
    /// It writes `PID.json`, with a `sessionId`, in this directory.
    Registry(&'static str),
    /// It holds `ID.lock` open and locked in this directory.
    Locks(&'static str),
}

/// Where an agent's hooks should report.
pub struct HookSetup<'a> {
    /// The `rekindle` executable.
    pub program: &'a str,
    /// A directory for this agent's hook files.
    pub directory: &'a str,
}

impl HookSetup<'_> {
    pub(crate) fn command(&self, agent: &str, event: &str) -> String {
        // Only a NUL byte cannot be quoted, and no path holds one.
        format!("{} hook {agent} {event}", shlex::try_quote(self.program).unwrap_or_default())
    }
}

/// A command with hooks injected.
#[derive(Debug)]
pub struct Arming {
    pub argv: Vec<String>,
    /// Paths under [`HookSetup::directory`], and what they must hold.
    pub files: Vec<(String, String)>,
}

pub struct Adapter {
    /// The agent's name, and that of its executable.
    pub name: &'static str,
    pub quit_sign: QuitSign,
    /// Its first hook fires at launch, rather than at the first prompt.
    pub announces_itself: bool,
    /// The variable that moves its home directory, and the default under `$HOME`.
    pub home: (&'static str, &'static str),
    /// The directory under its home that holds transcripts, each named after its conversation.
    pub transcripts: &'static str,
    pub presence: Presence,
    /// The file under its home that can name further credentials.
    pub config_file: Option<&'static str>,
    /// The resume command, up to the conversation's id.
    pub(crate) resume: &'static [&'static str],
    /// The flag that a resume needs to return to a worktree that the agent made, if it needs one.
    pub(crate) worktree_flag: Option<&'static str>,
    pub(crate) grammar: Grammar,
    /// Variables that choose an account, directory, model or endpoint. A last `*` matches any rest.
    pub(crate) variables: &'static str,
    /// Variables that it sets for its children.
    pub(crate) markers: &'static str,
    pub(crate) credentials: fn(&Invocation<'_>, &Environment, config: &str) -> Vec<String>,
    pub(crate) meaning: fn(event: &str, &HookPayload) -> Meaning,
    pub(crate) arm: fn(&Invocation<'_>, &HookSetup<'_>) -> Arming,
}

impl Adapter {
    pub fn read<'a>(&'static self, argv: &'a [String]) -> Invocation<'a> {
        self.grammar.parse(argv)
    }

    /// Both agents name conversations by UUID, so an id can pass for neither a flag nor a path.
    pub fn is_conversation_id(&self, id: &str) -> bool {
        id.split('-').map(str::len).eq([8, 4, 4, 4, 12])
            && id.bytes().all(|byte| byte == b'-' || byte.is_ascii_hexdigit())
    }

    pub fn resume_argv(&self, id: &str) -> Vec<String> {
        self.resume.iter().copied().chain([id]).map(str::to_owned).collect()
    }

    pub fn meaning(&self, event: &str, payload: &HookPayload) -> Meaning {
        (self.meaning)(event, payload)
    }

    pub fn arm(&'static self, argv: &[String], setup: &HookSetup<'_>) -> Arming {
        (self.arm)(&self.read(argv), setup)
    }

    /// Further variables that are credentials for this launch. `config` is the config file's text.
    pub fn named_credentials(
        &'static self,
        argv: &[String],
        environment: &Environment,
        config: &str,
    ) -> Vec<String> {
        (self.credentials)(&self.read(argv), environment, config)
    }
}
