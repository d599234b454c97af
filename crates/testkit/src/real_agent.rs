//! A built-in agent's real program, as the `mock.toml` in its folder describes it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use crate::Instance;
use crate::real::agents;

/// Which of the agents' releases the tests run: `pinned`, `newest` or `older`.
pub fn release() -> String {
    std::env::var("AGENT_RELEASE").unwrap_or("pinned".to_owned())
}

pub struct RealAgent {
    pub name: String,
    /// What its user types to start it.
    pub program: String,
    pub usage: Usage,
    /// The checks that it cannot pass, by its manifest's `[limits]`.
    pub limits: Vec<String>,
}

/// The `[use]` table: what the checks need to know to drive the agent.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Usage {
    /// Flags that every start has.
    pub flags: String,
    /// Flags that a resume must keep, and a text that they put in each request to the model.
    pub setting: Setting,
    /// The variables that choose its account or its endpoint. It cannot go on without them.
    pub account: Vec<String>,
    /// What its user types to start another conversation, and to quit.
    pub new: String,
    pub quit: String,
    /// The keys that quit it, if no prompt does.
    pub quit_keys: Option<String>,
    /// The flags with which it makes a worktree of its own, if it can.
    pub worktree: Option<String>,
    /// The prompt that has it read `~/project/old.txt`, if it writes over no file that it has not read.
    pub reads: Option<String>,
    /// The prompt that replaces that file's text, for an agent whose `%patch` only makes new files.
    pub replaces: Option<String>,
    /// The prompts that have it leave a command running, and schedule work, if it has tools for those.
    pub backgrounds: Option<String>,
    pub schedules: Option<String>,
    /// The flags that give it a tool for edits, if it has none without.
    pub editing_flags: String,
    /// The arguments that print its flags, if `--help` is not enough.
    pub help: Vec<String>,
    /// The files and directories beside or above its transcripts, without which those cannot be read.
    /// For a database, these are further tables.
    pub recorded: Vec<String>,
    /// What its user types to have it compact a short conversation, if it can.
    pub compact: Option<String>,
    /// What its own records of tokens leave out.
    pub uncounted: Vec<Uncounted>,
}

#[derive(PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Uncounted {
    /// The requests that are given no real tools, such as those for a title.
    Titles,
    Compactions,
    /// That part of each reply's output.
    Reasoning,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Setting {
    pub flags: String,
    pub sends: String,
}

#[derive(Deserialize)]
struct Mock {
    #[serde(default, rename = "use")]
    usage: Usage,
    #[serde(default)]
    variables: BTreeMap<String, String>,
    /// A string is written as it is, and a table as JSON.
    #[serde(default)]
    files: BTreeMap<String, Value>,
}

impl RealAgent {
    /// Every agent that has a `mock.toml`.
    pub fn all() -> Vec<Self> {
        let folders = fs::read_dir(folders()).unwrap().flatten();
        let mocked = folders.filter(|it| it.path().join("mock.toml").exists());
        mocked.map(|it| Self::named(it.file_name().to_str().unwrap())).collect()
    }

    pub fn named(name: &str) -> Self {
        let manifest: Value = toml::from_str(&read(name, "agent.toml")).unwrap();
        let limits = manifest["limits"].as_object().into_iter().flat_map(|it| it.keys().cloned());
        Self {
            name: name.to_owned(),
            program: manifest["agent"]["binaries"][0].as_str().unwrap().to_owned(),
            usage: toml::from_str::<Mock>(&read(name, "mock.toml")).unwrap().usage,
            limits: limits.collect(),
        }
    }

    pub fn folder(&self) -> PathBuf {
        folders().join(&self.name)
    }

    pub fn can(&self, check: &str) -> bool {
        !self.limits.iter().any(|it| it == check)
    }

    /// The version of the release that the tests run, if that is installed.
    pub fn version(&self) -> Option<String> {
        let program = fs::read_link(self.executable()).ok()?;
        program.ancestors().find_map(|it| fs::read_to_string(it.join("version")).ok())
    }

    /// Links its program in one of the instance's directories.
    pub fn link(&self, instance: &Instance, directory: &str) {
        assert!(self.version().is_some(), "{} is not installed; run scripts/test", self.name);
        let link = instance.directory(directory).join(&self.program);
        std::os::unix::fs::symlink(self.executable(), link).unwrap();
    }

    /// Puts it on the instance's `PATH`, and has it use the model at `url`.
    pub(crate) fn set_up(&self, instance: &mut Instance, url: &str) {
        self.link(instance, "bin");
        let text = instance.expand(&read(&self.name, "mock.toml")).replace("{url}", url);
        let Mock { variables, files, .. } = toml::from_str(&text).unwrap();
        variables.iter().for_each(|(name, value)| instance.set(name, value));
        for (name, contents) in files {
            instance.write(&name, contents.as_str().map_or(contents.to_string(), str::to_owned));
        }
    }

    fn executable(&self) -> PathBuf {
        let programs = match &*release() {
            "pinned" => "node_modules/.bin".to_owned(),
            other => format!("installed/{other}"),
        };
        agents().join(programs).join(&self.program)
    }
}

fn folders() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../agents/builtin")
}

fn read(agent: &str, file: &str) -> String {
    fs::read_to_string(folders().join(agent).join(file)).unwrap()
}
