//! What a decision offers, what a user's answer to it means, and the steps that give that answer.

mod given;
mod offer;
mod steps;

pub use self::given::{Given, Unfit, distribute};
pub use self::offer::{Accounts, Offer, Route, lacks_a_part};
pub use self::steps::{shown_in, steps};
use crate::{Decision, DecisionId};

/// Why an answer is for no decision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoDecision {
    /// The decision that it names is over.
    Stale(DecisionId),
    NoneOpen,
    SeveralOpen,
}

/// The decision that is named, or else the only one that is open.
pub fn decision(open: &[Decision], named: Option<DecisionId>) -> Result<&Decision, NoDecision> {
    match (open, named) {
        (_, Some(id)) => open.iter().find(|it| it.id == id).ok_or(NoDecision::Stale(id)),
        ([only], None) => Ok(only),
        ([], None) => Err(NoDecision::NoneOpen),
        (_, None) => Err(NoDecision::SeveralOpen),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn made(fields: Value) -> Decision {
        serde_json::from_value(fields).unwrap()
    }

    #[test]
    fn an_answer_is_for_the_decision_that_it_names_or_for_the_only_one() {
        let [one, two] = [1, 2].map(DecisionId::new);
        let open = [one, two].map(|id| made(json!({ "id": id })));
        let placed = |open, named| decision(open, named).map(|it| it.id);
        assert_eq!(placed(&open[..1], None), Ok(one));
        assert_eq!(placed(&open, Some(two)), Ok(two));
        assert_eq!(placed(&open, None), Err(NoDecision::SeveralOpen));
        assert_eq!(placed(&open[..1], Some(two)), Err(NoDecision::Stale(two)));
        assert_eq!(placed(&[], None), Err(NoDecision::NoneOpen));
    }
}
