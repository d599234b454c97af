use std::io::{self, IsTerminal};
use std::path::PathBuf;

use rekindle_agents::escaped::from_os;
use rekindle_model::text;
use rekindle_os::directory;
use rekindle_pane::launcher;
use rekindle_protocol::methods::{self, ResumePlan, ShowPane};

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
    /// Its executable has moved: use this one from now on
    #[arg(long, value_name = "PATH")]
    program: Option<PathBuf>,
    /// Its directory has moved: use this one from now on
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    /// Go on without credentials that the launch had
    #[arg(long)]
    force: bool,
    /// Only print the command, and why anything is left out of it
    #[arg(long)]
    dry_run: bool,
}

impl Resume {
    pub(crate) fn run(self, session: &Session) -> Done {
        let Self { pane, conversation, fresh, program, cwd, force, dry_run } = self;
        let pane = session.pane(&pane)?;
        let mut client = if dry_run { session.connect() } else { session.start(Occasion::Needed) }?;
        let shown = client.call(&ShowPane { pane })?;
        let id = shown.id.to_string();
        // Another machine's paths mean nothing here, and a bare name is looked up on PATH.
        let whole = |path: PathBuf, is_name: bool| match directory::current() {
            Ok(here) if shown.host.is_none() && !is_name => here.join(path),
            _ => path,
        };
        let params = methods::Resume {
            here: session.own_pane().as_ref() == Some(&id) && io::stdout().is_terminal(),
            pane: id,
            conversation,
            fresh,
            program: program.map(|it| {
                let is_name = !it.to_string_lossy().contains('/');
                from_os(whole(it, is_name))
            }),
            directory: cwd.map(|it| whole(it, false)),
            force,
            dry_run,
            env: session.environment(),
        };
        let plan = client.call(&params)?;
        drop(client);
        session.out.print(&plan, |plan| if dry_run { explain(plan) } else { String::new() });
        session.out.warn_people(&plan.warnings);
        match plan.ticket {
            Some((ticket, argv)) if !argv.is_empty() => {
                Ok(launcher::shim(&argv[0], &argv, Some(ticket)))
            }
            _ => SUCCESS,
        }
    }
}

fn explain(plan: &ResumePlan) -> String {
    let variables =
        plan.env.iter().map(|(name, value)| ("with", Cell::plain(format!("{name}={value}"))));
    let omissions = plan
        .left_out
        .iter()
        .map(|it| ("left out", Cell::plain(format!("{}: {}", text::one_line(&it.what), it.why))));
    let details = fields(
        [("in", Cell::plain(plan.cwd.display()))].into_iter().chain(variables).chain(omissions),
    );
    format!("{}\n{details}", text::printable(&quoted(&plan.argv)))
}

/// Name a pane's conversation by hand
#[derive(clap::Args)]
pub(crate) struct ReportSession {
    #[arg(long, default_value = ".")]
    pane: String,
    /// One of those that `rekindle agents` lists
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
