//! The device behind a request.

use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::HeaderMap;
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
        let token = token(&parts.headers).ok_or_else(unpaired)?;
        let device = site.shared.store.read()?.holder_of(token).cloned().ok_or_else(unpaired)?;
        Ok(Self { device, site: site.clone() })
    }
}

impl Visitor {
    pub(super) fn store(&self) -> &Store {
        &self.site.shared.store
    }

    pub(super) fn upstream(&self) -> Result<Upstream, Error> {
        self.site.shared.upstream()
    }

    pub(super) fn require_control(&self) -> Result<(), Error> {
        if self.device.is_read_only { Err(Error::read_only()) } else { Ok(()) }
    }

    /// The device as it is now, if its token still holds.
    pub(super) fn current(&self) -> Result<Device, Error> {
        let mut devices = self.store().read()?.devices.into_iter();
        devices.find(|it| it.token_hash == self.device.token_hash).ok_or_else(unpaired)
    }

    /// Drops `work` the moment that the device is revoked, or the endpoint turned off.
    pub(super) async fn while_welcome<T>(
        &self,
        work: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Error> {
        let revoked = async {
            let mut changes = self.store().changed.subscribe();
            loop {
                self.current()?;
                _ = changes.changed().await;
            }
        };
        tokio::select! {
            biased;
            refusal = revoked => refusal,
            () = self.site.closed() => Err(Error::lost("the endpoint was turned off")),
            result = work => result,
        }
    }
}

pub(super) fn token(headers: &HeaderMap) -> Option<&str> {
    let text = |name| headers.get(name)?.to_str().ok();
    let bearer = text(AUTHORIZATION).and_then(|it| it.strip_prefix("Bearer "));
    // The one header that a page can set on a WebSocket.
    bearer.or_else(|| {
        text(SEC_WEBSOCKET_PROTOCOL)?.split(',').find_map(|it| it.trim().strip_prefix("token."))
    })
}

pub(super) fn unpaired() -> Error {
    Error::new(Code::Unauthorized, "this device is not paired", Remedy::command("web", "pairs it"))
}
