//! Tells without git whether a task's commits or its base's may have changed.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rekindle_model::Task;

use super::Worktree;
use crate::git::{self, file_in};
use crate::snapshot::Stamp;

/// How some files were at one moment. Git replaces a file whole, which gives it another inode.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Stamps(Vec<(PathBuf, Option<(u64, Stamp)>)>);

impl Stamps {
    pub fn of(files: impl IntoIterator<Item = PathBuf>) -> Self {
        let stamp = |file: &Path| {
            let found = file.symlink_metadata().ok()?;
            Some((found.ino(), Stamp::of(&found)))
        };
        Self(files.into_iter().map(|file| (file.clone(), stamp(&file))).collect())
    }
}

impl Worktree {
    /// The files of which git writes one when it changes where the task stands.
    pub fn files_to_watch(&self) -> Vec<PathBuf> {
        [self.ref_files(), self.progress_files()].concat()
    }

    pub(super) fn ref_files(&self) -> Vec<PathBuf> {
        let mut files = vec![self.top().join(".git")];
        let Some(own) = self.linked_directory() else { return files };
        let common = git::text(fs::read(own.join("commondir")).unwrap_or_default());
        let common = super::real(&file_in(&own, common.trim_end()));
        for directory in [&own, &common] {
            files.extend(["HEAD", "reftable/tables.list"].map(|name| directory.join(name)));
        }
        files.extend(["config", "packed-refs"].map(|name| common.join(name)));

        let Task { branch, turned_to, target, base, .. } = &self.task;
        let branches = [branch].into_iter().chain(turned_to).chain(target);
        files.extend(branches.map(|name| file_in(&common.join("refs/heads"), name)));
        files.push(file_in(&common, base));
        let remotes = fs::read_dir(common.join("refs/remotes")).into_iter().flatten().flatten();
        let remotes = remotes.map(|it| it.path()).chain([common.join("refs/remotes/origin")]);
        files.extend(remotes.map(|remote| file_in(&remote, turned_to.as_ref().unwrap_or(branch))));
        files
    }

    /// The index, and the signs of a command that has stopped halfway.
    pub(super) fn progress_files(&self) -> Vec<PathBuf> {
        let Some(own) = self.linked_directory() else { return Vec::new() };
        HALFWAY.iter().map(|it| it.0).chain(["index"]).map(|name| own.join(name)).collect()
    }

    /// The git command that has stopped halfway in the worktree, if any has.
    pub(super) fn stopped_command(&self) -> Option<&'static str> {
        let own = self.linked_directory()?;
        HALFWAY.iter().find(|(sign, _)| own.join(sign).exists()).map(|(_, command)| *command)
    }
}

/// What each command leaves in the git directory while it waits to be continued.
const HALFWAY: [(&str, &str); 5] = [
    ("rebase-merge", "rebase"),
    ("rebase-apply", "rebase"),
    ("MERGE_HEAD", "merge"),
    ("CHERRY_PICK_HEAD", "cherry-pick"),
    ("REVERT_HEAD", "revert"),
];
