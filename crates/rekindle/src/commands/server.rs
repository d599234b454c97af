use std::process::ExitCode;

use rekindle_model::text::counted;
use rekindle_os::process::{self, Signal};
use rekindle_pane::keeper;
use rekindle_pane::store::StateDir;
use rekindle_protocol::methods::{ServerInfo, ServerStatus, ServerStop};
use rekindle_protocol::{Client, Code, Error};
use serde_json::json;

use super::{Done, SUCCESS};
use crate::session::{Occasion, Session, patience};

/// Start, stop or ask about the server
#[derive(clap::Subcommand)]
pub(crate) enum Server {
    /// Start it, and bring back the panes
    Start,
    /// Say whether it runs; exits 1 if not
    Status,
    /// Replace it with this version; every pane keeps running
    Restart,
    /// End it and the panes, as a shutdown would; they return at the next start
    Stop,
}

impl Server {
    pub(crate) fn run(self, session: &Session) -> Done {
        match self {
            Self::Start => report(session, session.start(Occasion::Asked)?),
            Self::Status => match session.reach() {
                Some(client) => report(session, client),
                None => {
                    session
                        .out
                        .print(&not_running(), |_| "The server is not running.\n".to_owned());
                    Ok(ExitCode::FAILURE)
                }
            },
            Self::Restart => {
                restart(session)?;
                report(session, session.connect()?)
            }
            Self::Stop => {
                let _alone = session.lock_starting()?;
                end_server(session, false)?;
                stop_remaining_panes(session)
                    .map_err(|cause| Error::failed("stop the panes", cause))?;
                session.out.quietly(&not_running());
                SUCCESS
            }
        }
    }
}

pub(super) fn restart(session: &Session) -> Result<(), Error> {
    let _alone = session.lock_starting()?;
    end_server(session, true)?;
    session.spawn_server(Occasion::Asked)
}

fn not_running() -> serde_json::Value {
    json!({ "running": false, "pid": null })
}

#[derive(serde::Serialize)]
struct Running {
    running: bool,
    #[serde(flatten)]
    info: ServerInfo,
}

fn report(session: &Session, mut client: Client) -> Done {
    let status = Running { running: true, info: client.call(&ServerStatus {})? };
    session.out.print(
        &status,
        |Running { info: ServerInfo { pid, version, panes, restoring, .. }, .. }| {
            let progress = if *restoring > 0 {
                format!(", {restoring} still restoring")
            } else {
                String::new()
            };
            let panes = counted(*panes, "pane");
            format!("Server {version} is running as process {pid}, with {panes}{progress}.\n")
        },
    );
    if !session.out.json {
        status.info.problems.iter().for_each(|problem| session.out.warn(problem));
    }
    SUCCESS
}

/// Returns once the server has gone. After its reply it still has its socket for a while, and a
/// client that connected then would take it for the next server.
fn end_server(session: &Session, keep_panes: bool) -> Result<(), Error> {
    // One that is suspended could not be told.
    patience::server_process(&session.paths).iter().for_each(|it| process::nudge(it, Signal::CONT));
    let Some(mut client) = session.reach() else { return Ok(()) };
    match client.call(&ServerStop { keep_panes }).and_then(|()| client.next_line::<()>()) {
        Err(error) if error.code != Code::ServerLost => Err(error),
        _ => Ok(()),
    }
}

/// Panes outlive a killed server, and `stop` must not start one just to end them.
fn stop_remaining_panes(session: &Session) -> std::io::Result<()> {
    std::fs::write(session.paths.stop_marker(), "")?;
    keeper::stop_all(&StateDir(session.paths.state.clone()))
}
