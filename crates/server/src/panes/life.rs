//! The part of an owner that starts and stops the pane's keeper. It does one thing at a time: what
//! it is ordered to, or else what the pane's [`Supervisor`] says.

use std::sync::atomic::Ordering;
use std::time::Instant;

use rekindle_agents::environment::Environment;
use rekindle_model::supervision::{Event, RETRY, Step, Supervisor};
use rekindle_model::{PaneId, Phase, ProcessId, Record};
use rekindle_os::process;
use rekindle_protocol::methods::ResumePlan;
use rekindle_protocol::view::Topic;
use rekindle_protocol::{Code, Error};
use tokio::sync::{mpsc, oneshot};
use tokio::time::sleep;

use super::keepers::{self, Start};
use super::restoring::{Lift, Restore};
use super::{Owner, Reply, in_shell, lock, resuming, sweep_archive};
use crate::background::{Boxed, in_background, log, sleep_until};
use crate::server::Shared;
use crate::store::{State, unknown_pane};
use crate::{Answer, journals, link};

pub(super) enum Order {
    /// For a new pane. If it does not start, it is closed again.
    Start(Start, Environment, Reply<()>),
    Resume(resuming::Request, Reply<ResumePlan>),
    /// Starts a task's agent afresh, after this set-up command, with this caller's credentials.
    Relaunch(Option<String>, Environment, Reply<Result<(), rekindle_model::Hold>>),
    Suspend(Reply<Suspended>),
    Close(Reply<()>),
    Halt(Reply<()>),
}

/// A pane whose processes have been ended. It comes back when this is dropped.
pub(crate) struct Suspended(PaneId, oneshot::Sender<Reply<()>>);

impl Suspended {
    pub(crate) async fn close(self) -> Answer<()> {
        let (reply, closed) = oneshot::channel();
        _ = self.1.send(reply);
        closed.await.map_err(|_| unknown_pane(&self.0.to_string()))?
    }
}

impl Owner {
    pub(crate) async fn close(&self) -> Answer<()> {
        self.ask(&self.orders, Order::Close).await
    }

    pub(crate) async fn suspend(&self) -> Answer<Suspended> {
        self.ask(&self.orders, Order::Suspend).await
    }
}

/// Adopts the keepers that run, and restores the other panes, nearest to the user first.
pub(crate) async fn take_over(server: &Shared) {
    let panes = server.world().layout.by_nearness();
    let taken = Vec::from_iter(panes.into_iter().map(|id| (id, take_over_pane(server, id))));
    let mut supervisors = Vec::new();
    for (id, supervisor) in taken {
        supervisors.push((id, supervisor.await));
    }
    for (id, supervisor) in supervisors {
        Owner::spawn(server, id, supervisor);
    }
    in_background(sweep_archive(server.clone()));
    let sweep = |state: &mut State| {
        state.sweep_claims();
        Ok(())
    };
    log(server.store.run(sweep).await);
}

/// `None` if the pane's journal cannot be used now. The pane then shows why.
fn take_over_pane(server: &Shared, id: PaneId) -> impl Future<Output = Option<Supervisor>> + use<> {
    let (followed, shared) = (journals::follow(server, id), server.clone());
    let taken = server.store.run(move |state| {
        let taken = followed.and_then(|()| settle(&shared, state, id));
        let failure = taken.as_ref().err().map(|error| error.message.clone());
        log(state.find_out(id, |findings| findings.unreachable = failure));
        taken
    });
    let server = server.clone();
    async move { taken.await.ok().inspect(|_| in_shell::take_up(&server, id)) }
}

