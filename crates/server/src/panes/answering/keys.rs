//! Gives an answer in its dialog, step by step, through the pane's keeper.

use std::time::Duration;

use rekindle_agents::request::Step;
use rekindle_model::DecisionId;
use rekindle_protocol::stream::Refusal;
use tokio::time::Instant;

use super::errors::{half_given, only_in_terminal, stale};
use super::{PATIENCE, until_over};
use crate::Answer;
use crate::link::{Link, refused};
use crate::panes::Owner;

/// A keeper presses nothing until its screen has been still for a while, and no frame tells of that.
const ASK_AGAIN: Duration = Duration::from_millis(100);

pub(super) async fn press(
    owner: &Owner,
    decision: DecisionId,
    steps: Vec<(Option<&str>, Step)>,
    is_reviewed: bool,
) -> Answer<()> {
    let (id, mut link) = (owner.id, owner.require_link().await?);
    for (taken, (question, step)) in steps.into_iter().enumerate() {
        let Some(refusal) = take(&mut link, decision, question, step).await? else { continue };
        let why = match refusal {
            Refusal::Stale if taken > 0 => "the dialog has gone".to_owned(),
            Refusal::Stale => return Err(stale(id, decision)),
            Refusal::NotShown => {
                format!("the screen shows no dialog that can only be that of {decision}")
            }
            Refusal::NoKey => "no key is known to give that answer there".to_owned(),
            other => return Err(refused(id, other)),
        };
        return Err(if taken == 0 { only_in_terminal(id, &why) } else { half_given(id, &why) });
    }
    if is_reviewed {
        // Whether a review follows may depend on the questions, so a refusal here is no failure.
        tokio::select! {
            _ = until_over(owner, decision) => {}
            taken = take(&mut link, decision, None, Step::Submit) => { taken?; }
        }
    }
    Ok(())
}

/// `None` once the step has been taken.
async fn take(
    link: &mut Link,
    decision: DecisionId,
    question: Option<&str>,
    step: Step,
) -> Answer<Option<Refusal>> {
    let deadline = Instant::now() + PATIENCE;
    loop {
        match link.take_step(decision, question, step.clone()).await? {
            Some(Refusal::NotShown) if Instant::now() < deadline => {
                tokio::time::sleep(ASK_AGAIN).await
            }
            outcome => return Ok(outcome),
        }
    }
}
