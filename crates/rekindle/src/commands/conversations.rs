use rekindle_protocol::methods::{ConversationView, ForgetConversation, ListConversations};

use super::inbox::age;
use super::{Done, SUCCESS};
use crate::output::{BOLD, Cell, DIM, table};
use crate::session::Session;

const LONGEST_TITLE: usize = 50;

/// List every agent's past conversations, newest first; `chat ID` reads one, and `new --conversation ID` opens it
#[derive(clap::Args)]
pub(crate) struct Conversations {
    /// Words that must all be in the title, the first prompt, the directory or the agent's name
    query: Vec<String>,
    /// Show at most this many
    #[arg(long, value_name = "N", default_value_t = 500)]
    limit: usize,
}

impl Conversations {
    pub(crate) fn run(self, session: &Session) -> Done {
        let row = |it: &ConversationView| {
            let title =
                Vec::from_iter(it.title.iter().chain(&it.prompt).map(String::as_str)).join(" · ");
            [
                Cell::plain(&it.id),
                Cell::plain(&it.agent),
                Cell::new(age(it.time), DIM),
                it.pane.map_or(Cell::new("-", DIM), Cell::plain),
                Cell::new(String::from_iter(title.chars().take(LONGEST_TITLE)), BOLD),
                Cell::plain(match &it.reopens_in {
                    Some(checkout) => format!("{checkout} (its task was removed)"),
                    None => it.directory.clone().unwrap_or("-".to_owned()),
                }),
            ]
        };
        let found = session.ask(|| ListConversations {
            query: Some(self.query.join(" ")),
            own: false,
            hosts: true,
            limit: Some(self.limit),
            env: Some(session.environment()),
        })?;
        session.out.print(&found, |all| match all.as_slice() {
            [] if self.query.is_empty() => "No conversations yet.\n".to_owned(),
            [] => "No conversation matches.\n".to_owned(),
            all => table(["ID", "AGENT", "AGE", "PANE", "TITLE", "DIRECTORY"], all.iter().map(row)),
        });
        SUCCESS
    }
}

/// Delete Rekindle's copy of a conversation; the agent's own transcript stays
#[derive(clap::Args)]
pub(crate) struct Forget {
    /// As `rekindle conversations` lists it
    #[arg(value_name = "ID")]
    conversation: String,
}

impl Forget {
    pub(crate) fn run(self, session: &Session) -> Done {
        session
            .out
            .quietly(&session.call(&ForgetConversation { conversation: self.conversation })?);
        SUCCESS
    }
}
