use rekindle_protocol::methods::DiffTask;

use crate::commands::{Done, SUCCESS, patch};
use crate::session::Session;

/// Show all that a task has changed since its base, uncommitted and untracked files too
#[derive(clap::Args)]
pub(crate) struct Diff {
    #[arg(id = "task", value_name = "NAME")]
    name: String,
    /// Only list the files
    #[arg(long)]
    stat: bool,
}

impl Diff {
    pub(crate) fn run(self, session: &Session) -> Done {
        let (task, stat) = (session.pane(&self.name)?, self.stat);
        let diff = session.ask(|| DiffTask {
            task: task.clone(),
            stat,
            lines: false,
            env: Some(session.environment()),
        })?;
        patch::print(session.out, &diff, &diff.files, diff.patch.as_deref());
        SUCCESS
    }
}
