//! Reads a pane's conversation and a past one in the same way.

use rekindle_model::text::one_line;
use rekindle_protocol::methods::{ChatPage, ChatQuery, ReadChat, ReadConversation};
use rekindle_protocol::{Code, Error};

use crate::session::Session;

pub(super) enum Source {
    Pane(String),
    Conversation(String),
}

impl Source {
    /// With its last page. A pane comes before a conversation of the same name.
    pub(super) fn open(
        session: &Session,
        name: &str,
        count: usize,
    ) -> Result<(Self, ChatPage), Error> {
        let open = |source: Self| source.before(session, None, count).map(|page| (source, page));
        let no_pane = match open(Self::Pane(session.pane(name)?)) {
            Err(error) if error.code == Code::UnknownPane => error,
            opened => return opened,
        };
        open(Self::Conversation(name.to_owned())).map_err(|error| match error.code {
            Code::UnknownConversation => {
                let message = format!("there is no pane or conversation {:?}", one_line(name));
                Error { message, ..no_pane }
                    .advise("`rekindle conversations` lists the conversations")
            }
            // A host may run an earlier version.
            Code::UnknownMethod => no_pane,
            _ => error,
        })
    }

    pub(super) fn before(
        &self,
        session: &Session,
        before: Option<String>,
        count: usize,
    ) -> Result<ChatPage, Error> {
        let count = count.try_into().ok();
        self.read(session, &ChatQuery { before, count, ..ChatQuery::default() })
    }

    pub(super) fn read(&self, session: &Session, query: &ChatQuery) -> Result<ChatPage, Error> {
        match self {
            Self::Pane(pane) => {
                session.ask(|| ReadChat { pane: pane.clone(), query: query.clone() })
            }
            Self::Conversation(id) => session.ask(|| ReadConversation {
                conversation: id.clone(),
                query: query.clone(),
                env: Some(session.environment()),
            }),
        }
    }
}
