//! The working tree from which a task is made.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rekindle_agents::environment::Environment;
use rekindle_protocol::methods::REPOSITORY_BASE;
use rekindle_protocol::{Code, Error};

use crate::git::Git;
use crate::{Result, Settings, checksum, settings};

/// The list is part of the pane's state.
const MOST_COPIED: usize = 500;

pub struct Checkout {
    pub(crate) git: Git,
    pub top: PathBuf,
    /// The main checkout, which outlasts this one if this is itself a task's.
    pub repository: PathBuf,
}

/// Where a task starts. The fields are those of [`rekindle_model::Task`].
pub struct Base {
    pub name: String,
    pub commit: String,
    pub target: Option<String>,
}

impl Checkout {
    pub fn around(directory: &Path, caller: &Environment) -> Result<Self> {
        let git = Git::new(directory, caller).with("LC_ALL", "C");
        let top = git.path("--show-toplevel").map_err(|error| {
            let is_outside = ["not a git repository", "must be run in a work tree"];
            if !is_outside.iter().any(|words| error.message.contains(words)) {
                return error;
            }
            let message =
                format!("{} is not in a git repository's working tree", directory.display());
            Error::new(Code::Git, message, "change to one, or make one with `git init`")
        })?;
        let git = Git::new(&top, caller);
        // Where the git directory is kept apart, the list has that in the main checkout's place.
        let listed = (!git.is_main_checkout()).then(|| git.worktrees()).transpose()?;
        let main = listed.into_iter().flatten().next();
        Ok(Self { git, repository: main.map_or(top.clone(), |main| main.path), top })
    }

    pub fn settings(&self) -> Result<Settings> {
        Settings::load(&self.top.join(settings::FILE))
    }

    /// Resolves `wanted`, or else what is checked out here.
    pub fn base(&self, wanted: Option<&str>) -> Result<Base> {
        let name = wanted.unwrap_or("HEAD");
        let commit = self.git.commit_of(name)?.ok_or_else(|| {
            match wanted.filter(|it| *it != REPOSITORY_BASE) {
                Some(name) => Error::new(
                    Code::Git,
                    format!("there is no branch, tag or commit {name:?}"),
                    "`git branch --all` lists the branches",
                ),
                None => Error::new(
                    Code::Git,
                    format!(
                        "{} has no commit yet, so there is nothing to branch from",
                        self.top.display()
                    ),
                    "make one first; `git commit --allow-empty -m Start` will do",
                ),
            }
        })?;
        // A name such as `HEAD~2` would come to mean another commit.
        let full = ["rev-parse", "--symbolic-full-name", "--verify", "--end-of-options", name];
        let name = Some(self.git.run(&full)?).filter(|it| it.starts_with("refs/"));
        let target = match name.as_deref().and_then(local_branch) {
            Some(branch) if self.git.tip_of(branch)?.is_some() => Some(branch.to_owned()),
            Some(_) => None,
            None if wanted == Some(REPOSITORY_BASE) => None,
            None => self.git.current_branch()?,
        };
        Ok(Base { name: name.unwrap_or_else(|| commit.clone()), commit, target })
    }

    /// The files that `pattern` matches and git does not track.
    fn untracked(&self, pattern: &str) -> Result<Vec<String>> {
        let (glob, literal) = (format!(":(glob){pattern}"), format!(":(literal){pattern}"));
        let mut files = self.git.list(&["ls-files", "-z", "--others", "--", &glob, &literal])?;
        // These are repositories of their own.
        files.retain(|file| !file.ends_with('/'));
        Ok(files)
    }

    pub fn checksums(&self, files: &[String]) -> BTreeMap<String, u32> {
        files.iter().filter_map(|it| Some((it.clone(), checksum(&self.top, it)?))).collect()
    }

    /// The files to copy, and a warning for each entry that means none.
    pub fn files(&self, settings: &Settings) -> Result<(Vec<String>, Vec<String>)> {
        let (mut files, mut warnings) = (Vec::new(), Vec::new());
        for pattern in &settings.copy {
            let matched = self.untracked(pattern)?;
            if matched.is_empty() {
                warnings.push(format!("{}: no untracked file matches {pattern:?}", settings::FILE));
            }
            files.extend(matched);
        }
        files.sort();
        files.dedup();
        if files.len() > MOST_COPIED {
            let message = format!("{} names {} files to copy", settings::FILE, files.len());
            let hint =
                format!("name up to {MOST_COPIED}, and have the set-up command bring the rest");
            return Err(Error::new(Code::TooLarge, message, hint));
        }
        Ok((files, warnings))
    }
}

/// `main`, for `refs/heads/main` and for `refs/remotes/origin/main`.
pub(crate) fn local_branch(name: &str) -> Option<&str> {
    let remote = || Some(name.strip_prefix("refs/remotes/")?.split_once('/')?.1);
    name.strip_prefix("refs/heads/").or_else(remote)
}
