//! What to run in a pane that has no program, or why nothing may run.

use rekindle_agents::environment::Environment;
use rekindle_agents::resume::{self, Command};
use rekindle_agents::{Kind, secret};

use crate::{Agent, Conversation, Hold, HoldKind, Origin, Pane, Program, ending};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Wish {
    /// Nobody asked: run only what is certain.
    Restore,
    /// Like `Restore`, but an agent waits for a key.
    Ask,
    /// The user asked for this conversation, or for the last one.
    Resume(Option<String>),
    /// The user asked for the launch command, in no conversation.
    Fresh,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Plan {
    pub command: Command,
    /// `None` for a shell or a plain command.
    pub agent: Option<Kind>,
    pub conversation: Option<Conversation>,
}

/// `has_transcript` is the one fact needed from the disk.
pub fn plan(
    pane: &Pane,
    wish: &Wish,
    environment: &Environment,
    has_transcript: impl Fn(Kind, &Conversation) -> bool,
) -> Result<Plan, Hold> {
    let unasked = matches!(wish, Wish::Restore | Wish::Ask);
    let plan = choose(pane, wish, has_transcript)?;
    let missing = pane.launch.environment.missing_from(environment);
    if pane.launch.agent().is_some() && !missing.is_empty() {
        let (names, id) = (missing.join(", "), pane.id);
        let reason = format!(
            "{names} was set at launch and is not now, so another account might be used; \
             set it and run `rekindle resume {id}`"
        );
        return Err(Hold::new(HoldKind::Unsure, reason));
    }
    match (plan.command.doubts.as_slice(), plan.agent) {
        (doubts @ [_, ..], _) if unasked => {
            let doubts: Vec<_> = doubts.iter().map(ToString::to_string).collect();
            Err(Hold::new(HoldKind::Unsure, doubts.join(". ")))
        }
        (_, Some(kind)) if *wish == Wish::Ask => {
            Err(Hold::new(HoldKind::Ask, format!("{kind} is ready to resume (restore = \"ask\")")))
        }
        _ => Ok(plan),
    }
}

fn choose(
    pane: &Pane,
    wish: &Wish,
    has_transcript: impl Fn(Kind, &Conversation) -> bool,
) -> Result<Plan, Hold> {
    let Some(agent) = &pane.agent else { return fresh(pane, wish) };
    let conversation = match wish {
        Wish::Fresh => None,
        Wish::Resume(Some(id)) => Some(named(pane, agent, id)?),
        Wish::Resume(None) => {
            agent.conversation.as_ref().or(agent.earlier.last().filter(|_| agent.quit)).cloned()
        }
        Wish::Restore | Wish::Ask if agent.quit && pane.launch.agent().is_some() => {
            return Err(ending::quit(agent));
        }
        Wish::Restore | Wish::Ask if has_unnamed_past(pane, agent) => {
            let reason =
                format!("{} never named its conversation, so it can only start fresh", agent.kind);
            return Err(Hold::new(HoldKind::Unsure, reason));
        }
        Wish::Restore | Wish::Ask => agent.conversation.clone(),
    };
    match conversation {
        Some(conversation) if has_transcript(agent.kind, &conversation) => Ok(Plan {
            command: resume::resume(
                agent.kind,
                &pane.launch.exact_argv(),
                &conversation.resume,
                conversation.directory.as_deref(),
            ),
            agent: Some(agent.kind),
            conversation: Some(conversation),
        }),
        Some(Conversation { id, has_past: true, .. }) => {
            Err(Hold::failed(format!("the transcript of conversation {id} is missing")))
        }
        _ => fresh(pane, wish),
    }
}

/// Starting fresh unasked would hide the loss of such a past.
fn has_unnamed_past(pane: &Pane, agent: &Agent) -> bool {
    let never_named = agent.conversation.is_none() && agent.earlier.is_empty();
    let selects = |kind: Kind| kind.adapter().read(&pane.launch.argv).selects_conversation();
    agent.has_unnamed_past || (never_named && pane.launch.agent().is_some_and(selects))
}

fn named(pane: &Pane, agent: &Agent, id: &str) -> Result<Conversation, Hold> {
    if !agent.kind.adapter().is_conversation_id(id) {
        return Err(Hold::failed(format!("{id:?} is not the id of a {} conversation", agent.kind)));
    }
    let known =
        agent.conversation.iter().chain(&agent.earlier).find(|known| known.id == id).cloned();
    let conversation =
        known.unwrap_or_else(|| Conversation::new(agent.kind, id, Origin::Launch, &pane.launch));
    Ok(Conversation { has_past: true, ..conversation })
}

fn fresh(pane: &Pane, wish: &Wish) -> Result<Plan, Hold> {
    let argv = pane.launch.exact_argv();
    let name = pane.launch.program_name();
    let command = match (pane.launch.program, wish) {
        (_, Wish::Resume(Some(_))) => {
            return Err(Hold::failed(format!("{name} has no conversations")));
        }
        (Program::Agent(kind), _) => resume::fresh(kind, &argv),
        _ if secret::was_redacted(&argv) => {
            let reason = format!(
                "{name} was given a secret, which is never stored; start it again with `rekindle new`"
            );
            return Err(Hold::new(HoldKind::Ask, reason));
        }
        (Program::Command { restart: false }, Wish::Restore | Wish::Ask) => {
            return Err(Hold::new(HoldKind::Ask, format!("{name} was interrupted")));
        }
        _ => Command { argv, ..Command::default() },
    };
    Ok(Plan { command, agent: pane.launch.agent(), conversation: None })
}
