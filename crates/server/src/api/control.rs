//! The server itself.

use rekindle_model::PaneId;
use rekindle_protocol::methods::{ServerInfo, ServerStatus, ServerStop, SetPalette, TakeRestored};
use rekindle_protocol::view::Process;
use rekindle_protocol::{Error, VERSION};

use super::Then;
use crate::background::{log, to_the_end};
use crate::server::Shared;
use crate::{Answer, deletion, panes};

pub(super) async fn status(server: Shared, _: ServerStatus) -> Answer<ServerInfo> {
    let problems = server.obstacle().into_iter().chain(server.mistakes()).collect();
    let world = server.world();
    Ok(ServerInfo {
        pid: std::process::id(),
        version: env!("CARGO_PKG_VERSION").to_owned(),
        protocol: VERSION,
        panes: world.entries().count(),
        restoring: world.entries().filter(|it| it.view().process == Process::Restoring).count(),
        problems,
    })
}

pub(super) async fn stop(server: Shared, params: ServerStop) -> Answer<((), Then)> {
    to_the_end(async move {
        // The next server may be started as soon as this one has replied.
        if deletion::has_happened(&server) {
            deletion::write_again(&server).await?;
        }
        if !params.keep_panes {
            std::fs::write(server.paths.stop_marker(), "")
                .map_err(|cause| Error::failed("stop the server", cause))?;
        }
        log(panes::halt_all(&server, !params.keep_panes).await);
        // The reply makes the server exit. This is in case the client has left.
        tokio::spawn(async move {
            tokio::time::sleep(std::time::Duration::from_secs(1)).await;
            server.exit.notify_one();
        });
        Ok(((), Then::ExitServer))
    })
    .await
}

pub(super) async fn take_restored(server: Shared, _: TakeRestored) -> Answer<Vec<PaneId>> {
    Ok(server.panes.take_restored())
}

pub(super) async fn set_palette(server: Shared, params: SetPalette) -> Answer<()> {
    let saved = server.files.save_palette(&params.palette);
    saved.map_err(|cause| Error::failed("save the terminal's colours", cause))
}
