use rekindle_agents::Route;
use rekindle_model::text::printable;
use rekindle_protocol::methods::{AgentEntry, InstallHooks, ListAgents};

use super::{Done, SUCCESS};
use crate::output::{BOLD, Cell, DIM, ERROR, table};
use crate::session::Session;

/// List the agents that Rekindle knows, and any manifest that it rejected
#[derive(clap::Args)]
pub(crate) struct Agents {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Read the manifests again
    Reload,
    /// Add Rekindle's hooks to the settings of an agent that takes none at launch
    Install { agent: String },
    /// Take exactly those out again
    Uninstall { agent: String },
}

impl Agents {
    pub(crate) fn run(self, session: &Session) -> Done {
        match self.action {
            None => list(session, false),
            Some(Action::Reload) => list(session, true),
            Some(Action::Install { agent }) => install(session, agent, false),
            Some(Action::Uninstall { agent }) => install(session, agent, true),
        }
    }
}

fn list(session: &Session, reload: bool) -> Done {
    let agents = session.ask(|| ListAgents { reload, env: Some(session.environment()) })?;
    session.out.print(&agents, |agents| {
        let known = agents.iter().filter(|agent| agent.error.is_none());
        let rejected = agents.iter().filter_map(|agent| {
            let problem = format!("{}: {}", agent.manifests.first()?, agent.error.as_ref()?);
            Some(format!("{ERROR}rejected:{ERROR:#} {}\n", printable(&problem)))
        });
        let headings = ["AGENT", "KIND", "SHOWN AS", "HOOKS", "MANIFESTS", "PROGRAM"];
        table(headings, known.map(row)) + &rejected.collect::<String>()
    });
    SUCCESS
}

fn row(agent: &AgentEntry) -> [Cell; 6] {
    let hooks = match (agent.hooks, agent.installed) {
        (_, Some(true)) => "installed",
        (_, Some(false)) => "not installed",
        (Some(Route::PerLaunch), _) => "at launch",
        _ => "your own",
    };
    let manifests: Vec<_> =
        agent.manifests.iter().map(|path| rekindle_agents::base_name(path)).collect();
    let missing = || Cell::new(format!("{} (not on PATH)", agent.binaries.join(", ")), DIM);
    [
        Cell::new(&agent.name, BOLD),
        Cell::state(agent.kind),
        Cell::plain(agent.display_name.as_deref().unwrap_or_default()),
        Cell::plain(hooks),
        Cell::new(if manifests.is_empty() { "-".to_owned() } else { manifests.join(" ") }, DIM),
        agent.executable.as_ref().map_or_else(missing, Cell::plain),
    ]
}

fn install(session: &Session, agent: String, remove: bool) -> Done {
    let changed = session.call(&InstallHooks {
        agent: agent.clone(),
        remove,
        env: Some(session.environment()),
    })?;
    session.out.print(&changed, |changed| {
        let files: String = changed.iter().map(|file| format!("  {}\n", printable(file))).collect();
        match (changed.is_empty(), remove) {
            (true, true) => format!("The settings of {agent} hold no hooks of Rekindle's.\n"),
            (true, false) => {
                format!("There is nothing to add: {agent} gets Rekindle's hooks already.\n")
            }
            (false, true) => format!("Took Rekindle's hooks out of:\n{files}"),
            (false, false) => format!(
                "Added Rekindle's hooks; they work from the next start of {agent}:\n{files}"
            ),
        }
    });
    SUCCESS
}
