//! Where a conversation goes on once the worktree that it was in has been removed.

use std::iter;
use std::path::{Path, PathBuf};

use rekindle_model::{Assignment, Pane};
use rekindle_tasks::Head;

use crate::Answer;
use crate::background::blocking;
use crate::db::Db;
use crate::server::Shared;

/// A task may have been made in another's worktree. No longer chain of those is followed.
const LONGEST_CHAIN: usize = 16;

/// Those of tasks, each with its task's assignment.
pub(super) struct Worktrees {
    present: Vec<(PathBuf, Assignment)>,
    /// The newest comes first, since a later task of the same name has the same directory.
    removed: Vec<(PathBuf, Assignment)>,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct WayOut {
    pub(super) worktree: PathBuf,
    pub(super) checkout: PathBuf,
    /// The conversation's place in that checkout.
    pub(super) to: PathBuf,
}

impl Worktrees {
    /// A removal is kept for some days, and a closed pane until many others have been closed.
    pub(super) async fn known_to(server: &Shared, panes: &[Pane]) -> Answer<Self> {
        let (tasks, removals) = (server.store.read(Db::tasks).await?, server.removals());
        let present = Vec::from_iter(tasks.into_iter().map(|it| (it.launch.cwd, it.assignment)));
        let kept = blocking(move || removals.all()).await?.into_iter();
        let kept = kept.map(|it| (it.task.launch.cwd, it.task.assignment));
        let of_panes =
            panes.iter().filter_map(|it| Some((it.launch.cwd.clone(), it.task.clone()?)));
        let removed = kept.chain(of_panes).filter(|it| !present.contains(it)).collect();
        Ok(Self { present, removed })
    }

    /// `None` if a conversation can stay in `directory`, or has nowhere else to go. `task` is that
    /// of its pane.
    pub(super) fn way_out(&self, directory: &Path, task: Option<&Assignment>) -> Option<WayOut> {
        let holds = |(worktree, _): &&(PathBuf, Assignment)| directory.starts_with(worktree);
        let mut removed = self.removed.iter().filter(holds);
        let (worktree, assignment) = removed.find(|it| task.is_none_or(|task| it.1 == *task))?;
        // Another task may have been given the same name since.
        let has_lost_place = match self.present.iter().find(holds) {
            Some(_) => task.is_some(),
            None => !directory.is_dir(),
        };
        let checkout = has_lost_place.then(|| self.main_checkout(&assignment.source))??;
        let to = nearest_directory(&checkout.join(directory.strip_prefix(worktree).ok()?));
        Some(WayOut { worktree: worktree.clone(), checkout, to })
    }

    /// The main checkout of the task, present or removed, whose worktree has `directory`.
    pub(super) fn checkout_of(&self, directory: &Path) -> Option<PathBuf> {
        let mut all = self.present.iter().chain(&self.removed);
        self.main_checkout(&all.find(|(worktree, _)| directory.starts_with(worktree))?.1.source)
    }

    fn main_checkout(&self, source: &Path) -> Option<PathBuf> {
        let source_of = |worktree: &&Path| {
            self.removed.iter().find(|it| it.0 == *worktree).map(|it| it.1.source.as_path())
        };
        let mut sources = iter::successors(Some(source), source_of).take(LONGEST_CHAIN);
        let source = sources.find(|it| it.is_dir())?;
        // A bare repository has no main checkout.
        let main = Head::around(source).view.map(|it| it.repository);
        Some(main.filter(|it| it.join(".git").exists()).unwrap_or(source.to_owned()))
    }
}

/// A directory that only the task's branch had is not in the main checkout.
pub(super) fn nearest_directory(path: &Path) -> PathBuf {
    path.ancestors().find(|it| it.is_dir()).unwrap_or(path).components().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_removed_tasks_conversation_goes_to_the_checkout_that_the_task_came_from() {
        let root = tempfile::tempdir().unwrap();
        let path = |name: &str| root.path().join(name);
        for directory in ["main/src", "other", "reused"] {
            std::fs::create_dir_all(path(directory)).unwrap();
        }
        let task = |name: &str, source| {
            (path(name), Assignment { name: name.into(), source: path(source), ..<_>::default() })
        };
        let worktrees = Worktrees {
            present: vec![task("reused", "other"), task("deleted-by-hand", "main")],
            removed: vec![task("a", "main"), task("on-a", "a"), task("reused", "main")],
        };
        let place = |directory, task: Option<(PathBuf, Assignment)>| {
            worktrees.way_out(&path(directory), task.map(|it| it.1).as_ref()).map(|it| it.to)
        };
        assert_eq!(place("a", Some(task("a", "main"))), Some(path("main")));
        assert_eq!(place("a/src/new", None), Some(path("main/src")));
        assert_eq!(place("on-a", None), Some(path("main")));
        assert_eq!(place("reused", Some(task("reused", "main"))), Some(path("main")));
        assert_eq!(place("reused", Some(task("reused", "other"))), None);
        assert_eq!(place("reused", None), None);
        assert_eq!(place("deleted-by-hand", Some(task("deleted-by-hand", "main"))), None);
        assert_eq!(place("unknown", None), None);
    }
}
