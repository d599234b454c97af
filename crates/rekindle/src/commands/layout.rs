//! The commands that put a pane somewhere else.

use rekindle_model::{Direction, PaneId, Tab, Tree, WHOLE};
use rekindle_protocol::methods::{EditTab, GetLayout, MovePane, ShowPane};
use rekindle_protocol::{Code, Error, Remedy};

use super::new::direction;
use super::{Done, SUCCESS};
use crate::session::Session;

/// Move a pane to a new tab, or beside another
#[derive(clap::Args)]
pub(crate) struct Move {
    pane: String,
    /// A workspace's id or name; a new name makes one
    #[arg(long, conflicts_with = "beside")]
    workspace: Option<String>,
    /// The pane to split
    #[arg(long, value_name = "PANE")]
    beside: Option<String>,
    /// On which side of that [default: right]
    #[arg(long, requires = "beside", value_parser = direction())]
    split: Option<Direction>,
}

impl Move {
    pub(crate) fn run(self, session: &Session) -> Done {
        let beside = self.beside.map(|it| session.pane(&it)).transpose()?;
        let split = beside.as_ref().map(|_| self.split.unwrap_or(Direction::Right));
        let params =
            MovePane { pane: session.pane(&self.pane)?, workspace: self.workspace, beside, split };
        session.out.quietly(&session.call(&params)?);
        SUCCESS
    }
}

/// Swap two panes of one tab
#[derive(clap::Args)]
pub(crate) struct Swap {
    pane: String,
    #[arg(id = "beside", value_name = "OTHER")]
    other: String,
}

impl Swap {
    pub(crate) fn run(self, session: &Session) -> Done {
        let ((one, mut tab), (other, _)) =
            (locate(session, &self.pane)?, locate(session, &self.other)?);
        if !tab.tree.holds(other) {
            let message = format!("{one} and {other} are not in one tab");
            return Err(Error::new(
                Code::Failed,
                message,
                Remedy::command(format!("move {one} --beside {other}"), "brings them together"),
            ));
        }
        tab.tree.swap(one, other);
        save(session, &tab, tab.tree.clone())
    }
}

/// Give a pane a share of the split that it is in
#[derive(clap::Args)]
pub(crate) struct Resize {
    pane: String,
    /// From 1 to 99
    #[arg(value_parser = clap::value_parser!(u16).range(1..100))]
    percent: u16,
}

impl Resize {
    pub(crate) fn run(self, session: &Session) -> Done {
        let (pane, mut tab) = locate(session, &self.pane)?;
        let path = tab.tree.path_to(pane).unwrap_or_default();
        let Some((is_second, split)) = path.split_last() else {
            let message = format!("{pane} is alone in its tab");
            return Err(Error::new(
                Code::Failed,
                message,
                "it has the size of the client that shows it",
            ));
        };
        let share = self.percent * (WHOLE / 100);
        tab.tree.set_share(split, if *is_second { WHOLE - share } else { share });
        save(session, &tab, tab.tree.clone())
    }
}

pub(super) fn save(session: &Session, tab: &Tab, tree: Tree) -> Done {
    session.out.quietly(&session.call(&EditTab {
        tab: tab.id,
        tree: Some(tree),
        ..EditTab::default()
    })?);
    SUCCESS
}

pub(super) fn locate(session: &Session, pane: &str) -> Result<(PaneId, Tab), Error> {
    let pane = session.pane(pane)?;
    let id = session.ask(|| ShowPane { pane: pane.clone() })?.id;
    let mut tabs = session.ask(|| GetLayout {})?.workspaces.into_iter().flat_map(|it| it.tabs);
    let closed =
        || Error::new(Code::UnknownPane, format!("{id} has been closed"), Remedy::ListPanes);
    Ok((id, tabs.find(|tab| tab.tree.holds(id)).ok_or_else(closed)?))
}
