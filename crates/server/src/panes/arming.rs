//! Installs an agent's hooks from its pane, and starts it again with them if that loses nothing.

use rekindle_agents::composer::InputBox;
use rekindle_agents::environment::Environment;
use rekindle_model::{Pane, Record};
use rekindle_os::process::{self, Signal};
use rekindle_pane::install::{Installation, Unchanged};
use rekindle_protocol::methods::{ArmPane, Armed, Resume};
use rekindle_protocol::{Code, Error, Remedy};

use super::typing::Screen;
use super::{Owner, resuming};
use crate::background::to_the_end;
use crate::server::Shared;
use crate::{Answer, link};

pub(crate) async fn arm(server: Shared, params: ArmPane) -> Answer<Armed> {
    let owner = Owner::find(&server, &params.pane)?;
    let pane = owner.pane()?.pane.clone();
    let remedy = pane.shown_agent().and_then(|agent| agent.hooks.remedy());
    let (Some(Remedy::InstallHooks { .. }), Some(adapter)) = (remedy, server.adapter_of(&pane))
    else {
        let message = format!("{} has no agent that lacks installed hooks", pane.label());
        return Err(Error::new(Code::Failed, message, Remedy::Look { pane: pane.id }));
    };
    let launch = pane.agent_launch();
    Installation::new(&adapter, launch.environment.variables(), &launch.cwd)
        .install(&server.files)
        .map_err(not_installed)?;
    owner.record(Record::HooksInstalled).await?;

    let look = Screen::new(&owner).look(&pane).await?;
    let has_draft = look.is_some_and(|it| matches!(it.input, InputBox::Draft(_)));
    if has_draft || !owner.pane()?.can_start_over() {
        return Ok(Armed { restarted: false });
    }
    to_the_end(async move { Ok(Armed { restarted: start_over(owner, pane).await? }) }).await
}

pub(crate) fn not_installed(cause: Unchanged) -> Error {
    Error::new(Code::Failed, cause, "it was left as it is; put that right and try again")
}

async fn start_over(owner: Owner, pane: Pane) -> Answer<bool> {
    let Some((agent, launcher)) =
        pane.agent_process().zip(pane.agent.iter().find_map(|it| it.root()))
    else {
        return Ok(false);
    };
    // Its credentials are stored nowhere, so the next start borrows this one's.
    let env: Environment = process::environment_of(agent).unwrap_or_default();
    if pane.launch.is_agent() {
        return Ok(owner.relaunch(None, env).await?.is_ok());
    }
    // The user's shell stays, with its variables and its other jobs.
    let family = process::family(agent.pid).into_iter();
    let family = Vec::from_iter(family.filter_map(|it| process::identify(it.pid).ok()));
    family.iter().for_each(|member| process::signal(member, Signal::TERM));
    link::ended(launcher).await?;
    let resume = Resume { pane: pane.id.to_string(), fresh: true, env, ..Resume::default() };
    resuming::resume(owner.server.clone(), resume).await.map(|_| true)
}
