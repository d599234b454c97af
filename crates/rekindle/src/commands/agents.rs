use rekindle_agents::{CAPABILITIES, Capabilities, Route, Support};
use rekindle_model::text::{printable, word};
use rekindle_protocol::methods::{AgentEntry, ArmPane, InstallHooks, ListAgents};

use super::{Done, SUCCESS};
use crate::output::{BOLD, Cell, DIM, ERROR, table, terminal_width};
use crate::session::Session;

/// The columns that the table of capabilities takes with "untested" written out.
const WIDEST_TABLE: usize = 90;

/// List the agents that Rekindle knows, what each can do, and any manifest that it rejected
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
    Install {
        #[arg(required_unless_present = "pane")]
        agent: Option<String>,
        /// For this pane's agent and account. An agent that has done nothing yet starts again
        #[arg(long, conflicts_with = "agent")]
        pane: Option<String>,
    },
    /// Take exactly those out again
    Uninstall { agent: String },
}

impl Agents {
    pub(crate) fn run(self, session: &Session) -> Done {
        match self.action {
            None => list(session, false),
            Some(Action::Reload) => list(session, true),
            Some(Action::Install { pane: Some(pane), .. }) => arm(session, &pane),
            Some(Action::Install { agent, .. }) => {
                install(session, agent.unwrap_or_default(), false)
            }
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
        let listed = table(headings, known.map(row)) + &rejected.collect::<String>();
        format!("{}\n{listed}", capabilities(agents))
    });
    SUCCESS
}

fn row(agent: &AgentEntry) -> [Cell; 6] {
    let hooks = match (agent.hooks, agent.installed) {
        (_, Some(true)) => "installed",
        (_, Some(false)) => "not installed",
        (Some(Route::PerLaunch), _) => "at launch",
        _ if agent.capabilities.is_some() => "none",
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

/// What each built-in agent was seen to do, and below that why it cannot do the rest.
fn capabilities(agents: &[AgentEntry]) -> String {
    let all = || agents.iter().filter_map(|it| Some((&it.name, it.capabilities.as_ref()?)));
    let width = terminal_width().unwrap_or(usize::MAX);
    let is_narrow = width < WIDEST_TABLE;
    let mut names = ["agent", "run at"].into_iter().chain(CAPABILITIES.map(|it| it.0));
    let headings: [_; 2 + CAPABILITIES.len()] =
        std::array::from_fn(|_| names.next().unwrap_or_default().to_uppercase());
    let headings = headings.each_ref().map(String::as_str);
    let row = |(name, all): (&String, &Capabilities)| {
        let version = all.version.as_ref().map_or(Cell::new("never", DIM), Cell::plain);
        let mut supports = all.can.iter().map(|it| match it.support {
            Support::Yes => Cell::plain("yes"),
            Support::Untested if is_narrow => Cell::new("?", DIM),
            other => Cell::new(word(other), DIM),
        });
        let mut first = [Cell::new(name, BOLD), version].into_iter();
        headings.map(|_| first.next().or_else(|| supports.next()).unwrap_or(Cell::plain("")))
    };
    let notes = all()
        .filter(|(_, all)| !all.notes.is_empty())
        .map(|(name, all)| format!("{}: {}", printable(name), printable(&all.notes.join(" "))));
    let wrapping = textwrap::Options::new(width).subsequent_indent("  ");
    let notes = is_narrow.then(|| "?: untested".to_owned()).into_iter().chain(notes);
    let notes = notes.map(|note| format!("{DIM}{}{DIM:#}\n", textwrap::fill(&note, &wrapping)));
    table(headings, all().map(row)) + "\n" + &notes.collect::<String>()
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

fn arm(session: &Session, pane: &str) -> Done {
    let armed = session.call(&ArmPane { pane: session.pane(pane)? })?;
    session.out.print(&armed, |armed| match armed.restarted {
        true => "Added Rekindle's hooks, and started the agent again.\n".to_owned(),
        false => "Added Rekindle's hooks; they work from the agent's next start.\n".to_owned(),
    });
    SUCCESS
}