/// Records what has become of the pane's keeper, so that the first client sees the pane as it is.
fn settle(server: &Shared, state: &mut State, id: PaneId) -> Answer<Supervisor> {
    // The effects of these old records are dropped. `standing_effects` gives those that still apply.
    state.fold_new_records(id)?;
    let pane = state.entry(id)?.clone();
    let is_alive = pane.processes.keeper.as_ref().is_some_and(process::is_alive);
    let mut supervisor = Supervisor::taking_over(&pane, is_alive, Instant::now());
    if is_alive && pane.phase != Phase::Stopped {
        state.files.trace(Topic::Restore, Some(id), "adopted its running keeper");
        state.carry_out(id, pane.standing_effects());
        return Ok(supervisor);
    }
    while let Step::Record(record) = supervisor.step(state.entry(id)?, Instant::now()) {
        keepers::record(server, state, id, &record)?;
    }
    match state.entry(id)?.phase {
        Phase::Restoring => lock(&server.panes.restored).push(id),
        _ => state.files.trace(Topic::Restore, Some(id), "left alone, because it had exited"),
    }
    Ok(supervisor)
}

/// Lets each owner finish what it is starting, and has it start nothing more.
pub(crate) async fn halt_all(server: &Shared, ends_panes: bool) -> Answer<()> {
    server.panes.is_stopping.store(true, Ordering::SeqCst);
    let panes = server.world().ids();
    for owner in panes.iter().filter_map(|&id| Owner::of(server, id).ok()) {
        log(owner.ask(&owner.orders, Order::Halt).await);
    }
    if ends_panes { keepers::stop(server, panes).await } else { Ok(()) }
}

/// Returns once the pane has been closed.
pub(super) async fn live(
    owner: &Owner,
    mut supervisor: Option<Supervisor>,
    mut orders: mpsc::Receiver<Box<Order>>,
) -> Answer<()> {
    let mut life = Life { owner, supervisor: Supervisor::default(), was_lifted: false };
    while supervisor.is_none() {
        tokio::select! {
            Some(order) = orders.recv() => Box::pin(life.carry_out(Work::Order(order))).await,
            () = sleep(RETRY), if !life.supervisor.is_halted() => {
                supervisor = take_over_pane(&owner.server, owner.id).await;
            }
        }
        owner.pane()?;
    }
    life.supervisor = supervisor.unwrap_or_default();
    if let Some(keeper) = &owner.pane()?.processes.keeper {
        let mut notes = owner.notes();
        (notes.environment, notes.attached) =
            (process::environment_of(keeper), Some(Instant::now()));
        owner.greeting_due.notify_one();
    }

    let (mut changes, mut watch) = (owner.pane()?.changed.subscribe(), KeeperWatch::default());
    loop {
        changes.mark_unchanged();
        let step = life.supervisor.step(&*owner.pane()?, Instant::now());
        let is_waiting = matches!(step, Step::Wait(_));
        let work = tokio::select! {
            biased;
            keeper = watch.ended(life.supervisor.watched()), if is_waiting => Work::KeeperEnded(keeper),
            work = prepare(owner, step) => work?,
            Some(order) = orders.recv() => Work::Order(order),
            _ = changes.changed(), if is_waiting => continue,
        };
        Box::pin(life.carry_out(work)).await;
    }
}

/// What must not be broken off once it has begun.
enum Work {
    Nothing,
    Order(Box<Order>),
    KeeperEnded(ProcessId),
    Record(Box<Record>),
    Restore(Restore),
    Lift(Lift),
}

/// The part of a step that only waits, and so can give way to an order.
async fn prepare(owner: &Owner, step: Step) -> Answer<Work> {
    Ok(match step {
        Step::Wait(until) => {
            sleep_until(until).await;
            Work::Nothing
        }
        Step::Record(record) => Work::Record(record),
        Step::Locate(lack) => {
            in_background(owner.clone().locate(lack));
            Work::Nothing
        }
        Step::Restore => Work::Restore(Box::pin(Restore::prepare(owner)).await?),
        Step::Lift => Box::pin(Lift::prepare(owner)).await?.map_or(Work::Nothing, Work::Lift),
    })
}

struct Life<'a> {
    owner: &'a Owner,
    supervisor: Supervisor,
    /// The pane has resumed by itself. The user who put back what it lacked may yet ask for that
    /// resume, and is then told that it succeeded.
    was_lifted: bool,
}

