//! A conversation as messages, for clients and for a typist that looks for its prompt.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use rekindle_agents::{Adapter, Catalog, Profile};
use rekindle_archive::Copies;
use rekindle_chat::{OpenTurn, Page, Transcript, Wanted};
use rekindle_model::typing::Said;
use rekindle_model::{Conversation, Pane, PaneId};
use rekindle_pane::evidence::AgentHome;
use rekindle_protocol::methods::{ChatPage, ChatQuery, ChatState, Message, ReadChat, Role};
use rekindle_protocol::{Code, Error};
use tokio::sync::watch::Receiver;

use crate::Answer;
use crate::background::{blocking, within};
use crate::server::Shared;

/// A file that is not there yet cannot be watched.
const RECHECK_PAUSE: Duration = Duration::from_secs(1);
/// An agent writes several records at a time.
const SETTLING: Duration = Duration::from_millis(40);
const USUAL_COUNT: u16 = 50;

/// Whose chat is read.
pub(crate) enum Of {
    /// Whichever conversation the pane is in.
    Pane(PaneId),
    Conversation(Box<Subject>),
}

/// The conversation that a chat shows.
#[derive(Clone, PartialEq)]
pub(crate) struct Subject {
    agent: Profile,
    id: String,
    copies: Copies,
    home: PathBuf,
    named: Option<PathBuf>,
    /// It has been saved, so a transcript that is not there is a loss.
    was_saved: bool,
    /// A fork has no transcript of its own until its first turn.
    parent: Option<String>,
    is_running: bool,
    /// The agent's pane, and the number of the turn that it is in.
    turn: Option<(PaneId, u64)>,
}

/// A transcript, or why there is none.
type Found = Result<Transcript, ChatState>;

pub(crate) async fn read(server: Shared, params: ReadChat) -> Answer<ChatPage> {
    page(&server, &Of::Pane(server.find(&params.pane)?), params.query).await
}

pub(crate) async fn page(server: &Shared, of: &Of, query: ChatQuery) -> Answer<ChatPage> {
    let ChatQuery { count, before, back_to, changed_since, timeout_ms } = query;
    let change = next_version(server, of, changed_since);
    let (subject, found, version) = within(timeout_ms, "a new message", change).await?;
    let conversation = subject.as_ref().map(|it| it.id.clone());
    let turn = times_of(server, subject.as_ref().and_then(|it| it.turn)).await?;
    let is_last = before.is_none();
    let wanted = Wanted { count: count.unwrap_or(USUAL_COUNT).into(), before, back_to };
    let read = move || {
        let (state, mut page) = match found {
            Err(state) => (state, Page::default()),
            Ok(transcript) => (ChatState::Empty, transcript.page(&wanted)?),
        };
        rekindle_chat::end_calls_outside(turn, &mut page.messages, is_last);
        if is_last && page.messages.is_empty() {
            page.messages.extend(subject.and_then(|it| it.unsaved_prompt()));
        }
        let is_ready = !page.messages.is_empty() || (!is_last && state == ChatState::Empty);
        Ok((if is_ready { ChatState::Ready } else { state }, page))
    };
    let (state, Page { messages, more }) = blocking(read).await?.map_err(unreadable)?;
    Ok(ChatPage { state, conversation, messages, more, version })
}

async fn times_of(server: &Shared, turn: Option<(PaneId, u64)>) -> Answer<Option<OpenTurn>> {
    let Some((pane, turn)) = turn else { return Ok(None) };
    server.store.run(move |state| Ok(Some(state.db.open_turn(pane, turn)?))).await
}

/// The user's last messages, back to the one with that id. `None` if the transcript cannot tell.
pub(crate) async fn said_by_user(
    server: &Shared,
    pane: PaneId,
    back_to: Option<String>,
) -> Option<Vec<Said>> {
    let mut query = ChatQuery { back_to, ..ChatQuery::default() };
    // A long turn can fill many pages.
    loop {
        let page = page(server, &Of::Pane(pane), query.clone()).await.ok()?;
        let own = page.messages.into_iter().filter(|message| message.role == Role::User);
        let said = Vec::from_iter(own.map(|it| Said { id: it.id, text: it.text }));
        match page.state {
            ChatState::Ready if said.is_empty() && page.more.is_some() => query.before = page.more,
            ChatState::Ready | ChatState::Empty => return Some(said),
            _ => return None,
        }
    }
}

