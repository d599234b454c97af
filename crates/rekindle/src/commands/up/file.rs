//! The file that describes a workspace.

use std::collections::BTreeSet;

use rekindle_model::{Arrangement, Direction};
use rekindle_userfile::Mistake;
use serde::Deserialize;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Workspace {
    pub(super) name: Option<String>,
    pub(super) cwd: Option<String>,
    #[serde(rename = "tab")]
    pub(super) tabs: Vec<Tab>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Tab {
    pub(super) name: Option<String>,
    pub(super) arrange: Option<Arrangement>,
    #[serde(rename = "pane")]
    pub(super) panes: Vec<Pane>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Pane {
    pub(super) name: Option<String>,
    /// With neither this nor an agent, the pane runs a shell.
    command: Option<rekindle_config::UserCommand>,
    agent: Option<String>,
    #[serde(default)]
    flags: Vec<String>,
    pub(super) prompt: Option<String>,
    pub(super) cwd: Option<String>,
    pub(super) restart: Option<bool>,
    pub(super) split: Option<Direction>,
    /// The name of an earlier pane of its tab. The default is the pane before it.
    pub(super) beside: Option<String>,
}

impl Workspace {
    pub(super) fn parse(text: &str) -> Result<Self, Mistake> {
        let workspace: Self = rekindle_userfile::parse(text)?;
        let mut names = BTreeSet::new();
        for (number, Tab { panes, .. }) in (1..).zip(&workspace.tabs) {
            for (index, pane) in panes.iter().enumerate() {
                let is_earlier =
                    |name| panes[..index].iter().any(|it| it.name.as_ref() == Some(name));
                let problem = match pane {
                    Pane { command: Some(_), agent: Some(_), .. } => {
                        "it has both `command` and `agent`"
                    }
                    Pane { agent: None, flags, .. } if !flags.is_empty() => {
                        "`flags` need an `agent`"
                    }
                    Pane { beside: Some(name), .. } if !is_earlier(name) => {
                        "`beside` names no earlier pane of its tab"
                    }
                    Pane { name: Some(name), .. } if !names.insert(name) => {
                        "another pane has its name"
                    }
                    _ => continue,
                };
                return Err(Mistake::new(format!("tab {number}, pane {}: {problem}", index + 1)));
            }
        }
        Ok(workspace)
    }
}

impl Pane {
    /// `program_of` gives the program of an agent whose name is another, such as Cursor.
    pub(super) fn argv(&self, program_of: impl Fn(&str) -> String) -> Vec<String> {
        match (&self.command, &self.agent) {
            (Some(command), _) => command.argv().into_iter().map(str::to_owned).collect(),
            (_, Some(agent)) => [program_of(agent)].into_iter().chain(self.flags.clone()).collect(),
            _ => Vec::new(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_from_windows_with_capitals_reads_the_same() {
        let text = "[[tab]]\r\narrange = 'Columns'\r\n[[tab.pane]]\r\nsplit = 'DOWN'\r\n\
            command = \"\"\"\r\ncd Web\r\nmake\r\n\"\"\"\r\n";
        let tab = Workspace::parse(text).unwrap().tabs.remove(0);
        assert_eq!(tab.panes[0].argv(str::to_owned)[2], "cd Web\nmake\n");
        assert!(matches!(tab.arrange, Some(Arrangement::Columns)));
        assert_eq!(tab.panes[0].split, Some(Direction::Down));
    }
}
