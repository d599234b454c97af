//! Lifts a hold by itself, once what the pane lacks has turned up.
//!
//! No event tells of a disk that is mounted or a keyring that is unlocked, so this looks again,
//! ever less often.

use std::time::Duration;

use rekindle_agents::environment::Environment;
use rekindle_model::{Lack, Pane, PaneId};
use rekindle_pane::launcher::{self, moved};
use rekindle_protocol::Error;
use rekindle_protocol::view::{Missing, Topic};
use tokio::time::{Instant, timeout};

use super::{agent_environment, come_up, environment_for, replace_keeper};
use crate::api;
use crate::background::blocking;
use crate::server::Shared;

const SHORTEST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(300);
/// A pane that is held again each time is left to its user after so many.
const MOST_LIFTS: usize = 3;

pub(crate) async fn lift_when_possible(server: Shared, id: PaneId) -> Result<(), Error> {
    let lifting = server.state().slot(id)?.lifting.clone();
    let Ok(_alone) = lifting.try_lock() else { return Ok(()) };
    let (since, mut lifts) = (Instant::now(), 0);
    while let Some(lack) = lack_of(&server.pane(id)?) {
        let missing = find_missing(&server, &server.pane(id)?, lack).await?;
        server.state().find_out(id, |findings| findings.missing = missing);
        let is_over = |pane: &Pane| (lack_of(pane) != Some(lack)).then_some(());
        let pause = || (since.elapsed() / 4).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
        while timeout(pause(), server.until(id, is_over)).await.is_err() {
            if lifts < MOST_LIFTS && lift(&server, id).await? {
                lifts += 1;
            }
        }
    }
    Ok(())
}

fn lack_of(pane: &Pane) -> Option<Lack> {
    pane.current_hold()?.lack
}

/// The executable or the directory that the pane lacks, and where it is likely to be now.
pub(crate) async fn find_missing(
    server: &Shared,
    pane: &Pane,
    what: Lack,
) -> Result<Option<Missing>, Error> {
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

/// Returns whether the pane could be started.
async fn lift(server: &Shared, id: PaneId) -> Result<bool, Error> {
    let (pane, wish, nobody) = (server.pane(id)?, server.config().wish(), Environment::new());
    let environment = agent_environment(server, &pane, &nobody).await;
    let (files, agents, held, asked) =
        (server.files.clone(), server.agents(), pane.clone(), wish.clone());
    let is_possible =
        move || launcher::prepare(&files, &held, &agents, &asked, &environment).is_ok();
    if !blocking(is_possible).await? {
        return Ok(false);
    }
    let keeping = server.keeping(id).await?;
    // Someone who has been at the shell may be in the middle of a command line.
    let is_in_use = pane.guest_hold().is_some() && server.state().slot(id)?.attached.is_some();
    if server.pane(id)?.current_hold() != pane.current_hold() || is_in_use || server.is_stopping() {
        return Ok(false);
    }
    server.files.trace(Topic::Restore, Some(id), "what it lacked has turned up");
    server.state().slot_mut(id)?.was_lifted = true;
    if pane.guest_hold().is_some() {
        _ = api::hand_to_shell(server, &pane, &wish).await;
    } else {
        replace_keeper(server, id, wish, environment_for(server, &pane, &nobody).await).await?;
    }
    drop(keeping);
    come_up(server, id).await;
    Ok(true)
}
