//! Puts a pane's agent to sleep, and wakes it. The keeper does the work, and the checks that need its
//! terminal; what it cannot know is checked here.

use std::time::Duration;

use rekindle_model::plan::Wish;
use rekindle_model::sleep::{self, WhyAwake};
use rekindle_model::{Pane, Record};
use rekindle_os::process;
use rekindle_pane::launcher;
use rekindle_protocol::methods::{SleepPane, WakePane};
use rekindle_protocol::view::{PaneView, Topic};
use rekindle_protocol::{Code, Error, Remedy};
use tokio::time::{Instant, timeout, timeout_at};

use super::restoring::LONGEST_START;
use super::{Owner, resuming, typing};
use crate::Answer;
use crate::background::blocking;
use crate::link::{self, not_running};
use crate::server::{Server, Shared};

/// An agent on a busy machine may take this long to show what a key has done.
const SLOWEST_ECHO: Duration = Duration::from_secs(1);
const REDRAW: Duration = Duration::from_millis(200);
/// How long a caller waits for what passes by itself: a start, a last key, or a brief command.
const SETTLING: Duration = Duration::from_secs(5);
/// By this time, a keeper has reported an agent that is still loading as stalled.
const SLOWEST_START: Duration = Duration::from_secs(130);

#[derive(Clone, Copy)]
pub(crate) struct Bedtime {
    /// How long ago the last key must have been.
    pub(crate) quiet: Duration,
    pub(crate) is_dry_run: bool,
}

pub(crate) async fn sleep(server: Shared, params: SleepPane) -> Answer<PaneView> {
    let owner = Owner::find(&server, &params.pane)?;
    let is_settled = |it: &Pane| (!it.is_coming_up() && !it.holds_keys).then_some(());
    _ = timeout(SETTLING, server.until(owner.id, is_settled)).await;
    let deadline = Instant::now() + SETTLING;
    while let Some(why) =
        owner.try_sleep(Bedtime { quiet: SLOWEST_ECHO, is_dry_run: false }).await?
    {
        if Instant::now() >= deadline || timeout_at(deadline, passing_of(&why)).await != Ok(true) {
            return Err(stays_awake(&*owner.pane()?, &why));
        }
    }
    let is_over = |it: &Pane| it.waiting_launcher().is_some() || !it.is_asleep();
    server.until(owner.id, |pane| is_over(pane).then_some(())).await?;
    server.view(owner.id)
}

/// Waits until the reason has passed. Returns `false` for one that does not pass by itself.
async fn passing_of(why: &WhyAwake) -> bool {
    match why {
        WhyAwake::InUse { for_ms } => tokio::time::sleep(Duration::from_millis(for_ms + 1)).await,
        WhyAwake::StillDrawing => tokio::time::sleep(REDRAW).await,
        WhyAwake::Command { process, .. } => return link::ended(process).await.is_ok(),
        _ => return false,
    }
    true
}

pub(crate) async fn wake(server: Shared, params: WakePane) -> Answer<PaneView> {
    let owner = Owner::find(&server, &params.pane)?;
    let pane = owner.pane()?;
    if pane.shown_agent().is_none() {
        let message = format!("{} has no agent to wake", pane.label());
        return Err(Error::new(Code::NotRunning, message, Remedy::ListPanes));
    } else if pane.is_asleep() {
        owner.record(Record::Woken).await?;
    } else if !pane.is_waking() && !pane.is_agent_running() && !pane.is_coming_up() {
        return Err(not_running(&pane));
    }
    let will_tell = pane.shown_agent().is_some_and(|it| it.profile.tells_of_its_start());
    resuming::await_start(&owner, if will_tell { SLOWEST_START } else { LONGEST_START }).await?;
    server.view(owner.id)
}

impl Owner {
    /// `None` if the agent sleeps now, or in a dry run if it would. It goes by way of the typist, so
    /// that no prompt is begun meanwhile.
    pub(crate) async fn try_sleep(&self, bedtime: Bedtime) -> Answer<Option<WhyAwake>> {
        self.ask(&self.prompts, |reply| typing::Request::Sleep(bedtime, reply)).await
    }

