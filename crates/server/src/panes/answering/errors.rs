//! Why an answer was not given, and what to do next.

use rekindle_model::answering::{NoDecision, Offer, Unfit};
use rekindle_model::{DecisionId, Pane, PaneId};
use rekindle_protocol::{Code, Error, Remedy};

pub(super) fn no_decision(pane: &Pane, why: NoDecision) -> Error {
    let id = pane.id;
    match why {
        NoDecision::Stale(decision) => stale(id, decision),
        NoDecision::NoneOpen => {
            let hint = Remedy::command(format!("wait {id} --until blocked"), "waits for one");
            Error::new(Code::StaleDecision, format!("{} has no open decision", pane.label()), hint)
        }
        NoDecision::SeveralOpen => {
            let open = pane.status.decisions().iter();
            let each =
                Vec::from_iter(open.map(|it| format!("{} ({})", it.id, it.prompt))).join(", ");
            let hint = Remedy::command(format!("answer {id} CHOICE --decision ID"), "names one");
            Error::new(
                Code::Usage,
                format!("{} has several open decisions: {each}", pane.label()),
                hint,
            )
        }
    }
}

pub(super) fn unfit(pane: PaneId, decision: DecisionId, offer: &Offer, why: Unfit) -> Error {
    let why = match why {
        Unfit::Impossible(why) => return only_in_terminal(pane, why),
        Unfit::Wrong(why) => why,
    };
    let hint = match offer.options().join(", ") {
        _ if offer.means.always.is_some() => "answer allow or deny, or always".to_owned(),
        _ if offer.is_permission => "answer allow or deny".to_owned(),
        options if options.is_empty() => "give each question an answer, or deny".to_owned(),
        options => format!("answer one of {options}, or deny"),
    };
    Error::new(Code::Usage, format!("that does not answer {decision}: {why}"), hint)
}

pub(super) fn only_in_terminal(pane: PaneId, why: &str) -> Error {
    let hint = Remedy::Attach { pane }.after("answer it there");
    Error::new(Code::NotAnswerable, format!("nothing was sent, because {why}"), hint)
}

pub(super) fn half_given(pane: PaneId, why: &str) -> Error {
    let hint = Remedy::Attach { pane }.after("finish it there");
    Error::new(
        Code::NotAnswerable,
        format!("only a part of the answer was given, because {why}"),
        hint,
    )
}

pub(super) fn stale(pane: PaneId, decision: DecisionId) -> Error {
    let hint = Remedy::Look { pane }.after("nothing was sent");
    Error::new(Code::StaleDecision, format!("decision {decision} of {pane} is not open"), hint)
}

pub(super) fn changed(pane: PaneId, decision: DecisionId) -> Error {
    let message = format!("nothing was sent, because the request of {decision} has changed");
    Error::new(Code::StaleDecision, message, Remedy::Look { pane }.after("read it again"))
}

pub(super) fn not_acted_on(pane: PaneId, decision: DecisionId) -> Error {
    let message = format!("the answer to {decision} was sent, but the agent has not acted on it");
    Error::new(Code::Failed, message, Remedy::Look { pane }.after("look before you repeat it"))
}
