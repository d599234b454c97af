use std::io::{self, IsTerminal};
use std::sync::Arc;

use rekindle_model::{PaneId, text};
use rekindle_os::{self as os, FileWatch};
use rekindle_protocol::methods::ShowPane;
use rekindle_protocol::view::Process;
use rekindle_protocol::{Client, Code, Error};
use rekindle_tui::{Dial, Options};
use rustix::event::{PollFd, PollFlags};

use super::{Done, SUCCESS};
use crate::session::{Occasion, Session};

/// Show one pane, full screen; C-b d detaches, C-b r resumes its agent or its turn, and C-b [ scrolls back
#[derive(clap::Args)]
pub(crate) struct Attach {
    pane: String,
}

impl Attach {
    pub(crate) fn run(self, session: &Session) -> Done {
        let pane = session.call(&ShowPane { pane: session.pane(&self.pane)? })?;
        require_terminal()?;
        let (id, why) = (pane.id, pane.message.unwrap_or_default());
        if session.own_pane() == Some(id.to_string()) {
            return Err(Error::new(
                Code::Failed,
                "a pane cannot show itself",
                "attach from another terminal",
            ));
        }
        let (code, hint) = match pane.process {
            Process::Exited => {
                (Code::NotRunning, format!("`rekindle resume {id}` starts it again"))
            }
            Process::Unreachable => {
                (Code::Unreachable, format!("`rekindle read {id}` has its last screen"))
            }
            _ => return leave(session, &show(session, Some(id))?),
        };
        Err(Error::new(code, format!("cannot attach to {id}: {why}"), hint))
    }
}

/// Bare `rekindle`.
pub(crate) fn open(session: &Session) -> Done {
    if let Some(pane) = session.own_pane() {
        let message = format!("this is already pane {pane} of Rekindle");
        return Err(Error::new(
            Code::Failed,
            message,
            "C-b d detaches; `rekindle new` starts another pane",
        ));
    }
    require_terminal()?;
    session.start(Occasion::Needed)?;
    leave(session, &show(session, None)?)
}

pub(super) fn require_terminal() -> Result<(), Error> {
    let has_terminal = io::stdin().is_terminal() && io::stdout().is_terminal();
    let hint =
        "in a script, use `rekindle read`, `send` and `prompt`; `rekindle --help` lists the rest";
    has_terminal
        .then_some(())
        .ok_or_else(|| Error::new(Code::Failed, "attaching needs a terminal", hint))
}

/// Returns why it has ended.
pub(super) fn show(session: &Session, only: Option<PaneId>) -> Result<String, Error> {
    let options =
        Options { environment: session.environment(), paths: session.paths.clone(), only };
    rekindle_tui::run(Arc::new(session.clone()), options)
}

fn leave(session: &Session, farewell: &str) -> Done {
    session.out.print_raw(format!("[{}]\n", text::printable(farewell)));
    SUCCESS
}

impl Dial for Session {
    fn reach(&self) -> Option<Client> {
        self.reach()
    }

    fn revive(&self) -> Result<Client, Error> {
        self.connect()
    }

    fn start(&self) -> Result<Client, Error> {
        self.start(Occasion::Needed)
    }

    fn await_start(&self) {
        let (marker, Ok(mut watch)) = (self.paths.stop_marker(), FileWatch::new()) else { return };
        watch.follow([marker.as_path()]);
        while marker.exists() && os::poll(&mut [PollFd::new(&watch, PollFlags::IN)], None).is_ok() {
            watch.take_change();
        }
    }
}
