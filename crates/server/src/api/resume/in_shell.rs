//! Resumes an agent in a shell that is still running. Nothing is typed: the shell is given a
//! ticket, and a signal that brings it to its prompt hook.

use std::time::Duration;

use rekindle_model::plan::Wish;
use rekindle_model::{Agent, Hold, HoldKind, Pane, Record};
use rekindle_pane::os::process;
use rekindle_pane::shell;
use rekindle_pane::store::Ticket;
use rekindle_protocol::{Code, Error};
use tokio::time::timeout;

use super::Answer;
use crate::fold;
use crate::server::Shared;

/// How long the user's own prompt hooks may take.
const PATIENCE: Duration = Duration::from_secs(5);

pub(super) fn issue(server: &Shared, pane: &Pane, agent: &Agent, wish: &Wish) -> Answer<Ticket> {
    let ticket = Ticket::issue(&server.files.pane(pane.id), agent, wish.clone());
    ticket.map_err(|cause| Error::failed("write the ticket", cause))
}

/// Returns whether the shell took the ticket. If not, nothing runs in it, and it can be replaced.
pub(super) async fn hand_to_shell(
    server: &Shared,
    pane: &Pane,
    agent: &Agent,
    wish: &Wish,
) -> Answer<bool> {
    let (id, files) = (pane.id, server.files.pane(pane.id));
    let Some(shell) = &pane.child else { return Ok(false) };
    if let Some(signal) = shell::reach(&files, shell) {
        issue(server, pane, agent, wish)?;
        fold::record(server, id, &Record::GuestDue)?;
        process::nudge(shell, signal);
        let is_taken = |now: &Pane| now.agent.as_ref().is_none_or(|it| !it.is_due()).then_some(());
        if timeout(PATIENCE, server.until(id, is_taken)).await.is_ok() || !Ticket::void(&files) {
            return Ok(true);
        }
        let hold = Hold::new(HoldKind::Ask, "the shell did not take its ticket");
        fold::record(
            server,
            id,
            &Record::GuestHeld { hold: agent.hold().cloned().unwrap_or(hold) },
        )?;
    }
    shell::occupation(shell).map_or(Ok(false), |program| {
        let message = format!("the shell of {} is busy with {program}", pane.label());
        Err(Error::new(Code::Failed, message, "run `rekindle resume .` in it, or end that first"))
    })
}
