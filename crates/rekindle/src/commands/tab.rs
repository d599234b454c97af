use rekindle_model::{Arrangement, Direction, Tree};
use rekindle_protocol::methods::{ClosePane, EditTab, GetLayout};
use rekindle_protocol::view::from_word;
use rekindle_protocol::{Code, Error, Remedy};

use super::layout::{locate, save};
use super::{Done, SUCCESS};
use crate::output::{BOLD, Cell, table};
use crate::session::Session;

/// List and change tabs; TAB is an id such as t3, or a pane in it. `new` and `move` make them
#[derive(clap::Subcommand)]
pub(crate) enum Tab {
    /// List them, with their splits: | is side by side, and / one above the other
    #[command(visible_alias = "list")]
    Ls,
    /// Name one; an empty name takes its name away
    Rename { tab: String, name: String },
    /// Put one in another place of its workspace
    Move {
        tab: String,
        /// From 1
        #[arg(value_parser = clap::value_parser!(u16).range(1..))]
        position: u16,
    },
    /// Lay its panes out anew
    Arrange {
        tab: String,
        /// columns, rows, grid, or a tree as `tab ls --json` prints it
        layout: String,
    },
    /// Close all its panes
    Close { tab: String },
}

#[derive(serde::Serialize)]
struct Listed {
    workspace: rekindle_model::WorkspaceId,
    #[serde(flatten)]
    tab: rekindle_model::Tab,
}

impl Tab {
    pub(crate) fn run(self, session: &Session) -> Done {
        let edit = |tab: &str, name, index| {
            session.out.quietly(&session.call(&EditTab {
                tab: find(session, tab)?.id,
                name,
                index,
                tree: None,
            })?);
            SUCCESS
        };
        match self {
            Self::Ls => {
                let row = |Listed { workspace, tab }: &Listed| {
                    let name = Cell::new(tab.name.as_deref().unwrap_or("-"), BOLD);
                    [
                        Cell::plain(tab.id),
                        name,
                        Cell::plain(workspace),
                        Cell::plain(drawn(&tab.tree)),
                    ]
                };
                session.out.print(&all(session)?, |all| {
                    table(["ID", "NAME", "WS", "PANES"], all.iter().map(row))
                });
                SUCCESS
            }
            Self::Rename { tab, name } => edit(&tab, Some(name), None),
            Self::Move { tab, position } => edit(&tab, None, Some(usize::from(position) - 1)),
            Self::Arrange { tab, layout } => {
                let tab = find(session, &tab)?;
                let even =
                    from_word::<Arrangement>(&layout).and_then(|it| it.of(&tab.tree.panes()));
                let tree =
                    even.map_or_else(|| serde_json::from_str(&layout), Ok).map_err(|cause| {
                        Error::new(
                            Code::Usage,
                            format!("that is no layout: {cause}"),
                            "give columns, rows, grid or a tree in JSON",
                        )
                    })?;
                save(session, &tab, tree)
            }
            Self::Close { tab } => close(session, find(session, &tab)?.tree.panes()),
        }
    }
}

pub(super) fn close(session: &Session, panes: Vec<rekindle_model::PaneId>) -> Done {
    // This command ends with the pane that it runs in.
    let (own, others): (Vec<_>, Vec<_>) =
        panes.into_iter().map(String::from).partition(|it| Some(it) == session.own_pane().as_ref());
    others.into_iter().chain(own).try_for_each(|pane| session.call(&ClosePane { pane }))?;
    session.out.quietly(&());
    SUCCESS
}

fn all(session: &Session) -> Result<Vec<Listed>, Error> {
    let workspaces = session.ask(|| GetLayout {})?.workspaces.into_iter();
    Ok(workspaces
        .flat_map(|it| it.tabs.into_iter().map(move |tab| Listed { workspace: it.id, tab }))
        .collect())
}

fn find(session: &Session, wanted: &str) -> Result<rekindle_model::Tab, Error> {
    match all(session)?.into_iter().find(|it| it.tab.id.to_string() == wanted) {
        Some(listed) => Ok(listed.tab),
        None => locate(session, wanted).map(|(_, tab)| tab).map_err(|error| match error.code {
            Code::UnknownPane => Error::new(
                Code::UnknownTab,
                format!("there is no tab or pane {wanted:?}"),
                Remedy::command("tab ls", "lists them"),
            ),
            _ => error,
        }),
    }
}

fn drawn(tree: &Tree) -> String {
    let half =
        |it: &Tree| if let Tree::Pane(_) = it { drawn(it) } else { format!("({})", drawn(it)) };
    match tree {
        Tree::Pane(pane) => pane.to_string(),
        Tree::Split { direction, first, second, .. } => {
            format!(
                "{} {} {}",
                half(first),
                if *direction == Direction::Right { '|' } else { '/' },
                half(second)
            )
        }
    }
}
