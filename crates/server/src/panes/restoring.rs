//! Brings a pane back unasked: when its keeper has gone, or when what it lacked has turned up.

use std::time::Duration;

use rekindle_agents::environment::Environment;
use rekindle_model::plan::Wish;
use rekindle_model::supervision::RETRY;
use rekindle_model::{Hold, Lack, Pane, Phase};
use rekindle_os::process::{self, Signal};
use rekindle_pane::launcher::{self, Order, moved};
use rekindle_protocol::view::{Missing, Topic};
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::{sleep, timeout};

use super::keepers::{self, Start};
use super::{Owner, in_shell};
use crate::background::blocking;
use crate::login::with_direnv;
use crate::server::Shared;
use crate::{Answer, link};

/// An agent that has said nothing by now stops holding up the others.
pub(super) const LONGEST_START: Duration = Duration::from_secs(5);
/// An agent goes on loading for about this long after it has first said something.
const LAST_OF_LOADING: Duration = Duration::from_millis(500);
/// How long a program that lost its terminal may take to end before the pane shows it.
const LONGEST_END: Duration = Duration::from_secs(4);

/// All that a new keeper waits for.
pub(super) struct Restore {
    environment: Environment,
    turn: Option<OwnedSemaphorePermit>,
}

impl Restore {
    pub(super) async fn prepare(owner: &Owner) -> Answer<Self> {
        let server = &owner.server;
        end_orphans(owner).await?;
        if let Some(task) = &owner.pane()?.task {
            // An unfinished task may have only half of its worktree.
            drop(server.task_locks.lock(&task.name).await);
        }
        // A launch that cannot be recorded fails, and no event tells when a disk has room again.
        while server.paths.obstacle().is_some() {
            sleep(RETRY).await;
        }
        // Whether its last turns were saved can be told only until the agent writes again.
        let saved = server.until(owner.id, |it| it.unsaved.is_empty().then_some(()));
        _ = timeout(LONGEST_START, saved).await;
        let turn = take_turn(owner).await;
        let environment = environment_for(server, &*owner.pane()?, &Environment::new()).await;
        Ok(Self { environment, turn })
    }

    pub(super) async fn start(self, owner: &Owner) -> Answer<()> {
        owner.server.store.catch_up(owner.id).await?;
        let pane = owner.pane()?;
        if pane.phase != Phase::Restoring || pane.processes.keeper.is_some() {
            return Ok(());
        }
        owner.server.files.trace(Topic::Restore, Some(owner.id), "starting a new keeper");
        let order = Order::Follow(owner.server.config().wish());
        keepers::start(owner, Start::Launcher(order), self.environment).await?;
        let owner = owner.clone();
        tokio::spawn(async move {
            owner.come_up(LONGEST_START).await;
            if is_focused_agent(&owner) && owner.pane().is_ok_and(|it| it.is_agent_running()) {
                sleep(LAST_OF_LOADING).await;
            }
            drop(self.turn);
        });
        Ok(())
    }
}

/// The focused agent also takes the turns that are free, so that it has the processors to itself.
async fn take_turn(owner: &Owner) -> Option<OwnedSemaphorePermit> {
    let pace = &owner.server.panes.pace;
    let mut turn = pace.clone().acquire_owned().await.ok()?;
    if is_focused_agent(owner) {
        while let Ok(free) = pace.clone().try_acquire_owned() {
            turn.merge(free);
        }
    }
    Some(turn)
}

fn is_focused_agent(owner: &Owner) -> bool {
    let is_focused = owner.server.world().layout.focus() == Some(owner.id);
    is_focused && owner.pane().is_ok_and(|pane| pane.agent.is_some())
}

/// A program can outlive its keeper. Starting it again would run its conversation twice.
async fn end_orphans(owner: &Owner) -> Answer<()> {
    for orphan in owner.pane()?.programs().filter(|program| process::is_alive(program)) {
        process::signal(orphan, Signal::HUP);
        if timeout(LONGEST_END, link::ended(orphan)).await.is_err() {
            let pid = orphan.pid;
            let reason =
                format!("process {pid} outlived its terminal; the pane returns when it ends");
            owner.set_unreachable(Some(reason)).await;
            link::ended(orphan).await?;
        }
    }
    if owner.pane()?.findings.unreachable.is_some() {
        owner.set_unreachable(None).await;
    }
    Ok(())
}

/// A hold whose cause has gone.
pub(super) struct Lift {
    hold: Option<Hold>,
    wish: Wish,
}

impl Lift {
    /// `None` if the pane could still not be started.
    pub(super) async fn prepare(owner: &Owner) -> Answer<Option<Self>> {
        let (server, pane) = (&owner.server, owner.pane()?);
        let environment = agent_environment(server, &pane, &Environment::new()).await;
        let (files, agents, wish) = (server.files.clone(), server.agents(), server.config().wish());
        blocking(move || {
            launcher::prepare(&files, &pane, &agents, &wish, &environment).ok()?;
            Some(Self { hold: pane.current_hold().cloned(), wish })
        })
        .await
    }

    /// Returns whether the pane was started.
    pub(super) async fn start(self, owner: &Owner) -> Answer<bool> {
        let (server, pane) = (&owner.server, owner.pane()?);
        // Someone who has been at the shell may be in the middle of a command line.
        let is_in_use = pane.guest_hold().is_some() && owner.notes().attached.is_some();
        if pane.current_hold() != self.hold.as_ref() || is_in_use {
            return Ok(false);
        }
        server.files.trace(Topic::Restore, Some(owner.id), "what it lacked has turned up");
        if pane.guest_hold().is_some() {
            _ = in_shell::hand_over(owner, &pane, &self.wish).await;
        } else {
            let environment = environment_for(server, &pane, &Environment::new()).await;
            keepers::replace(owner, self.wish, environment).await?;
        }
        Ok(true)
    }
}

impl Owner {
    /// Waits until the pane's agent has said something or has failed, or `patience` has run out.
    pub(super) async fn come_up(&self, patience: Duration) {
        let is_up = self.server.until(self.id, |pane| (!pane.is_coming_up()).then_some(()));
        _ = timeout(patience, is_up).await;
    }

    pub(super) async fn locate(self, lack: Lack) -> Answer<()> {
        let missing = find_missing(&self.server, &*self.pane()?, lack).await?;
        self.server.store.find_out(self.id, |findings| findings.missing = missing).await;
        Ok(())
    }
}

/// The executable or the directory that the pane lacks, and where it is likely to be now.
pub(super) async fn find_missing(
    server: &Shared,
    pane: &Pane,
    what: Lack,
) -> Answer<Option<Missing>> {
    let (launch, login) = (pane.agent_launch(), server.login.with_own_path(&server.files).await);
    blocking(move || match what {
        Lack::Program => Some(Missing {
            what,
            likely: moved::likely_program(&launch, &login),
            path: launch.executable,
        }),
        Lack::Directory => {
            Some(Missing { what, likely: moved::likely_directory(&launch), path: launch.cwd })
        }
        Lack::Credentials | Lack::Transcript => None,
    })
    .await
}

/// The environment that the pane comes back with: the one that it last ran in, if that is still
/// known, or else the login shell's. `caller` may supply its credentials.
pub(crate) async fn environment_for(
    server: &Shared,
    pane: &Pane,
    caller: &Environment,
) -> Environment {
    let remembered = &pane.launch.environment;
    let last = Owner::of(server, pane.id).ok().and_then(|owner| owner.notes().environment.clone());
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
