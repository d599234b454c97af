//! What a starting server does about each pane.

use std::time::Duration;

use rekindle_agents::environment::Environment;
use rekindle_model::{Effect, Pane, PaneId, Phase, ProcessId, Record};
use rekindle_os::process::{self, Signal};
use rekindle_pane::launcher::Order;
use rekindle_protocol::Error;
use rekindle_protocol::view::Topic;
use tokio::time::{sleep, timeout};

use super::direnv::with_direnv;
use super::keepers::{self, Start, keeper_gone};
use crate::background::in_background;
use crate::server::Shared;
use crate::{archiving, effects, fold};

/// An agent that has said nothing by now stops holding up the others.
const LONGEST_START: Duration = Duration::from_secs(5);
/// How long a program that lost its terminal may take to end before the pane shows it.
const LONGEST_END: Duration = Duration::from_secs(4);

/// Adopts the keepers that run, and restores the other panes, nearest to the user first.
pub(crate) fn take_over(server: &Shared) {
    let panes = server.state().layout.by_nearness();
    for id in panes {
        in_background(archiving::follow(server.clone(), id));
        if let Err(error) = take_over_pane(server, id) {
            server.state().set_unreachable(id, Some(error.message));
            in_background(take_over_later(server.clone(), id));
        }
    }
    in_background(archiving::sweep(server.clone()));
    effects::sweep_claims(server);
}

async fn take_over_later(server: Shared, id: PaneId) -> Result<(), Error> {
    loop {
        sleep(fold::RETRY).await;
        server.pane(id)?;
        if take_over_pane(&server, id).is_ok() {
            return Ok(());
        }
    }
}

fn take_over_pane(server: &Shared, id: PaneId) -> Result<(), Error> {
    fold::follow(server, id)?;
    // What these records called for is stale; what still stands is in the pane.
    fold::fold_new_records(server, id)?;
    effects::act(server, id, vec![Effect::Archive]);
    let pane = server.pane(id)?;
    match pane.keeper.clone().filter(process::is_alive) {
        Some(keeper) if pane.phase == Phase::Stopped => {
            in_background(outwait(server.clone(), id, keeper))
        }
        Some(keeper) => {
            server.files.trace(Topic::Restore, Some(id), "adopted its running keeper");
            effects::act(server, id, pane.standing_effects());
            in_background(keepers::watch_keeper(server.clone(), id, keeper.clone()));
            in_background(keepers::await_answer(server.clone(), id, keeper));
        }
        None => bring_back(server, id)?,
    }
    if pane.phase == Phase::Stopped || server.pane(id)?.keeper.is_none() && pane.returns_at_start()
    {
        server.state().restored.push(id);
    }
    Ok(())
}

/// For a keeper that is still on its way out of a shutdown.
async fn outwait(server: Shared, id: PaneId, keeper: ProcessId) -> Result<(), Error> {
    fold::record(&server, id, &Record::Restoring)?;
    keepers::ended(&keeper).await?;
    let _keeping = server.keeping(id).await?;
    fold::catch_up(&server, id)?;
    if server.pane(id)?.keeper == Some(keeper) { bring_back(&server, id) } else { Ok(()) }
}

/// For a pane whose keeper has ended.
pub(crate) fn bring_back(server: &Shared, id: PaneId) -> Result<(), Error> {
    keeper_gone(server, id)?;
    let pane = server.pane(id)?;
    if pane.returns_at_start() {
        if pane.phase != Phase::Restoring {
            fold::record(server, id, &Record::Restoring)?;
        }
        in_background(restore(server.clone(), id));
    } else {
        server.files.trace(Topic::Restore, Some(id), "left alone, because it had exited");
    }
    Ok(())
}

pub(super) async fn restore(server: Shared, id: PaneId) -> Result<(), Error> {
    see_orphans_out(&server, id).await?;
    if let Some(task) = server.pane(id)?.task {
        // Its worktree may be half there.
        drop(server.task_locks.lock(&task.name).await);
    }
    // A launch that cannot be recorded fails.
    while server.paths.obstacle().is_some() {
        sleep(fold::RETRY).await;
    }
    // Whether its last turns were saved can be told only until the agent writes again.
    _ = timeout(LONGEST_START, server.until(id, |it| it.unsaved.is_empty().then_some(()))).await;
    let _turn = server.pace.acquire().await;
    let environment = environment_for(&server, &server.pane(id)?, &Environment::new()).await;

    let keeping = server.keeping(id).await?;
    fold::catch_up(&server, id)?;
    let pane = server.pane(id)?;
    if pane.phase != Phase::Restoring || pane.keeper.is_some() || server.is_stopping() {
        return Ok(());
    }
    let wish = server.config().wish();
    server.files.trace(Topic::Restore, Some(id), "starting a new keeper");
    keepers::start_keeper(&server, id, Start::Launcher(Order::Follow(wish)), environment).await?;
    drop(keeping);

    come_up(&server, id).await;
    Ok(())
}

/// Waits, but not for long, until the pane's agent has said something or has failed.
pub(crate) async fn come_up(server: &Shared, id: PaneId) {
    _ = timeout(LONGEST_START, server.until(id, |pane| (!pane.is_coming_up()).then_some(()))).await;
}

/// A program can outlive its keeper. Starting it again would run its conversation twice.
async fn see_orphans_out(server: &Shared, id: PaneId) -> Result<(), Error> {
    let pane = server.pane(id)?;
    for orphan in pane.programs().filter(|program| process::is_alive(program)) {
        process::signal(orphan, Signal::HUP);
        if timeout(LONGEST_END, keepers::ended(orphan)).await.is_err() {
            let reason = format!(
                "process {} outlived its terminal; the pane returns when it ends",
                orphan.pid
            );
            server.state().set_unreachable(id, Some(reason));
            keepers::ended(orphan).await?;
            server.state().set_unreachable(id, None);
        }
    }
    Ok(())
}

/// The environment that the pane comes back with: the one that it last ran in, if that is still
/// known, or else the login shell's. `caller` may supply its credentials.
pub(crate) async fn environment_for(
    server: &Shared,
    pane: &Pane,
    caller: &Environment,
) -> Environment {
    let remembered = &pane.launch.environment;
    let last = server.state().slots.get(&pane.id).and_then(|slot| slot.environment.clone());
    let base = match last.filter(|last| remembered.missing_from(last).is_empty()) {
        Some(last) => last,
        None if pane.is_shell() => server.login.get(&server.files, |_| true).await,
        None => {
            let launch = pane.agent_launch();
            let will_do = |own: &Environment| launch.environment.is_whole_in(own);
            with_direnv(server.login.get(&server.files, will_do).await, &launch).await
        }
    };
    let agent = pane.agent.as_ref().filter(|_| pane.launch.is_agent());
    let mut environment =
        remembered.restore(agent.map(|it| server.agents().of(&it.profile)).as_ref(), &base, caller);
    // A shell's guest is lent its credentials, so that other commands do not get them.
    if !pane.is_shell() {
        environment.extend(pane.agent_launch().environment.offered(caller));
    }
    environment
}

/// As near as can be known, the environment that the pane's agent would come back with.
pub(crate) async fn agent_environment(
    server: &Shared,
    pane: &Pane,
    caller: &Environment,
) -> Environment {
    let (base, launch) = (environment_for(server, pane, caller).await, pane.agent_launch());
    match pane.agent.as_ref().filter(|agent| agent.guest.is_some()) {
        Some(agent) => {
            launch.environment.restore(Some(&server.agents().of(&agent.profile)), &base, caller)
        }
        None => base,
    }
}
