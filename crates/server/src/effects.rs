//! Carries out what folded records call for outside the database.

use std::time::Duration;

use rekindle_model::plan::Stored;
use rekindle_model::{Effect, PaneId, Record};
use rekindle_pane::evidence::AgentHome;
use rekindle_pane::os::process::{self, Signal};
use rekindle_pane::store::Claim;
use rekindle_protocol::Error;
use rekindle_protocol::view::Topic;

use crate::background::{blocking, in_background, log};
use crate::fold::record;
use crate::server::Shared;
use crate::{api, supervise};

/// An agent may write its transcript a moment after it reports the turn's end.
const TRANSCRIPT_DELAY: Duration = Duration::from_secs(2);

pub(crate) fn act(server: &Shared, id: PaneId, effects: Vec<Effect>) {
    for effect in effects {
        match effect {
            Effect::WatchKeeper(keeper) => {
                in_background(supervise::watch_keeper(server.clone(), id, keeper))
            }
            Effect::Trace(note) => server.files.trace(Topic::Routing, Some(id), note),
            Effect::CheckTranscript => in_background(check_transcript(server.clone(), id)),
            Effect::EndAgent => log(end_agent(server, id)),
            Effect::Continue => in_background(api::continue_unasked(server.clone(), id)),
            Effect::Claim { agent, conversation } => {
                log(claim(server, id, &Claim::new(&server.files, &agent, &conversation)))
            }
            Effect::Notify(_) | Effect::Reword(_) | Effect::Answered(_) | Effect::Seen => {}
        }
    }
}

/// We start no conversation twice, but a user can, from inside an agent or with `--continue`.
fn claim(server: &Shared, id: PaneId, claim: &Claim<'_>) -> Result<(), Error> {
    match claim.running_outside(id) {
        Some(pane) => record(server, id, &Record::AlsoRunning { pane }),
        None => claim.give_to(id).map_err(|cause| Error::failed("claim the conversation", cause)),
    }
}

async fn check_transcript(server: Shared, id: PaneId) -> Result<(), Error> {
    tokio::time::sleep(TRANSCRIPT_DELAY).await;
    let pane = server.pane(id)?;
    let launch = pane.agent_launch();
    let Some((agent, conversation)) =
        pane.agent.and_then(|it| Some((it.profile, it.conversation?)))
    else {
        return Ok(());
    };
    if !conversation.has_past || !launch.is_agent() {
        return Ok(());
    }
    let (adapter, missing) = (server.agents().of(&agent), conversation.id.clone());
    let stored = blocking(move || AgentHome::of(&adapter, &launch).find(&conversation)).await?;
    if stored == Stored::Missing {
        record(&server, id, &Record::TranscriptMissing { conversation: missing })?;
    }
    Ok(())
}

/// The launcher finds the reason in the journal, and holds the pane.
fn end_agent(server: &Shared, id: PaneId) -> Result<(), Error> {
    let agent = server.pane(id)?.agent.filter(|agent| agent.strayed_to().is_some());
    if let Some(process) = agent.and_then(|agent| agent.process) {
        process::signal(&process, Signal::HUP);
    }
    Ok(())
}
