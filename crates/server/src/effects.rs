//! Carries out what folded records call for outside the database.

use rekindle_model::{Effect, PaneId, Record};
use rekindle_os::process::{self, Signal};
use rekindle_pane::store::Claim;
use rekindle_protocol::Error;
use rekindle_protocol::view::Topic;

use crate::background::{in_background, log};
use crate::fold::record;
use crate::server::Shared;
use crate::{api, supervise};

pub(crate) fn act(server: &Shared, id: PaneId, effects: Vec<Effect>) {
    for effect in effects {
        match effect {
            Effect::WatchKeeper(keeper) => {
                in_background(supervise::watch_keeper(server.clone(), id, keeper))
            }
            Effect::Trace(note) => server.files.trace(Topic::Routing, Some(id), note),
            Effect::Archive => {
                log(server.state().slot(id).map(|it| it.archive_due.send_replace(())))
            }
            Effect::AwaitLack => in_background(supervise::lift_when_possible(server.clone(), id)),
            Effect::EndAgent => log(end_agent(server, id)),
            Effect::Continue => in_background(api::continue_unasked(server.clone(), id)),
            Effect::Claim { agent, conversation } => {
                log(claim(server, id, &Claim::new(&server.files, &agent, &conversation)));
                sweep_claims(server);
            }
            Effect::Notify(_) | Effect::Reword(_) | Effect::Answered(_) | Effect::Seen => {}
        }
    }
}

pub(crate) fn sweep_claims(server: &Shared) {
    let state = server.state();
    let held = state.slots.values().flat_map(|slot| Claim::all_of(&server.files, &slot.pane));
    Claim::sweep(&server.files, &Vec::from_iter(held));
}

/// We start no conversation twice, but a user can, from inside an agent or with `--continue`.
fn claim(server: &Shared, id: PaneId, claim: &Claim<'_>) -> Result<(), Error> {
    match claim.running_outside(Some(id)) {
        Some(pane) => record(server, id, &Record::AlsoRunning { pane }),
        None => claim.give_to(id).map_err(|cause| Error::failed("claim the conversation", cause)),
    }
}

/// The launcher finds the reason in the journal, and holds the pane.
fn end_agent(server: &Shared, id: PaneId) -> Result<(), Error> {
    let agent = server.pane(id)?.agent.filter(|agent| agent.strayed_to().is_some());
    if let Some(process) = agent.and_then(|agent| agent.process) {
        process::signal(&process, Signal::HUP);
    }
    Ok(())
}
