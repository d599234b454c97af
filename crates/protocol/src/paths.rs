//! Where an instance keeps its files.

use std::ffi::OsString;
use std::fs::{DirBuilder, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rekindle_model::PaneId;
use rustix::fs::Access;

use crate::{Code, Error, HOME_VARIABLE};

pub const AGENTS_VARIABLE: &str = "REKINDLE_AGENTS_DIR";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Paths {
    /// `REKINDLE_HOME`, made absolute.
    home: Option<PathBuf>,
    config: PathBuf,
    /// `REKINDLE_AGENTS_DIR`, made absolute.
    agents: Option<PathBuf>,
    pub state: PathBuf,
    pub run: PathBuf,
}

impl Paths {
    pub fn from_env() -> Result<Self, Error> {
        Self::from_variables(|name| std::env::var_os(name))
    }

    pub fn from_variables(variable: impl Fn(&str) -> Option<OsString>) -> Result<Self, Error> {
        let mut paths = Self::resolve(&variable).ok_or_else(|| {
            Error::new(
                Code::Failed,
                "cannot tell where to keep Rekindle's files",
                "set HOME or REKINDLE_HOME",
            )
        })?;
        let chosen = variable(AGENTS_VARIABLE).filter(|path| !path.is_empty());
        paths.agents = chosen.and_then(|path| std::path::absolute(path).ok());
        // Cron and sudo set no runtime directory, but must find the server that a login started.
        if paths.home.is_none()
            && let Ok(in_use) = paths.run_link().canonicalize()
        {
            paths.run = in_use;
        }
        Ok(paths)
    }

    /// A separate instance. `home` is absolute.
    pub fn under(home: PathBuf) -> Self {
        let [config, state, run] = ["config", "state", "run"].map(|name| home.join(name));
        Self { home: Some(home), config, agents: None, state, run }
    }

    fn resolve(variable: impl Fn(&str) -> Option<OsString>) -> Option<Self> {
        if let Some(home) = variable(HOME_VARIABLE).filter(|home| !home.is_empty()) {
            return Some(Self::under(std::path::absolute(home).ok()?));
        }
        let directory = |name| variable(name).map(PathBuf::from).filter(|path| path.is_absolute());
        let usual = || Some(directory("HOME")?.join(".local/state"));
        let state = directory("XDG_STATE_HOME").or_else(usual)?.join("rekindle");
        let runtime = directory("XDG_RUNTIME_DIR")
            .filter(|path| path.metadata().is_ok_and(|it| is_ours(&it)));
        let run = runtime.map_or_else(|| state.join("run"), |runtime| runtime.join("rekindle"));
        Some(Self {
            home: None,
            agents: None,
            config: config_home(&variable)?.join("rekindle"),
            state,
            run,
        })
    }

    /// Makes the state and runtime directories, private to their user.
    pub fn create(&self) -> Result<(), Error> {
        for directory in [&self.state, &self.run] {
            make_private_dir(directory)
                .map_err(|cause| Error::failed(format!("use {}", directory.display()), cause))?;
        }
        let link = self.run_link();
        if self.home.is_none() && !link.exists() {
            // The link only helps callers with another environment, so a failure is ignored.
            _ = std::fs::remove_file(&link);
            _ = std::os::unix::fs::symlink(&self.run, link);
        }
        Ok(())
    }

    /// Why nothing can be saved now, if that is so.
    pub fn obstacle(&self) -> Option<String> {
        let disk = rustix::fs::statvfs(&self.state).ok()?;
        let free = if rustix::process::geteuid().is_root() { disk.f_bfree } else { disk.f_bavail };
        let is_full = (disk.f_blocks > 0 && free == 0) || (disk.f_files > 0 && disk.f_favail == 0);
        let (fault, cure) = match rustix::fs::access(&self.state, Access::WRITE_OK) {
            Err(_) => ("the state directory is read-only", "make it writable"),
            Ok(()) if is_full => ("the disk is full", "free some space"),
            Ok(()) => return None,
        };
        let state = self.state.display();
        Some(format!(
            "{fault}, so states and notifications may be lost; agents keep running; {cure} ({state})"
        ))
    }

    /// The variable that leads a child process to this instance from any directory.
    pub fn variable(&self) -> Option<(&'static str, &Path)> {
        Some((HOME_VARIABLE, self.home.as_deref()?))
    }

    pub fn config_file(&self) -> PathBuf {
        self.config.join("config.toml")
    }

    pub fn manifests(&self) -> PathBuf {
        self.agents.clone().unwrap_or(self.config.join("agents"))
    }

    pub fn server_socket(&self) -> PathBuf {
        self.run.join("server.sock")
    }

    pub fn keeper_socket(&self, pane: PaneId) -> PathBuf {
        self.run.join(format!("{pane}.sock"))
    }

    /// Locked by the running server, and names its process.
    pub fn server_lock(&self) -> PathBuf {
        self.state.join("server.lock")
    }

    pub fn server_log(&self) -> PathBuf {
        self.state.join("server.log")
    }

    /// Exists from `server stop` until the next deliberate start.
    pub fn stop_marker(&self) -> PathBuf {
        self.state.join("stopped")
    }

    fn run_link(&self) -> PathBuf {
        self.state.join("sockets")
    }
}

/// Where the user's programs keep their settings.
pub fn config_home(variable: impl Fn(&str) -> Option<OsString>) -> Option<PathBuf> {
    let directory = |name| variable(name).map(PathBuf::from).filter(|path| path.is_absolute());
    directory("XDG_CONFIG_HOME").or_else(|| Some(directory("HOME")?.join(".config")))
}

fn is_ours(metadata: &std::fs::Metadata) -> bool {
    metadata.uid() == rustix::process::geteuid().as_raw()
}

/// Makes a directory that only its user can enter, or closes an existing one to others.
pub fn make_private_dir(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)?;
    let metadata = path.metadata()?;
    if !is_ours(&metadata) {
        return Err(io::Error::other("it belongs to another user"));
    }
    if metadata.mode() & 0o077 != 0 {
        std::fs::set_permissions(path, Permissions::from_mode(0o700))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resolve(variables: &[(&str, &str)]) -> Paths {
        Paths::resolve(|name| {
            variables.iter().find(|(key, _)| *key == name).map(|(_, value)| value.into())
        })
        .unwrap()
    }

    #[test]
    fn follows_xdg_and_ignores_what_is_relative_or_missing() {
        let runtime = tempfile::tempdir().unwrap();
        let paths = resolve(&[
            ("HOME", "/h"),
            ("XDG_CONFIG_HOME", "/c"),
            ("XDG_RUNTIME_DIR", runtime.path().to_str().unwrap()),
        ]);
        assert_eq!(paths.config_file(), Path::new("/c/rekindle/config.toml"));
        assert_eq!(paths.run, runtime.path().join("rekindle"));

        let paths =
            resolve(&[("HOME", "/h"), ("XDG_STATE_HOME", "here"), ("XDG_RUNTIME_DIR", "/nowhere")]);
        assert_eq!(paths.run, Path::new("/h/.local/state/rekindle/run"));
    }

    #[test]
    fn rekindle_home_holds_everything() {
        let paths = resolve(&[("HOME", "/h"), ("REKINDLE_HOME", "/r")]);
        assert_eq!(
            [paths.config, paths.state, paths.run],
            ["/r/config", "/r/state", "/r/run"].map(PathBuf::from)
        );
    }
}
