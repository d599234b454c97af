use rekindle_protocol::methods::{AddHost, HostView, ListHosts, RemoveHost};

use super::{Done, SUCCESS};
use crate::output::{BOLD, Cell, ERROR, table};
use crate::session::Session;

/// Keep a list of other machines, whose panes then appear here as NAME:p7
#[derive(clap::Subcommand)]
pub(crate) enum Host {
    /// Add one; ssh must reach it without asking anything
    Add {
        name: String,
        /// What ssh calls it, such as me@box.example.net [default: NAME]
        destination: Option<String>,
        /// What runs Rekindle there, if `rekindle` does not
        #[arg(long)]
        command: Option<String>,
        /// Add it even if it cannot be reached now
        #[arg(long)]
        force: bool,
    },
    /// Forget one; its panes go on running
    Rm {
        #[arg(id = "machine", value_name = "NAME")]
        name: String,
    },
    /// List them
    #[command(visible_alias = "list")]
    Ls,
}

impl Host {
    pub(crate) fn run(self, session: &Session) -> Done {
        match self {
            Self::Add { name, destination, command, force } => {
                session.out.quietly(&session.call(&AddHost {
                    name,
                    destination,
                    command,
                    force,
                    env: session.environment(),
                })?)
            }
            Self::Rm { name } => session.out.quietly(&session.call(&RemoveHost { name })?),
            Self::Ls => {
                session.out.print(&session.ask(|| ListHosts {})?, |all| match all.as_slice() {
                    [] => "No hosts. `rekindle host add NAME` adds one.\n".to_owned(),
                    all => table(["NAME", "DESTINATION", "PANES", "STATE"], all.iter().map(row)),
                })
            }
        }
        SUCCESS
    }
}

fn row(host: &HostView) -> [Cell; 4] {
    let state = match &host.problem {
        Some(problem) => {
            let hint = problem.hint_with(|remedy| remedy.as_command(None));
            Cell::new(format!("{problem}; {hint}"), ERROR)
        }
        None => Cell::state(if host.reachable { "ok" } else { "connecting" }),
    };
    [Cell::new(host.name, BOLD), Cell::plain(&host.destination), Cell::plain(host.panes), state]
}
