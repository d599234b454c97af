//! `web.*`.

use rekindle_protocol::methods::{
    DeviceView, ListDevices, OfferPairing, Pairing, RevokeDevice, ShowWeb, StartWeb, StopWeb,
    WebStatus,
};

use super::prompts;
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

pub(super) async fn revoke(server: Shared, params: RevokeDevice) -> Answer<DeviceView> {
    let device = server.web.revoke(&params.device)?;
    let sender = rekindle_web::sender(&device.id);
    to_the_end(async move {
        prompts::unqueue_all_from(&server, &sender).await;
        Ok(device)
    })
    .await
}
