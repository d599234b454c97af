//! The directories in which the user has worked, for a form to suggest.

use std::collections::HashSet;
use std::path::PathBuf;

use rekindle_agents::escaped::to_path;
use rekindle_protocol::methods::{ListConversations, ListProjects, Project};

use crate::background::blocking;
use crate::db::Db;
use crate::server::Shared;
use crate::{Answer, conversations};

const MOST: usize = 20;

pub(crate) async fn list(server: Shared, _: ListProjects) -> Answer<Vec<Project>> {
    let project = |directory: PathBuf, time| Project { directory, time };
    let mut all = Vec::new();
    for pane in server.world().all_views() {
        all.push(project(pane.git.map_or(pane.cwd, |git| git.repository), pane.since));
    }
    for task in server.store.read(Db::tasks).await? {
        all.push(project(task.repository, task.made));
    }
    for past in conversations::list(server.clone(), ListConversations::default()).await? {
        all.extend(past.directory.map(|directory| project(to_path(directory), past.time)));
    }
    let worktrees = server.files.worktrees();
    blocking(move || {
        // A task knows its worktree by the real path.
        let worktrees = worktrees.canonicalize().unwrap_or(worktrees);
        let mut seen = HashSet::new();
        all.sort_by_key(|it| -it.time);
        all.retain(|Project { directory, .. }| {
            // Another machine's starts with that machine's name.
            let exists = || directory.is_relative() || directory.is_dir();
            seen.insert(directory.clone()) && !directory.starts_with(&worktrees) && exists()
        });
        all.truncate(MOST);
        all
    })
    .await
}
