use std::ffi::OsString;

use rekindle_agents::escaped::from_os;
use rekindle_protocol::methods::{ReadPane, SendKeys, SendText};

use super::{Done, SUCCESS};
use crate::session::Session;

/// Print a pane's screen as text
#[derive(clap::Args)]
pub(crate) struct Read {
    pane: String,
    /// Print its history first
    #[arg(long)]
    history: bool,
    /// Keep colours and links
    #[arg(long)]
    ansi: bool,
    /// Rewrap for this many columns, instead of the pane's
    #[arg(long, value_name = "COLS", value_parser = clap::value_parser!(u16).range(2..))]
    width: Option<u16>,
}

impl Read {
    pub(crate) fn run(self, session: &Session) -> Done {
        let Self { history, ansi, width, .. } = self;
        let pane = session.pane(&self.pane)?;
        let screen =
            session.ask(|| ReadPane { pane: pane.clone(), history, ansi, width, above: None })?;
        if session.out.json {
            session.out.quietly(&screen)
        } else {
            session.out.print_raw(&screen.text)
        }
        SUCCESS
    }
}

/// Type text into a pane, exactly as it is
#[derive(clap::Args)]
pub(crate) struct Send {
    pane: String,
    #[arg(allow_hyphen_values = true)]
    text: OsString,
    /// Send it as one paste, so that its newlines submit nothing
    #[arg(long)]
    paste: bool,
}

impl Send {
    pub(crate) fn run(self, session: &Session) -> Done {
        let params = SendText {
            pane: session.pane(&self.pane)?,
            text: from_os(self.text),
            paste: self.paste,
        };
        session.out.quietly(&session.call(&params)?);
        SUCCESS
    }
}

/// Press keys in a pane
#[derive(clap::Args)]
pub(crate) struct Keys {
    pane: String,
    /// Such as Enter, Esc, Up, C-c, S-Enter or y
    #[arg(required = true, value_name = "KEY")]
    keys: Vec<String>,
}

impl Keys {
    pub(crate) fn run(self, session: &Session) -> Done {
        session.out.quietly(
            &session.call(&SendKeys { pane: session.pane(&self.pane)?, keys: self.keys })?,
        );
        SUCCESS
    }
}
