//! A launch whose executable or directory has moved.

use serde::{Deserialize, Serialize};

use crate::{Conversation, Pane};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Relocation {
    pub executable: Option<String>,
    pub cwd: Option<String>,
    pub cwd_stamp: Option<String>,
    /// The directories that are gone, each with the one that has taken its place.
    pub renamed: Vec<(String, String)>,
}

impl Relocation {
    /// Gives each path in a word, or in a list such as `PATH`, its new name.
    fn rename(&self, text: &mut String) {
        let parts = text.split_inclusive([':', '=']).map(|part| {
            let mut path = part.trim_end_matches([':', '=']).to_owned();
            let separator = &part[path.len()..];
            _ = self.renamed.iter().any(|(old, new)| rename(&mut path, old, new));
            path + separator
        });
        *text = parts.collect();
    }
}

/// Returns whether `path` was `old`, or below it.
fn rename(path: &mut String, old: &str, new: &str) -> bool {
    let rest = path.strip_prefix(old).filter(|rest| rest.is_empty() || rest.starts_with('/'));
    rest.map(|rest| format!("{new}{rest}")).map(|renamed| *path = renamed).is_some()
}

impl Pane {
    pub(super) fn relocate(&mut self, to: &Relocation) {
        let old = self.agent_launch();
        let launch = self.agent_launch_mut();
        let places = [&mut launch.executable, &mut launch.cwd];
        let paths = launch.environment.paths_mut().chain(launch.argv.paths_mut()).chain(places);
        paths.for_each(|text| to.rename(text));
        if let Some((executable, first)) =
            to.executable.as_ref().zip(launch.argv.paths_mut().next())
        {
            (launch.executable, *first) = (executable.clone(), executable.clone());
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
                if !rename(&mut directory, &old.cwd, cwd) {
                    to.rename(&mut directory);
                }
                (conversation.directory, conversation.has_moved) = (Some(directory), true);
            }
        }
    }
}
