//! Starts a pane again because its user asks.

use std::time::Duration;

use rekindle_agents::environment::Environment;
use rekindle_model::plan::{self, Plan, Stored, Wish};
use rekindle_model::resuming::{self, Way};
use rekindle_model::{Conversation, Hold, HoldKind, Lack, Pane, PaneId, Record};
use rekindle_os::process;
use rekindle_pane::launcher;
use rekindle_pane::store::Claim;
use rekindle_protocol::methods::{Omission, Redeem, Resume, ResumePlan};
use rekindle_protocol::{Code, Error, Remedy};

use super::life::Order;
use super::restoring::{LONGEST_START, find_missing};
use super::{Owner, agent_environment, environment_for, in_shell, keepers, relocation};
use crate::Answer;
use crate::background::to_the_end;
use crate::server::Shared;

/// A resume that has been checked as far as it can be outside the pane's owner.
pub(super) struct Request {
    wish: Wish,
    /// These records tell the pane where its executable or its directory is now.
    moves: Vec<Record>,
    environment: Environment,
    params: Resume,
}

pub(crate) async fn resume(server: Shared, params: Resume) -> Answer<ResumePlan> {
    let owner = Owner::find(&server, &params.pane)?;
    let mut pane = owner.pane()?.pane.clone();
    let wish =
        if params.fresh { Wish::Fresh } else { resuming::wish(&pane, params.conversation.clone()) };
    // The conversation may be that of an agent that the pane had before this one.
    let former = pane
        .other_agents
        .former
        .iter()
        .find(|it| params.conversation.as_ref().is_some_and(|id| it.known(id).is_some()));
    if let Some(agent) = former.map(|it| it.profile.clone()) {
        let record = Record::Introduced { agent };
        if !params.dry_run {
            owner.record(record.clone()).await?;
        }
        pane.apply(record);
    }
    let moves = relocation::records(&server, &pane, &params).await?;
    moves.iter().for_each(|record| _ = pane.apply(record.clone()));
    let environment = agent_environment(&server, &pane, &params.env).await;
    if params.dry_run {
        return dry_run(&server, &pane, &wish, &environment, &params.env);
    }
    // A caller in the pane's own shell shows that the shell has started.
    if !params.here {
        in_shell::let_shell_start(&server, &pane).await;
    }
    let request = Request { wish, moves, environment, params };
    to_the_end(async move {
        let started = async {
            let plan = owner.ask(&owner.orders, |reply| Order::Resume(request, reply)).await?;
            if plan.ticket.is_none() {
                await_start(&owner, LONGEST_START).await?;
            }
            Ok(plan)
        };
        let started = started.await;
        owner.notes().lent.clear();
        started
    })
    .await
}

pub(super) async fn await_start(owner: &Owner, patience: Duration) -> Answer<()> {
    let is_due = |pane: &Pane| pane.awaits_guest() || pane.is_waking();
    owner.server.until(owner.id, |pane| (!is_due(pane)).then_some(())).await?;
    owner.come_up(patience).await;
    let pane = owner.pane()?;
    let hold = pane.current_hold().filter(|hold| hold.kind != HoldKind::Quit);
    hold.map_or(Ok(()), |hold| Err(refused(pane.id, hold)))
}

pub(crate) async fn redeem(server: Shared, params: Redeem) -> Answer<Environment> {
    Ok(std::mem::take(&mut Owner::find(&server, &params.pane)?.notes().lent))
}

/// A resume that the pane's owner has just made unasked counts as this one.
pub(super) async fn start(owner: &Owner, request: Request, was_lifted: bool) -> Answer<ResumePlan> {
    let Request { wish, moves, environment, params } = request;
    let (server, id, environment) = (&owner.server, owner.id, &environment);
    server.store.catch_up(id).await?;
    let pane = owner.pane()?;
    let way = resuming::way(&pane, &wish, process::is_alive);
    if way == Way::AlreadyRunning {
        if was_lifted && wish == Wish::Resume(None) && moves.is_empty() {
            return dry_run(server, &pane, &wish, environment, &params.env);
        }
        let hint = Remedy::Attach { pane: id }.after("a conversation is never started twice");
        return Err(Error::new(Code::AlreadyRunning, format!("{} is running", pane.label()), hint));
    }

    // Checked before anything is touched, so that a refusal changes nothing. Which credentials a
    // shell has is known only inside it.
    let remembered = pane.agent_launch().environment;
    let waived = Record::Waived { secrets: remembered.missing_from(environment) };
    let mut checked = pane.pane.clone();
    moves.iter().for_each(|record| _ = checked.apply(record.clone()));
    if params.force || pane.is_shell() || way == Way::Wake {
        checked.apply(waived.clone());
    }
    let plan = launcher::prepare(&server.files, &checked, &server.agents(), &wish, environment);
    let mut plan = match plan {
        Ok(plan) => {
            if let Some((agent, conversation)) = plan.agent.as_ref().zip(plan.conversation.as_ref())
            {
                require_free(server, id, &agent.id, &conversation.id)?;
            }
            explain(plan)
        }
        Err(hold) => return Err(refused_with_remedy(server, &checked, &hold).await),
    };
    if let Some(hold) = pane.current_hold().filter(|it| it.leaves_only_fresh())
        && wish == Wish::Resume(None)
    {
        plan.warnings.push(format!("this is a new conversation: {}", hold.reason));
    }
    for record in moves.into_iter().chain(params.force.then_some(waived)) {
        owner.record(record).await?;
    }
    let pane = owner.pane()?;
    owner.notes().lent = remembered.offered(&params.env);

    if way == Way::Wake {
        return owner.record(Record::Woken).await.map(|()| plan);
    }
    if way == Way::InShell && params.here {
        let ticket = in_shell::issue(server, &pane, &wish)?;
        plan.ticket = Some((ticket.nonce, ticket.argv));
        return Ok(plan);
    }
    if way == Way::UnderNewKeeper || !in_shell::hand_over(owner, &pane, &wish).await? {
        keepers::replace(owner, wish, environment_for(server, &pane, &params.env).await).await?;
    }
    Ok(plan)
}

