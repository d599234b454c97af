//! Resumes an agent or a job in a shell that is still running. The shell is given a ticket, and a
//! signal that brings it to its prompt hook.

use std::io;
use std::time::Duration;

use rekindle_model::plan::Wish;
use rekindle_model::{Agent, Hold, HoldKind, Pane, PaneId, Phase, ProcessId, Record};
use rekindle_os::{clock, process};
use rekindle_pane::store::{PaneDir, Ticket};
use rekindle_pane::{keeper, shell};
use rekindle_protocol::{Code, Error, Remedy};
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::Owner;
use crate::server::Shared;
use crate::{Answer, link, watch};

/// How long the user's own prompt hooks may take.
const PATIENCE: Duration = Duration::from_secs(5);
const BETWEEN_SIGNALS: Duration = Duration::from_secs(2);
/// How long one program of such a hook is waited for.
const LONGEST_HOOK: Duration = Duration::from_secs(1);
const RETURN_CHECK: Duration = Duration::from_millis(10);
/// How long their start-up files may take, on a machine that has just booted.
const LONGEST_START: Duration = Duration::from_secs(30);

/// For the pane's agent, or for its job if that is wished for.
pub(super) fn issue(server: &Shared, pane: &Pane, wish: &Wish) -> Answer<Ticket> {
    let files = server.files.pane(pane.id);
    let ticket = match (&pane.jobs.cut, &pane.agent) {
        (Some(job), _) if *wish == Wish::Job => Ticket::issue_for_job(&files, job),
        (_, Some(agent)) => Ticket::issue(&files, agent, wish.clone()),
        _ => Err(io::Error::other("there is nothing to resume")),
    };
    ticket.map_err(|cause| Error::failed("write the ticket", cause))
}

/// Until its first prompt, what a shell runs is no job of the user's, and it takes no ticket.
pub(super) async fn let_shell_start(server: &Shared, pane: &Pane) {
    let files = server.files.pane(pane.id);
    let shell =
        shell::of_user(&files, pane).filter(|_| pane.is_shell() && pane.phase == Phase::Live);
    if shell.is_some_and(|shell| shell::will_prompt(&files, &shell)) {
        // Start-up files that lead to tmux never get that far.
        let age = Duration::from_secs(u64::try_from(clock::now() - pane.news.since).unwrap_or(0));
        _ = timeout(LONGEST_START.saturating_sub(age), watch::until_exists(&files.prompt_file()))
            .await;
    }
}

/// Returns whether the shell took the ticket. If not, nothing runs in it, and it can be replaced.
pub(super) async fn hand_over(owner: &Owner, pane: &Pane, wish: &Wish) -> Answer<bool> {
    let server = &owner.server;
    let (id, files) = (pane.id, server.files.pane(pane.id));
    let Some(shell) = &shell::of_user(&files, pane) else { return Ok(false) };
    let deadline = Instant::now() + LONGEST_HOOK;
    while shell::reach(&files, shell).is_none() {
        let Some((job, program)) = shell::occupation(&files, shell) else {
            // Its last job has only just ended, and no event tells when it has the terminal back.
            let is_returning = process::stat(shell.pid).is_some_and(|it| it.foreground != it.group);
            if is_returning && Instant::now() < deadline {
                sleep(RETURN_CHECK).await;
            } else if shell::reach(&files, shell).is_none() {
                return Ok(false);
            }
            continue;
        };
        // A command in the shell's prompt looks like any job, but ends in a moment.
        let ended = timeout_at(deadline, link::ended(&job)).await;
        ended.map_err(|_| busy(pane, &program))??;
    }
    let agent = pane.agent.as_ref().filter(|_| *wish != Wish::Job);
    issue(server, pane, wish)?;
    if agent.is_some() {
        owner.record(Record::GuestDue).await?;
    }
    let is_taken = |now: &Pane| match agent {
        Some(_) => !now.agent.as_ref().is_some_and(Agent::is_due),
        None => now.jobs.cut.is_none(),
    };
    let taken = server.until(id, |now| is_taken(now).then_some(()));
    let was_taken = tokio::select! {
        taken = timeout(PATIENCE, taken) => taken.is_ok(),
        () = call(&files, shell) => true,
    };
    if was_taken || !Ticket::void(&files) {
        return Ok(true);
    }
    if let Some(agent) = agent {
        let hold = Hold::new(HoldKind::Ask, "the shell did not take its ticket");
        let hold = agent.hold().cloned().unwrap_or(hold);
        owner.record(Record::GuestHeld { hold }).await?;
    }
    shell::occupation(&files, shell).map_or(Ok(false), |(_, program)| Err(busy(pane, &program)))
}

/// Returns once the ticket is gone. A shell that is on its way to its line editor overlooks the signal.
async fn call(files: &PaneDir, shell: &ProcessId) {
    while Ticket::waiting(files).is_some() {
        shell::reach(files, shell).into_iter().for_each(|signal| process::nudge(shell, signal));
        sleep(BETWEEN_SIGNALS).await;
    }
}

/// The last server may have ended in the middle of [`hand_over`]. The shell is called again, and
/// the keeper holds the agent if that has no effect.
pub(super) fn take_up(server: &Shared, id: PaneId) {
    let Ok(pane) = server.pane(id) else { return };
    let files = server.files.pane(id);
    if pane.phase == Phase::Live
        && pane.agent.as_ref().is_some_and(Agent::is_due)
        && let Some(shell) = shell::of_user(&files, &pane)
    {
        keeper::nudge(&pane);
        tokio::spawn(async move { timeout(PATIENCE, call(&files, &shell)).await });
    }
}

fn busy(pane: &Pane, program: &str) -> Error {
    let message = format!("the shell of {} is busy with {program}", pane.label());
    Error::new(
        Code::Failed,
        message,
        Remedy::command("resume .", "resumes from inside that shell").after("end that first"),
    )
}
