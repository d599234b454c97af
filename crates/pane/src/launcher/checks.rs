//! What must be true before anything is started again.

use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rekindle_agents::environment::Environment;
use rekindle_agents::{Adapter, Catalog, Choices};
use rekindle_model::plan::{self, Plan, Stored, Wish};
use rekindle_model::text::word;
use rekindle_model::{Conversation, Hold, Lack, Launch, Pane, PaneId, Program, Remedy};
use rekindle_os::process;
use rekindle_protocol::view::Topic;

use super::describe::find_executable;
use crate::evidence::AgentHome;
use crate::store::{Claim, StateDir};

/// An agent's last process may outlast the one that we watched by a moment.
const EXIT_GRACE: Duration = Duration::from_secs(2);

/// The plan for `wish`, if its transcript, directory and executable exist.
pub fn prepare(
    state: &StateDir,
    pane: &Pane,
    agents: &Catalog,
    wish: &Wish,
    environment: &Environment,
) -> Result<Plan, Hold> {
    let launch = pane.agent_launch();
    let find = |adapter: &_, it: &_| look_up(state, &home(adapter, &launch, environment), it);
    check(pane, plan::plan(pane, agents, wish, environment, find)?, environment)
}

/// Whether the conversation can be opened, and what its transcript says was chosen in it.
pub fn look_up(
    state: &StateDir,
    home: &AgentHome<'_>,
    conversation: &Conversation,
) -> (Stored, Choices) {
    (home.find(conversation, &state.archive()), home.choices(conversation, &state.archive()))
}

/// Where an agent that is started in `environment` will look for its state.
pub fn home<'a>(adapter: &'a Adapter, launch: &Launch, environment: &Environment) -> AgentHome<'a> {
    if launch.is_agent() {
        AgentHome::of(adapter, launch)
    } else {
        AgentHome::new(adapter, environment, &launch.cwd)
    }
}

pub(super) fn check(pane: &Pane, plan: Plan, environment: &Environment) -> Result<Plan, Hold> {
    require_worktree(pane)?;
    let directory = directory(pane, &plan);
    if !directory.is_dir() {
        let reason = format!("the directory {} is gone", directory.display());
        return Err(Hold::failed(reason).for_lack_of(Lack::Directory));
    }
    let program = plan.command.argv.first().map_or("", String::as_str);
    find_executable(program, &directory, environment)
        .map_err(|cause| Hold::failed(cause.to_string()).for_lack_of(Lack::Program))?;
    Ok(plan)
}

pub(super) fn require_worktree(pane: &Pane) -> Result<(), Hold> {
    let Some(task) = pane.task.as_ref().filter(|_| !pane.launch.cwd.is_dir()) else {
        return Ok(());
    };
    let hold = Hold::failed(format!("the worktree {} is gone", pane.launch.cwd.display()));
    Err(hold.with_remedy(Remedy::reset_task(&task.name)))
}

/// A shell returns to where it was, or as near as still exists. Anything else needs its own.
pub(super) fn directory(pane: &Pane, plan: &Plan) -> PathBuf {
    if plan.launch.program == Program::Shell && plan.agent.is_none() {
        pane.cwd.ancestors().find(|path| path.is_dir()).unwrap_or(&pane.cwd).to_owned()
    } else {
        plan.launch.cwd.clone()
    }
}

/// Refuses while the pane's last agent runs, or anything else runs the conversation.
pub(super) fn is_free(
    state: &StateDir,
    pane: &Pane,
    adapter: &Adapter,
    launch: &Launch,
    conversation: Option<&str>,
) -> Result<(), Hold> {
    if let Some(last) = pane.agent_process().filter(|last| process::is_alive(last)) {
        return Err(Hold::failed(format!(
            "the pane's last agent is still running, as process {}",
            last.pid
        )));
    }
    let Some(id) = conversation else { return Ok(()) };
    if let Some(other) = Claim::new(state, &adapter.id, id).running_outside(Some(pane.id)) {
        return Err(Hold::failed(format!("conversation {id} is running in pane {other}")));
    }
    // Only the agent's files tell of a process that we do not know, and they raise no event.
    let (home, deadline) = (AgentHome::of(adapter, launch), Instant::now() + EXIT_GRACE);
    while home.is_open(id) {
        if Instant::now() > deadline {
            return Err(Hold::failed(format!(
                "conversation {id} is open in another {} process",
                adapter.id
            )));
        }
        std::thread::sleep(EXIT_GRACE / 40);
    }
    Ok(())
}

/// A reason may quote a prompt or the agent's last words, so the log has only its length.
pub(super) fn trace_hold(state: &StateDir, pane: PaneId, hold: &Hold) {
    let note = format!("held ({}), with a reason of {} bytes", word(hold.kind), hold.reason.len());
    state.trace(Topic::Restore, Some(pane), note);
}

pub fn spawn_failed(executable: &Path, cause: &io::Error) -> Hold {
    // The file itself was found a moment ago.
    let lacks_interpreter = cause.kind() == io::ErrorKind::NotFound && executable.exists();
    let cause =
        if lacks_interpreter { "its interpreter is missing".to_owned() } else { cause.to_string() };
    Hold::failed(format!("cannot run {}: {cause}", executable.display()))
}
