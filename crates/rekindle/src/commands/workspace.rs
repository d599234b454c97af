use std::path::PathBuf;

use rekindle_protocol::methods::{GetLayout, NewPane, RenameWorkspace};
use rekindle_protocol::{Code, Error, Remedy};

use super::place::shell_in;
use super::{Done, SUCCESS, tab};
use crate::output::{BOLD, Cell, table};
use crate::session::{Occasion, Session};

/// List and change workspaces; WORKSPACE is an id such as w2, or a name
#[derive(clap::Subcommand)]
pub(crate) enum Workspace {
    /// List them; --json has their tabs and splits too
    #[command(visible_alias = "list")]
    Ls,
    /// Make one, with a shell in it, and print its id
    New {
        name: String,
        /// Its directory
        #[arg(long, value_name = "DIR", default_value = ".")]
        cwd: PathBuf,
    },
    /// Give one another name
    Rename { workspace: String, name: String },
    /// Close all its panes
    Close { workspace: String },
}

impl Workspace {
    pub(crate) fn run(self, session: &Session) -> Done {
        match self {
            Self::Ls => session.out.print(&session.ask(|| GetLayout {})?.workspaces, |all| {
                table(["ID", "NAME", "TABS", "PANES", "DIRECTORY"], all.iter().map(row))
            }),
            Self::New { name, cwd } => {
                let (params, mut client) =
                    (shell_in(session, &cwd)?, session.start(Occasion::Needed)?);
                if let Ok(other) = find(session, &name) {
                    let message = format!("workspace {} is already called {name:?}", other.id);
                    return Err(Error::new(
                        Code::NameTaken,
                        message,
                        Remedy::command(
                            format!("new --workspace {}", other.id),
                            "adds a pane to it",
                        ),
                    ));
                }
                let made = client.call(&NewPane { workspace: Some(name), ..params })?.workspace;
                session.out.print(&find(session, &made.to_string())?, |it| format!("{}\n", it.id));
            }
            Self::Rename { workspace, name } => {
                session.out.quietly(&session.call(&RenameWorkspace { workspace, name })?)
            }
            Self::Close { workspace } => {
                return tab::close(session, find(session, &workspace)?.panes().collect());
            }
        }
        SUCCESS
    }
}

fn row(it: &rekindle_model::Workspace) -> [Cell; 5] {
    let [tabs, panes] = [it.tabs.len(), it.panes().count()].map(Cell::plain);
    [
        Cell::plain(it.id),
        Cell::new(&it.name, BOLD),
        tabs,
        panes,
        Cell::plain(it.directory.display()),
    ]
}

pub(super) fn find(session: &Session, wanted: &str) -> Result<rekindle_model::Workspace, Error> {
    let mut all = session.ask(|| GetLayout {})?.workspaces;
    all.retain(|it| it.id.to_string() == wanted || it.name == wanted);
    let problem =
        if all.is_empty() { "there is no workspace" } else { "several workspaces are called" };
    all.pop().filter(|_| all.is_empty()).ok_or_else(|| {
        Error::new(
            Code::UnknownWorkspace,
            format!("{problem} {wanted:?}"),
            Remedy::command("workspace ls", "lists their ids"),
        )
    })
}
