//! A `[[run]]` entry: a command of the user's, for a key and the palette.

use serde::Deserialize;
use toml::Spanned;

use crate::UserCommand;
use crate::keys::Spellings;

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Run {
    pub(crate) key: Option<Spanned<Spellings>>,
    #[serde(deserialize_with = "UserCommand::not_empty")]
    command: UserCommand,
    name: Option<String>,
    #[serde(default)]
    pub open: Opening,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Opening {
    #[default]
    Popup,
    Tab,
    Right,
    Below,
}

impl Run {
    pub fn title(&self) -> String {
        self.name.clone().unwrap_or_else(|| self.command.line())
    }

    /// Plain words need no shell. Without one, the pane is named after the program, and an agent is
    /// known as one.
    pub fn argv(&self) -> Vec<String> {
        let is_plain = |it: char| it.is_alphanumeric() || " -_./".contains(it);
        let words = match &self.command {
            UserCommand::Script(script) if script.chars().all(is_plain) => {
                script.split_whitespace().collect()
            }
            command => command.argv(),
        };
        words.into_iter().map(str::to_owned).collect()
    }
}

#[cfg(test)]
mod tests {
    use crate::{Action, Binding, Config};

    #[test]
    fn a_command_takes_its_key_and_gets_a_shell_only_if_it_needs_one() {
        let text =
            "[[run]]\nkey = 'prefix c'\ncommand = 'git log -3'\n[[run]]\ncommand = 'ls | wc'";
        let config = Config::parse(text).unwrap();
        let key = Binding::AfterPrefix("c".parse().unwrap());
        assert_eq!(config.keys.action(key), Some(Action::Run(0)));
        assert_eq!(config.run[0].argv(), ["git", "log", "-3"]);
        assert_eq!(config.run[1].argv(), ["/bin/sh", "-c", "ls | wc"]);
    }
}
