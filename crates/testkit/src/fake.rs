//! The test's side of the fake agent, whose own side is `examples/fake-agent`.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Instance, built, eventually};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Hangup {
    #[default]
    Die,
    Exit(i32),
    Ignore,
}

/// How one invocation behaves. The default is a well-behaved agent.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Run {
    /// Prints this and exits 1, instead of starting.
    pub fails_with: Option<String>,
    /// Waits at this [`Gate`](crate::Gate) before it starts.
    pub gate: Option<PathBuf>,
    /// Takes a turn as soon as it has started.
    pub takes_turn: bool,
    /// Then ends by itself: with 0 as if it had been quit, and otherwise as in a crash.
    pub exits: Option<i32>,
    pub on_hangup: Hangup,
    /// Like a version without OSC 7501, or the hook for an interruption.
    pub hooks_only: bool,
    /// Opens a blank conversation when it is told to resume one.
    pub ignores_resume: bool,
    pub saves_nothing: bool,
    /// Ignores this many Enters after each paste.
    pub lost_enters: u32,
    /// A subagent asks permission just as a paste arrives.
    pub asks_after_paste: bool,
    /// Shows a dialog, with no status, until it gets a key.
    pub opens_dialog: bool,
    /// Names its conversation in `sessions/PID.json`, as Claude Code does.
    pub registers: bool,
    /// Keeps a record of its [`LogEntry`]s.
    pub is_watched: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum LogEntry {
    Started {
        resumed: Option<String>,
        prompt: Option<String>,
        is_alone: bool,
    },
    Prompted {
        text: String,
        conversation: String,
        /// The conversation's transcript had this text already.
        is_known: bool,
    },
    /// Noted before the hook starts, and again once it has returned.
    Hook {
        event: String,
        conversation: String,
        said: Option<String>,
        has_returned: bool,
    },
    /// These two are the test's: it has seen that the quit was taken, and asks for a new start.
    Left,
    Recalled,
}

impl Run {
    pub fn exiting(status: i32) -> Self {
        Self { exits: Some(status), ..Self::default() }
    }

    pub fn after_a_turn(self) -> Self {
        Self { takes_turn: true, ..self }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Invocation {
    pub executable: PathBuf,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub cwd: PathBuf,
    pub size: (u16, u16),
}

impl Invocation {
    /// A last argument of several words, unless it is a flag's.
    pub fn prompt(&self) -> Option<&str> {
        match self.args.as_slice() {
            [.., flag, _] if flag == "-c" || flag == "--append-system-prompt" => None,
            args => args.last().map(String::as_str).filter(|word| word.contains(' ')),
        }
    }

    /// The arguments without Rekindle's hooks, which come first.
    pub fn own_args(&self) -> &[String] {
        let mut args = &self.args[..];
        loop {
            args = match args {
                [flag, rest @ ..] if flag == "--no-daemon" => rest,
                [flag, value, rest @ ..]
                    if flag == "--plugin-dir" || (flag == "-c" && value.starts_with("hooks.")) =>
                {
                    rest
                }
                _ => return args,
            };
        }
    }
}

/// An executable that passes for `claude`, `codex` or `cursor-agent`, after its file's name.
#[derive(Clone)]
pub struct Fake {
    pub path: PathBuf,
}

impl Fake {
    /// It takes one of `runs` each time it starts, and fails when there is none left.
    pub fn install(instance: &Instance, name: &str, runs: &[Run]) -> Self {
        instance.write(&format!("{name}.script"), serde_json::to_string(runs).unwrap());
        std::os::unix::fs::symlink(built("examples/fake-agent"), instance.path(name)).unwrap();
        Self { path: instance.path(name) }
    }

    /// One that behaves well, `times` times.
    pub fn plain(instance: &Instance, name: &str, times: usize) -> Self {
        Self::install(instance, name, &vec![Run::default(); times])
    }

    pub fn invocations(&self) -> Vec<Invocation> {
        self.log("invocations")
    }

    /// The own arguments of each invocation so far.
    pub fn commands(&self) -> Vec<Vec<String>> {
        self.invocations().iter().map(|it| it.own_args().to_vec()).collect()
    }

    /// Waits for the invocation with this index.
    #[track_caller]
    pub fn invocation(&self, index: usize) -> Invocation {
        eventually(&format!("the agent has started {} times", index + 1), || {
            self.invocations().into_iter().nth(index)
        })
    }

    pub fn prompts(&self) -> Vec<String> {
        self.log("prompts")
    }

    pub fn log_entries(&self) -> Vec<LogEntry> {
        self.log("entries")
    }

    pub fn note(&self, entry: &LogEntry) {
        let file =
            File::options().append(true).create(true).open(self.path.with_extension("entries"));
        file.unwrap().write_all(format!("{}\n", serde_json::json!(entry)).as_bytes()).unwrap();
    }

    pub fn pastes(&self) -> Vec<String> {
        self.log("pastes")
    }

    fn log<T: DeserializeOwned>(&self, name: &str) -> Vec<T> {
        let text = std::fs::read_to_string(self.path.with_extension(name)).unwrap_or_default();
        text.lines().map_while(|line| serde_json::from_str(line).ok()).collect()
    }
}
