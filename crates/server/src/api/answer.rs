//! `pane.answer`: through the hook that waits for it, or else by key.

use std::time::Duration;

use rekindle_agents::Choice;
use rekindle_model::{Decision, DecisionId, Pane, PaneId, Record, text};
use rekindle_os::process;
use rekindle_protocol::methods;
use rekindle_protocol::stream::Refusal;
use rekindle_protocol::view::PaneView;
use rekindle_protocol::{Code, Error};
use tokio::time::{Instant, sleep, timeout};

use super::Answer;
use crate::fold;
use crate::link::{Link, refused};
use crate::server::Shared;

/// How long a dialog may take to show, and the agent to act on its answer.
const PATIENCE: Duration = Duration::from_secs(8);
const RETRY: Duration = Duration::from_millis(100);

/// Nothing is sent once the caller has left, so an answer that timed out grants nothing later.
pub(super) async fn answer(server: Shared, params: methods::Answer) -> Answer<PaneView> {
    let id = server.find(&params.pane)?;
    let decision = choose_decision(&server.pane(id)?, params.decision)?;
    let choice = parse_choice(&decision, &params.choice)?;
    let answering = server.state().slot(id)?.answering.clone();
    let _alone = answering.lock().await;

    fold::catch_up(&server, id)?;
    let decision = choose_decision(&server.pane(id)?, Some(decision.id))?;
    match decision.waiter.filter(process::is_alive) {
        Some(waiter) => fold::record(&server, id, &Record::Answered { waiter, choice })?,
        None => press(&server, id, decision.id, &choice).await?,
    }
    let is_over =
        |pane: &Pane| pane.status.decisions().iter().all(|it| it.id != decision.id).then_some(());
    timeout(PATIENCE, server.until(id, is_over)).await.map_err(|_| {
        let message =
            format!("the answer to {} was sent, but the agent has not acted on it", decision.id);
        Error::new(
            Code::Failed,
            message,
            format!("look with `rekindle read {id}` before you repeat it"),
        )
    })??;
    server.view(id)
}

async fn press(server: &Shared, id: PaneId, decision: DecisionId, choice: &Choice) -> Answer<()> {
    let (mut link, deadline) = (Link::require(server, id).await?, Instant::now() + PATIENCE);
    let has_rules =
        server.pane(id)?.agent.is_some_and(|it| server.agents().of(&it.profile).has_screen_rules());
    let only_there = |why: &str| {
        let hint = format!("answer it in `rekindle attach {id}`, or with `rekindle keys {id}`");
        Err(Error::new(Code::NotAnswerable, format!("nothing was sent, because {why}"), hint))
    };
    loop {
        match link.answer(decision, choice.clone()).await? {
            None => return Ok(()),
            Some(Refusal::Stale) => return Err(stale(id, decision)),
            Some(Refusal::NotShown) if !has_rules => {
                return only_there("this program's dialogs are not known");
            }
            Some(Refusal::NotShown) if Instant::now() < deadline => sleep(RETRY).await,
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
            let hint = format!("`rekindle wait {id} --until blocked` waits for one");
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
    let hint = format!("nothing was sent; `rekindle show {pane}` lists those that are");
    Error::new(Code::StaleDecision, format!("decision {decision} of {pane} is not open"), hint)
}
