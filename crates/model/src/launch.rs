//! How a pane or an agent was started.

use std::path::PathBuf;

use rekindle_agents::environment::Remembered;
use rekindle_agents::escaped::{Escaped, from_os};
use rekindle_agents::secret::Words;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::text::one_line;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Program {
    /// The user's shell. It comes back by itself.
    Shell,
    /// A conversation with an agent, under the launcher.
    Agent,
    /// Anything else.
    Command,
}

/// It holds no secret.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Launch {
    pub program: Program,
    pub argv: Words,
    /// The file that the first word of `argv` resolved to.
    #[serde(with = "Escaped")]
    pub executable: PathBuf,
    /// By the name that the user gave it.
    #[serde(with = "Escaped")]
    pub cwd: PathBuf,
    /// Identifies that directory even after it has been renamed.
    #[serde(default)]
    pub cwd_stamp: Option<String>,
    pub environment: Remembered,
}

impl Serialize for Launch {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, output)
    }
}

/// The first release's launchers outlive an upgrade, so its launches are cleaned at every read.
impl<'de> Deserialize<'de> for Launch {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let mut launch = Self::deserialize(input)?;
        if launch.environment.is_of_first_release() {
            let is_agent = launch.is_agent();
            launch.argv.redact_again(is_agent);
            launch.environment.redact_again();
        }
        Ok(launch)
    }
}

impl Launch {
    pub fn is_agent(&self) -> bool {
        self.program == Program::Agent
    }

    /// A hook or a report named the agent's conversation, but its command was never seen.
    pub fn is_unknown(&self) -> bool {
        self.argv.is_empty()
    }

    /// `argv`, with a program that no change of `PATH` can redirect.
    pub fn exact_argv(&self) -> Vec<String> {
        let program = self.argv.first().map(|_| self.exact_program());
        program.into_iter().chain(self.argv.iter().skip(1).cloned()).collect()
    }

    /// `executable`, as a word of a command.
    pub fn exact_program(&self) -> String {
        from_os(&self.executable)
    }

    /// In one line, for people.
    pub fn command_line(&self) -> String {
        one_line(&shlex::try_join(self.argv.iter().map(String::as_str)).unwrap_or_default())
    }

    pub fn program_name(&self) -> String {
        from_os(self.executable.file_name().unwrap_or_default())
    }
}
