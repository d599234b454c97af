//! Starts a server: through its unit, or as a child that outlives us.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use rekindle_agents::{environment, secret};
use rekindle_os as os;
use rekindle_pane::store::StateDir;
use rekindle_protocol::{AGENTS_VARIABLE, Code, Error, socket};

use super::{Occasion, Session, caller};
use crate::unit::Unit;

/// A larger log is set aside when a server starts.
const LARGEST_LOG: u64 = 1 << 20;

impl Session {
    /// While this is held, no other client starts a server.
    pub(crate) fn lock_starting(&self) -> Result<File, Error> {
        // Agents take the commands of their hooks as JSON or TOML.
        if self.paths.state.to_str().is_none() {
            let message = format!("the path {} is not UTF-8", self.paths.state.display());
            return Err(Error::new(Code::Failed, message, "set REKINDLE_HOME to one that is"));
        }
        self.paths.create()?;
        let lock = File::create(self.paths.state.join("start.lock"))
            .and_then(|file| file.lock().map(|()| file));
        lock.map_err(|cause| Error::failed("lock the state directory", cause))
    }

    pub(crate) fn spawn_server(&self, occasion: Occasion) -> Result<(), Error> {
        let failed = |cause| Error::failed("start the server", cause);
        let program = os::program::installed_path().map_err(failed)?;
        let log = self.paths.server_log();
        if log.metadata().is_ok_and(|log| log.len() > LARGEST_LOG) {
            _ = fs::rename(&log, log.with_extension("log.old"));
        }
        if self.start_unit(&program) {
            return Ok(());
        }
        let verdict = self.run_server(&program, occasion).map_err(failed)?;
        match serde_json::from_str(&verdict) {
            Ok(error) => Err(error),
            Err(_) if verdict == "\n" => Ok(()),
            Err(_) => Err(Error::failed("start the server", "it ended at once")),
        }
    }

    /// Returns whether the unit has started the server. That is preferred, since the panes of a
    /// server in this login session might be ended with the session.
    fn start_unit(&self, program: &Path) -> bool {
        let Some(unit) = Unit::installed(&self.paths).filter(|unit| unit.runs(program)) else {
            return false;
        };
        let mut state = unit.service.restart();
        while state.is_ok() && !socket::retry_pauses().any(|pause| self.answers_after(pause)) {
            state = unit.service.require_running();
        }
        let warn = |cause| {
            self.out.warn_people(&[format!(
                "the unit did not start the server ({cause}), so it runs in this session"
            )])
        };
        state.map_err(warn).is_ok()
    }

    fn answers_after(&self, pause: Duration) -> bool {
        std::thread::sleep(pause);
        self.dial().is_ok()
    }

    fn run_server(&self, program: &Path, occasion: Occasion) -> io::Result<String> {
        let log = self.paths.server_log();
        let mut command = Command::new(program);
        let mut variables = caller::environment().clone();
        environment::scrub(&mut variables, &StateDir(self.paths.state.clone()).agents());
        variables.retain(|name, value| {
            occasion == Occasion::Asked || !secret::is_secret_variable(name, value)
        });
        os::set_environment(&mut command, &variables);
        os::detach(&mut command).arg("serve").envs(self.paths.variable()).current_dir("/");
        if variables.contains_key(AGENTS_VARIABLE) {
            command.env(AGENTS_VARIABLE, self.paths.manifests());
        }
        command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(File::options().append(true).create(true).open(log)?);
        let mut verdict = String::new();
        BufReader::new(command.spawn()?.stdout.ok_or(io::ErrorKind::BrokenPipe)?)
            .read_line(&mut verdict)?;
        Ok(verdict)
    }
}
