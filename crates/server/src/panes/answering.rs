//! Answers a decision: through the hook that waits for it, or else by key.

use std::time::Duration;

use rekindle_agents::Choice;
use rekindle_model::{Decision, DecisionId, Pane, PaneId, Record, text};
use rekindle_os::process;
use rekindle_protocol::methods;
use rekindle_protocol::stream::Refusal;
use rekindle_protocol::view::PaneView;
use rekindle_protocol::{Code, Error, Remedy};
use tokio::time::{Instant, timeout, timeout_at};

use super::{Owner, Press};
use crate::Answer;
use crate::link::refused;
use crate::server::Shared;

/// How long a dialog may take to show, and the agent to act on its answer.
const PATIENCE: Duration = Duration::from_secs(8);

pub(super) struct Request(DecisionId, Choice);

pub(crate) async fn answer(server: Shared, params: methods::Answer) -> Answer<PaneView> {
    let owner = Owner::find(&server, &params.pane)?;
    let decision = choose_decision(&*owner.pane()?, params.decision)?;
    let request = Request(decision.id, parse_choice(&decision, &params.choice)?);
    owner.ask(&owner.presses, |reply| Press::Answer(request, reply)).await?;
    server.view(owner.id)
}

pub(super) async fn give(owner: &Owner, Request(decision, choice): Request) -> Answer<()> {
    let (server, id) = (&owner.server, owner.id);
    server.store.catch_up(id).await?;
    let decision = choose_decision(&*owner.pane()?, Some(decision))?;
    match decision.waiter.filter(process::is_alive) {
        Some(waiter) => owner.record(Record::Answered { waiter, choice }).await?,
        None => press(owner, decision.id, &choice).await?,
    }
    let is_over =
        |pane: &Pane| pane.status.decisions().iter().all(|it| it.id != decision.id).then_some(());
    timeout(PATIENCE, server.until(id, is_over)).await.map_err(|_| {
        let message =
            format!("the answer to {} was sent, but the agent has not acted on it", decision.id);
        Error::new(
            Code::Failed,
            message,
            Remedy::Look { pane: id }.after("look before you repeat it"),
        )
    })?
}

async fn press(owner: &Owner, decision: DecisionId, choice: &Choice) -> Answer<()> {
    let (id, mut link, deadline) =
        (owner.id, owner.require_link().await?, Instant::now() + PATIENCE);
    let has_rules =
        owner.server.adapter_of(&*owner.pane()?).is_some_and(|it| it.has_screen_rules());
    link.watch().await?;
    let only_there = |why: &str| {
        let hint = Remedy::Attach { pane: id }.after("answer it there");
        Err(Error::new(Code::NotAnswerable, format!("nothing was sent, because {why}"), hint))
    };
    loop {
        match link.answer(decision, choice.clone()).await? {
            None => return Ok(()),
            Some(Refusal::Stale) => return Err(stale(id, decision)),
            Some(Refusal::NotShown) if !has_rules => {
                return only_there("this program's dialogs are not known");
            }
            Some(Refusal::NotShown) if Instant::now() < deadline => {
                timeout_at(deadline, link.next_frame()).await.unwrap_or(Ok(()))?
            }
            Some(Refusal::NotShown) => {
                return only_there(&format!(
                    "the screen shows no dialog that can only be that of {decision}"
                ));
            }
            Some(Refusal::NoKey) => {
                return only_there(&format!("no key is known to give {choice} there"));
            }
            Some(other) => return Err(refused(id, other)),
        }
    }
}

fn choose_decision(pane: &Pane, wanted: Option<DecisionId>) -> Answer<Decision> {
    let id = pane.id;
    match (pane.status.decisions(), wanted) {
        (open, Some(wanted)) => {
            open.iter().find(|it| it.id == wanted).cloned().ok_or_else(|| stale(id, wanted))
        }
        ([only], None) => Ok(only.clone()),
        ([], None) => {
            let hint = Remedy::command(format!("wait {id} --until blocked"), "waits for one");
            Err(Error::new(
                Code::StaleDecision,
                format!("{} has no open decision", pane.label()),
                hint,
            ))
        }
        (open, None) => {
            let each: Vec<_> = open.iter().map(|it| format!("{} ({})", it.id, it.prompt)).collect();
            let message =
                format!("{} has several open decisions: {}", pane.label(), each.join(", "));
            Err(Error::new(Code::Usage, message, "name one with --decision"))
        }
    }
}

/// A label comes before a number, and before `deny`, which dismisses a question.
fn parse_choice(decision: &Decision, given: &str) -> Answer<Choice> {
    let options = if decision.is_permission { &[][..] } else { &decision.options };
    let is = |word: &str| word.to_lowercase() == given.trim().to_lowercase();
    let numbered = || options.get(given.parse::<usize>().ok()?.checked_sub(1)?);
    let labelled = options.iter().find(|it| *it == given).or(options.iter().find(|it| is(it)));
    match labelled.or_else(numbered) {
        Some(label) => Ok(Choice::Option(label.clone())),
        None if is("deny") => Ok(Choice::Deny),
        None if is("allow") && decision.is_permission => Ok(Choice::Allow),
        None => {
            let hint = match options {
                _ if decision.is_permission => "answer allow or deny".to_owned(),
                [] => "its options are not known: answer it in the terminal, or deny it".to_owned(),
                options => format!("answer one of {}, or deny", options.join(", ")),
            };
            let message = format!(
                "{:?} does not answer {}: {}",
                text::one_line(given),
                decision.id,
                decision.prompt
            );
            Err(Error::new(Code::Usage, message, hint))
        }
    }
}

fn stale(pane: PaneId, decision: DecisionId) -> Error {
    let hint = Remedy::Look { pane }.after("nothing was sent");
    Error::new(Code::StaleDecision, format!("decision {decision} of {pane} is not open"), hint)
}
