//! Reads a shell's foreground job off its processes, so that it can be run again.

use rekindle_agents::environment::Variables;
use rekindle_agents::secret;
use rekindle_model::{Launch, Pane, Program};
use rekindle_os::directory;
use rekindle_os::process::{self, Stat};

use super::inline_variables;
use crate::launcher::describe;
use crate::store::StateDir;

/// `None` for an agent, another shell, or a job whose variables cannot be read, as under `sudo`.
pub(crate) fn describe_job(state: &StateDir, pane: &Pane, shell: &Stat) -> Option<Launch> {
    let mut job = process::family(shell.pid);
    let own = process::command_line(shell.pid);
    // A subshell has its shell's command line, and stands for what it runs.
    job.retain(|it| it.group == shell.foreground && process::command_line(it.pid) != own);
    let is_first = |it: &&Stat| job.iter().all(|other| other.pid != it.parent);
    let pipeline = Vec::from_iter(job.iter().filter(is_first).map(|it| it.pid));
    let first = *pipeline.first().filter(|&&pid| pane.is_shell() && !process::is_ours(pid))?;
    let environment = process::variables_of(first)?;
    let named = environment.path("PWD");
    let cwd = directory::by_name(&process::directory_of(first)?, named);

    let commands =
        Vec::from_iter(pipeline.into_iter().map(|pid| words(process::command_line(pid))));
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
