//! The device behind a request.

use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::header::{AUTHORIZATION, SEC_WEBSOCKET_PROTOCOL};
use axum::http::request::Parts;
use rekindle_protocol::{Code, Error, Remedy};

use super::{Failure, Site};
use crate::Upstream;
use crate::devices::Device;
use crate::store::Store;

#[derive(Clone)]
pub(super) struct Visitor {
    pub(super) device: Device,
    pub(super) site: Arc<Site>,
}

impl FromRequestParts<Arc<Site>> for Visitor {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, site: &Arc<Site>) -> Result<Self, Failure> {
        let text = |name| parts.headers.get(name)?.to_str().ok();
        let bearer = text(AUTHORIZATION).and_then(|it| it.strip_prefix("Bearer "));
        // The one header that a page can set on a WebSocket.
        let offered = || {
            text(SEC_WEBSOCKET_PROTOCOL)?.split(',').find_map(|it| it.trim().strip_prefix("token."))
        };
        let token = bearer.or_else(offered).ok_or_else(unpaired)?;
        let device = site.shared.store.read()?.holder_of(token).cloned().ok_or_else(unpaired)?;
        Ok(Self { device, site: site.clone() })
    }
}

impl Visitor {
    pub(super) fn store(&self) -> &Store {
        &self.site.shared.store
    }

    pub(super) fn upstream(&self) -> Result<Upstream, Error> {
        (self.site.shared.dial)().map(Upstream::new).map_err(Error::lost)
    }

    pub(super) fn require_control(&self) -> Result<(), Error> {
        if self.device.is_read_only { Err(Error::read_only()) } else { Ok(()) }
    }

    /// Drops `work` the moment that the device is revoked, or the endpoint turned off.
    pub(super) async fn while_welcome<T>(
        &self,
        work: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Error> {
        let revoked = async {
            let mut changes = self.store().changed.subscribe();
            while self.store().read()?.devices.iter().any(|it| it.id == self.device.id) {
                _ = changes.changed().await;
            }
            Err(unpaired())
        };
        tokio::select! {
            biased;
            refusal = revoked => refusal,
            () = self.site.closed() => Err(Error::lost("the endpoint was turned off")),
            result = work => result,
        }
    }
}

fn unpaired() -> Error {
    Error::new(Code::Unauthorized, "this device is not paired", Remedy::command("web", "pairs it"))
}
