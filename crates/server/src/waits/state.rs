//! Waiting for a state.

use rekindle_model::Lifecycle;
use rekindle_protocol::methods::{PaneState, WaitUntil};
use rekindle_protocol::view::{PaneView, Process};
use rekindle_protocol::{Code, Error, Remedy};

use crate::background::Deadline;
use crate::db::Db;
use crate::panes::Owner;
use crate::server::Shared;
use crate::{Answer, hosts};

/// Follows the events rather than the state, so that no brief state is missed. Those of a host are
/// here too, also the ones from while it was unreachable.
pub(crate) async fn until(server: Shared, params: WaitUntil) -> Answer<PaneView> {
    let mut changes = server.store.changes();
    let kept = server.store.read(Db::cursors).await?;
    // What is no longer kept cannot be searched, but the present still can.
    let since = params.since.and_then(|it| it.parse().ok()).filter(|it| kept.contains(it));
    let mut cursor = since.unwrap_or(*kept.end());
    hosts::catch_up_with(&server, &params.pane).await;
    let deadline = Deadline::after(params.timeout_ms);
    let mut wait = StateWait::new(params.until, server.world().view_anywhere(&params.pane)?);
    while !wait.is_met() {
        changes.mark_unchanged();
        let events = server.store.events_after(&mut cursor).await?;
        if events.is_empty() {
            wait.may_go_on()?;
            server.world().view_anywhere(&wait.last.id.to_string())?;
            _ = deadline.limit("that state", changes.changed()).await?;
        }
        events.into_iter().filter_map(|event| event.state).for_each(|next| wait.take(next));
    }
    Owner::await_checkpoint(&server, wait.last.id).await;
    Ok(wait.last)
}

struct StateWait {
    wanted: Vec<PaneState>,
    last: PaneView,
    /// A pane that waits already may be about to be resumed. One that stops will not get there.
    has_stopped: bool,
    /// Its agent has died in a turn, which it will not take up by itself.
    is_cut: bool,
}

impl StateWait {
    fn new(wanted: Vec<PaneState>, now: PaneView) -> Self {
        Self { wanted, has_stopped: now.process == Process::Exited, is_cut: false, last: now }
    }

    fn is_met(&self) -> bool {
        let is_stale = self.last.host.is_some() && self.last.process == Process::Unreachable;
        let mut wanted = self.wanted.iter();
        wanted.any(|it| {
            it.describes(&self.last) && (!is_stale || matches!(it, PaneState::Process(_)))
        })
    }

    fn take(&mut self, next: PaneView) {
        if next.id == self.last.id && !self.is_met() {
            let has_crashed = next.process == Process::Resumable
                && (self.has_stopped || self.last.process != next.process);
            self.has_stopped = next.process == Process::Exited || has_crashed;
            let is_down = next.process == Process::Restoring && next.task.is_none();
            self.is_cut = next.interrupted && (self.is_cut || is_down);
            self.last = next;
        }
    }

    fn may_go_on(&self) -> Answer<()> {
        use Lifecycle::{Blocked, Done, Failed};
        let (id, mut wanted) = (self.last.id, self.wanted.iter());
        let (problem, remedy) = if self.has_stopped
            && !wanted.any(|it| matches!(it, PaneState::Process(_)))
        {
            let why = self.last.message.as_ref().map(|it| format!(": {it}")).unwrap_or_default();
            (format!("{id} is not running{why}"), Remedy::Resume { pane: id })
        } else if self.is_cut
            && self
                .wanted
                .iter()
                .all(|it| matches!(it, PaneState::Lifecycle(Blocked | Done | Failed)))
        {
            (format!("the agent of {id} died in its turn"), Remedy::Continue { pane: id })
        } else {
            return Ok(());
        };
        Err(Error::new(Code::NotRunning, problem, remedy))
    }
}
