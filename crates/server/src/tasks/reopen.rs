//! `task.reopen`.

use rekindle_protocol::methods::{NewPane, ReopenTask, ResetTask, TaskView};

use super::{Handle, reset};
use crate::db::Db;
use crate::panes::creating;
use crate::server::Shared;
use crate::{Answer, conversations};

pub(crate) async fn reopen(server: Shared, params: ReopenTask) -> Answer<TaskView> {
    let caller = creating::caller(&server, params.env).await;
    let (handle, alone) = Handle::lock(&server, &params.task, Some(caller.clone())).await?;
    if handle.pane().is_some() {
        return Ok(handle.view().await);
    }
    let conversation = handle.last_conversation().await?.filter(|_| handle.worktree().exists());
    // A reset takes this lock too, and so does the start of a pane.
    drop(alone);
    let Some(id) = conversation else {
        return reset(server, ResetTask { task: params.task, env: Some(caller) }).await;
    };
    let place = NewPane { cwd: handle.task.worktree().to_owned(), ..NewPane::default() };
    conversations::reopen(server, place, id, caller).await?;
    Ok(handle.view().await)
}

impl Handle {
    /// That of the last of its panes to be closed.
    pub(super) async fn last_conversation(&self) -> Answer<Option<String>> {
        let closed = self.server.store.read(Db::closed_panes).await?;
        let own = closed.iter().find(|it| it.task.as_ref() == Some(&self.task.assignment));
        Ok(own.and_then(|it| it.conversation_id()).map(str::to_owned))
    }
}
