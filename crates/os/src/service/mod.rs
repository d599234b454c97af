//! Has the system's service manager run the server, which here is a user unit of systemd.
//!
//! Keepers stay in the unit's cgroup, so systemd is told to end only the server.

mod autostart;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fs, io};

pub use self::autostart::{Autostart, BOOT_ADVICE, autostart};

/// Where the units are, under the user's directory of settings.
const USER_UNITS: &str = "systemd/user";

/// How the server is to be run, as the text of a unit.
pub struct Definition(String);

#[derive(Debug, thiserror::Error)]
#[error("a unit cannot name {}", .0.display())]
pub struct UnusablePath(PathBuf);

impl UnusablePath {
    pub const HINT: &str = "use a path of UTF-8 with no quote, backslash or $";
}

/// A step of the set-up that failed. The service is installed all the same.
#[derive(Debug, thiserror::Error)]
pub enum Warning {
    #[error(
        "systemd was not reached ({0}), so the unit starts with your next login; with no \
         systemd, put `@reboot rekindle server start` in your crontab, with the full path"
    )]
    NoManager(io::Error),
    #[error(
        "lingering is not on ({0}), so agents would end at logout and return only at login; \
         run `sudo loginctl enable-linger $USER`"
    )]
    EndsAtLogout(io::Error),
}

impl Definition {
    /// The value of each of the `variables` is a path.
    pub fn new<'a>(
        program: &Path,
        log: &Path,
        variables: impl IntoIterator<Item = (&'a str, PathBuf)>,
    ) -> Result<Self, UnusablePath> {
        let (program, log, mut environment) = (escaped(program)?, escaped(log)?, String::new());
        for (name, value) in variables {
            environment += &format!("Environment=\"{name}={}\"\n", escaped(&value)?);
        }
        Ok(Self(format!(
            include_str!("rekindle.service"),
            program = program,
            log = log,
            environment = environment
        )))
    }
}

/// A service is known by the file that defines it.
#[derive(serde::Serialize, serde::Deserialize)]
pub struct Service {
    pub file: PathBuf,
}

impl Service {
    /// `config` is the user's directory of settings.
    pub fn named(name: &str, config: &Path) -> Self {
        Self { file: config.join(USER_UNITS).join(format!("{name}.service")) }
    }

    /// Writes the file and enables the service. The manager need not be running.
    pub fn install(&self, definition: &Definition) -> io::Result<()> {
        let link = self.link();
        link.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(&self.file, &definition.0)?;
        _ = fs::remove_file(&link);
        std::os::unix::fs::symlink(&self.file, &link)
    }

    pub fn remove(&self) -> io::Result<()> {
        _ = fs::remove_file(self.link());
        fs::remove_file(&self.file)
    }

    pub fn restart(&self) -> io::Result<()> {
        self.control("restart")
    }

    pub fn stop(&self) -> io::Result<()> {
        self.control("stop")
    }

    /// Fails with the service's state unless it is running.
    pub fn require_running(&self) -> io::Result<()> {
        self.control("is-active")
    }

    fn control(&self, verb: &str) -> io::Result<()> {
        run("systemctl", &["--user", verb, &self.name()])
    }

    fn name(&self) -> String {
        self.file.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// A unit is enabled while this link to it exists.
    fn link(&self) -> PathBuf {
        self.file.with_file_name("default.target.wants").join(self.name())
    }
}

/// Tells the manager that a service was installed or removed.
pub fn reload() -> Result<(), Warning> {
    run("systemctl", &["--user", "daemon-reload"]).map_err(Warning::NoManager)
}

/// Without this, a user's services run only from their first login to their last logout.
pub fn run_without_login() -> Result<(), Warning> {
    run("loginctl", &["--no-ask-password", "enable-linger"]).map_err(Warning::EndsAtLogout)
}

/// The error holds whatever the program printed.
fn run(program: &str, words: &[&str]) -> io::Result<()> {
    let output = Command::new(program).args(words).stdin(Stdio::null()).output();
    let output =
        output.map_err(|cause| io::Error::other(format!("cannot run {program}: {cause}")))?;
    if output.status.success() {
        return Ok(());
    }
    Err(io::Error::other(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).trim()))
}

fn escaped(path: &Path) -> Result<String, UnusablePath> {
    let is_special = |it: char| it.is_control() || "\"'\\$".contains(it);
    let plain = path.to_str().filter(|it| !it.contains(is_special));
    plain.map(|it| it.replace('%', "%%")).ok_or_else(|| UnusablePath(path.to_owned()))
}
