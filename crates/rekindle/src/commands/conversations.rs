use rekindle_protocol::methods::{ConversationView, ListConversations};

use super::{Done, SUCCESS};
use crate::output::{BOLD, Cell, DIM, table};
use crate::session::Session;

/// List the conversations that panes have had, newest first; `new --conversation ID` opens one
#[derive(clap::Args)]
pub(crate) struct Conversations;

impl Conversations {
    pub(crate) fn run(self, session: &Session) -> Done {
        let row = |it: &ConversationView| {
            [
                Cell::plain(&it.id),
                Cell::plain(&it.agent),
                it.pane.map_or(Cell::new("-", DIM), Cell::plain),
                Cell::new(it.title.as_deref().unwrap_or("-"), BOLD),
                Cell::plain(&it.directory),
            ]
        };
        session.out.print(&session.ask(|| ListConversations {})?, |all| match all.as_slice() {
            [] => "No conversations yet.\n".to_owned(),
            all => table(["ID", "AGENT", "PANE", "TITLE", "DIRECTORY"], all.iter().map(row)),
        });
        SUCCESS
    }
}
