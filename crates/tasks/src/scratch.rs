//! An index and a store of objects that are Rekindle's own, so that git changes nothing in the user's
//! repository. The index holds only the files in question, so its cost does not grow with the checkout.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use rekindle_agents::escaped::{from_os, to_os};
use rekindle_protocol::Error;
use tempfile::TempDir;

use crate::git::Git;
use crate::snapshot::Blob;
use crate::{Result, WorkingTree, nul_ended};

/// The user's settings for their own index do not suit this one.
const PLAIN_INDEX: [&str; 6] = [
    "core.ignoreStat=false",
    "core.safecrlf=false",
    "core.sparseCheckout=false",
    "core.splitIndex=false",
    "core.untrackedCache=false",
    "submodule.recurse=false",
];
/// An object that a power cut had left empty would be taken for whole, and never written again.
const SYNCED: [&str; 2] = ["core.fsync=loose-object", "core.fsyncMethod=batch"];

pub(crate) struct Scratch {
    pub(crate) git: Git,
    directory: TempDir,
}

impl Scratch {
    /// New objects last as long as this does. It can also read those in `kept`.
    pub(crate) fn passing(tree: &WorkingTree, kept: Option<&Path>) -> Result<Self> {
        let directory = temporary_directory()?;
        let git = with_objects(tree, directory.path(), kept);
        Ok(Self::new(git, directory))
    }

    /// New objects go to `kept`, and stay.
    pub(crate) fn keeping(tree: &WorkingTree, kept: &Path) -> Result<Self> {
        Ok(Self::new(with_objects(tree, kept, None).configured(&SYNCED), temporary_directory()?))
    }

    fn new(git: Git, directory: TempDir) -> Self {
        let git = git.with("GIT_INDEX_FILE", directory.path().join("index"));
        Self { git: git.configured(&PLAIN_INDEX), directory }
    }

    /// Makes these the index's only entries. They have no times, so git takes each file for changed
    /// until it has read it.
    pub(crate) fn fill<'a>(&self, files: impl Iterator<Item = (&'a str, &'a Blob)>) -> Result<()> {
        _ = fs::remove_file(self.directory.path().join("index"));
        let entries = files.map(|(path, Blob { mode, id })| format!("{mode} {id}\t{path}"));
        self.update(&["--index-info"], entries)
    }

    /// A git that sees no file, and so none of the checkout's attributes.
    pub(crate) fn without_files(&self) -> Result<Git> {
        self.fill([].into_iter())?;
        let (own, empty) = (self.git.path("--git-dir")?, self.directory.path());
        Ok(self.git.at(empty).with("GIT_DIR", own).with("GIT_WORK_TREE", empty))
    }

    /// Runs `update-index` on these entries, unless there are none.
    pub(crate) fn update(
        &self,
        options: &[&str],
        entries: impl IntoIterator<Item: AsRef<str>>,
    ) -> Result<()> {
        let (input, command) = (nul_ended(entries), [&["update-index", "-z"], options].concat());
        if input.is_empty() { Ok(()) } else { self.git.fed(input).run(&command).map(drop) }
    }

    /// Stores these files as they are on disk. Git treats a file's line endings and mode as it would
    /// in a commit only if the index has that file's earlier entry.
    pub(crate) fn read_files(&self, paths: &[&str]) -> Result<BTreeMap<String, Blob>> {
        self.update(&["--add", "--replace", "--remove", "--stdin"], paths)?;
        self.entries()
    }

    pub(crate) fn entries(&self) -> Result<BTreeMap<String, Blob>> {
        let parse = |entry: &String| {
            let (fields, path) = entry.split_once('\t')?;
            let mut fields = fields.split(' ');
            Some((path.to_owned(), Blob::new(fields.next()?, fields.next()?)?))
        };
        Ok(self.git.list(&["ls-files", "-z", "--stage"])?.iter().filter_map(parse).collect())
    }

    /// Makes a tree of these files, and leaves them in the index.
    pub(crate) fn tree_of<'a>(
        &self,
        files: impl Iterator<Item = (&'a str, &'a Blob)>,
    ) -> Result<String> {
        self.fill(files)?;
        // A partial clone may have yet to fetch a file's contents.
        self.git.run(&["write-tree", "--missing-ok"])
    }
}

fn with_objects(tree: &WorkingTree, written: &Path, read: Option<&Path>) -> Git {
    // The list is separated by colons, which a path may have too.
    let quoted =
        |it: &Path| format!("\"{}\"", from_os(it).replace('\\', r"\\").replace('"', "\\\""));
    let read = read.into_iter().chain([tree.objects.as_path()]).filter(|it| it.is_dir());
    let read = Vec::from_iter(read.map(quoted)).join(":");
    let git = tree.git.clone().with("GIT_OBJECT_DIRECTORY", written);
    git.with("GIT_ALTERNATE_OBJECT_DIRECTORIES", to_os(&read))
}

fn temporary_directory() -> Result<TempDir> {
    let private = std::os::unix::fs::PermissionsExt::from_mode(0o700);
    let made = tempfile::Builder::new().permissions(private).tempdir();
    made.map_err(|cause| Error::failed("make a temporary directory", cause))
}
