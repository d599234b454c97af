//! What an agent's own files and process say about its conversations.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use rekindle_agents::environment::Environment;
use rekindle_agents::{Kind, Presence};
use rekindle_model::text::to_path;
use rekindle_model::{Conversation, Launch, ProcessId};
use serde_json::Value;

use crate::os::process;

/// Codex files its transcripts under year, month and day.
const DEEPEST_TRANSCRIPT: usize = 4;

/// The directory in which an agent keeps its state, for one launch.
pub struct AgentHome {
    kind: Kind,
    directory: PathBuf,
}

impl AgentHome {
    pub fn of(kind: Kind, launch: &Launch) -> Self {
        Self::new(kind, &launch.environment.variables, &launch.cwd)
    }

    pub(crate) fn new(kind: Kind, environment: &Environment, cwd: &str) -> Self {
        let (variable, default) = kind.adapter().home;
        let path = |name| environment.get(name).filter(|value| !value.is_empty()).map(to_path);
        let in_home = || path("HOME").or_else(std::env::home_dir).unwrap_or_default().join(default);
        Self { kind, directory: to_path(cwd).join(path(variable).unwrap_or_else(in_home)) }
    }

    pub(crate) fn config(&self) -> String {
        let read = |name| fs::read_to_string(self.directory.join(name)).ok();
        self.kind.adapter().config_file.and_then(read).unwrap_or_default()
    }

    /// A hook's path is not always right, and other evidence has none, so the id is searched for.
    pub fn has_transcript(&self, conversation: &Conversation) -> bool {
        let transcripts = self.directory.join(self.kind.adapter().transcripts);
        conversation.transcript.as_ref().is_some_and(|path| to_path(path).is_file())
            || holds_file(&transcripts, &format!("{}.jsonl", conversation.id), DEEPEST_TRANSCRIPT)
    }

    /// The conversation that the running agent holds, if it holds exactly one.
    pub fn conversation_of(&self, agent: &ProcessId) -> Option<String> {
        // The agent proper may be the child of a script or of Node.
        process::family(agent.pid).into_iter().find_map(|pid| match self.kind.adapter().presence {
            Presence::Registry(name) => {
                registered(&self.directory.join(name).join(format!("{pid}.json")))
            }
            Presence::Locks(name) => {
                let locks = process::open_files(pid)
                    .filter(|path| path.parent().is_some_and(|it| it.ends_with(name)));
                let ids = locks.filter_map(|path| Some(path.file_stem()?.to_str()?.to_owned()));
                let mut ids: Vec<_> =
                    ids.filter(|id| self.kind.adapter().is_conversation_id(id)).collect();
                ids.dedup();
                ids.pop().filter(|_| ids.is_empty())
            }
        })
    }

    /// Whether any process has the conversation open, in a pane or not.
    pub(crate) fn is_open(&self, conversation: &str) -> bool {
        match self.kind.adapter().presence {
            Presence::Registry(name) => {
                let mut entries =
                    fs::read_dir(self.directory.join(name)).into_iter().flatten().flatten();
                entries.any(|entry| registered(&entry.path()).is_some_and(|id| id == conversation))
            }
            Presence::Locks(name) => {
                File::open(self.directory.join(name).join(format!("{conversation}.lock")))
                    .is_ok_and(|lock| {
                        matches!(lock.try_lock_shared(), Err(fs::TryLockError::WouldBlock))
                    })
            }
        }
    }
}

/// The conversation in a `PID.json`, unless a killed process left the file behind.
fn registered(path: &Path) -> Option<String> {
    let started = process::start_time(path.file_stem()?.to_str()?.parse().ok()?)?;
    let entry: Value = serde_json::from_slice(&fs::read(path).ok()?).ok()?;
    let is_current = entry["procStart"]
        .as_str()
        .and_then(|ticks| ticks.parse().ok())
        .or(entry["procStart"].as_u64())
        == Some(started);
    entry["sessionId"].as_str().filter(|_| is_current).map(str::to_owned)
}

fn holds_file(directory: &Path, ending: &str, depth: usize) -> bool {
    let mut entries = fs::read_dir(directory).into_iter().flatten().flatten();
    entries.any(|entry| {
        entry.file_name().to_string_lossy().ends_with(ending)
            || (depth > 1
                && !entry.file_type().is_ok_and(|kind| kind.is_file())
                && holds_file(&entry.path(), ending, depth - 1))
    })
}
