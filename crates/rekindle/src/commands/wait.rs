use rekindle_protocol::methods::PaneState;
use rekindle_protocol::view::from_word;
use rekindle_protocol::{Code, Error};

use super::timeout::Timeout;
use super::{Done, SUCCESS};
use crate::session::Session;

pub(super) const STATES: [(&str, &str); 3] = [
    ("a lifecycle", "unknown, idle, working, blocked, done, failed"),
    ("an attention", "none, unread, warning, input_required, permission_required, error"),
    ("a process", "live, restoring, resumable, exited, unreachable"),
];

/// Wait until a pane is in some state, or shows some text
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("condition").required(true))]
pub(crate) struct Wait {
    pane: String,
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
        let pane = session.pane(&self.pane)?;
        match &self.pattern {
            Some(pattern) => {
                session.out.quietly(&session.wait_match(&pane, pattern, &self.timeout)?)
            }
            None => session.out.quietly(&session.wait_until(&pane, &self.until, &self.timeout)?),
        }
        SUCCESS
    }
}

fn state(text: &str) -> Result<PaneState, Error> {
    let unknown =
        || Error::new(Code::Usage, format!("a state is {}", kinds_of_state()), "name one");
    from_word(&text.trim().to_lowercase()).ok_or_else(unknown)
}

fn kinds_of_state() -> String {
    STATES.map(|(kind, words)| format!("{kind} ({words})")).join(" or ")
}
