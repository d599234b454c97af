use rekindle_protocol::methods::ClosePane;

use super::several::{self, Named, Outcome};
use super::{Done, SUCCESS};
use crate::session::Session;

/// End the programs of panes, and delete the panes and their history
#[derive(clap::Args)]
pub(crate) struct Close {
    #[arg(value_name = "PANE", required = true)]
    panes: Vec<String>,
}

impl Close {
    pub(crate) fn run(self, session: &Session) -> Done {
        if let [pane] = &self.panes[..] {
            session.out.quietly(&session.call(&ClosePane { pane: session.pane(pane)? })?);
            return SUCCESS;
        }
        let close = |session: &Session, pane: &Named| {
            session.call(&ClosePane { pane: pane.id() }).map(|()| Outcome::new("closed", ()))
        };
        // Closing its own pane ends this command, so that comes last.
        let (own_id, mut others) = (session.own_pane(), several::find_all(session, &self.panes)?);
        let own = Vec::from_iter(others.extract_if(.., |pane| Some(pane.id()) == own_id));
        let ends = [others, own].into_iter().flat_map(|panes| session.at_once(panes, close));
        Ok(several::report_all(session, ends))
    }
}