impl Life<'_> {
    async fn carry_out(&mut self, work: Work) {
        let (owner, id) = (self.owner, self.owner.id);
        owner.is_busy.send_replace(true);
        let event = match work {
            Work::Nothing => Ok(None),
            Work::Order(order) => Ok(self.obey(*order).await),
            // The keeper's last records are folded first, because they may name a new keeper.
            Work::KeeperEnded(keeper) => {
                owner.server.store.catch_up(id).await.map(|()| Some(Event::KeeperEnded(keeper)))
            }
            Work::Record(record) => {
                let server = owner.server.clone();
                let record = move |state: &mut State| keepers::record(&server, state, id, &record);
                owner.server.store.run(record).await.map(|()| None)
            }
            Work::Restore(restore) => restore.start(owner).await.map(|()| None),
            Work::Lift(lift) => lift.start(owner).await.map(|did| did.then_some(Event::Lifted)),
        };
        owner.is_busy.send_replace(false);
        let event = event.unwrap_or_else(|error| {
            log::<()>(Err(error));
            Some(Event::Failed)
        });
        if let Some(event) = event {
            self.was_lifted |= event == Event::Lifted;
            self.supervisor.tell(event, Instant::now());
        }
    }

    async fn obey(&mut self, order: Order) -> Option<Event> {
        let owner = self.owner;
        match order {
            Order::Start(start, environment, reply) => {
                let started = start_new(owner, start, environment).await;
                if started.is_err() {
                    log(close(owner).await);
                }
                _ = reply.send(started);
            }
            Order::Resume(request, reply) => {
                let was_lifted = std::mem::take(&mut self.was_lifted);
                _ = reply.send(resuming::start(owner, request, was_lifted).await);
            }
            Order::Relaunch(setup, caller, reply) => {
                _ = reply.send(resuming::start_afresh(owner, setup, &caller).await);
            }
            Order::Suspend(reply) => {
                let (verdict, told) = oneshot::channel();
                let stopped = keepers::stop(&owner.server, vec![owner.id]).await;
                _ = reply.send(stopped.map(|()| Suspended(owner.id, verdict)));
                let Ok(reply) = told.await else { return Some(Event::BringBack) };
                _ = reply.send(close(owner).await);
            }
            Order::Close(reply) => _ = reply.send(close(owner).await),
            Order::Halt(reply) => {
                _ = reply.send(Ok(()));
                return Some(Event::Halt);
            }
        }
        None
    }
}

async fn start_new(owner: &Owner, start: Start, environment: Environment) -> Answer<()> {
    journals::follow(&owner.server, owner.id)?;
    keepers::start(owner, start, environment).await?;
    let hint = "put that right and try again; no pane was made";
    owner
        .pane()?
        .failed_launch()
        .map_or(Ok(()), |why| Err(Error::new(Code::LaunchFailed, why, hint)))
}

async fn close(owner: &Owner) -> Answer<()> {
    let (server, id) = (&owner.server, owner.id);
    keepers::stop(server, vec![id]).await?;
    let remove = move |state: &mut State| {
        state.remove(id)?;
        let removed = state.files.pane(id).remove();
        state.hand_over_claim(id);
        state.sweep_claims();
        removed.map_err(|cause| Error::failed("delete the pane's history", cause))
    };
    let removed = owner.checkpointing.halted(async { server.store.run(remove).await }).await;
    in_background(sweep_archive(server.clone()));
    removed
}

/// Waits for a keeper's end, with one descriptor for as long as the keeper is the same.
#[derive(Default)]
struct KeeperWatch(Option<(ProcessId, Boxed<'static, ()>)>);

impl KeeperWatch {
    async fn ended(&mut self, keeper: Option<&ProcessId>) -> ProcessId {
        self.0.take_if(|(watched, _)| Some(&*watched) != keeper);
        let Some(keeper) = keeper.cloned() else { return std::future::pending().await };
        let process = keeper.clone();
        let wait = async move {
            while link::ended(&process).await.inspect_err(|it| tracing::error!("{it}")).is_err() {
                sleep(RETRY).await;
            }
        };
        self.0.get_or_insert_with(|| (keeper.clone(), Box::pin(wait))).1.as_mut().await;
        self.0 = None;
        keeper
    }
}
