//! A task's worktree: where it is, and what is in it.

mod assessment;
mod branches;
mod changes;
mod feedback;
mod make;
mod merge;
mod merged;
mod publish;
mod remove;
mod squashes;
mod stamps;
mod submodules;
mod sync;

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use rekindle_agents::environment::Environment;
use rekindle_model::{Task, Unfinished};
use rekindle_protocol::{Code, Error, Remedy};

pub use self::assessment::Assessment;
pub use self::branches::MergedInto;
pub use self::stamps::Stamps;
use crate::git::{self, Git, Listed};
use crate::{Asker, Result};

pub struct Worktree {
    pub(crate) task: Task,
    /// Runs git in the worktree.
    pub(crate) here: Git,
    /// Runs git in the main checkout, for what must work with the worktree gone.
    pub(crate) main: Git,
    asker: Option<Asker>,
}

impl Worktree {
    pub fn of(task: &Task, caller: &Environment, asker: Option<Asker>) -> Self {
        let main = Git::new(&task.repository, caller);
        Self { task: task.clone(), here: main.at(task.worktree()), main, asker }
    }

    /// Without its link, git would take the directory for part of any repository around it. Without
    /// an index, its first checkout never ended, and git would take the missing files for deleted.
    pub fn exists(&self) -> bool {
        self.linked_directory().is_some_and(|own| own.join("index").exists())
    }

    /// The git directory that the worktree names as its own.
    fn linked_directory(&self) -> Option<PathBuf> {
        let link = self.top().join(".git");
        let link = git::text(link.is_file().then(|| fs::read(link).ok())??);
        Some(self.here.file(link.trim_end().strip_prefix("gitdir: ")?))
    }

    pub(crate) fn top(&self) -> &Path {
        self.task.worktree()
    }

    /// Commands that run the user's hooks or filters use this, and end if the asker leaves.
    fn interruptible(&self) -> Git {
        self.here.while_asked(self.asker.as_ref())
    }

    pub fn require(&self) -> Result<()> {
        let (verb, hint) = match &self.task.unfinished {
            None if self.exists() => return Ok(()),
            None => return Err(self.missing()),
            Some(Unfinished::Making | Unfinished::Remaking) => {
                ("checked out", "try again when that has ended".into())
            }
            Some(Unfinished::Moving(id)) => (
                "removed or restored",
                Remedy::command(format!("task restore {id}"), "says why, if that has failed")
                    .after(""),
            ),
        };
        let message = format!("the worktree of {} is being {verb}", self.task.name());
        Err(Error::new(Code::WorktreeMissing, message, hint))
    }

    fn missing(&self) -> Error {
        let (name, path) = (self.task.name(), self.top().display());
        if fs::read_dir(self.top()).is_ok_and(|mut entries| entries.next().is_some()) {
            let hint = Remedy::command(format!("task reset {name}"), "makes a new one")
                .after("move it aside");
            let message = format!("{path} is no longer a worktree, or was never whole");
            return Error::new(Code::WorktreeMissing, message, hint);
        }
        let hint = Remedy::command(format!("task reset {name}"), "makes it again from its branch")
            .after("remove the task if you are done with it");
        Error::new(Code::WorktreeMissing, format!("the worktree {path} is gone"), hint)
    }

    fn listed(&self) -> Result<Option<Listed>> {
        let top = real(self.top());
        Ok(self.main.worktrees()?.into_iter().find(|listed| real(&listed.path) == top))
    }

    /// The worktree's own part of the git directory, which outlasts a worktree deleted by hand.
    pub(crate) fn git_directory(&self) -> Option<PathBuf> {
        let all = fs::read_dir(self.main.path("--git-common-dir").ok()?.join("worktrees")).ok()?;
        let link = real(&self.top().join(".git"));
        all.flatten().map(|entry| entry.path()).find(|own| {
            let named = git::text(fs::read(own.join("gitdir")).unwrap_or_default());
            real(&git::file_in(own, named.trim_end())) == link
        })
    }

    /// Makes the worktree's directory, which may be missing, that of this git directory.
    pub(crate) fn link_to(&self, own: &Path) -> std::io::Result<()> {
        fs::create_dir_all(self.top())?;
        let line = [b"gitdir: ", own.as_os_str().as_encoded_bytes(), b"\n"].concat();
        fs::write(self.top().join(".git"), line)
    }

    /// Waits until the files, and git's own, are on disk. Git syncs none that it checks out.
    pub(crate) fn sync(&self) -> Result<()> {
        let common = self.main.path("--git-common-dir").ok();
        let mut places = [self.top()].into_iter().chain(common.as_deref()).flat_map(File::open);
        places
            .try_for_each(rekindle_os::file::sync_file_system)
            .map_err(|it| Error::failed("sync the worktree", it))
    }

    /// Keeps out the repository's other tasks, and no other repository's, until it is dropped.
    fn lock_repository(&self) -> Result<Option<File>> {
        let common = File::open(self.main.path("--git-common-dir")?).ok();
        // Where the file system has no locks, git still refuses the second of two that collide.
        Ok(common.filter(|it| it.lock().is_ok()))
    }

    /// The commit that is checked out. It counts as the task's work, even on another branch.
    fn head(&self) -> Result<String> {
        self.here.run(&["rev-parse", "--verify", "HEAD"])
    }

    /// The commit that the branch is at, if it still exists.
    pub fn branch_tip(&self) -> Option<String> {
        self.main.tip_of(&self.task.branch).ok().flatten()
    }
}

/// Resolves links as git does, also in a path whose last parts do not exist.
fn real(path: &Path) -> PathBuf {
    let resolved =
        |start: &Path| Some(start.canonicalize().ok()?.join(path.strip_prefix(start).ok()?));
    path.ancestors().find_map(resolved).unwrap_or(path.to_owned())
}
