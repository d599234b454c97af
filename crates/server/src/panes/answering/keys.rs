//! Gives an answer in its dialog, step by step, through the pane's keeper.

use std::time::Duration;

use rekindle_agents::request::{Answer as UsersAnswer, Step};
use rekindle_model::DecisionId;
use rekindle_model::answering::{self, Offer};
use rekindle_protocol::Error;
use rekindle_protocol::stream::Refusal;
use tokio::time::Instant;

use super::errors::{half_given, only_in_terminal, stale};
use super::{PATIENCE, offer_as_read, until_over};
use crate::Answer;
use crate::link::{Link, refused};
use crate::panes::Owner;

/// A keeper presses nothing until its screen has been still for a while, and no frame tells of that.
const ASK_AGAIN: Duration = Duration::from_millis(100);

/// One answer on its way into a dialog.
struct Keying<'a> {
    owner: &'a Owner,
    link: Link,
    decision: DecisionId,
    /// That of the request that the answer is for.
    digest: String,
    has_pressed: bool,
}

pub(super) async fn press(
    owner: &Owner,
    decision: DecisionId,
    offer: &Offer,
    answer: &UsersAnswer,
    is_reviewed: bool,
) -> Answer<()> {
    let (link, digest) = (owner.require_link().await?, offer.digest());
    let mut keying = Keying { owner, link, decision, digest, has_pressed: false };
    for (question, step) in answering::steps(offer, answer) {
        if let Some(refusal) = keying.take(question, step).await? {
            return Err(keying.explain(refusal));
        }
    }
    if is_reviewed {
        // Whether a review follows may depend on the questions, so a refusal here is no failure.
        tokio::select! {
            _ = until_over(owner, decision) => {}
            taken = keying.take(None, Step::Submit) => { taken?; }
        }
    }
    Ok(())
}

impl Keying<'_> {
    /// `None` once the step has been taken.
    async fn take(&mut self, question: Option<&str>, step: Step) -> Answer<Option<Refusal>> {
        let (owner, deadline) = (self.owner, Instant::now() + PATIENCE);
        loop {
            let refusal = self.link.take_step(self.decision, question, step.clone()).await?;
            self.has_pressed |= matches!(refusal, None | Some(Refusal::Prepared));
            let is_early = matches!(refusal, Some(Refusal::NotShown | Refusal::Prepared));
            if !is_early || Instant::now() >= deadline {
                return Ok(refusal);
            }
            tokio::time::sleep(ASK_AGAIN).await;
            // The screen may be restless because another request has taken this one's place.
            if !self.has_pressed {
                owner.server.store.catch_up(owner.id).await?;
                offer_as_read(owner, &*owner.pane()?, self.decision, Some(&self.digest))?;
            }
        }
    }

    fn explain(&self, refusal: Refusal) -> Error {
        let (pane, decision) = (self.owner.id, self.decision);
        let why = match refusal {
            Refusal::Stale if self.has_pressed => "the dialog has gone".to_owned(),
            Refusal::Stale => return stale(pane, decision),
            Refusal::NotShown => {
                format!("the screen shows no dialog that can only be that of {decision}")
            }
            Refusal::Prepared => "the dialog does not follow its keys".to_owned(),
            Refusal::NoKey => "no key is known to give that answer there".to_owned(),
            other => return refused(pane, other),
        };
        if self.has_pressed { half_given(pane, &why) } else { only_in_terminal(pane, &why) }
    }
}
