use rekindle_model::text;
use rekindle_pane::os;
use rekindle_protocol::methods::{self, ResumePlan};

use super::{Done, SUCCESS};
use crate::output::{Cell, fields, quoted};
use crate::session::{Occasion, Session};

/// Bring back a pane that waits, taking its credentials from this environment
#[derive(clap::Args)]
pub(crate) struct Resume {
    pane: String,
    /// Resume this conversation, instead of the pane's last
    #[arg(long, value_name = "ID")]
    conversation: Option<String>,
    /// Run the launch command again, in a new conversation
    #[arg(long, conflicts_with = "conversation")]
    fresh: bool,
    /// Go on without credentials that the launch had
    #[arg(long)]
    force: bool,
    /// Only print the command, and why anything is left out of it
    #[arg(long)]
    dry_run: bool,
}

impl Resume {
    pub(crate) fn run(self, session: &Session) -> Done {
        let Self { pane, conversation, fresh, force, dry_run } = self;
        let params = methods::Resume {
            pane: session.pane(&pane)?,
            conversation,
            fresh,
            force,
            dry_run,
            env: os::environment(),
        };
        let plan = if dry_run { session.connect() } else { session.start(Occasion::Needed) }?
            .call(&params)?;
        session.out.print(&plan, |plan| if dry_run { explain(plan) } else { String::new() });
        if !session.out.json {
            plan.warnings.iter().for_each(|warning| session.out.warn(warning));
        }
        SUCCESS
    }
}

fn explain(plan: &ResumePlan) -> String {
    let variables =
        plan.env.iter().map(|(name, value)| ("with", Cell::plain(format!("{name}={value}"))));
    let omissions = plan
        .left_out
        .iter()
        .map(|it| ("left out", Cell::plain(format!("{}: {}", text::one_line(&it.what), it.why))));
    let details =
        fields([("in", Cell::plain(&plan.cwd))].into_iter().chain(variables).chain(omissions));
    format!("{}\n{details}", text::printable(&quoted(&plan.argv)))
}

/// Name a pane's conversation by hand
#[derive(clap::Args)]
pub(crate) struct ReportSession {
    #[arg(long, default_value = ".")]
    pane: String,
    /// claude or codex
    agent: String,
    id: String,
}

impl ReportSession {
    pub(crate) fn run(self, session: &Session) -> Done {
        let params = methods::ReportSession {
            pane: session.pane(&self.pane)?,
            agent: self.agent,
            conversation: self.id,
        };
        session.out.quietly(&session.call(&params)?);
        SUCCESS
    }
}
