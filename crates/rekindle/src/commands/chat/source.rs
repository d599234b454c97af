//! Reads a pane's conversation and a past one in the same way.

use rekindle_model::text::one_line;
use rekindle_protocol::methods::{ChatPage, ReadChat, ReadConversation};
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
        self.read(session, ReadChat { before, count: count.try_into().ok(), ..ReadChat::default() })
    }

    /// The `pane` of the request is left out.
    pub(super) fn read(&self, session: &Session, request: ReadChat) -> Result<ChatPage, Error> {
        match self {
            Self::Pane(pane) => session.ask(|| ReadChat { pane: pane.clone(), ..request.clone() }),
            Self::Conversation(id) => session.ask(|| {
                let ReadChat { count, before, back_to, changed_since, timeout_ms, .. } =
                    request.clone();
                let (conversation, env) = (id.clone(), Some(session.environment()));
                ReadConversation {
                    conversation,
                    count,
                    before,
                    back_to,
                    changed_since,
                    timeout_ms,
                    env,
                }
            }),
        }
    }
}
