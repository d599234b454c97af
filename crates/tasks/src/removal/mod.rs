//! What is kept of a removed task, so that the removal can be undone.
//!
//! The worktree and its git directory are moved aside whole, so nothing in them can be overlooked.
//! Only what git can give back, and large build output, is deleted. A ref keeps git from collecting
//! the commits and the staged files.

mod choice;
mod moving;
mod survey;

use std::cmp::Reverse;
use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use rekindle_agents::environment::Environment;
use rekindle_model::Escaped;
use rekindle_model::Task;
use rekindle_protocol::Error;
use rekindle_protocol::methods::KeptTask;
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

pub use self::moving::Planned;
use crate::Result;
use crate::git::Git;

const KEPT_FOR_SECONDS: i64 = 14 * 24 * 60 * 60;
/// All removed tasks together may keep this many bytes.
const ROOM: u64 = 2 << 30;
/// Each task may keep this much, whatever the others take.
const LEAST_ROOM: u64 = 16 << 20;
/// The worktrees' git directories stay in the repository's, on its file system, under this name.
pub(crate) const IN_GIT_DIRECTORY: &str = "rekindle-removed";

const RECORD: &str = "removal.json";
const TRACKED: &str = "tracked.json";
const FILES: &str = "files";

/// The directory that has a subdirectory for each removal.
#[derive(Clone)]
pub struct Removals(pub PathBuf);

#[derive(Clone, Serialize, Deserialize)]
pub struct Removal {
    #[serde(skip)]
    directory: PathBuf,
    pub task: Task,
    /// In seconds since 1970.
    time: i64,
    /// Orders the removals, also within one second.
    number: u64,
    /// The commit that the worktree had checked out.
    head: Option<String>,
    branch_tip: Option<String>,
    /// Where its git directory was, and where that is kept.
    #[serde(default, with = "Escaped")]
    git_directory: Option<(PathBuf, PathBuf)>,
    files: String,
    bytes: u64,
}

impl Removals {
    /// The newest comes first.
    pub fn all(&self) -> Vec<Removal> {
        let entries = fs::read_dir(&self.0).into_iter().flatten().flatten();
        let mut all = Vec::from_iter(entries.filter_map(|it| self.get(it.file_name().to_str()?)));
        all.sort_by_key(|it| Reverse(it.number));
        all
    }

    pub fn get(&self, id: &str) -> Option<Removal> {
        let directory = self.0.join(id);
        let record = serde_json::from_slice(&fs::read(directory.join(RECORD)).ok()?).ok()?;
        Some(Removal { directory, ..record })
    }
}

/// How many bytes a new removal may keep, beside the `earlier` ones.
fn room_beside(earlier: &[Removal]) -> u64 {
    ROOM.saturating_sub(earlier.iter().map(|it| it.bytes).sum()).max(LEAST_ROOM)
}

impl Removal {
    pub fn id(&self) -> String {
        self.directory.file_name().unwrap_or_default().display().to_string()
    }

    /// When it is to be deleted.
    pub fn until(&self) -> i64 {
        self.time + KEPT_FOR_SECONDS
    }

    pub fn view(&self) -> KeptTask {
        KeptTask {
            id: self.id(),
            name: self.task.name().to_owned(),
            repository: self.task.repository.clone(),
            directory: self.directory.join(FILES),
            files: self.files.clone(),
            bytes: self.bytes,
            until: self.until(),
        }
    }

    /// The record goes last, so that what a failure leaves is found again.
    pub fn purge(&self, caller: &Environment) -> Result<()> {
        // The repository may be gone.
        _ = Git::new(&self.task.repository, caller).run_without_hooks(&[
            "update-ref",
            "-d",
            &self.pin(),
        ]);
        let in_git = self.git_directory.as_ref().map(|(_, kept)| kept.clone());
        let deleted = in_git.iter().try_for_each(|place| delete(place));
        in_git.as_deref().and_then(Path::parent).map(fs::remove_dir);
        let own = [self.directory.join(FILES), self.directory.clone()];
        let deleted = deleted.and_then(|()| own.iter().try_for_each(|place| delete(place)));
        deleted
            .map_err(|cause| Error::failed(format!("delete {}", self.directory.display()), cause))
    }

    fn pin(&self) -> String {
        format!("refs/rekindle/removed/{}", self.id())
    }

    fn save(&self, name: &str, value: &impl Serialize) -> io::Result<()> {
        rekindle_protocol::make_private_dir(&self.directory)?;
        let mut file = File::create(self.directory.join(name))?;
        file.write_all(&serde_json::to_vec(value)?).and_then(|()| file.sync_all())?;
        self.directory.ancestors().take(3).try_for_each(rekindle_os::file::sync)
    }
}

/// Deletes a directory if it exists, even with read-only parts such as Go's module cache.
pub(crate) fn delete(directory: &Path) -> io::Result<()> {
    match fs::remove_dir_all(directory) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(()),
        Err(cause) if cause.kind() == io::ErrorKind::PermissionDenied => {
            let within = WalkDir::new(directory).into_iter().flatten();
            within.filter(|it| it.file_type().is_dir()).for_each(|it| make_writable(it.path()));
            fs::remove_dir_all(directory)
        }
        removed => removed,
    }
}

fn make_writable(directory: &Path) {
    _ = fs::set_permissions(directory, Permissions::from_mode(0o700));
}