/// Refuses a conversation that runs in another pane than `own`.
pub(crate) fn require_free(server: &Shared, own: PaneId, agent: &str, id: &str) -> Answer<()> {
    Claim::new(&server.files, agent, id).running_outside(Some(own)).map_or(Ok(()), |pane| {
        let message = format!("conversation {id} is running in pane {pane}");
        Err(Error::new(Code::AlreadyRunning, message, Remedy::Close { pane }))
    })
}

impl Owner {
    /// Starts a task's agent afresh, after `setup`. The inner error leaves the running agent alone.
    pub(crate) async fn relaunch(
        &self,
        setup: Option<String>,
        caller: Environment,
    ) -> Answer<Result<(), Hold>> {
        self.ask(&self.orders, |reply| Order::Relaunch(setup, caller, reply)).await
    }
}

pub(super) async fn start_afresh(
    owner: &Owner,
    setup: Option<String>,
    caller: &Environment,
) -> Answer<Result<(), Hold>> {
    if setup.is_some() {
        owner.record(Record::SetUpDue { command: setup }).await?;
    }
    let (server, pane) = (&owner.server, owner.pane()?);
    let environment = environment_for(server, &pane, caller).await;
    match launcher::prepare(&server.files, &pane, &server.agents(), &Wish::Fresh, &environment) {
        Ok(_) => keepers::replace(owner, Wish::Fresh, environment).await.map(Ok),
        Err(hold) => Ok(Err(hold)),
    }
}

/// Shows the command even where something stands in its way, and says what.
fn dry_run(
    server: &Shared,
    pane: &Pane,
    wish: &Wish,
    environment: &Environment,
    caller: &Environment,
) -> Answer<ResumePlan> {
    let (agents, launch) = (server.agents(), pane.agent_launch());
    let remembered = &launch.environment;
    let mut unhindered = pane.clone();
    unhindered.apply(Record::Waived { secrets: remembered.secrets.iter().cloned().collect() });
    let find = |adapter: &_, it: &Conversation| match launcher::look_up(
        &server.files,
        &launcher::home(adapter, &launch, environment),
        it,
    ) {
        (Stored::Missing, saved) if it.has_past => (Stored::Unknown, saved),
        found => found,
    };
    let plan = plan::plan(&unhindered, &agents, wish, environment, find)
        .map_err(|hold| refused(pane.id, &hold))?;
    let (adapter, mut explained) = (plan.agent.clone(), explain(plan));
    explained.warnings.extend(
        launcher::prepare(&server.files, pane, &agents, wish, environment)
            .err()
            .map(|hold| hold.with_command()),
    );

    let secrets = remembered
        .secrets
        .iter()
        .map(|name| (name, "it is a secret, so it comes from the login shell or the caller"));
    let chosen_since = |(name, value): &(&String, &String)| {
        remembered.decides(name, value, adapter.as_ref()) && !environment.contains_key(*name)
    };
    let unset =
        caller.iter().filter(chosen_since).map(|(name, _)| (name, "it was not set at launch"));
    let others = remembered.others_missing_from(environment);
    let unset = unset.chain(
        others.iter().map(|name| (name, "only its name is stored, and the login shell lacks it")),
    );
    explained.left_out.extend(
        secrets
            .chain(unset)
            .map(|(name, why)| Omission { what: format!("${name}"), why: why.to_owned() }),
    );
    Ok(explained)
}

fn explain(Plan { command, launch, conversation, .. }: Plan) -> ResumePlan {
    let omission = |(words, why): (Vec<String>, _)| Omission {
        what: words.join(" "),
        why: ToString::to_string(&why),
    };
    ResumePlan {
        argv: command.argv,
        cwd: launch.cwd,
        conversation: conversation.map(|conversation| conversation.id),
        env: launch.environment.variables().clone(),
        ticket: None,
        left_out: command.left_out.into_iter().map(omission).collect(),
        warnings: command.doubts.iter().map(ToString::to_string).collect(),
    }
}

async fn refused_with_remedy(server: &Shared, pane: &Pane, hold: &Hold) -> Error {
    let mut error = refused(pane.id, hold);
    if let Some(lack) = hold.lack
        && let Ok(Some(missing)) = find_missing(server, pane, lack).await
    {
        error = error.with_hint(missing.relocation(pane.id));
    }
    error
}

fn refused(id: PaneId, hold: &Hold) -> Error {
    let hint = match (&hold.remedy, hold.lack) {
        (Some(remedy), _) => remedy.clone().into(),
        (_, Some(Lack::Credentials)) => Remedy::ResumeWithout { pane: id }.into(),
        (_, lack) if lack == Some(Lack::Transcript) || hold.kind == HoldKind::Crash => {
            Remedy::StartFresh { pane: id }.after("put that right and try again")
        }
        _ => "put that right and try again".into(),
    };
    Error::new(Code::LaunchFailed, format!("cannot resume {id}: {}", hold.reason), hint)
}
