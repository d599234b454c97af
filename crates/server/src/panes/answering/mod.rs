//! Answers a decision: through the hook that waits for it, or else by key.

mod errors;
mod keys;
mod offers;

use std::time::Duration;

use rekindle_agents::composer;
use rekindle_agents::request::Answer as UsersAnswer;
use rekindle_model::answering::{self, Given, Offer, Route};
use rekindle_model::typing::{Prompt, Sender};
use rekindle_model::{Decision, DecisionId, Pane, Record};
use rekindle_protocol::view::PaneView;
use rekindle_protocol::{Error, methods};
use tokio::time::timeout;

pub(crate) use self::offers::whole_view;
use super::{Owner, Press};
use crate::Answer;
use crate::server::Shared;

/// How long a dialog may take to show, and the agent to act on its answer.
const PATIENCE: Duration = Duration::from_secs(8);

pub(super) struct Request {
    id: DecisionId,
    digest: Option<String>,
    given: Given,
    sender: Option<String>,
}

pub(crate) async fn answer(server: Shared, params: methods::Answer) -> Answer<PaneView> {
    let methods::Answer { pane, choice, reason, answers, decision, digest, sender } = params;
    let owner = Owner::find(&server, &pane)?;
    let id = open_decision(&*owner.pane()?, decision)?.id;
    let request = Request { id, digest, given: Given { choice, reason, answers }, sender };
    owner.ask(&owner.presses, |reply| Press::Answer(request, reply)).await?;
    server.view(owner.id)
}

pub(super) async fn give(owner: &Owner, request: Request) -> Answer<()> {
    let (server, Request { id, digest, given, sender }) = (&owner.server, request);
    server.store.catch_up(owner.id).await?;
    offers::until_reachable(server, owner.id, id, PATIENCE).await;
    let pane = owner.pane()?;
    let offer = offer_as_read(owner, &pane, id, digest.as_deref())?;
    let answer = offer.answer(&given).map_err(|why| errors::unfit(owner.id, id, &offer, why))?;
    if offer.route == Route::Hook {
        pass_to_hook(owner, open_decision(&pane, Some(id))?, &answer).await?;
    } else {
        let is_reviewed = matches!(answer, UsersAnswer::Questions(_))
            && server.adapter_of(&pane).is_some_and(|it| it.reviews_answers());
        keys::press(owner, id, &offer, &answer, is_reviewed).await?;
    }
    let acted = timeout(PATIENCE, until_over(owner, id)).await;
    acted.map_err(|_| errors::not_acted_on(owner.id, id))??;
    match answer {
        UsersAnswer::Deny { reason: Some(reason) } if !offer.means.reason => {
            queue_reason(owner, &reason, sender).await
        }
        _ => Ok(()),
    }
}

/// What a decision offers now, unless that is not what had this digest.
fn offer_as_read(
    owner: &Owner,
    pane: &Pane,
    id: DecisionId,
    digest: Option<&str>,
) -> Answer<Offer> {
    let offer = offers::offer(&owner.server, pane, open_decision(pane, Some(id))?);
    let is_same = digest.is_none_or(|it| it == offer.digest());
    is_same.then_some(offer).ok_or_else(|| errors::changed(owner.id, id))
}

fn open_decision(pane: &Pane, named: Option<DecisionId>) -> Answer<&Decision> {
    answering::decision(pane.status.decisions(), named)
        .map_err(|why| errors::no_decision(pane, why))
}

async fn pass_to_hook(owner: &Owner, decision: &Decision, answer: &UsersAnswer) -> Answer<()> {
    let waiter = decision.waiter.clone().ok_or_else(|| errors::stale(owner.id, decision.id))?;
    let files = owner.server.files.pane(owner.id).accounts();
    let added = decision.hook_account.map_or(Ok(()), |account| files.add_answer(account, answer));
    added.map_err(|cause| Error::failed("pass the answer on", cause))?;
    owner.record(Record::Answered { waiter, choice: answer.choice() }).await
}

/// The words before the reason also keep one that starts with `!` or `/` from being a command.
async fn queue_reason(owner: &Owner, reason: &str, sender: Option<String>) -> Answer<()> {
    let text = composer::submittable(&format!("I said no to that, for this reason: {reason}"));
    let key = uuid::Uuid::new_v4().to_string();
    owner.queue(Prompt::new(key, text, Sender::Queue), sender.as_deref()).await
}

async fn until_over(owner: &Owner, id: DecisionId) -> Answer<()> {
    let is_over = |pane: &Pane| pane.status.decisions().iter().all(|it| it.id != id);
    owner.server.until(owner.id, |pane| is_over(pane).then_some(())).await
}
