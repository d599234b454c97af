//! `agents install` and `uninstall`, for agents that take no hooks at launch.

mod receipt;

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use rekindle_agents::environment::Environment;
use rekindle_agents::{Adapter, HookSetup, InstalledFile};
use rekindle_os::file::{self, Durability};

use self::receipt::Receipt;
use crate::evidence::AgentHome;
use crate::store::{StateDir, ensure_file};

#[derive(Debug, thiserror::Error)]
#[error("cannot change {}: {cause}", .path.display())]
pub struct Unchanged {
    path: PathBuf,
    cause: io::Error,
}

pub struct Installation<'a> {
    adapter: &'a Adapter,
    home: PathBuf,
    environment: Environment,
}

impl<'a> Installation<'a> {
    pub fn new(adapter: &'a Adapter, environment: &Environment, cwd: &Path) -> Self {
        let home = AgentHome::new(adapter, environment, cwd).directory;
        Self { adapter, home, environment: environment.clone() }
    }

    pub fn is_complete(&self) -> bool {
        self.files().all(|(path, file)| {
            fs::read_to_string(path).is_ok_and(|text| file.is_in(&text, self.adapter))
        })
    }

    /// Returns the files that it changed.
    pub fn install(&self, state: &StateDir) -> Result<Vec<PathBuf>, Unchanged> {
        let setup =
            HookSetup { program: &state.program(), directory: Path::new(""), exists: Path::exists };
        self.edit(|path, file, text| {
            let after = (file.add)(text, self.adapter, &setup).map_err(io::Error::other)?;
            let before = match text {
                Some(text) => self.without_ours(state, path, file, text)?,
                None => None,
            };
            let receipt = serde_json::json!(Receipt::new(before.as_deref(), &after));
            ensure_file(&receipt_file(state, path), &receipt.to_string())?;
            Ok(Some(after))
        })
    }

    pub fn uninstall(&self, state: &StateDir) -> Result<Vec<PathBuf>, Unchanged> {
        let changed = self.edit(|path, file, text| {
            text.map_or(Ok(None), |it| self.without_ours(state, path, file, it))
        })?;
        for (path, _) in self.files() {
            _ = fs::remove_file(receipt_file(state, &path));
            // Only an empty directory can be removed.
            let is_inside = |it: &&Path| it.starts_with(&self.home) && *it != self.home;
            let above = path.ancestors().skip(1).take_while(is_inside);
            above.for_each(|directory| _ = fs::remove_dir(directory));
        }
        Ok(changed)
    }

    fn edit(
        &self,
        change: impl Fn(&Path, &InstalledFile, Option<&str>) -> io::Result<Option<String>>,
    ) -> Result<Vec<PathBuf>, Unchanged> {
        let mut changed = Vec::new();
        for (path, file) in self.files() {
            let unchanged = |cause| Unchanged { path: path.clone(), cause };
            let before = match fs::read_to_string(&path) {
                Err(cause) if cause.kind() == io::ErrorKind::NotFound => None,
                read => Some(read.map_err(unchanged)?),
            };
            let after = change(&path, &file, before.as_deref()).map_err(unchanged)?;
            if after != before {
                write(&path, after).map_err(unchanged)?;
                changed.push(path);
            }
        }
        Ok(changed)
    }

    fn files(&self) -> impl Iterator<Item = (PathBuf, InstalledFile)> {
        let files = self.adapter.installed_files().into_iter();
        files.map(|file| (file.place(&self.home, &self.environment), file))
    }

    fn without_ours(
        &self,
        state: &StateDir,
        path: &Path,
        file: &InstalledFile,
        text: &str,
    ) -> io::Result<Option<String>> {
        let stored = fs::read(receipt_file(state, path)).unwrap_or_default();
        match serde_json::from_slice::<Receipt>(&stored) {
            Ok(receipt) if receipt.is_for(text) => Ok(receipt.undo(text)),
            _ => (file.remove)(text, self.adapter).map_err(io::Error::other),
        }
    }
}

fn receipt_file(state: &StateDir, path: &Path) -> PathBuf {
    let key = crc32fast::hash(path.as_os_str().as_encoded_bytes());
    state.hook_files().join(format!("installed/{key:08x}.json"))
}

/// A link into the user's dotfiles stays a link, and the file keeps its mode.
fn write(path: &Path, contents: Option<String>) -> io::Result<()> {
    let Some(contents) = contents else { return fs::remove_file(path) };
    let path = path.canonicalize().unwrap_or(path.to_owned());
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    file::replace_as_only_writer(&path, Durability::Synced, |draft| {
        let old = path.metadata();
        let mode = old.as_ref().map_or(0o666, MetadataExt::mode);
        let mut file = File::options().write(true).create_new(true).mode(mode).open(draft)?;
        file.write_all(contents.as_bytes())?;
        old.map_or(Ok(()), |old| file.set_permissions(old.permissions()))
    })
}
