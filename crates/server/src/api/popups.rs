//! Starts the keeper of a popup, which takes over the client's connection. The server keeps nothing
//! of it, so a popup outlives the server and no restore knows of it.

use std::io;
use std::os::fd::OwnedFd;
use std::process::{Command, Stdio};

use rekindle_os as os;
use rekindle_pane::keeper::popup::Spec;
use rekindle_protocol::methods::OpenPopup;
use tokio::io::AsyncWriteExt;

use super::Then;
use crate::Answer;
use crate::panes::creating::{caller, describe};
use crate::panes::terminal_variables;
use crate::server::Shared;

pub(super) struct Popup {
    keeper: Command,
    spec: Spec,
}

pub(super) async fn open(server: Shared, params: OpenPopup) -> Answer<((), Then)> {
    let OpenPopup { argv, cwd, env, size } = params;
    let environment = caller(&server, env).await;
    let described = describe(&server, &argv, &cwd, &environment)?;
    let mut keeper = Command::new(server.files.program());
    os::set_environment(&mut keeper, &terminal_variables(&server, &cwd, environment));
    let spec = Spec {
        executable: described.launch.executable,
        argv: described.argv.expose().to_vec(),
        cwd,
        size: size.clamped(),
        palette: server.files.palette(),
    };
    Ok(((), Then::Popup(Box::new(Popup { keeper, spec }))))
}

impl Popup {
    pub(super) async fn start(self, viewer: OwnedFd) -> io::Result<()> {
        let Self { mut keeper, spec } = self;
        os::detach(&mut keeper).arg("popup").stdin(Stdio::piped()).stdout(viewer);
        let mut keeper = tokio::process::Command::from(keeper).spawn()?;
        let mut stdin = keeper.stdin.take().ok_or(io::ErrorKind::BrokenPipe)?;
        stdin.write_all(&serde_json::to_vec(&spec)?).await
    }
}
