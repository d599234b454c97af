//! What an agent's own files and process say about its conversations.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use rekindle_agents::composer::KeyMap;
use rekindle_agents::environment::{Environment, Variables};
use rekindle_agents::{Adapter, Choices, Presence};
use rekindle_archive::{Archive, Source};
use rekindle_model::plan::Stored;
use rekindle_model::{Conversation, Launch, ProcessId};
use rekindle_os::process;
use serde_json::Value;

/// The keys that the agent's user has bound. A file that the agent could not read either is ignored.
pub fn key_map(adapter: &Adapter, launch: &Launch) -> Option<KeyMap> {
    let environment = with_home(launch.environment.variables());
    let home = AgentHome::of(adapter, launch).directory;
    let mut files = adapter.key_map_files(&environment).into_iter().map(|it| home.join(it));
    let file = files.find(|file| file.exists())?;
    let text = rekindle_userfile::read(&file).ok()??;
    match file.extension().is_some_and(|ending| ending == "toml") {
        true => rekindle_userfile::parse(&text).ok().map(KeyMap),
        false => json5::from_str(&text).ok().map(KeyMap),
    }
}

/// An agent that has no `HOME` uses that of its account.
fn with_home(environment: &Environment) -> Cow<'_, Environment> {
    let mut environment = Cow::Borrowed(environment);
    if environment.get("HOME").is_none_or(String::is_empty) {
        environment.to_mut().set("HOME", std::env::home_dir().unwrap_or_default());
    }
    environment
}

/// The directory in which an agent keeps its state, for one launch.
pub struct AgentHome<'a> {
    adapter: &'a Adapter,
    pub directory: PathBuf,
}

impl<'a> AgentHome<'a> {
    pub fn of(adapter: &'a Adapter, launch: &Launch) -> Self {
        Self::new(adapter, launch.environment.variables(), &launch.cwd)
    }

    pub fn new(adapter: &'a Adapter, environment: &Environment, cwd: &Path) -> Self {
        let home = adapter.home(&with_home(environment));
        Self { adapter, directory: cwd.join(home.unwrap_or_default()) }
    }

    pub(crate) fn read(&self, name: &str) -> Option<String> {
        fs::read_to_string(self.directory.join(name)).ok()
    }

    /// Where the agent keeps the conversation. A hook's path is not always right, and other
    /// evidence has none, so the id is searched for.
    pub fn source(&self, conversation: &Conversation) -> Source {
        let named = conversation.transcript.clone();
        let hint = named.as_deref().filter(|_| self.adapter.resumes_from_transcript());
        let store = self.search(&conversation.id, hint);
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
        if copies.fullest(&source).is_some_and(|it| it.is_emptied()) {
            return Stored::Emptied;
        }
        let is_needed =
            self.adapter.store().is_some() || self.adapter.profile().resume.needs_transcript();
        match copies.file_to_resume(&source) {
            Some(file) => Stored::At(file),
            None if is_needed => Stored::Missing,
            None => Stored::Unknown,
        }
    }

    /// What the transcript says was last chosen in the conversation, or our copy if that has more.
    pub fn choices(&self, conversation: &Conversation, archive: &Archive) -> Choices {
        let file = std::cell::LazyCell::new(|| {
            archive.of(&self.adapter.id, &conversation.id).fullest(&self.source(conversation))
        });
        let last_row =
            |mark: &str| rekindle_chat::rows_from_end(&file.as_ref()?.file, mark, u64::MAX).next();
        self.adapter.choices_in_transcript(last_row)
    }

    /// The first entry of the file in which the agent keeps what the conversation has scheduled.
    pub fn scheduled_work(&self, conversation: &Conversation) -> Option<String> {
        let schedule = self.adapter.schedule()?;
        let transcript = self.adapter.transcripts();
        let transcript =
            rekindle_chat::find_file(transcript, &self.directory, &conversation.id, None)?;
        let text = fs::read_to_string(transcript.with_file_name(&schedule.file)).ok()?;
        schedule.first_in(&serde_json::from_str(&text).ok()?)
    }

    /// Whether the transcript is one that runs beside the terminal's, such as a side chat's.
    pub(crate) fn is_aside(&self, transcript: &Path) -> bool {
        let test = self.adapter.aside();
        test.is_some_and(|test| {
            rekindle_chat::first_row(transcript).is_some_and(|it| test.fits(&it))
        })
    }

    /// The conversations that the running agent holds for its terminal, in the order of their opening.
    pub(crate) fn conversations_of(&self, agent: &ProcessId) -> Vec<String> {
        let Some(presence) = self.adapter.presence() else { return Vec::new() };
        let held_by = |pid| match presence {
            Presence::Registry(name) => {
                Vec::from_iter(registered(&self.directory.join(name).join(format!("{pid}.json"))))
            }
            Presence::Locks(name) => {
                let is_lock = |path: &PathBuf| path.parent().is_some_and(|it| it.ends_with(name));
                let mut locks = Vec::from_iter(process::open_files(pid).filter(is_lock));
                locks.sort_by_cached_key(|it| it.metadata().and_then(|it| it.modified()).ok());
                locks
                    .iter()
                    .filter_map(|it| it.file_stem())
                    .map(|it| it.display().to_string())
                    .collect()
            }
        };
        // The agent proper may be the child of a script or of Node.
        let mut family = process::family(agent.pid).into_iter().map(|it| held_by(it.pid));
        let mut ids = family.find(|ids| !ids.is_empty()).unwrap_or_default();
        ids.retain(|id| self.adapter.is_conversation_id(id));
        if ids.len() > 1 {
            ids.retain(|id| {
                self.adapter.mark_of_shown(id).is_some_and(|it| self.directory.join(it).exists())
            });
        }
        ids
    }

    /// Whether the conversation is the terminal's own, and not one that runs beside it.
    pub(crate) fn is_terminals(&self, id: &str) -> bool {
        let transcript = self.adapter.aside().and_then(|_| self.search(id, None));
        !transcript.is_some_and(|file| self.is_aside(&file))
    }

    fn search(&self, id: &str, named: Option<&Path>) -> Option<PathBuf> {
        rekindle_chat::find_file(self.adapter.store(), &self.directory, id, named)
    }

    /// Deletes the marks of use that nothing has locked, and the files of the same stem. A crash has
    /// left them, and the agent might believe them.
    pub(crate) fn clear_stale_marks(&self, id: &str) {
        let Some((directory, ending)) = self.adapter.use_marks(id) else { return };
        let entries = fs::read_dir(self.directory.join(directory)).into_iter().flatten().flatten();
        let files = Vec::from_iter(entries.map(|it| it.path()));
        let is_free = |mark: &&PathBuf| File::open(mark).is_ok_and(|it| it.try_lock().is_ok());
        for mark in files.iter().filter(|it| it.to_string_lossy().ends_with(ending)).filter(is_free)
        {
            let kin = files.iter().filter(|it| it.file_stem() == mark.file_stem());
            kin.for_each(|file| _ = fs::remove_file(file));
        }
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

/// The end of a transcript.
pub(crate) fn transcript_tail(path: &Path) -> Option<String> {
    const LONGEST: u64 = 256 << 10;
    let length = path.metadata().ok().filter(|it| it.is_file())?.len();
    let (mut file, mut bytes) = (File::open(path).ok()?, Vec::new());
    file.seek(SeekFrom::Start(length.saturating_sub(LONGEST))).ok()?;
    file.take(LONGEST).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
