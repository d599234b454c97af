//! `web.*`.

use rekindle_protocol::methods::{
    DeviceView, ListDevices, OfferPairing, Pairing, RenameDevice, Revocation, RevokeDevice,
    ShowWeb, StartWeb, StopWeb, WebStatus,
};

use crate::Answer;
use crate::background::to_the_end;
use crate::server::Shared;

pub(super) async fn start(server: Shared, params: StartWeb) -> Answer<WebStatus> {
    to_the_end(async move { server.web.start(params.settings).await }).await
}

pub(super) async fn stop(server: Shared, _: StopWeb) -> Answer<()> {
    server.web.stop().await
}

pub(super) async fn status(server: Shared, _: ShowWeb) -> Answer<WebStatus> {
    Ok(server.web.status().await)
}

pub(super) async fn pair(server: Shared, params: OfferPairing) -> Answer<Pairing> {
    server.web.offer_pairing(params.read_only).await
}

pub(super) async fn devices(server: Shared, _: ListDevices) -> Answer<Vec<DeviceView>> {
    server.web.devices()
}

pub(super) async fn rename(server: Shared, params: RenameDevice) -> Answer<DeviceView> {
    server.web.rename(&params.device, &params.name)
}

pub(super) async fn revoke(server: Shared, params: RevokeDevice) -> Answer<Revocation> {
    server.web.revoke(params.device).await
}
