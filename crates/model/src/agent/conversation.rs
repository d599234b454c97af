//! One conversation, and the command that goes on with it.

use std::path::PathBuf;

use rekindle_agents::escaped::{Escaped, from_os};
use rekindle_agents::resume::{self, Command};
use rekindle_agents::{Adapter, Choices, Profile};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Launch;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// We started the agent with this id.
    Launch,
    Hook,
    /// The agent's process registered it, or holds it open.
    Process,
    /// `report-session` named it.
    Report,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Conversation {
    pub id: String,
    pub origin: Origin,
    /// The command that returns to it, before the launch's flags are added.
    pub resume: Vec<String>,
    #[serde(default, with = "Escaped")]
    pub transcript: Option<PathBuf>,
    /// Where the agent said that it takes place.
    #[serde(default, with = "Escaped")]
    pub directory: Option<PathBuf>,
    /// Its directory has been renamed, and the agent must be told of that.
    #[serde(default)]
    pub has_moved: bool,
    /// Something was said in it, so a missing transcript is a loss.
    pub has_past: bool,
    /// Its first turn has not ended, so the agent may not have saved the prompt yet.
    pub is_in_first_turn: bool,
    /// What was chosen inside the agent while it was last in this one.
    #[serde(default)]
    pub choices: Choices,
    /// The start of its last answer or error, until another turn begins.
    #[serde(default)]
    pub result: Option<String>,
    /// The id of the last answer that was announced, by which the next is known to be new.
    #[serde(default)]
    pub announced: Option<String>,
    /// How many tokens its model can be given, if a hook has said so.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub context_window: Option<u64>,
}

impl Conversation {
    pub fn new(profile: &Profile, id: &str, origin: Origin, launch: &Launch) -> Self {
        Self {
            id: id.to_owned(),
            origin,
            resume: resume::keep_executable(&launch.exact_argv(), &profile.resume.fill(id, None)),
            transcript: None,
            directory: None,
            has_moved: false,
            has_past: matches!(origin, Origin::Launch | Origin::Report),
            is_in_first_turn: false,
            choices: Choices::default(),
            result: None,
            announced: None,
            context_window: None,
        }
    }

    /// Adds the launch's flags, and what was chosen since, to `base`, which resumes or forks it.
    /// `saved` is what its transcript says was chosen, which counts first. Also returns the directory to run it in.
    pub fn command(
        &self,
        adapter: &Adapter,
        launch: &Launch,
        base: &[String],
        saved: Choices,
    ) -> (Command, PathBuf) {
        let argv = launch.exact_argv();
        let directory = self.directory.as_deref().filter(|&directory| {
            let invocation = adapter.read(&argv);
            let is_elsewhere = directory != launch.cwd && !invocation.names_directory();
            self.has_moved || is_elsewhere || invocation.makes_worktree()
        });
        let choices = self.choices.clone().under(saved);
        let word = directory.map(from_os);
        let command = adapter.with_choices(&argv, &choices, |argv| {
            resume::resume(adapter, argv, base, word.as_deref())
        });
        let worktree = directory.filter(|_| adapter.resumes_in_directory());
        (command, worktree.unwrap_or(&launch.cwd).to_owned())
    }
}
