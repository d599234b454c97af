//! Reads a shell's foreground job off its processes, so that it can be run again.

use std::path::Path;

use rekindle_agents::environment::Variables;
use rekindle_agents::secret;
use rekindle_model::{Launch, Pane, Program};
use rekindle_os::directory;
use rekindle_os::process::{self, Stat};

use super::inline_variables;
use crate::launcher::describe;
use crate::store::StateDir;

/// One command of a pipeline.
pub(crate) struct JobCommand {
    pid: i32,
    parent: i32,
    argv: Vec<String>,
}

/// The commands that have started so far. A shell forks them one by one, and on a busy machine
/// each may take a while to become its program.
pub(crate) fn job_commands(shell: &Stat) -> Vec<JobCommand> {
    let own = process::command_line(shell.pid);
    let members = process::family(shell.pid).into_iter().filter(|it| it.group == shell.foreground);
    let command =
        |Stat { pid, parent, .. }| JobCommand { pid, parent, argv: process::command_line(pid) };
    // A subshell has its shell's command line, and stands for what it runs.
    let mut job = Vec::from_iter(members.map(command).filter(|it| it.argv != own));
    let pids = Vec::from_iter(job.iter().map(|it| it.pid));
    job.retain(|it| !pids.contains(&it.parent) && has_started(&it.argv));
    job
}

/// `env` is about to become another program, and until then its arguments may hold secrets.
fn has_started(argv: &[String]) -> bool {
    argv.first().is_some_and(|program| !Path::new(program).ends_with("env"))
}

/// `None` for an agent, another shell, or a job whose variables cannot be read, as under `sudo`.
pub(crate) fn describe_job(
    state: &StateDir,
    pane: &Pane,
    pipeline: Vec<JobCommand>,
) -> Option<Launch> {
    let first = pipeline.first().filter(|it| pane.is_shell() && !process::is_ours(it.pid))?.pid;
    let environment = process::variables_of(first)?;
    let named = environment.path("PWD");
    let cwd = directory::by_name(&process::directory_of(first)?, named);

    let commands = Vec::from_iter(pipeline.into_iter().map(|it| words(it.argv)));
    let argv = match <[_; 1]>::try_from(commands) {
        Ok([argv]) => argv,
        Err(commands) => {
            let quoted =
                commands.iter().map(|it| shlex::try_join(it.iter().map(String::as_str)).ok());
            vec!["sh".to_owned(), "-c".to_owned(), quoted.collect::<Option<Vec<_>>>()?.join(" | ")]
        }
    };
    let mut launch = describe(&argv, &cwd, &environment, &state.agents()).ok()?.launch;
    let inline = inline_variables(&state.pane(pane.id), pane, &environment);
    launch.environment.keep_inline(inline, &environment, |_, value| secret::is_harmless(value));
    (launch.program == Program::Command).then_some(launch)
}

/// npm and its like put their whole command in their name, and blank out the rest.
fn words(argv: Vec<String>) -> Vec<String> {
    match argv.split_first() {
        Some((title, rest)) if rest.iter().all(String::is_empty) && !title.starts_with('/') => {
            title.split(' ').map(str::to_owned).collect()
        }
        _ => argv,
    }
}
