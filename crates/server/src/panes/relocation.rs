//! Checks where the user says that a pane's executable or directory is now.

use std::path::{Path, PathBuf};

use rekindle_agents::base_name;
use rekindle_agents::escaped::from_os;
use rekindle_model::text::one_line;
use rekindle_model::{Hint, Pane, Record, Relocation};
use rekindle_os::directory;
use rekindle_pane::launcher::{self, moved};
use rekindle_protocol::methods::Resume;
use rekindle_protocol::{Code, Error, Remedy};

use crate::Answer;
use crate::server::Shared;

/// The records that tell the pane of it. There are none if nothing has moved.
pub(super) async fn records(server: &Shared, pane: &Pane, params: &Resume) -> Answer<Vec<Record>> {
    if params.program.is_none() && params.directory.is_none() {
        return Ok(Vec::new());
    }
    let (launch, mut relocation, mut records) =
        (pane.agent_launch(), Relocation::default(), Vec::new());
    if let Some(cwd) = &params.directory {
        let cwd = checked_directory(pane, cwd)?;
        relocation.renamed.extend(moved::renaming(&launch.cwd, &cwd));
        (relocation.cwd_stamp, relocation.cwd) = (directory::stamp(&cwd), Some(cwd));
    }
    if let Some(program) = &params.program {
        let given = Some(params.env.clone()).filter(|it| !it.is_empty());
        let environment = server.environment_or_login(given).await;
        let cwd = relocation.cwd.as_ref().unwrap_or(&launch.cwd);
        let executable = launcher::find_executable(program, cwd, &environment);
        let executable = executable.map(|file| without_detours(&file).unwrap_or(file));
        let executable =
            executable.map_err(|cause| refused(cause, "give the program's full path"))?;
        records.extend(introduction(server, pane, &from_os(&executable))?);
        relocation.renamed.extend(moved::renaming(&launch.executable, &executable));
        relocation.executable = Some(executable);
    }
    records.push(Record::Relocated(relocation));
    Ok(records)
}

/// The file itself may be a link, and stays one.
fn without_detours(file: &Path) -> Option<PathBuf> {
    Some(directory::absolute(file.parent()?).ok()?.join(file.file_name()?))
}

fn checked_directory(pane: &Pane, cwd: &Path) -> Answer<PathBuf> {
    if let Some(task) = &pane.task {
        let hint = Remedy::reset_task(&task.name);
        return Err(refused("a task runs only in its own worktree", hint));
    }
    let path = Some(cwd).filter(|it| it.is_absolute() && it.is_dir());
    path.and_then(|path| directory::absolute(path).ok()).ok_or_else(|| {
        refused(
            format!("there is no directory {}", one_line(&cwd.to_string_lossy())),
            "give the full path of one that exists",
        )
    })
}

/// Only the same agent can open the pane's conversation, though its program may have another name.
fn introduction(server: &Shared, pane: &Pane, executable: &str) -> Answer<Option<Record>> {
    let Some(known) = pane.shown_agent().map(|agent| &agent.profile) else { return Ok(None) };
    if pane.agent_launch().is_unknown() {
        return Err(refused(
            format!("it is not known how {known} was started"),
            "resume it without a program, from a shell that has it on PATH",
        ));
    }
    let agent = server.agents().of_binary(executable).filter(|agent| agent.id == known.id);
    let agent = agent.ok_or_else(|| {
        let message = format!("the program {} is not {known}", one_line(base_name(executable)));
        refused(
            message,
            format!(
                "give a file or a link named {}, or list that name in a manifest",
                known.binary
            ),
        )
    })?;
    Ok(Some(Record::Introduced { agent: agent.profile() }))
}

fn refused(message: impl ToString, hint: impl Into<Hint>) -> Error {
    Error::new(Code::LaunchFailed, message.to_string(), hint)
}
