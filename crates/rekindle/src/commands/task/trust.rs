use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use rekindle_agents::request::spelled_out;
use rekindle_model::text::printable;
use rekindle_protocol::methods::{NewTask, Setup, TrustSetup};
use rekindle_protocol::{Client, Code, Error};

use crate::commands::place::directory;
use crate::commands::{Done, SUCCESS};
use crate::session::Session;

/// Allow the set-up command in this repository's .rekindle.toml, until it changes
#[derive(clap::Args)]
pub(crate) struct Trust {
    /// Take that back
    #[arg(long)]
    revoke: bool,
    /// A directory in the repository
    #[arg(long, value_name = "DIR", default_value = ".")]
    cwd: PathBuf,
}

impl Trust {
    pub(crate) fn run(self, session: &Session) -> Done {
        let (mut client, look) = (session.connect()?, look_in(session, directory(&self.cwd)?));
        let mut setup = client.call(&TrustSetup { revoke: self.revoke, ..look.clone() })?;
        if !self.revoke {
            let message = format!("{} has no set-up command", setup.repository.display());
            let hint = r#"write one in .rekindle.toml, such as `setup = "npm ci"`"#;
            let command = setup.command.ok_or(Error::new(Code::Failed, message, hint))?;
            setup = client.call(&TrustSetup { command: Some(command), ..look })?;
        }
        session.out.print(&setup, |Setup { repository, command, trusted }| {
            let repository = printable(&repository.to_string_lossy());
            match command.as_ref().filter(|_| *trusted) {
                Some(command) => {
                    format!("New tasks of {repository} will run:\n{}", indented(command))
                }
                None => format!("No set-up command of {repository} is trusted.\n"),
            }
        });
        SUCCESS
    }
}

/// Before a task is made: asks a person about a command that is not trusted, and says where to
/// watch one that will run.
pub(super) fn offer(
    session: &Session,
    client: &mut Client,
    task: &NewTask,
    is_granted: bool,
) -> Result<(), Error> {
    let has_person = !session.out.json && io::stdin().is_terminal() && io::stderr().is_terminal();
    if !has_person && !is_granted {
        return Ok(());
    }
    let look = look_in(session, task.cwd.clone());
    let Setup { command: Some(command), mut trusted, .. } = client.call(&look)? else {
        return Ok(());
    };
    if !trusted && (is_granted || agrees_to(&command)) {
        trusted = client.call(&TrustSetup { command: Some(command), ..look })?.trusted;
    }
    if trusted && has_person {
        let name = printable(&task.name);
        _ = writeln!(io::stderr(), "Setting up; `rekindle attach {name}` shows how that goes.");
    }
    Ok(())
}

fn look_in(session: &Session, cwd: PathBuf) -> TrustSetup {
    TrustSetup { cwd, env: Some(session.environment()), ..TrustSetup::default() }
}

fn agrees_to(command: &str) -> bool {
    let command = indented(command);
    _ = write!(io::stderr(), ".rekindle.toml sets each task up with:\n{command}Trust it? [y/N] ");
    let answer = io::stdin().lines().next().and_then(Result::ok).unwrap_or_default();
    matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")
}

fn indented(command: &str) -> String {
    spelled_out(command).lines().map(|line| format!("  {line}\n")).collect()
}
