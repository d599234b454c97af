use std::ffi::OsString;
use std::path::{Path, PathBuf};

use rekindle_agents::escaped::from_os;
use rekindle_protocol::methods::NewTask;
use rekindle_terminal::Size;

use super::trust;
use crate::commands::place::directory;
use crate::commands::{Done, SUCCESS, input};
use crate::session::{Occasion, Session};

/// Make a branch, a worktree and a workspace, start an agent there, and print its pane's id
#[derive(clap::Args)]
pub(crate) struct New {
    /// For the task, its branch and its pane
    #[arg(allow_hyphen_values = true)]
    name: String,
    /// One of those that `rekindle agents` lists, or its program
    #[arg(long)]
    agent: String,
    /// What to do
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    prompt: Option<String>,
    /// The same from a file, or - for stdin
    #[arg(long, value_name = "FILE", conflicts_with = "prompt")]
    prompt_file: Option<PathBuf>,
    /// A file of standing instructions for the agent
    #[arg(long, value_name = "FILE")]
    role: Option<PathBuf>,
    /// The branch, tag or commit to start from [default: what is checked out]
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Take up this branch, local or of a remote, in place of making one
    #[arg(long)]
    branch: Option<String>,
    /// A directory in the repository
    #[arg(long, value_name = "DIR", default_value = ".")]
    cwd: PathBuf,
    /// Trust the set-up command in .rekindle.toml, without being asked
    #[arg(long, conflicts_with = "no_setup")]
    trust: bool,
    /// Do not run that command
    #[arg(long)]
    no_setup: bool,
    /// Make it the focused pane
    #[arg(long)]
    focus: bool,
    /// Its size until a client attaches [default: 120x40]
    #[arg(long, value_name = "COLSxROWS")]
    size: Option<Size>,
    /// For the agent
    #[arg(last = true)]
    flags: Vec<OsString>,
}

impl New {
    pub(crate) fn run(self, session: &Session) -> Done {
        let read = |what, file: Option<&Path>| {
            let text = file.map(|file| input::read(what, file)).transpose();
            text.map(|text| text.map(|text| text.trim_end().to_owned()))
        };
        let params = NewTask {
            name: self.name,
            cwd: directory(&self.cwd)?,
            agent: self.agent,
            flags: self.flags.iter().map(from_os).collect(),
            prompt: self.prompt.or(read("the prompt", self.prompt_file.as_deref())?),
            role: read("the role", self.role.as_deref())?,
            base: self.base,
            branch: self.branch,
            no_setup: self.no_setup,
            focus: self.focus,
            size: self.size,
            env: Some(session.environment()),
            key: None,
        };
        let mut client = session.start(Occasion::Needed)?;
        if !self.no_setup {
            trust::offer(session, &mut client, &params, self.trust)?;
        }
        let task = client.call(&params)?;
        session.out.print(&task, |task| task.pane.map(|id| format!("{id}\n")).unwrap_or_default());
        session.out.warn_people(&task.warnings_with(|it| it.as_command(None)));
        SUCCESS
    }
}
