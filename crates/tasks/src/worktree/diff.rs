//! All that a task has changed, committed or not.

use std::fs;
use std::os::unix::ffi::OsStrExt;

use rekindle_model::text::{from_os, to_os, to_path};
use rekindle_protocol::methods::{Diff, FileChange};
use rekindle_protocol::{Code, Error};
use tempfile::TempDir;

use super::Worktree;
use crate::Result;
use crate::git::{self, Git};

const LARGEST_PATCH: u64 = 32 << 20;
/// Whatever the user's config says, `git apply` takes the result.
const PLAIN: [&str; 7] = [
    "--binary",
    "--no-color",
    "--no-ext-diff",
    "--no-textconv",
    "--src-prefix=a/",
    "--dst-prefix=b/",
    "--submodule=short",
];

impl Worktree {
    /// Against the commit where it left its base. The worktree's own index is not touched.
    pub fn diff(&self, with_patch: bool) -> Result<Diff> {
        self.require()?;
        let scratch = scratch()?;
        let index = scratch.path().join("index");
        let own = self.here.run(&["rev-parse", "--path-format=absolute", "--git-path", "index"])?;
        copy_with_time(&own, &index).map_err(|cause| Error::failed("copy the index", cause))?;
        let git = self.here.clone().with("GIT_INDEX_FILE", from_os(index));
        self.add_untracked(&git, &["--intent-to-add"])?;

        let base = self.fork_point()?;
        let counts = git.list(&["diff", "-z", "--numstat", "--no-renames", &base, "--"])?;
        let files = counts.iter().filter_map(|line| file_change(line)).collect();
        let patch = with_patch.then(|| patch(&git, &base, &scratch)).transpose()?;
        Ok(Diff { task: self.task.name().to_owned(), base, files, patch })
    }

    fn fork_point(&self) -> Result<String> {
        let bases = self.bases()?;
        let arguments = ["merge-base", "HEAD"].into_iter().chain(bases.iter().map(String::as_str));
        Ok(self.here.ask(&Vec::from_iter(arguments))?.unwrap_or_else(|| self.task.start.clone()))
    }

    /// Copied files stay out, since they tend to hold secrets. So do repositories within.
    pub(super) fn add_untracked(&self, git: &Git, options: &[&str]) -> Result<()> {
        let mut files = git.list(&["ls-files", "-z", "--others", "--exclude-standard"])?;
        files.retain(|file| !self.was_copied(file) && !file.ends_with('/'));
        if files.is_empty() {
            return Ok(());
        }
        let scratch = scratch()?;
        let list = scratch.path().join("files");
        fs::write(&list, to_os(files.join("\0")).as_bytes())
            .map_err(|cause| Error::failed("list the new files", cause))?;
        let from = format!("--pathspec-from-file={}", from_os(list));
        let git = git.clone().with("GIT_LITERAL_PATHSPECS", "1".to_owned());
        git.run(&[&["add", "--pathspec-file-nul", &from], options].concat()).map(drop)
    }
}

fn scratch() -> Result<TempDir> {
    TempDir::new().map_err(|cause| Error::failed("make a temporary directory", cause))
}

/// By the index's time, git tells which files may have changed unseen in the same instant.
fn copy_with_time(from: &str, to: &std::path::Path) -> std::io::Result<()> {
    let modified = to_path(from).metadata()?.modified()?;
    fs::copy(to_path(from), to)?;
    fs::File::options().write(true).open(to)?.set_modified(modified)
}

fn file_change(line: &str) -> Option<FileChange> {
    let (added, rest) = line.split_once('\t')?;
    let (removed, path) = rest.split_once('\t')?;
    Some(FileChange {
        path: path.to_owned(),
        added: added.parse().ok(),
        removed: removed.parse().ok(),
    })
}

fn patch(git: &Git, base: &str, scratch: &TempDir) -> Result<String> {
    let file = scratch.path().join("patch");
    let output = format!("--output={}", from_os(&file));
    git.run(&[&["diff"][..], &PLAIN, &[&output, base, "--"]].concat())?;
    if file.metadata().is_ok_and(|it| it.len() > LARGEST_PATCH) {
        let message = format!("the diff is larger than {} MiB", LARGEST_PATCH >> 20);
        return Err(Error::new(Code::TooLarge, message, "`--stat` lists its files"));
    }
    fs::read(file).map(git::text).map_err(|cause| Error::failed("read the diff", cause))
}
