use std::io::{self, IsTerminal};
use std::path::Path;

use rekindle_model::{Exit, text};
use rekindle_pane::os;
use rekindle_protocol::methods::{self, ClosePane, GetLayout, ListPanes, NewPane, Seen, ShowPane};
use rekindle_protocol::view::{PaneView, Process};
use rekindle_protocol::{Client, Code, Error};

use super::{Done, SUCCESS, new};
use crate::attach::{Parting, view};
use crate::session::Session;

/// Show one pane, full screen; C-b d detaches, and C-b C-b sends C-b
#[derive(clap::Args)]
pub(crate) struct Attach {
    pane: String,
}

impl Attach {
    pub(crate) fn run(self, session: &Session) -> Done {
        let mut client = session.connect()?;
        let pane = client.call(&ShowPane { pane: session.pane(&self.pane)? })?;
        require_terminal()?;
        if session.own_pane() == Some(pane.id.to_string()) {
            return Err(Error::new(
                Code::Failed,
                "a pane cannot show itself",
                "attach from another terminal",
            ));
        }
        attach(session, client, &pane)
    }
}

/// Bare `rekindle`: the focused pane, another that has a terminal, or a new shell.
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
    let mut client = session.start()?;
    let focus = client.call(&GetLayout {})?.focus;
    let mut panes = client.call(&ListPanes {})?;
    panes.retain(|pane| match pane.process {
        Process::Live | Process::Restoring => true,
        Process::Resumable => pane.keeper_pid.is_some(),
        Process::Exited | Process::Unreachable => false,
    });
    let pane = match panes.into_iter().min_by_key(|pane| Some(pane.id) != focus) {
        Some(pane) => pane,
        None => client.call(&NewPane {
            focus: true,
            size: os::terminal_size(),
            ..new::shell_in(Path::new("."))?
        })?,
    };
    attach(session, client, &pane)
}

fn require_terminal() -> Result<(), Error> {
    let has_terminal = io::stdin().is_terminal() && io::stdout().is_terminal();
    let hint =
        "in a script, use `rekindle read`, `send` and `prompt`; `rekindle --help` lists the rest";
    has_terminal
        .then_some(())
        .ok_or_else(|| Error::new(Code::Failed, "attaching needs a terminal", hint))
}

/// Stays with the pane from one keeper to the next.
fn attach(session: &Session, mut client: Client, pane: &PaneView) -> Done {
    let id = pane.id.to_string();
    let mut keeper = client.call(&methods::Attach { pane: id.clone() })?.keeper_pid;
    let farewell = loop {
        let parting =
            view(client.into_stream()).map_err(|cause| Error::failed("use the terminal", cause))?;
        // No server is started from here: the machine may be going down.
        let Ok(mut next) = Client::connect(&session.paths) else { break parting.describe(&id) };
        let Ok(now) = next.call(&Seen { pane: id.clone() }) else { break parting.describe(&id) };
        if parting == Parting::Detached {
            break parting.describe(&id);
        }
        if now.process == Process::Exited {
            // Someone typed `exit`, and expects the pane to be gone.
            if now.shell && now.exit == Some(Exit::SUCCESS) {
                next.call(&ClosePane { pane: id.clone() })?;
            }
            break format!("{id} {}", now.message.unwrap_or_default());
        }
        match next.call(&methods::Attach { pane: id.clone() }) {
            Ok(again) if again.keeper_pid != keeper => (client, keeper) = (next, again.keeper_pid),
            _ => break parting.describe(&id),
        }
    };
    session.out.print_raw(&format!("[{}]\n", text::printable(&farewell)));
    SUCCESS
}
