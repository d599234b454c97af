//! The user unit that starts the server at boot.
//!
//! Keepers stay in the unit's cgroup, so systemd is told to end only the server.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fs, io};

use rekindle_protocol::{AGENTS_VARIABLE, Code, Error, Paths, config_home};
use serde::{Deserialize, Serialize};

/// They say where an instance's files are.
const PLACES: [&str; 4] = ["REKINDLE_HOME", AGENTS_VARIABLE, "XDG_CONFIG_HOME", "XDG_STATE_HOME"];

/// An instance's unit. It is noted in the state directory while it is installed.
#[derive(Serialize, Deserialize)]
pub(crate) struct Unit {
    pub(crate) file: PathBuf,
    program: PathBuf,
}

impl Unit {
    pub(crate) fn new(paths: &Paths, program: PathBuf) -> Result<Self, Error> {
        let config = config_home(|name| std::env::var_os(name))
            .ok_or_else(|| Error::new(Code::Failed, "cannot tell where units go", "set HOME"))?;
        let name = match paths.variable() {
            Some((_, home)) => format!(
                "rekindle-{:08x}.service",
                crc32fast::hash(home.as_os_str().as_encoded_bytes())
            ),
            None => "rekindle.service".to_owned(),
        };
        Ok(Self { file: config.join("systemd/user").join(name), program })
    }

    pub(crate) fn installed(paths: &Paths) -> Option<Self> {
        let unit: Self = serde_json::from_slice(&fs::read(note(paths)).ok()?).ok()?;
        unit.file.exists().then_some(unit)
    }

    pub(crate) fn runs(&self, program: &Path) -> bool {
        self.program.canonicalize().is_ok_and(|own| own == program)
    }

    /// Writes it and enables it, which needs no systemd to be running.
    pub(crate) fn install(&self, paths: &Paths) -> Result<(), Error> {
        let (text, link) = (self.text(paths)?, self.link());
        let write = || {
            link.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::write(&self.file, text)?;
            _ = fs::remove_file(&link);
            std::os::unix::fs::symlink(&self.file, &link)?;
            fs::write(note(paths), serde_json::to_vec(self)?)
        };
        write().map_err(|cause: io::Error| {
            Error::failed(format!("write {}", self.file.display()), cause)
        })
    }

    pub(crate) fn remove(&self, paths: &Paths) -> Result<(), Error> {
        _ = fs::remove_file(self.link());
        fs::remove_file(&self.file)
            .and_then(|()| fs::remove_file(note(paths)))
            .map_err(|cause| Error::failed(format!("remove {}", self.file.display()), cause))
    }

    pub(crate) fn order(&self, verb: &str) -> Result<(), String> {
        run("systemctl", &["--user", verb, &self.name()])
    }

    fn name(&self) -> String {
        self.file.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    fn link(&self) -> PathBuf {
        self.file.with_file_name("default.target.wants").join(self.name())
    }

    fn text(&self, paths: &Paths) -> Result<String, Error> {
        let (program, log) = (escaped(&self.program)?, escaped(&paths.server_log())?);
        let mut environment = String::new();
        for name in PLACES {
            if let Some(value) = std::env::var_os(name).and_then(|it| std::path::absolute(it).ok())
            {
                environment += &format!("Environment=\"{name}={}\"\n", escaped(&value)?);
            }
        }
        Ok(format!(
            include_str!("rekindle.service"),
            program = program,
            log = log,
            environment = environment
        ))
    }
}

pub(crate) fn reload() -> Result<(), String> {
    run("systemctl", &["--user", "daemon-reload"])
}

/// Without it, a user's units run only from their first login to their last logout.
pub(crate) fn linger() -> Result<(), String> {
    run("loginctl", &["--no-ask-password", "enable-linger"])
}

fn run(program: &str, words: &[&str]) -> Result<(), String> {
    match Command::new(program).args(words).stdin(Stdio::null()).output() {
        Ok(output) if output.status.success() => Ok(()),
        Ok(output) => {
            Err(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).trim().to_owned())
        }
        Err(cause) => Err(format!("cannot run {program}: {cause}")),
    }
}

fn note(paths: &Paths) -> PathBuf {
    paths.state.join("service.json")
}

fn escaped(path: &Path) -> Result<String, Error> {
    let is_odd = |it: char| it.is_control() || "\"'\\$".contains(it);
    let plain = path.to_str().filter(|it| !it.contains(is_odd));
    plain.map(|it| it.replace('%', "%%")).ok_or_else(|| {
        let message = format!("a unit cannot name {}", path.display());
        Error::new(Code::Failed, message, "use a path of UTF-8 with no quote, backslash or $")
    })
}
