//! `pane.resume`.

use rekindle_agents::environment::{self, Environment};
use rekindle_model::plan::{self, Plan, Wish};
use rekindle_model::{Conversation, Hold, HoldKind, Pane, PaneId, Phase, Record};
use rekindle_pane::evidence::AgentHome;
use rekindle_pane::launcher::{self, Order};
use rekindle_pane::os::process;
use rekindle_protocol::methods::{Omission, Resume, ResumePlan};
use rekindle_protocol::{Code, Error};

use super::{Answer, to_the_end};
use crate::fold;
use crate::server::Shared;
use crate::supervise::{self, Start};

pub(super) async fn resume(server: Shared, params: Resume) -> Answer<ResumePlan> {
    let id = server.find(&params.pane)?;
    let wish = if params.fresh { Wish::Fresh } else { Wish::Resume(params.conversation) };
    let environment = supervise::environment_for(&server, &server.pane(id)?, &params.env).await;
    if params.dry_run {
        return dry_run(&server.pane(id)?, &wish, &environment, &params.env);
    }
    to_the_end(async move { start(&server, id, wish, environment, params.force).await }).await
}

async fn start(
    server: &Shared,
    id: PaneId,
    wish: Wish,
    environment: Environment,
    force: bool,
) -> Answer<ResumePlan> {
    let keeping = server.keeping(id).await?;
    fold::catch_up(server, id)?;
    let mut pane = server.pane(id)?;
    let has_orphan = pane.agent_process().is_some_and(process::is_alive);
    if pane.is_running() || has_orphan || (pane.is_starting() && pane.keeper.is_some()) {
        let hint =
            format!("`rekindle attach {id}` shows it; a conversation is never started twice");
        return Err(Error::new(Code::AlreadyRunning, format!("{} is running", pane.label()), hint));
    }

    // Checked before anything is touched, so that a refusal changes nothing.
    let waived = Record::Waived { secrets: pane.launch.environment.missing_from(&environment) };
    if force {
        pane.apply(waived.clone());
    }
    let plan = launcher::prepare(&pane, &wish, &environment).map_err(|hold| refused(id, &hold))?;

    supervise::stop_keepers(server, &[id]).await?;
    if force {
        fold::record(server, id, &waived)?;
    }
    fold::record(server, id, &Record::Restoring)?;
    supervise::start_keeper(server, id, Start::Launcher(Order::Follow(wish)), environment).await?;
    drop(keeping);
    supervise::come_up(server, id).await;
    match server.pane(id)?.phase {
        Phase::Held(hold) if hold.kind != HoldKind::Quit => Err(refused(id, &hold)),
        _ => Ok(explain(&pane, plan)),
    }
}

/// Shows the command even where something stands in its way, and says what.
fn dry_run(
    pane: &Pane,
    wish: &Wish,
    environment: &Environment,
    caller: &Environment,
) -> Answer<ResumePlan> {
    let mut unhindered = pane.clone();
    unhindered.launch.environment.secrets.clear();
    let has_transcript = |kind, it: &Conversation| {
        it.has_past || AgentHome::of(kind, &pane.launch).has_transcript(it)
    };
    let plan = plan::plan(&unhindered, wish, environment, has_transcript);
    let mut explained = explain(pane, plan.map_err(|hold| refused(pane.id, &hold))?);
    explained
        .warnings
        .extend(launcher::prepare(pane, wish, environment).err().map(|Hold { reason, .. }| reason));

    let remembered = &pane.launch.environment;
    let secrets = remembered
        .secrets
        .iter()
        .map(|name| (name, "it is a secret, so it comes from the login shell or the caller"));
    let chosen_since = |name: &&String| {
        environment::is_remembered(name, pane.launch.agent()) && !environment.contains_key(*name)
    };
    let unset = caller.keys().filter(chosen_since).map(|name| (name, "it was not set at launch"));
    explained.left_out.extend(
        secrets
            .chain(unset)
            .map(|(name, why)| Omission { what: format!("${name}"), why: why.to_owned() }),
    );
    Ok(explained)
}

fn explain(pane: &Pane, Plan { command, conversation, .. }: Plan) -> ResumePlan {
    let omission = |(words, why): (Vec<String>, _)| Omission {
        what: words.join(" "),
        why: ToString::to_string(&why),
    };
    ResumePlan {
        argv: command.argv,
        cwd: pane.launch.cwd.clone(),
        conversation: conversation.map(|conversation| conversation.id),
        env: pane.launch.environment.variables.clone(),
        left_out: command.left_out.into_iter().map(omission).collect(),
        warnings: command.doubts.iter().map(ToString::to_string).collect(),
    }
}

fn refused(id: PaneId, hold: &Hold) -> Error {
    let hint = match hold.kind {
        HoldKind::Unsure => "--force goes on without it",
        _ => {
            "put that right and try again; if the conversation itself is lost, --fresh starts a new one"
        }
    };
    Error::new(Code::LaunchFailed, format!("cannot resume {id}: {}", hold.reason), hint)
}
