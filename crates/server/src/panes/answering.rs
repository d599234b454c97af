//! Answers a decision: through the hook that waits for it, or else by key.

use std::time::Duration;

use rekindle_agents::Choice;
use rekindle_model::answering::{self, NoDecision};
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
    let choice = answering::choice(&decision, &params.choice);
    let request = Request(decision.id, choice.ok_or_else(|| no_choice(&decision, &params.choice))?);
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

fn choose_decision(pane: &Pane, named: Option<DecisionId>) -> Answer<Decision> {
    let (id, open) = (pane.id, pane.status.decisions());
    answering::decision(open, named).cloned().map_err(|why| match why {
        NoDecision::Stale(decision) => stale(id, decision),
        NoDecision::NoneOpen => {
            let hint = Remedy::command(format!("wait {id} --until blocked"), "waits for one");
            Error::new(Code::StaleDecision, format!("{} has no open decision", pane.label()), hint)
        }
        NoDecision::SeveralOpen => {
            let each: Vec<_> = open.iter().map(|it| format!("{} ({})", it.id, it.prompt)).collect();
            let message =
                format!("{} has several open decisions: {}", pane.label(), each.join(", "));
            let hint = Remedy::command(format!("answer {id} CHOICE --decision ID"), "names one");
            Error::new(Code::Usage, message, hint)
        }
    })
}

fn no_choice(Decision { id, prompt, options, is_permission, .. }: &Decision, given: &str) -> Error {
    let hint = match options.as_slice() {
        _ if *is_permission => "answer allow or deny".to_owned(),
        [] => "its options are not known: answer it in the terminal, or deny it".to_owned(),
        options => format!("answer one of {}, or deny", options.join(", ")),
    };
    let message = format!("{:?} does not answer {id}: {prompt}", text::one_line(given));
    Error::new(Code::Usage, message, hint)
}

fn stale(pane: PaneId, decision: DecisionId) -> Error {
    let hint = Remedy::Look { pane }.after("nothing was sent");
    Error::new(Code::StaleDecision, format!("decision {decision} of {pane} is not open"), hint)
}
