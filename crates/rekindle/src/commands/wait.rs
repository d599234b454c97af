use rekindle_protocol::methods::PaneState;
use rekindle_protocol::view::{from_word, word};
use rekindle_protocol::{Code, Error};

use super::several::{self, Named, Outcome};
use super::timeout::Timeout;
use super::{Done, SUCCESS};
use crate::session::Session;

pub(super) const STATES: [(&str, &str); 3] = [
    ("a lifecycle", "unknown, idle, working, blocked, done, failed"),
    ("an attention", "none, unread, warning, input_required, permission_required, error"),
    ("a process", "live, restoring, resumable, exited, unreachable"),
];

/// Wait until each pane has been in some state, or has shown some text
#[derive(Clone, clap::Args)]
#[command(group = clap::ArgGroup::new("condition").required(true))]
pub(crate) struct Wait {
    #[arg(value_name = "PANE", required = true)]
    panes: Vec<String>,
    /// Wait only for the first of the panes, and print its name
    #[arg(long)]
    any: bool,
    #[arg(long, group = "condition", value_name = "STATE,...", value_delimiter = ',', value_parser = state,
        help = format!("Any of these states, each {}", kinds_of_state()))]
    until: Vec<PaneState>,
    /// Text that is on the screen now, or is printed later
    #[arg(long = "match", group = "condition", value_name = "REGEX", allow_hyphen_values = true)]
    pattern: Option<String>,
    #[command(flatten)]
    pub(crate) timeout: Timeout,
}

impl Wait {
    pub(crate) fn run(self, session: &Session) -> Done {
        if let ([pane], false) = (&self.panes[..], self.any) {
            let pane = session.pane(pane)?;
            match &self.pattern {
                Some(pattern) => {
                    session.out.quietly(&session.wait_match(&pane, pattern, &self.timeout)?)
                }
                None => {
                    session.out.quietly(&session.wait_until(&pane, &self.until, &self.timeout)?)
                }
            }
            return SUCCESS;
        }
        let (panes, is_for_any) = (several::find_all(session, &self.panes)?, self.any);
        let ends = session.at_once(panes, move |session, pane| self.wait_for(session, pane));
        Ok(match is_for_any {
            true => several::report_first(session, ends),
            false => several::report_all(session, ends),
        })
    }

    fn wait_for(&self, session: &Session, pane: &Named) -> Result<Outcome, Error> {
        if let Some(pattern) = &self.pattern {
            let found = session.wait_match(&pane.id(), pattern, &self.timeout)?;
            return Ok(Outcome { text: found.text.clone(), ..Outcome::new("matched", found) });
        }
        let view = session.wait_until(&pane.id(), &self.until, &self.timeout)?;
        let reached = self.until.iter().find(|state| state.describes(&view));
        Ok(Outcome::new(reached.map(word).unwrap_or_default(), view))
    }
}

pub(super) fn state(text: &str) -> Result<PaneState, Error> {
    let unknown =
        || Error::new(Code::Usage, format!("a state is {}", kinds_of_state()), "name one");
    from_word(&text.trim().to_lowercase()).ok_or_else(unknown)
}

fn kinds_of_state() -> String {
    STATES.map(|(kind, words)| format!("{kind} ({words})")).join(" or ")
}
