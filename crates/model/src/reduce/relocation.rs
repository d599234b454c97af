//! A launch whose executable or directory has moved.

use std::path::{Path, PathBuf};

use rekindle_agents::escaped::{Escaped, from_os};
use serde::{Deserialize, Serialize};

use crate::{Conversation, Pane};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Relocation {
    #[serde(default, with = "Escaped")]
    pub executable: Option<PathBuf>,
    #[serde(default, with = "Escaped")]
    pub cwd: Option<PathBuf>,
    pub cwd_stamp: Option<String>,
    /// The directories that are gone, each with the one that has taken its place.
    #[serde(with = "Escaped")]
    pub renamed: Vec<(PathBuf, PathBuf)>,
}

impl Relocation {
    /// Gives each path in a word, or in a list such as `PATH`, its new name.
    fn rename(&self, text: &mut String) {
        let parts = text.split_inclusive([':', '=']).map(|part| {
            let path = part.trim_end_matches([':', '=']);
            let renamed = self.renamed.iter().find_map(|(old, new)| {
                let rest = path
                    .strip_prefix(&from_os(old))
                    .filter(|it| it.is_empty() || it.starts_with('/'))?;
                Some(format!("{}{rest}{}", from_os(new), &part[path.len()..]))
            });
            renamed.unwrap_or(part.to_owned())
        });
        *text = parts.collect();
    }

    fn rename_path(&self, path: &mut PathBuf) {
        if let Some(new) = self.renamed.iter().find_map(|(old, new)| moved(path, old, new)) {
            *path = new;
        }
    }
}

/// Where `path` is once `old` is called `new`, if it is at or below `old`.
fn moved(path: &Path, old: &Path, new: &Path) -> Option<PathBuf> {
    Some(new.iter().chain(path.strip_prefix(old).ok()?).collect())
}

impl Pane {
    pub(super) fn relocate(&mut self, to: &Relocation) {
        let old = self.agent_launch();
        let launch = self.agent_launch_mut();
        launch.environment.paths_mut().chain(launch.argv.paths_mut()).for_each(|it| to.rename(it));
        to.rename_path(&mut launch.executable);
        to.rename_path(&mut launch.cwd);
        if let Some((executable, first)) =
            to.executable.as_ref().zip(launch.argv.paths_mut().next())
        {
            (launch.executable, *first) = (executable.clone(), from_os(executable));
        }
        if let Some(cwd) = &to.cwd {
            (launch.cwd, launch.cwd_stamp) = (cwd.clone(), to.cwd_stamp.clone());
            self.cwd.clone_from(cwd);
        }

        let launch = self.agent_launch();
        let Some(agent) = &mut self.agent else { return };
        let profile = agent.profile.clone();
        for conversation in agent.conversations_mut() {
            if launch.executable != old.executable {
                let Conversation { id, origin, .. } = &conversation;
                conversation.resume = Conversation::new(&profile, id, *origin, &launch).resume;
            }
            if let Some(cwd) = &to.cwd {
                // An agent's own worktree may be below the directory, or somewhere else.
                let mut directory = conversation.directory.take().unwrap_or(old.cwd.clone());
                match moved(&directory, &old.cwd, cwd) {
                    Some(new) => directory = new,
                    None => to.rename_path(&mut directory),
                }
                (conversation.directory, conversation.has_moved) = (Some(directory), true);
            }
        }
    }
}
