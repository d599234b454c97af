//! A device's own affairs: its pairing, and its pushes.

use std::sync::Arc;
use std::time::Instant;

use axum::extract::State;
use rekindle_protocol::web::{Pair, Paired, Session, Subscription};

use super::{Body, Reply, Site, Visitor, reply};
use crate::push::web_push;
use crate::{machine_name, now, random};

/// `last_seen` is no more exact than this, so that a page that reconnects writes little.
const MINUTE: i64 = 60;

pub(super) async fn pair(State(site): State<Arc<Site>>, body: Body<Pair>) -> Reply<Paired> {
    let (Pair { code, name }, secret) = (body?.0, random()?);
    let is_read_only = site.shared.pairings().redeem(&code, Instant::now())?;
    reply(Paired {
        token: site.shared.store.edit(|it| it.pair(&name, is_read_only, secret, now()))?,
    })
}

pub(super) async fn unpair(visitor: Visitor) -> Reply<()> {
    reply(visitor.store().edit(|it| it.revoke(&visitor.device.id))?.map(drop)?)
}

pub(super) async fn session(visitor: Visitor) -> Reply<Session> {
    let (store, device) = (visitor.store(), &visitor.device);
    if now() - device.last_seen > MINUTE {
        // Looking must work even with a full disk.
        _ = store.edit(|it| it.change_device(&device.id, |it| it.last_seen = now()));
    }
    reply(Session {
        device: device.view(),
        machine: machine_name(),
        home: std::env::home_dir().unwrap_or_default(),
        push_key: web_push::Signer::load(store)?.public_key(),
    })
}

pub(super) async fn subscribe(visitor: Visitor, body: Body<Subscription>) -> Reply<()> {
    let subscription = body?.0;
    web_push::check(&subscription)?;
    reply(visitor.store().edit(|stored| {
        // A browser that was paired again would get each push twice.
        for device in &mut stored.devices {
            device.subscription.take_if(|it| it.endpoint == subscription.endpoint);
        }
        stored.change_device(&visitor.device.id, |it| it.subscription = Some(subscription));
    })?)
}

pub(super) async fn unsubscribe(visitor: Visitor) -> Reply<()> {
    reply(
        visitor
            .store()
            .edit(|it| it.change_device(&visitor.device.id, |it| it.subscription = None))?,
    )
}
