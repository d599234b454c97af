use std::io::{self, IsTerminal};
use std::ops::ControlFlow::{self, Break, Continue};
use std::path::Path;

use rekindle_model::{Exit, PaneId, text};
use rekindle_pane::os::{self, Signals};
use rekindle_protocol::methods::{self, ClosePane, GetLayout, ListPanes, NewPane, Seen, ShowPane};
use rekindle_protocol::view::{PaneView, Process};
use rekindle_protocol::{Client, Code, Error};

use super::{Done, SUCCESS, new};
use crate::attach::{FocusWatch, Parting, view};
use crate::session::{Occasion, Session};

/// Show one pane, full screen; C-b d detaches, C-b r resumes its agent or its turn, and C-b C-b sends C-b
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
        attach(session, client, pane.id, None)
    }
}

/// Bare `rekindle`: the focused pane, another that has a terminal, or a new shell.
/// It turns to any pane that is started with `--focus`.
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
    let mut client = session.start(Occasion::Needed)?;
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
    attach(session, client, pane.id, FocusWatch::open(&session.paths))
}

fn request(pane: PaneId) -> methods::Attach {
    methods::Attach { pane: pane.to_string(), env: os::environment() }
}

fn require_terminal() -> Result<(), Error> {
    let has_terminal = io::stdin().is_terminal() && io::stdout().is_terminal();
    let hint =
        "in a script, use `rekindle read`, `send` and `prompt`; `rekindle --help` lists the rest";
    has_terminal
        .then_some(())
        .ok_or_else(|| Error::new(Code::Failed, "attaching needs a terminal", hint))
}

fn attach(
    session: &Session,
    mut client: Client,
    pane: PaneId,
    mut focus: Option<FocusWatch>,
) -> Done {
    let unusable = |cause| Error::failed("use the terminal", cause);
    let mut shown = client.call(&request(pane))?;
    let signals = Signals::for_viewer().map_err(unusable)?;
    let farewell = loop {
        let parting =
            view(client.into_stream(), &signals, &mut focus, &|| resume(session, shown.id))
                .map_err(unusable)?;
        match after(session, &shown, parting) {
            Continue(next) => (client, shown) = next,
            Break(farewell) => break farewell,
        }
    };
    session.out.print_raw(format!("[{}]\n", text::printable(&farewell)));
    SUCCESS
}

/// In the background, since the agent may ask something on its way up. The screen is the pane's,
/// so a refusal comes as a notification.
fn resume(session: &Session, pane: PaneId) {
    let Some(mut client) = session.reach() else { return };
    std::thread::spawn(move || {
        if let Err(error) = resume_or_continue(&mut client, pane.to_string()) {
            _ = client.call(&methods::Notify {
                pane: None,
                title: error.message,
                body: error.hint,
            });
        }
    });
}

fn resume_or_continue(client: &mut Client, pane: String) -> Result<(), Error> {
    let shown = client.call(&ShowPane { pane: pane.clone() })?;
    if shown.interrupted && shown.process != Process::Resumable {
        return client.call(&methods::Continue { pane, timeout_ms: None }).map(drop);
    }
    client.call(&methods::Resume { pane, env: os::environment(), ..Default::default() }).map(drop)
}

/// The next pane or keeper to show, or else the words to leave with.
fn after(
    session: &Session,
    shown: &PaneView,
    parting: Parting,
) -> ControlFlow<String, (Client, PaneView)> {
    let id = shown.id;
    let farewell = if parting == Parting::Ended {
        format!("{id} has ended")
    } else {
        format!("detached from {id}")
    };
    // No server is started from here: the machine may be going down.
    let Some(mut client) = session.reach() else { return Break(farewell) };
    let next = match (parting, client.call(&Seen { pane: id.to_string() })) {
        (Parting::TurnedTo(pane), _) => pane,
        (Parting::Detached, _) | (_, Err(_)) => return Break(farewell),
        (Parting::Ended, Ok(now)) if now.process == Process::Exited => {
            // Someone typed `exit`, and expects the pane to be gone.
            if now.shell && now.exit == Some(Exit::SUCCESS) {
                _ = client.call(&ClosePane { pane: id.to_string() });
            }
            return Break(format!("{id} {}", now.message.unwrap_or_default()));
        }
        (Parting::Ended, Ok(_)) => id,
    };
    match client.call(&request(next)) {
        Ok(next) if parting != Parting::Ended || next.keeper_pid != shown.keeper_pid => {
            Continue((client, next))
        }
        _ => Break(farewell),
    }
}
