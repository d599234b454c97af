//! The environment of whoever runs a `rekindle` command.
//!
//! An agent changes it for its tools: Codex gives an MCP server almost none, and Gemini CLI turns
//! off the desktop and git's hooks. So a command under an agent goes by that agent's own process.

use rekindle_agents::environment::{self, Environment, Tool};
use rekindle_agents::{Adapter, wrapper};
use rekindle_os as os;
use rekindle_os::process::{self, Stat};
use rekindle_protocol::Paths;

use crate::discover::Running;
use crate::store::StateDir;
use crate::whereabouts::Whereabouts;

pub enum Role<'a> {
    McpServer,
    /// The function says what a login shell makes of an environment.
    Command(&'a dyn Fn(&Environment) -> Option<Environment>),
}

pub fn environment(role: Role<'_>) -> Environment {
    let own = os::environment();
    under_agent(role, &own).unwrap_or(own)
}

fn under_agent(role: Role<'_>, own: &Environment) -> Option<Environment> {
    let inside = Whereabouts::find();
    let (agents, lineage) = match &inside {
        Some(inside) => (inside.state.agents(), inside.lineage.clone()),
        None => {
            let agents = Paths::from_env().map(|paths| StateDir(paths.state).agents());
            (agents.unwrap_or_default(), process::lineage(std::process::id() as i32).collect())
        }
    };
    let agent_in = |process| Running::recognise(process, &agents).map(|it| it.adapter);
    let (nearest, agent) =
        lineage.iter().enumerate().skip(1).find_map(|(at, it)| Some((at, agent_in(it)?)))?;
    // An agent may start itself again, with variables of its own.
    let again = lineage[nearest + 1..]
        .iter()
        .take_while(|it| agent_in(it).is_some_and(|it| it.id == agent.id));
    let first = again.last().unwrap_or(&lineage[nearest]);
    let launch = variables_of(first.pid).or_else(|| from_parent(first, &agent, inside.as_ref()))?;

    let Role::Command(log_in) = role else {
        return Some(environment::undo_tool(&agent, &launch, Tool::Server, own));
    };
    let child = lineage[nearest - 1].pid;
    let shell = match wrapper::is_shell_command(&process::command_line(child)) {
        true => variables_of(child),
        // The shell has become its one command, so only another can show what the profile sets.
        false => environment::tool_reads_profile(&agent).then(|| log_in(&launch)).flatten(),
    };
    Some(environment::undo_tool(
        &agent,
        &launch,
        shell.as_ref().map_or(Tool::Unseen, Tool::Shell),
        own,
    ))
}

/// Codex keeps other processes from reading its variables.
fn from_parent(
    process: &Stat,
    agent: &Adapter,
    inside: Option<&Whereabouts>,
) -> Option<Environment> {
    let parent = variables_of(process.parent)?;
    let pane = inside.and_then(|it| it.state.pane(it.pane).journal().replay().ok());
    let launch = pane.map(|pane| pane.agent_launch()).filter(|launch| launch.is_agent());
    Some(launch.map(|it| it.environment.restore(Some(agent), &parent, &parent)).unwrap_or(parent))
}

fn variables_of(pid: i32) -> Option<Environment> {
    process::variables_of(pid).filter(|it| !it.is_empty())
}
