use std::collections::HashMap;

use rekindle_config::EventPattern;
use rekindle_model::{PaneId, text};
use rekindle_protocol::methods::{Follow, ListPanes, PaneState};
use rekindle_protocol::view::{Event, PANE_CLOSED, PaneView, word};
use rekindle_protocol::{Code, Error};

use super::filter::{Filter, FilterOptions};
use super::{Done, wait};
use crate::session::Session;

/// Follow what happens to panes, one event a line
#[derive(clap::Args)]
pub(crate) struct Events {
    /// First replay the events after this one
    #[arg(long, value_name = "CURSOR")]
    since: Option<String>,
    /// Only events of these types, such as notification.created or 'pane.*'
    #[arg(long = "type", value_name = "TYPE,...", value_delimiter = ',',
        value_parser = |text: &str| EventPattern::try_from(text.to_owned()))]
    types: Vec<EventPattern>,
    /// Only the events with which a pane enters one of these states, as `wait --until` names them
    #[arg(long = "state", value_name = "STATE,...", value_delimiter = ',', value_parser = wait::state)]
    states: Vec<PaneState>,
    #[command(flatten)]
    filter: FilterOptions,
}

/// Decides which events are printed.
#[derive(Default)]
struct Sieve {
    types: Vec<EventPattern>,
    states: Vec<PaneState>,
    filter: Filter,
    /// Whether the filter admits each pane, since not every event has more than its id.
    admitted: HashMap<PaneId, bool>,
    /// Those of `states` that each pane is in.
    entered: HashMap<PaneId, Vec<PaneState>>,
}

impl Events {
    /// Goes on with the next server if this one is lost.
    pub(crate) fn run(self, session: &Session) -> Done {
        let (types, states, filter) = (self.types, self.states, self.filter.resolve(session)?);
        let mut sieve = Sieve { types, states, filter, ..Sieve::default() };
        let mut cursor = self.since.clone();
        if sieve.is_about_panes() {
            // The cursor comes first, so that no change can fall between it and the list.
            cursor = Some(cursor.map_or_else(|| present_cursor(session), Ok)?);
            sieve.start_from(&session.ask(|| ListPanes {})?, self.since.is_some());
            if !sieve.filter.is_empty() && !sieve.admitted.values().any(|&it| it) {
                session.out.warn_people(&["no open pane matches yet".to_owned()]);
            }
        }
        loop {
            match follow(session, &mut cursor, &mut sieve) {
                Err(error) if error.code == Code::ServerLost => {}
                done => return done,
            }
        }
    }
}

fn present_cursor(session: &Session) -> Result<String, Error> {
    Ok(session.ask(Follow::default)?.cursor)
}

fn follow(session: &Session, cursor: &mut Option<String>, sieve: &mut Sieve) -> Done {
    let mut client = session.connect()?;
    *cursor = Some(client.call(&Follow { since: cursor.clone() })?.cursor);
    loop {
        let event: Event = client.next_line()?;
        if sieve.passes(&event) {
            session.out.print(&event, describe);
        }
        *cursor = Some(event.cursor);
    }
}

impl Sieve {
    fn is_about_panes(&self) -> bool {
        !(self.filter.is_empty() && self.states.is_empty())
    }

    /// In a replay, the panes' present states say nothing of those that they had then.
    fn start_from(&mut self, panes: &[PaneView], is_replay: bool) {
        panes.iter().for_each(|pane| _ = self.note(pane));
        if is_replay {
            self.entered.clear();
        }
    }

    fn passes(&mut self, event: &Event) -> bool {
        let is_closed = event.kind == PANE_CLOSED;
        let has_entered = event.state.as_ref().is_some_and(|pane| self.note(pane)) && !is_closed;
        let is_admitted = event.pane.is_some_and(|pane| {
            self.admitted.get(&pane).copied().unwrap_or_else(|| self.filter.admits_id(pane))
        });
        if let Some(pane) = event.pane.filter(|_| is_closed) {
            self.admitted.remove(&pane);
            self.entered.remove(&pane);
        }
        (self.types.is_empty() || self.types.iter().any(|it| it.covers(&event.kind)))
            && (self.states.is_empty() || has_entered)
            && (self.filter.is_empty() || is_admitted)
    }

    /// Returns whether the pane has entered one of the states.
    fn note(&mut self, pane: &PaneView) -> bool {
        self.admitted.insert(pane.id, self.filter.admits(pane));
        let now = Vec::from_iter(self.states.iter().copied().filter(|it| it.describes(pane)));
        let before = self.entered.insert(pane.id, now.clone()).unwrap_or_default();
        now.iter().any(|state| !before.contains(state))
    }
}

fn describe(event: &Event) -> String {
    let state = event.state.iter().flat_map(|it| {
        [word(it.process), word(it.lifecycle), it.message.clone().unwrap_or_default()]
    });
    let notice = event
        .notification
        .iter()
        .flat_map(|it| [format!("{}:", it.notice.title), it.notice.body.clone()]);
    let words: Vec<_> =
        event.pane.iter().map(ToString::to_string).chain(state).chain(notice).collect();
    format!("{} {} {}\n", event.cursor, event.kind, text::printable(&words.join(" ")))
}

#[cfg(test)]
mod tests {
    use rekindle_model::Lifecycle::{self, Blocked, Done, Working};
    use rekindle_model::{Launch, Pane, Program, WorkspaceId};
    use rekindle_protocol::view::{Findings, PANE_UPDATED};
    use wildmatch::WildMatch;

    use super::*;

    fn pane(number: u32, name: &str, lifecycle: Lifecycle) -> PaneView {
        let (argv, executable, cwd, environment) = Default::default();
        let launch =
            Launch { program: Program::Shell, argv, executable, cwd, cwd_stamp: None, environment };
        let pane =
            Pane::new(PaneId::new(number), WorkspaceId::new(1), launch, None, Default::default());
        let view = PaneView::of(&pane, &Findings::default());
        PaneView { name: Some(name.to_owned()), lifecycle, ..view }
    }

    fn event(kind: &str, pane: Option<u32>, state: Option<PaneView>) -> Event {
        Event { kind: kind.to_owned(), pane: pane.map(PaneId::new), state, ..Event::default() }
    }

    #[test]
    fn a_state_counts_once_each_time_that_it_is_entered() {
        let passed = |is_replay| {
            let states = [Done, Blocked].map(PaneState::Lifecycle).into();
            let mut sieve = Sieve { states, ..Sieve::default() };
            sieve.start_from(&[pane(1, "a", Done)], is_replay);
            [Done, Working, Blocked, Blocked, Done]
                .map(|it| sieve.passes(&event(PANE_UPDATED, Some(1), Some(pane(1, "a", it)))))
        };
        assert_eq!(passed(false), [false, false, true, false, true]);
        assert_eq!(passed(true), [true, false, true, false, true]);
    }

    #[test]
    fn an_event_with_only_an_id_goes_by_what_is_known_of_its_pane() {
        let panes = ["fix-*", "p9"].map(WildMatch::new).into();
        let mut sieve = Sieve { filter: Filter { panes, ..Filter::default() }, ..Sieve::default() };
        sieve.start_from(&[pane(1, "fix-a", Done), pane(2, "other", Done)], false);
        assert!(sieve.passes(&event("pane.created", Some(3), Some(pane(3, "fix-b", Working)))));
        let passed = [Some(1), Some(2), Some(3), Some(9), None]
            .map(|pane| sieve.passes(&event("notification.created", pane, None)));
        assert_eq!(passed, [true, false, true, true, false]);
    }
}
