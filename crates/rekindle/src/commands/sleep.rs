//! `sleep` and `wake`.

use rekindle_protocol::methods::{SleepPane, WakePane};
use rekindle_protocol::view::PaneView;
use rekindle_protocol::{Code, Error};

use super::several::{self, Named, Outcome};
use super::{Done, SUCCESS};
use crate::session::Session;

/// End the processes of idle agents, and keep their panes; a prompt or a key wakes one
#[derive(clap::Args)]
pub(crate) struct Sleep {
    #[arg(value_name = "PANE", required_unless_present = "idle")]
    panes: Vec<String>,
    /// Every agent that is idle; one that has to stay awake is named, and is no failure
    #[arg(long, conflicts_with = "panes")]
    idle: bool,
}

impl Sleep {
    pub(crate) fn run(self, session: &Session) -> Done {
        if !self.idle {
            return each(session, &self.panes, "asleep", |it, pane| it.call(&SleepPane { pane }));
        }
        let panes = several::find_where(session, |it| it.could_sleep)?;
        if panes.is_empty() {
            session.out.warn_people(&["no agent is idle and awake".to_owned()]);
        }
        let sleep =
            |session: &Session, pane: &Named| match session.call(&SleepPane { pane: pane.id() }) {
                Err(error) if error.code == Code::StaysAwake => {
                    Ok(Outcome { text: error.message, ..Outcome::new("awake", &pane.view) })
                }
                other => other.map(|view| Outcome::new("asleep", view)),
            };
        Ok(several::report_all(session, session.at_once(panes, sleep)))
    }
}

/// Resume sleeping agents in their conversations
#[derive(clap::Args)]
pub(crate) struct Wake {
    #[arg(value_name = "PANE", required = true)]
    panes: Vec<String>,
}

impl Wake {
    pub(crate) fn run(self, session: &Session) -> Done {
        each(session, &self.panes, "awake", |session, pane| session.call(&WakePane { pane }))
    }
}

fn each(
    session: &Session,
    panes: &[String],
    summary: &'static str,
    act: fn(&Session, String) -> Result<PaneView, Error>,
) -> Done {
    if let [pane] = panes {
        session.out.quietly(&act(session, session.pane(pane)?)?);
        return SUCCESS;
    }
    let act = move |session: &Session, pane: &Named| {
        act(session, pane.id()).map(|view| Outcome::new(summary, view))
    };
    Ok(several::report_all(session, session.at_once(several::find_all(session, panes)?, act)))
}
