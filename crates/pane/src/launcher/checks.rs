//! What must be true before anything is started again.

use std::io;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use rekindle_agents::Kind;
use rekindle_agents::environment::Environment;
use rekindle_model::plan::{self, Plan, Wish};
use rekindle_model::text::to_path;
use rekindle_model::{Hold, Pane, Program};

use super::describe::find_executable;
use crate::evidence::AgentHome;
use crate::os::process;
use crate::store::{Claim, StateDir};

/// An agent's last process may outlast the one that we watched by a moment.
const LAST_BREATH: Duration = Duration::from_secs(2);

/// The plan for `wish`, if its transcript, directory and executable exist.
pub fn prepare(pane: &Pane, wish: &Wish, environment: &Environment) -> Result<Plan, Hold> {
    let has_transcript =
        |kind, conversation: &_| AgentHome::of(kind, &pane.launch).has_transcript(conversation);
    let plan = plan::plan(pane, wish, environment, has_transcript)?;
    let directory = directory(pane, &plan);
    if !directory.is_dir() {
        return Err(Hold::failed(format!("the directory {} is gone", directory.display())));
    }
    let program = plan.command.argv.first().map_or("", String::as_str);
    find_executable(program, &directory, environment)
        .map_err(|cause| Hold::failed(cause.to_string()))?;
    Ok(plan)
}

/// A shell returns to where it was, or as near as still exists. Anything else needs its own.
pub(super) fn directory(pane: &Pane, plan: &Plan) -> PathBuf {
    let was = to_path(&pane.cwd);
    match (pane.launch.program, plan.agent) {
        (Program::Shell, None) => {
            was.ancestors().find(|path| path.is_dir()).unwrap_or(&was).to_owned()
        }
        _ => to_path(&pane.launch.cwd),
    }
}

/// Refuses while the pane's last agent runs, or anything else runs the conversation.
pub(super) fn is_free(
    state: &StateDir,
    pane: &Pane,
    kind: Kind,
    conversation: Option<&str>,
) -> Result<(), Hold> {
    if let Some(last) = pane.agent_process().filter(|last| process::is_alive(last)) {
        return Err(Hold::failed(format!(
            "the pane's last agent is still running, as process {}",
            last.pid
        )));
    }
    let Some(id) = conversation else { return Ok(()) };
    if let Some(other) = Claim::new(state, kind, id).running_outside(pane.id) {
        return Err(Hold::failed(format!("conversation {id} is running in pane {other}")));
    }
    // Only the agent's files tell of a process that we do not know, and they raise no event.
    let (home, deadline) = (AgentHome::of(kind, &pane.launch), Instant::now() + LAST_BREATH);
    while home.is_open(id) {
        if Instant::now() > deadline {
            return Err(Hold::failed(format!(
                "conversation {id} is open in another {kind} process"
            )));
        }
        std::thread::sleep(LAST_BREATH / 40);
    }
    Ok(())
}

pub fn spawn_failed(executable: &str, cause: &io::Error) -> Hold {
    // The file itself was found a moment ago.
    let lacks_interpreter = cause.kind() == io::ErrorKind::NotFound && to_path(executable).exists();
    let cause =
        if lacks_interpreter { "its interpreter is missing".to_owned() } else { cause.to_string() };
    Hold::failed(format!("cannot run {executable}: {cause}"))
}
