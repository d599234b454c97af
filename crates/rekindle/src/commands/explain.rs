use rekindle_model::Evidence;
use rekindle_protocol::methods::{self, Explanation};
use rekindle_protocol::view::{Delivery, Notification, word};

use super::{Done, SUCCESS, panes};
use crate::output::{Cell, DIM, columns, fields, table};
use crate::session::Session;

/// Show why a pane has its state, and what became of its notifications
#[derive(clap::Args)]
pub(crate) struct Explain {
    pane: String,
}

impl Explain {
    pub(crate) fn run(self, session: &Session) -> Done {
        let pane = session.pane(&self.pane)?;
        session.out.print(&session.ask(|| methods::Explain { pane: pane.clone() })?, describe);
        SUCCESS
    }
}

fn describe(explanation: &Explanation) -> String {
    let Explanation { pane, cause, stays_awake, evidence, notifications } = explanation;
    let cause = cause.as_ref().map(|it| Cell::plain(format!("{}: {}", it.source, it.what)));
    let sleep = match stays_awake {
        Some(why) => Some(format!("it stays awake, because {why}")),
        None if pane.asleep => Some("it sleeps until a prompt or a key wakes it".to_owned()),
        None => pane.could_sleep.then(|| "nothing keeps it awake".to_owned()),
    };
    let state = [("because", cause), ("sleep", sleep.map(Cell::plain))].into_iter();
    let all = panes::describe_state(pane)
        .chain(state)
        .chain(pane.agent.iter().flat_map(panes::describe_agent));
    let mut text = fields(all.filter_map(|(name, value)| Some((name, value?))));

    let row = |it: &Evidence| [Cell::new(&it.source, DIM), Cell::plain(&it.what)];
    text += &format!("\n{}", table(["SOURCE", "EVIDENCE, OLDEST FIRST"], evidence.iter().map(row)));
    let row = |it: &Notification| {
        let outcome = Delivery::summary(&it.delivery, |reason| reason);
        [Cell::new(it.id, DIM), Cell::new(word(it.notice.kind), DIM), Cell::plain(outcome)]
    };
    if !notifications.is_empty() {
        text += &format!("\n{}", columns(notifications.iter().map(row)));
    }
    text
}
