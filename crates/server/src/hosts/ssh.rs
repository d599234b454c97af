//! How Rekindle is run on another machine, and what it means if that fails.

use std::process::Command;

use rekindle_model::text::one_line;
use rekindle_protocol::{Code, Error, Paths, Remedy, VERSION};
use serde::{Deserialize, Serialize};

use super::List;

/// The status of a Rekindle that is asked for a later protocol than its own.
pub const TOO_OLD: u8 = 99;

/// `ssh` reads no profile, so it would miss what `cargo install` has installed. Any shell passes
/// this on as it is.
const DEFAULT_COMMAND: &str =
    r#"sh -c 'PATH=$PATH:$HOME/.cargo/bin:$HOME/.local/bin; exec rekindle "$@"' sh"#;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Remote {
    pub destination: String,
    pub command: Option<String>,
}

impl Remote {
    /// One that is not in the list is whatever `ssh` takes it for.
    pub fn named(paths: &Paths, name: &str) -> Result<Self, Error> {
        let mut list = List::read(paths)?;
        let listed = name.parse().ok().and_then(|host| list.0.remove(&host));
        Ok(listed.unwrap_or(Self { destination: name.to_owned(), command: None }))
    }

    /// `words` must need no quotes, since nobody knows which shell will read them.
    pub fn ssh(&self, options: &[&str], words: &str) -> Command {
        let program = self.command.as_deref().unwrap_or(DEFAULT_COMMAND);
        let mut ssh = Command::new("ssh");
        ssh.args(options).args([
            "--",
            &self.destination,
            &format!("{program} remote {VERSION} {words}"),
        ]);
        ssh
    }

    /// Explains a run of `ssh` that ended before Rekindle there had said anything.
    pub fn failure(&self, name: &str, status: Option<i32>, stderr: &str) -> Error {
        let said = one_line(
            stderr.lines().rfind(|it| !it.trim().is_empty()).unwrap_or("the connection has ended"),
        );
        match status {
            Some(126 | 127) => Error::new(
                Code::Unreachable,
                format!("Rekindle was not found on {name}"),
                Remedy::command("host add --command", "takes its path if it is elsewhere")
                    .after("install it there"),
            ),
            Some(status) if status == 2 || status == i32::from(TOO_OLD) => Error::new(
                Code::UnsupportedVersion,
                format!("Rekindle on {name} is too old"),
                format!(
                    "install {} or later there; its panes keep running",
                    env!("CARGO_PKG_VERSION")
                ),
            ),
            _ => Error::new(
                Code::Unreachable,
                format!("{name} is unreachable: {said}"),
                format!(
                    "see that `ssh {} true` works, and asks nothing",
                    one_line(&self.destination)
                ),
            ),
        }
    }
}
