//! What an agent's own files and process say about its conversations.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use rekindle_agents::environment::Environment;
use rekindle_agents::{Adapter, Presence};
use rekindle_archive::{Archive, Source};
use rekindle_model::plan::Stored;
use rekindle_model::text::{from_os, to_path};
use rekindle_model::{Conversation, Launch, ProcessId};
use serde_json::Value;

use crate::os::process;

/// Codex files its transcripts under year, month and day.
const DEEPEST_TRANSCRIPT: usize = 4;

/// The directory in which an agent keeps its state, for one launch.
pub struct AgentHome<'a> {
    adapter: &'a Adapter,
    pub directory: PathBuf,
}

impl<'a> AgentHome<'a> {
    pub fn of(adapter: &'a Adapter, launch: &Launch) -> Self {
        Self::new(adapter, &launch.environment.variables, &launch.cwd)
    }

    pub fn new(adapter: &'a Adapter, environment: &Environment, cwd: &str) -> Self {
        let account = || Some([("HOME".to_owned(), from_os(std::env::home_dir()?))].into());
        let home = adapter.home(environment).or_else(|| adapter.home(&account()?));
        Self { adapter, directory: to_path(cwd).join(to_path(home.unwrap_or_default())) }
    }

    pub(crate) fn read(&self, name: &str) -> Option<String> {
        fs::read_to_string(self.directory.join(name)).ok()
    }

    /// Where the agent keeps the conversation. A hook's path is not always right, and other
    /// evidence has none, so the id is searched for.
    pub fn source(&self, conversation: &Conversation) -> Source {
        let named = conversation.transcript.as_deref().map(to_path);
        let mut forms = named.iter().flat_map(|it| [it.clone(), rekindle_chat::compressed(it)]);
        let present = forms.find(|it| it.is_file());
        let store = match self.adapter.store() {
            None => present,
            Some(store) => present.filter(|_| store.is_transcript()).or_else(|| {
                let directory = self.directory.join(&store.directory);
                find_file(&directory, &store.ending(&conversation.id), DEEPEST_TRANSCRIPT)
            }),
        };
        let (adapter, home) = (self.adapter.clone(), self.directory.clone());
        Source { adapter, id: conversation.id.clone(), home, store, named }
    }

    /// What a resume would find, once our copy has been put back.
    pub fn find(&self, conversation: &Conversation, archive: &Archive) -> Stored {
        let (source, copies) =
            (self.source(conversation), archive.of(&self.adapter.id, &conversation.id));
        if let Some(prompt) = copies.unsaved_prompt(&source) {
            return Stored::OnlyPrompt(prompt);
        }
        let is_needed =
            self.adapter.store().is_some() || self.adapter.profile().resume.needs_transcript();
        match copies.file_to_resume(&source) {
            Some(file) => Stored::At(from_os(file)),
            None if is_needed => Stored::Missing,
            None => Stored::Unknown,
        }
    }

    /// The conversation that the running agent holds, if it holds exactly one.
    pub(crate) fn conversation_of(&self, agent: &ProcessId) -> Option<String> {
        let presence = self.adapter.presence()?;
        let is_id = |id: &String| self.adapter.is_conversation_id(id);
        // The agent proper may be the child of a script or of Node.
        process::family(agent.pid).iter().map(|it| it.pid).find_map(|pid| match presence {
            Presence::Registry(name) => {
                registered(&self.directory.join(name).join(format!("{pid}.json"))).filter(is_id)
            }
            Presence::Locks(name) => {
                let locks = process::open_files(pid)
                    .filter(|path| path.parent().is_some_and(|it| it.ends_with(name)));
                let ids = locks.filter_map(|path| Some(path.file_stem()?.to_str()?.to_owned()));
                let mut ids: Vec<_> = ids.filter(is_id).collect();
                ids.dedup();
                ids.pop().filter(|_| ids.is_empty())
            }
        })
    }

    /// Whether any process has the conversation open, in a pane or not.
    pub(crate) fn is_open(&self, conversation: &str) -> bool {
        match self.adapter.presence() {
            None => false,
            Some(Presence::Registry(name)) => {
                let mut entries =
                    fs::read_dir(self.directory.join(name)).into_iter().flatten().flatten();
                entries.any(|entry| registered(&entry.path()).is_some_and(|id| id == conversation))
            }
            Some(Presence::Locks(name)) => {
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

fn find_file(directory: &Path, ending: &str, depth: usize) -> Option<PathBuf> {
    fs::read_dir(directory).ok()?.flatten().find_map(|entry| {
        let path = entry.path();
        let plain = rekindle_chat::uncompressed(&path);
        if plain.as_os_str().as_encoded_bytes().ends_with(ending.as_bytes()) {
            return Some(path);
        }
        let may_hold_it = depth > 1 && !entry.file_type().is_ok_and(|kind| kind.is_file());
        may_hold_it.then(|| find_file(&path, ending, depth - 1))?
    })
}
