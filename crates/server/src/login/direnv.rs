//! The variables that direnv sets for a directory. Only a shell's prompt would load them.

use std::collections::BTreeMap;
use std::process::Stdio;

use rekindle_agents::environment::Environment;
use rekindle_agents::escaped::to_path;
use rekindle_model::Launch;
use rekindle_os as os;
use rekindle_pane::launcher;
use tokio::time::timeout;

use super::LONGEST_LOGIN;

/// Adds those of them that the launch had. direnv itself refuses a file that is not allowed.
pub(crate) async fn with_direnv(mut login: Environment, launch: &Launch) -> Environment {
    let remembered = &launch.environment;
    if remembered.direnv.is_some() || !remembered.is_whole_in(&login) {
        let exported = export(&login, launch).await.unwrap_or_default();
        remembered.add_from_direnv(&mut login, exported);
    }
    login
}

async fn export(login: &Environment, launch: &Launch) -> Option<Environment> {
    let directory = launch.environment.direnv.as_ref().map_or(launch.cwd.clone(), to_path);
    let mut environment = login.clone();
    environment.extend(launch.environment.variables().clone());
    // With these, it would take the directory for loaded, and print nothing.
    environment.retain(|name, _| {
        !matches!(name.as_str(), "DIRENV_DIFF" | "DIRENV_DIR" | "DIRENV_FILE" | "DIRENV_WATCHES")
    });
    let program = launcher::find_executable("direnv", &directory, &environment).ok()?;
    let mut command = std::process::Command::new(program);
    os::set_environment(&mut command, &environment);
    os::detach(&mut command).args(["export", "json"]).current_dir(&directory).env("PWD", directory);
    command.stdin(Stdio::null());
    let output = tokio::process::Command::from(command).kill_on_drop(true).output();
    let json = timeout(LONGEST_LOGIN, output).await.ok()?.ok()?.stdout;
    // A variable that it would unset has no value.
    let changes: BTreeMap<String, Option<String>> = serde_json::from_slice(&json).ok()?;
    Some(changes.into_iter().filter_map(|(name, value)| Some((name, value?))).collect())
}
