use rekindle_protocol::methods;

use super::{Done, SUCCESS};
use crate::session::{Occasion, Session};

/// Open a copy of a pane's conversation in a new pane, and print its id
#[derive(clap::Args)]
pub(crate) struct Fork {
    pane: String,
    /// A name for the new pane
    #[arg(long)]
    name: Option<String>,
    /// Make it the focused pane
    #[arg(long)]
    focus: bool,
    /// Go on without a wrapper or a credential that the original had
    #[arg(long)]
    force: bool,
}

impl Fork {
    pub(crate) fn run(self, session: &Session) -> Done {
        let Self { pane, name, focus, force } = self;
        let params = methods::Fork {
            pane: session.pane(&pane)?,
            name,
            focus,
            force,
            env: session.environment(),
        };
        let pane = session.start(Occasion::Needed)?.call(&params)?;
        session.out.print(&pane, |pane| format!("{}\n", pane.id));
        SUCCESS
    }
}
