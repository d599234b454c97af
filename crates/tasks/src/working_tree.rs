//! The files of any checkout, a task's or not.

use std::path::{Path, PathBuf};

use rekindle_agents::environment::{Environment, Variables};
use rekindle_agents::escaped::{from_os, to_path};
use rekindle_protocol::{Code, Error};
use walkdir::{DirEntry, WalkDir};

use crate::git::Git;
use crate::snapshot::{Change, Reason, Snapshot, Version};
use crate::{Asker, Detail, Result, diff};

/// Git runs unasked here, so it starts no hook and no monitor that the repository names.
const UNOBTRUSIVE: [&str; 2] = ["core.fsmonitor=false", "core.hooksPath=/dev/null"];

/// An index of this many bytes lists some ten thousand files.
const LARGE_INDEX: u64 = 1 << 20;
const PREVIEWED_FILES: usize = 10;

pub struct WorkingTree {
    pub(crate) git: Git,
    git_directory: PathBuf,
    /// The repository's objects, which are only ever read.
    pub(crate) objects: PathBuf,
    /// Untracked files and directories that count as ignored. A directory ends with a slash.
    pub(crate) hidden: Vec<String>,
    /// Someone who keeps their home in git does not mean all that is in it.
    pub(crate) shows_untracked: bool,
}

/// The files as they were at one look.
pub struct Survey<'a> {
    pub(crate) tree: &'a WorkingTree,
    pub(crate) snapshot: Snapshot,
}

impl WorkingTree {
    /// Starts no process, so it is cheap to ask of any directory.
    pub fn may_be_around(directory: &Path) -> bool {
        directory.ancestors().any(|it| it.join(".git").exists())
    }

    pub fn around(directory: &Path, caller: &Environment, asker: Option<&Asker>) -> Result<Self> {
        if !Self::may_be_around(directory) {
            let message = format!("{} is not in a git checkout", directory.display());
            return Err(Error::new(Code::Git, message, "`git init` makes one"));
        }
        let tree = Self::of(&Git::new(directory, caller).while_asked(asker))?;
        let home = caller.path("HOME").and_then(|it| it.canonicalize().ok());
        Ok(Self { shows_untracked: home.is_none_or(|home| !home.starts_with(tree.top())), ..tree })
    }

    pub(crate) fn of(git: &Git) -> Result<Self> {
        let git = git.configured(&UNOBTRUSIVE);
        let places = ["--show-toplevel", "--git-dir", "--git-path", "objects"];
        let places = git.run(&[&["rev-parse", "--path-format=absolute"][..], &places].concat())?;
        let [top, git_directory, objects] = Vec::from_iter(places.split('\n'))[..] else {
            let message = format!("the path of {} has a line break", git.directory().display());
            return Err(Error::new(Code::Git, message, "rename it"));
        };
        let [top, git_directory, objects] = [top, git_directory, objects].map(to_path);
        Ok(Self {
            git: git.at(&top),
            git_directory,
            objects,
            hidden: Vec::new(),
            shows_untracked: true,
        })
    }

    pub fn top(&self) -> &Path {
        self.git.directory()
    }

    /// Whether the directory is in this checkout, and not in another within it.
    pub fn holds(&self, directory: &Path) -> bool {
        let real = directory.canonicalize().unwrap_or_default();
        real.ancestors().find(|it| it.join(".git").exists()) == Some(self.top())
    }

    /// Leaves these files out, unless git tracks them.
    pub fn hiding(mut self, files: &[String]) -> Self {
        self.hidden.extend_from_slice(files);
        self
    }

    /// Leaves this directory out, if it is within.
    pub fn hiding_directory(mut self, directory: &Path) -> Self {
        let real = directory.canonicalize().unwrap_or_default();
        self.hidden.extend(real.strip_prefix(self.top()).map(|it| from_os(it) + "/"));
        self
    }

    /// The start of [`Survey::diff`], if the checkout is so large that the whole would keep a reader
    /// waiting. It leaves out the search for untracked files, which takes as long as all the rest.
    pub fn preview(&self, base: Option<&str>, detail: Detail) -> Result<Option<diff::Listing>> {
        if !self.git_directory.join("index").metadata().is_ok_and(|it| it.len() > LARGE_INDEX) {
            return Ok(None);
        }
        let mut changes = since(&self.git, base, Snapshot::survey_with(&self.git, false, &[])?)?;
        changes.truncate(PREVIEWED_FILES);
        diff::of(self, None, &changes, detail).map(Some)
    }

    pub fn survey(&self) -> Result<Survey<'_>> {
        Ok(Survey { tree: self, snapshot: Snapshot::survey(self)? })
    }
}

impl Survey<'_> {
    /// It differs after any change to a file that git does not ignore, and after a commit.
    pub fn version(&self) -> u64 {
        self.snapshot.digest()
    }

    /// The changes since `base`, or else since the last commit.
    pub fn diff(&self, base: Option<&str>, detail: Detail) -> Result<diff::Listing> {
        diff::of(self.tree, None, &since(&self.tree.git, base, self.snapshot.clone())?, detail)
    }

    /// The directories in which anything has to change for [`Self::version`] to change.
    pub fn directories(&self) -> Vec<PathBuf> {
        let top = self.tree.top();
        let name =
            |entry: &DirEntry| entry.path().strip_prefix(top).map(from_os).unwrap_or_default();
        let matters = |entry: &DirEntry| {
            entry.file_type().is_dir()
                && entry.file_name() != ".git"
                && !self.snapshot.ignored.contains(&(name(entry) + "/"))
                && self
                    .snapshot
                    .files
                    .get(&name(entry))
                    .is_none_or(|it| it.version != Version::Unkept(Reason::Repository))
        };
        let mut all = vec![self.tree.git_directory.clone()];
        if self.tree.shows_untracked {
            let walk = WalkDir::new(top).into_iter().filter_entry(matters);
            all.extend(walk.flatten().map(DirEntry::into_path));
        } else {
            let tracked = self.tree.git.list(&["ls-files", "-z"]).unwrap_or_default();
            all.extend(
                tracked.iter().filter_map(|it| Some(self.tree.git.file(it).parent()?.into())),
            );
            all.sort();
            all.dedup();
        }
        all
    }
}

/// A file that a commit lacks is absent from it, even if git ignores that file now.
fn since(git: &Git, base: Option<&str>, now: Snapshot) -> Result<Vec<Change>> {
    let base = Snapshot::of_commit(base.map(str::to_owned).or(now.head.clone()));
    Change::between(
        git,
        &base,
        &Snapshot { ignored: Default::default(), lacks_untracked: false, ..now },
    )
}
