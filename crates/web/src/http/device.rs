//! A device's own affairs: its pairing, and its pushes.

use std::sync::Arc;
use std::time::Instant;

use axum::extract::State;
use axum::http::HeaderMap;
use rekindle_model::text::one_line;
use rekindle_protocol::web::{Farewell, Lapse, Naming, Pair, Paired, Session, Subscription};

use super::visitor::{token, unpaired};
use super::{Body, Reply, Site, Visitor, reply};
use crate::push::{sealing, web_push};
use crate::{machine_name, now, random};

/// `last_seen` is no more exact than this, so that a page that reconnects writes little.
const MINUTE: i64 = 60;

pub(super) async fn pair(
    State(site): State<Arc<Site>>,
    headers: HeaderMap,
    body: Body<Pair>,
) -> Reply<Paired> {
    let (Pair { code, name }, secret) = (body?.0, random()?);
    let is_read_only = site.shared.pairings().redeem(&code, Instant::now())?;
    let token = site.shared.store.edit(|stored| {
        let again = token(&headers).and_then(|it| stored.pair_again(it, is_read_only, secret));
        again.unwrap_or_else(|| stored.pair(&name, is_read_only, secret, now()))
    })?;
    reply(Paired { token })
}

pub(super) async fn rename(visitor: Visitor, body: Body<Naming>) -> Reply<()> {
    visitor.require_control()?;
    let Naming { name } = body?.0;
    reply(visitor.store().edit(|it| it.rename(&visitor.device.id, &name))?.map(drop)?)
}

pub(super) async fn unpair(Visitor { device, site }: Visitor) -> Reply<()> {
    reply(site.shared.clone().revoke(device.id, true).await.map(drop)?)
}

pub(super) async fn farewell(State(site): State<Arc<Site>>, headers: HeaderMap) -> Reply<Farewell> {
    let token = token(&headers).ok_or_else(unpaired)?;
    reply(site.shared.farewell(token).await?.ok_or_else(unpaired)?)
}

pub(super) async fn forget_prompts(State(site): State<Arc<Site>>, headers: HeaderMap) -> Reply<()> {
    let token = token(&headers).ok_or_else(unpaired)?;
    reply(site.shared.forget_prompts(token)?.ok_or_else(unpaired)?)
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
        push_key: sealing::Signer::load(store)?.public_key(),
    })
}

pub(super) async fn subscribe(visitor: Visitor, body: Body<Subscription>) -> Reply<()> {
    let subscription = body?.0;
    sealing::check(&subscription)?;
    reply(visitor.store().edit(|stored| {
        // A browser that was paired again would get each push twice.
        for device in &mut stored.devices {
            device.subscription.take_if(|it| it.endpoint == subscription.endpoint);
        }
        stored.change_device(&visitor.device.id, |it| {
            (it.subscription, it.push_problem) = (Some(subscription), None);
        });
    })?)
}

pub(super) async fn unsubscribe(visitor: Visitor, body: Body<Lapse>) -> Reply<()> {
    let problem = body.ok().map(|lapse| one_line(&lapse.problem));
    reply(visitor.store().edit(|stored| {
        stored.change_device(&visitor.device.id, |it| {
            (it.subscription, it.push_problem) = (None, problem);
        });
    })?)
}

pub(super) async fn test_push(visitor: Visitor) -> Reply<()> {
    reply(web_push::test(visitor.store(), &visitor.device).await?)
}
