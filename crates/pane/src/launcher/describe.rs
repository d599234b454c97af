//! Turns a command into the record of its launch.

use std::path::{Path, PathBuf};

use rekindle_agents::environment::{Environment, Remembered};
use rekindle_agents::{Kind, secret};
use rekindle_model::text::{from_os, to_path};
use rekindle_model::{Launch, Program};
use rustix::fs::Access;

use crate::evidence::AgentHome;

const DEFAULT_PATH: &str = "/usr/local/bin:/usr/bin:/bin";

#[derive(Debug, thiserror::Error)]
pub enum Unlaunchable {
    #[error("there is no directory {0}")]
    Directory(String),
    #[error("there is no program {0:?} on PATH")]
    NotOnPath(String),
    #[error("there is no program {0}")]
    Missing(String),
    #[error("{0} is not an executable file")]
    NotExecutable(String),
}

/// The launch to store, and the command to run now, which keeps its secrets. An empty `argv`
/// means the user's shell.
pub fn describe(
    argv: &[String],
    cwd: &str,
    environment: &Environment,
    restart: bool,
) -> Result<(Launch, Vec<String>), Unlaunchable> {
    let directory = to_path(cwd);
    if !directory.is_absolute() || !directory.is_dir() {
        return Err(Unlaunchable::Directory(cwd.to_owned()));
    }
    let shell = environment.get("SHELL").filter(|shell| !shell.is_empty()).cloned();
    let (program, mut argv) = match Kind::of_session(argv) {
        _ if argv.is_empty() => {
            (Program::Shell, vec![shell.unwrap_or_else(crate::os::login_shell)])
        }
        Some(kind) => (Program::Agent(kind), argv.to_vec()),
        None => (Program::Command { restart }, argv.to_vec()),
    };
    let executable = from_os(find_executable(&argv[0], &directory, environment)?);
    if argv[0].contains('/') {
        argv[0].clone_from(&executable);
    }

    let remembered = match program {
        Program::Agent(kind) => {
            let config = AgentHome::new(kind, environment, cwd).config();
            Remembered::from_launch(
                environment,
                Some(kind),
                &kind.adapter().named_credentials(&argv, environment, &config),
            )
        }
        Program::Shell | Program::Command { .. } => Remembered::from_launch(environment, None, &[]),
    };
    let launch = Launch {
        program,
        argv: secret::redact(&argv),
        executable,
        cwd: cwd.to_owned(),
        environment: remembered,
    };
    Ok((launch, argv))
}

/// The absolute path of `program`. Symlinks stay, so that an upgraded agent is found by its link.
pub(super) fn find_executable(
    program: &str,
    cwd: &Path,
    environment: &Environment,
) -> Result<PathBuf, Unlaunchable> {
    let absolute = |path: PathBuf| cwd.join(path).components().collect::<PathBuf>();
    let is_executable =
        |path: &PathBuf| path.is_file() && rustix::fs::access(path, Access::EXEC_OK).is_ok();
    if !program.contains('/') {
        let search = environment.get("PATH").map_or(DEFAULT_PATH, String::as_str).split(':');
        let mut candidates =
            search.map(|directory| absolute(to_path(directory).join(to_path(program))));
        return candidates
            .find(is_executable)
            .ok_or_else(|| Unlaunchable::NotOnPath(program.to_owned()));
    }
    match absolute(to_path(program)) {
        path if is_executable(&path) => Ok(path),
        path if path.exists() => Err(Unlaunchable::NotExecutable(from_os(path))),
        path => Err(Unlaunchable::Missing(from_os(path))),
    }
}
