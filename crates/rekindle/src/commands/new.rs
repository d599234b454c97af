use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use rekindle_agents::escaped::from_os;
use rekindle_model::{Direction, Host};
use rekindle_protocol::methods::NewPane;
use rekindle_terminal::Size;

use super::place::{directory_abroad, neighbour, shell_in};
use super::{Done, SUCCESS};
use crate::session::{Occasion, Session};

/// Start a pane with this directory and environment, and print its id
#[derive(clap::Args)]
pub(crate) struct New {
    /// A name to call it by
    #[arg(long)]
    name: Option<String>,
    /// The directory to start in; HOST:/PATH starts it on that machine
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    /// A workspace's id or name; a new name makes one
    #[arg(long)]
    workspace: Option<String>,
    /// Split this pane, or the focused one, instead of opening a tab
    #[arg(long, value_parser = direction())]
    split: Option<Direction>,
    /// The pane to split, or whose workspace to join [default: this one, if any]
    #[arg(long, value_name = "PANE")]
    beside: Option<String>,
    /// A first prompt, for an agent
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    prompt: Option<String>,
    /// Make it the focused pane
    #[arg(long)]
    focus: bool,
    /// Its size until a client attaches [default: 120x40]
    #[arg(long, value_name = "COLSxROWS")]
    size: Option<Size>,
    /// Start a plain command again after a crash or a reboot, as an agent is
    #[arg(long, overrides_with = "no_restart")]
    restart: bool,
    /// Have an agent wait for a key after a crash
    #[arg(long)]
    no_restart: bool,
    /// Open this conversation again, as it was started; a removed task's, in the main checkout
    #[arg(long, value_name = "ID", conflicts_with_all = ["argv", "cwd", "prompt"])]
    conversation: Option<String>,
    /// The command; without one, your shell
    #[arg(trailing_var_arg = true)]
    argv: Vec<OsString>,
}

impl New {
    pub(crate) fn run(self, session: &Session) -> Done {
        let beside = self.beside.map(|it| session.pane(&it)).transpose()?;
        let cwd = match self.cwd {
            Some(cwd) => cwd,
            None => directory_abroad(session, beside.as_deref(), self.workspace.as_deref())?
                .unwrap_or(".".into()),
        };
        let shell = shell_in(session, &cwd)?;
        let is_abroad = self.conversation.as_deref().and_then(Host::split).is_some();
        let params = NewPane {
            argv: self.argv.iter().map(from_os).collect(),
            name: self.name,
            conversation: self.conversation,
            workspace: self.workspace,
            split: self.split,
            beside: beside.or(neighbour(session, &shell.cwd).filter(|_| !is_abroad)),
            prompt: self.prompt,
            focus: self.focus,
            size: self.size,
            restart: (self.restart || self.no_restart).then_some(self.restart),
            ..shell
        };
        let pane = session.start(Occasion::Needed)?.call(&params)?;
        session.out.print(&pane, |pane| format!("{}\n", pane.id));
        SUCCESS
    }
}

pub(super) fn direction() -> impl TypedValueParser<Value = Direction> {
    PossibleValuesParser::new(["right", "down"])
        .map(|side| if side == "right" { Direction::Right } else { Direction::Down })
}
