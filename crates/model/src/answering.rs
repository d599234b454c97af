//! Which decision a user's answer is for, and what it chooses.

use rekindle_agents::Choice;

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

/// A label comes before a number, and before `deny`, which dismisses a question.
pub fn choice(decision: &Decision, given: &str) -> Option<Choice> {
    let options = if decision.is_permission { &[][..] } else { &decision.options };
    let is = |word: &str| word.to_lowercase() == given.trim().to_lowercase();
    let numbered = || options.get(given.trim().parse::<usize>().ok()?.checked_sub(1)?);
    let labelled = options.iter().find(|it| *it == given).or(options.iter().find(|it| is(it)));
    match labelled.or_else(numbered) {
        Some(label) => Some(Choice::Option(label.clone())),
        None if is("deny") => Some(Choice::Deny),
        None => (is("allow") && decision.is_permission).then_some(Choice::Allow),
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

    #[test]
    fn a_label_comes_before_a_number_and_before_deny() {
        let question = made(json!({ "options": ["3", "tea", "Tea", "Deny"] }));
        for (given, label) in
            [("3", "3"), (" 2", "tea"), ("Tea", "Tea"), ("TEA ", "tea"), ("deny", "Deny")]
        {
            assert_eq!(choice(&question, given), Some(Choice::Option(label.to_owned())));
        }
        assert_eq!(["0", "5", "allow"].map(|it| choice(&question, it)), [None, None, None]);

        let request = made(json!({ "options": ["tea"], "is_permission": true }));
        let chosen = ["Allow", "deny", "1", "tea"].map(|it| choice(&request, it));
        assert_eq!(chosen, [Some(Choice::Allow), Some(Choice::Deny), None, None]);
    }
}
