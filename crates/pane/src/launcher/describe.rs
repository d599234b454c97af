//! Turns a command into the record of its launch.

use std::path::{Path, PathBuf};

use rekindle_agents::environment::{Environment, Remembered, SHIMS};
use rekindle_agents::escaped::{from_os, to_path};
use rekindle_agents::secret::Unredacted;
use rekindle_agents::{Adapter, Catalog, secret};
use rekindle_model::{Launch, Program};
use rekindle_os::directory;
use rustix::fs::Access;

use crate::evidence::AgentHome;
use crate::identify::agent_at;
use crate::shell;

const DEFAULT_PATH: &str = "/usr/local/bin:/usr/bin:/bin";

#[derive(Debug, thiserror::Error)]
pub enum Unlaunchable {
    #[error("there is no directory {0}")]
    Directory(PathBuf),
    #[error("there is no program {0:?} on PATH")]
    NotOnPath(String),
    #[error("there is no program {0}")]
    Missing(PathBuf),
    #[error("{0} is not an executable file")]
    NotExecutable(PathBuf),
}

pub struct Described {
    pub launch: Launch,
    /// The command to run now.
    pub argv: Unredacted,
    pub agent: Option<Adapter>,
}

/// An empty `argv` means the user's shell.
pub fn describe(
    argv: &[String],
    cwd: &Path,
    environment: &Environment,
    agents: &Catalog,
) -> Result<Described, Unlaunchable> {
    if !cwd.is_absolute() || !cwd.is_dir() {
        return Err(Unlaunchable::Directory(cwd.to_owned()));
    }
    let is_shell = argv.is_empty() || shell::is_interactive(argv);
    let chosen = environment.get("SHELL").filter(|shell| !shell.is_empty()).cloned();
    let mut argv = if argv.is_empty() {
        vec![chosen.unwrap_or_else(rekindle_os::login_shell)]
    } else {
        argv.to_vec()
    };
    let executable = find_executable(&argv[0], cwd, environment)?;
    if argv[0].contains('/') {
        argv[0] = from_os(&executable);
    }
    let known = agent_at(&executable, agents);
    let agent = known.clone().filter(|agent| agent.read(&argv).is_session());
    let launch = match &agent {
        Some(agent) => describe_agent(agent, &argv, executable, cwd.to_owned(), environment),
        None => Launch {
            program: if is_shell { Program::Shell } else { Program::Command },
            argv: secret::redact(&argv, known.as_ref()),
            executable,
            cwd: cwd.to_owned(),
            cwd_stamp: directory::stamp(cwd),
            environment: Remembered::from_launch(environment, None, &[]),
        },
    };
    Ok(Described { launch, argv: argv.into(), agent })
}

pub(crate) fn describe_agent(
    agent: &Adapter,
    argv: &[String],
    executable: PathBuf,
    cwd: PathBuf,
    environment: &Environment,
) -> Launch {
    let home = AgentHome::new(agent, environment, &cwd);
    let credentials = agent.named_credentials(argv, environment, |name| home.read(name));
    let environment = Remembered::from_launch(environment, Some(agent), &credentials);
    Launch {
        program: Program::Agent,
        argv: secret::redact(argv, Some(agent)),
        executable,
        cwd_stamp: directory::stamp(&cwd),
        cwd,
        environment,
    }
}

/// The absolute path of `program`. Symlinks stay, so that an upgraded agent is found by its link.
pub fn find_executable(
    program: &str,
    cwd: &Path,
    environment: &Environment,
) -> Result<PathBuf, Unlaunchable> {
    executables(program, cwd, environment).next().ok_or_else(|| {
        match absolute(cwd, to_path(program)) {
            _ if !program.contains('/') => Unlaunchable::NotOnPath(program.to_owned()),
            path if path.exists() => Unlaunchable::NotExecutable(path),
            path => Unlaunchable::Missing(path),
        }
    })
}

/// The files that `program` may mean, best first. A shim of ours stands for its name, and is none.
pub(super) fn executables(
    program: &str,
    cwd: &Path,
    environment: &Environment,
) -> impl Iterator<Item = PathBuf> {
    let is_shim = |path: &Path| path.parent().is_some_and(|directory| directory.ends_with(SHIMS));
    let mut program = to_path(program);
    if is_shim(&program) {
        program = program.file_name().unwrap_or_default().into();
    }
    let is_name = !program.as_os_str().as_encoded_bytes().contains(&b'/');
    let search =
        if is_name { environment.get("PATH").map_or(DEFAULT_PATH, String::as_str) } else { "" };
    let files =
        search.split(':').map(move |directory| absolute(cwd, to_path(directory).join(&program)));
    files.filter(move |it| {
        !is_shim(it) && it.is_file() && rustix::fs::access(it, Access::EXEC_OK).is_ok()
    })
}

fn absolute(cwd: &Path, path: PathBuf) -> PathBuf {
    cwd.join(path).components().collect()
}
