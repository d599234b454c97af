//! The server itself.

use rekindle_model::PaneId;
use rekindle_protocol::methods::{ServerInfo, ServerStatus, ServerStop, SetPalette, TakeRestored};
use rekindle_protocol::view::Process;
use rekindle_protocol::{Error, VERSION};

use super::{Answer, Then, to_the_end};
use crate::background::log;
use crate::server::Shared;
use crate::{deletion, supervise};

pub(super) async fn status(server: Shared, _: ServerStatus) -> Answer<ServerInfo> {
    let problems = server.obstacle().into_iter().chain(server.mistakes()).collect();
    let state = server.state();
    Ok(ServerInfo {
        pid: std::process::id(),
        version: env!("CARGO_PKG_VERSION").to_owned(),
        protocol: VERSION,
        panes: state.slots.len(),
        restoring: state
            .slots
            .values()
            .filter(|slot| slot.view().process == Process::Restoring)
            .count(),
        problems,
    })
}

pub(super) async fn stop(server: Shared, params: ServerStop) -> Answer<((), Then)> {
    to_the_end(async move {
        // The next server may be started as soon as this one has replied.
        if deletion::has_happened(&server) {
            deletion::write_again(&server)?;
        }
        if !params.keep_panes {
            std::fs::write(server.paths.stop_marker(), "")
                .map_err(|cause| Error::failed("stop the server", cause))?;
        }
        server.begin_stopping();
        // Whatever is being started is finished first.
        let (panes, mut keeping): (Vec<_>, Vec<_>) =
            (server.state().slots.keys().copied().collect(), Vec::new());
        for &pane in &panes {
            keeping.push(server.keeping(pane).await);
        }
        if !params.keep_panes {
            log(supervise::stop_keepers(&server, &panes).await);
        }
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
    Ok(std::mem::take(&mut server.state().restored))
}

pub(super) async fn set_palette(server: Shared, params: SetPalette) -> Answer<()> {
    let saved = server.files.save_palette(&params.palette);
    saved.map_err(|cause| Error::failed("save the terminal's colours", cause))
}
