//! Past conversations, from panes and from the agents' own files: listing, searching, reading and
//! reopening.
//!
//! An id that a client gives is only ever compared with those that are known, and so names no file.

mod indexing;
mod listing;
mod reopening;
mod search;
mod sources;
pub(crate) mod usage;
mod worktrees;

use rekindle_archive::Copies;
use rekindle_model::Pane;
use rekindle_model::text::one_line;
use rekindle_pane::evidence::AgentHome;
use rekindle_protocol::methods::{ChatPage, ForgetConversation, ReadConversation};
use rekindle_protocol::{Code, Error, Remedy};

pub(crate) use self::indexing::sweep_index;
pub(crate) use self::listing::{list, show};
pub(crate) use self::reopening::reopen;
pub(crate) use self::search::search;
use self::sources::{Outside, find_outside, last_to_have, newest_first};
use crate::Answer;
use crate::chat::{self, Of, Subject};
use crate::panes::with_archive;
use crate::server::Shared;

const LONGEST_SWEEP: std::time::Duration = std::time::Duration::from_secs(30);

pub(crate) async fn read(server: Shared, params: ReadConversation) -> Answer<ChatPage> {
    let ReadConversation { conversation: id, query, env } = params;
    let panes = newest_first(&server).await?;
    let subject = match last_to_have(&panes, &id) {
        Some((_, held)) => {
            let profile = held.agent.profile.clone();
            let home = AgentHome::of(&server.agents().of(&profile), held.launch).directory;
            Subject::new(&server, profile, home, id, Some(held.conversation))
        }
        None => {
            let environment = server.environment_or_login(env).await;
            let Outside { agent, home, found } = find_outside(&server, &id, &environment).await?;
            Subject::found(&server, &agent, home, id, found.file)
        }
    };
    chat::page(&server, &Of::Conversation(subject.into()), query).await
}

pub(crate) async fn forget(server: Shared, params: ForgetConversation) -> Answer<()> {
    let id = params.conversation;
    if let Some(pane) = server.world().holder(&id).filter(|it| it.agent_process().is_some()) {
        let message =
            format!("conversation {id} runs in pane {}, and would be copied again", pane.id);
        let hint = Remedy::Close { pane: pane.id }.after("quit its agent first");
        return Err(Error::new(Code::AlreadyRunning, message, hint));
    }
    let (archive, panes) = (server.files.archive(), newest_first(&server).await?);
    let agents = panes.iter().flat_map(Pane::agents).filter(|it| it.known(&id).is_some());
    let copies =
        agents.map(|it| archive.of(&it.profile.id, &id)).find(Copies::exist).ok_or_else(|| {
            let message = format!("there is no copy of a conversation {:?}", one_line(&id));
            Error::new(
                Code::UnknownConversation,
                message,
                Remedy::command("conversations", "lists their ids"),
            )
        })?;
    let deleted = with_archive(&server, move |_| copies.delete()).await?;
    deleted.map_err(|cause| Error::failed("delete the copy", cause))?;
    // A first indexing may take minutes. It drops the conversation at once, and erases it at its end.
    tokio::time::timeout(LONGEST_SWEEP, sweep_index(server)).await.unwrap_or(Ok(()))
}