/// The version is taken before the messages are read, so no change can fall between the two.
async fn next_version(
    server: &Shared,
    of: &Of,
    known: Option<String>,
) -> Answer<(Option<Subject>, Found, String)> {
    loop {
        let subject = of.subject(server)?;
        let (sought, id) = (subject.clone(), subject.as_ref().ok().map(|it| it.id.clone()));
        let agents = server.agents();
        let found = blocking(move || sought?.find(&agents)).await?;
        let files = found.as_ref().ok().filter(|_| known.is_some()).map(Transcript::files);
        let written = files.and_then(|files| server.transcripts.watch(&files));
        let stamp = found.as_ref().map_or_else(|state| format!("{state:?}"), Transcript::version);
        let turn = subject.as_ref().ok().and_then(|it| it.turn).map_or(0, |(_, turn)| turn);
        let version = format!("{}:{stamp}:{turn}", id.as_deref().unwrap_or_default());
        if known.as_ref() != Some(&version) {
            return Ok((subject.ok(), found, version));
        }
        let file_change = async {
            match written {
                Some(written) => written.notified().await,
                None => tokio::time::sleep(RECHECK_PAUSE).await,
            }
        };
        tokio::select! {
            () = file_change, if id.is_some() => tokio::time::sleep(SETTLING).await,
            moved = until_other(server, of, &subject) => moved?,
        }
    }
}

async fn until_other(server: &Shared, of: &Of, known: &Result<Subject, ChatState>) -> Answer<()> {
    let is_same = || Ok(of.subject(server)? == *known);
    match of {
        Of::Pane(pane) => wait_while(server.pane(*pane)?.changed.subscribe(), is_same).await,
        Of::Conversation(_) => wait_while(server.store.changes(), is_same).await,
    }
}

async fn wait_while<T>(mut changes: Receiver<T>, holds: impl Fn() -> Answer<bool>) -> Answer<()> {
    while holds()? {
        _ = changes.changed().await;
    }
    Ok(())
}

impl Of {
    fn subject(&self, server: &Shared) -> Answer<Result<Subject, ChatState>> {
        let kept = match self {
            Self::Pane(pane) => return subject_of(server, *pane),
            Self::Conversation(kept) => kept,
        };
        match server.world().holder(&kept.id) {
            Some(pane) => subject_of(server, pane.id),
            None if server.agents().of(&kept.agent).format().is_none() => {
                Ok(Err(ChatState::Unsupported))
            }
            None => Ok(Ok(Subject::clone(kept))),
        }
    }
}

fn subject_of(server: &Shared, pane: PaneId) -> Answer<Result<Subject, ChatState>> {
    let pane = server.pane(pane)?;
    let Some(agent) =
        pane.agent.as_ref().filter(|it| server.agents().of(&it.profile).format().is_some())
    else {
        return Ok(Err(ChatState::Unsupported));
    };
    let (own, parent) = (agent.last_conversation(), agent.unused_fork_of.clone());
    let home = AgentHome::of(&server.agents().of(&agent.profile), &pane.agent_launch()).directory;
    let subject = own.map(|it| it.id.clone()).or(parent.clone()).map(|id| Subject {
        is_running: pane.is_agent_running(),
        turn: open_turn(&pane).map(|turn| (pane.id, turn)),
        parent,
        ..Subject::new(server, agent.profile.clone(), home, id, own)
    });
    Ok(subject.ok_or(ChatState::Unknown))
}

/// A turn that has ended counts until it is saved, since the results of its calls may be yet to come.
fn open_turn(pane: &Pane) -> Option<u64> {
    let (latest, ended) = (pane.status.turns, pane.status.last_ended().map_or(0, |(turn, _)| turn));
    (pane.is_agent_running() && (latest > ended || pane.is_saving(latest))).then_some(latest)
}

impl Subject {
    /// `known` is what a pane has recorded of it.
    pub(crate) fn new(
        server: &Shared,
        agent: Profile,
        home: PathBuf,
        id: String,
        known: Option<&Conversation>,
    ) -> Self {
        Self {
            copies: server.files.archive().of(&agent.id, &id),
            named: known.and_then(|it| it.transcript.clone()),
            was_saved: known.is_some_and(|it| it.has_past && !it.is_in_first_turn),
            parent: None,
            is_running: false,
            turn: None,
            agent,
            home,
            id,
        }
    }

    /// For a conversation that no pane has had, and that was found in `file`.
    pub(crate) fn found(
        server: &Shared,
        agent: &Adapter,
        home: PathBuf,
        id: String,
        file: PathBuf,
    ) -> Self {
        Self {
            named: Some(file),
            was_saved: true,
            ..Self::new(server, agent.profile(), home, id, None)
        }
    }

    /// A first prompt that was cut off before the agent had saved it.
    fn unsaved_prompt(&self) -> Option<Message> {
        rekindle_chat::prompt("unsaved", &self.copies.prompt().filter(|_| !self.is_running)?)
    }

    fn find(self, agents: &Catalog) -> Found {
        let agent = agents.of(&self.agent);
        let own = Transcript::find(&agent, &self.home, &self.id, self.named.as_deref());
        let own = self.copies.stand_in(&agent, &self.id, own);
        let inherited = || Transcript::find(&agent, &self.home, self.parent.as_ref()?, None);
        own.or_else(inherited).ok_or(if self.was_saved {
            ChatState::Missing
        } else {
            ChatState::Empty
        })
    }
}

fn unreadable(cause: io::Error) -> Error {
    match cause.kind() {
        io::ErrorKind::InvalidInput => Error::new(Code::Usage, cause, "read the last page again"),
        _ => Error::failed("read the transcript", cause),
    }
}