    /// `None` also for a pane in which no agent is awake.
    pub(crate) async fn why_awake(&self) -> Option<String> {
        match self.try_sleep(Bedtime { quiet: Duration::ZERO, is_dry_run: true }).await {
            Ok(why) => why.filter(|why| *why != WhyAwake::NotRunning).map(|why| why.to_string()),
            Err(error) => Some(error.message),
        }
    }
}

pub(super) async fn attempt(
    owner: &Owner,
    Bedtime { quiet, is_dry_run }: Bedtime,
    has_prompts: bool,
) -> Answer<Option<WhyAwake>> {
    let (server, pane) = (owner.server.clone(), owner.pane()?);
    let why = WhyAwake::of_pane(&pane);
    if has_prompts && why != Some(WhyAwake::Request) && why != Some(WhyAwake::Turn) {
        return Ok(Some(WhyAwake::Prompt));
    } else if why.is_some() {
        return Ok(why.filter(|_| !pane.is_asleep()));
    }
    // The turn's changes are told from the user's own by when the agent was running.
    Owner::await_checkpoint(&server, owner.id).await;
    if let Some(why) = blocking(move || lost_by_resume(&server, &pane)).await? {
        return Ok(Some(why));
    }
    let Some(mut link) = owner.link().await? else { return Ok(Some(WhyAwake::NotRunning)) };
    let why = link.put_to_sleep(quiet, is_dry_run).await?;
    if why.is_none() && !is_dry_run {
        owner.server.files.trace(Topic::Restore, Some(owner.id), "its agent was put to sleep");
        owner.server.store.catch_up(owner.id).await?;
    }
    Ok(why)
}

/// What the agent's command and files tell. The resume is planned as the pane's launcher will plan
/// it, which has the agent's credentials already.
fn lost_by_resume(server: &Server, pane: &Pane) -> Option<WhyAwake> {
    let (agents, launch, agent) = (server.agents(), pane.agent_launch(), pane.agent.as_ref()?);
    let adapter = agents.of(&agent.profile);
    if let Some(flag) = adapter.listening_flag(&launch.argv) {
        return Some(WhyAwake::Listens { flag });
    }
    let own = agent.root().and_then(process::environment_of).unwrap_or_default();
    let environment = launch.environment.restore(Some(&adapter), &own, &own);
    let home = launcher::home(&adapter, &launch, &environment);
    if let Some(work) = agent.conversation().and_then(|it| home.scheduled_work(it)) {
        return Some(WhyAwake::Scheduled { work });
    }
    let mut checked = pane.clone();
    checked.apply(Record::Waived { secrets: launch.environment.missing_from(&environment) });
    let plan = launcher::prepare(&server.files, &checked, &agents, &Wish::Restore, &environment);
    let obstacle = match plan {
        Ok(plan) if sleep::is_exact(&plan, pane) => return None,
        Ok(_) => format!("{} has saved nothing to resume, and would start over", agent.profile),
        Err(hold) => hold.reason,
    };
    Some(WhyAwake::Resume { obstacle })
}

fn stays_awake(view: &Pane, why: &WhyAwake) -> Error {
    let pane = view.id;
    let hint = match why {
        WhyAwake::NotRunning => Remedy::ListPanes.after("only an agent that runs can sleep"),
        WhyAwake::Request => Remedy::Answer { pane }.into(),
        WhyAwake::Turn | WhyAwake::Prompt | WhyAwake::Unreported => Remedy::Wait { pane }.into(),
        WhyAwake::NoLauncher => "start the agent by its name, and not by a path".into(),
        WhyAwake::OldKeeper => Remedy::command(
            "server stop",
            "ends all panes, which return with the next `server start`",
        )
        .into(),
        WhyAwake::Listens { .. } => "start it without that flag".into(),
        WhyAwake::Resume { .. } => {
            Remedy::command(format!("resume {pane} --dry-run"), "shows its resume").into()
        }
        _ => Remedy::Attach { pane }.after("end that first"),
    };
    Error::new(Code::StaysAwake, format!("{} stays awake, because {why}", view.label()), hint)
}
