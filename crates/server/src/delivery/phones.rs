//! The channels that take a notification off this machine: Web Push, ntfy and a webhook.

use rekindle_config::Config;
use rekindle_model::NotificationId;
use rekindle_protocol::Error;
use rekindle_protocol::view::{Delivery, Notification};
use rekindle_web::{Parcel, Receipt};
use tokio_util::sync::CancellationToken;

use super::note_shown;
use crate::db::{Db, Place};
use crate::server::Shared;

/// It stops trying once the notification is read, so that no phone hears of a request that is over.
pub(super) async fn send(server: &Shared, notification: &Notification) -> Vec<Delivery> {
    let (config, read) = (server.config(), CancellationToken::new());
    let parcel = parcel(server, &config, notification).await;
    // It may have waited long for its turn.
    if is_read(server, notification.id).await {
        read.cancel();
    }
    let watch = async {
        until_read(server, notification.id).await;
        read.cancel();
        std::future::pending().await
    };
    let (outcome, receipt) = tokio::select! {
        pushed = server.web.push(&parcel, &read) => pushed,
        never = watch => never,
    };
    if let Some(receipt) = receipt {
        note_shown(server, notification.id, Place::Phones(receipt)).await;
    }
    outcome
}

pub(super) async fn withdraw(
    server: &Shared,
    id: NotificationId,
    receipt: &Receipt,
) -> Result<(), Error> {
    if let Some(notification) = server.store.read(move |db| db.notification(id)).await? {
        let config = server.config();
        server.web.withdraw(&parcel(server, &config, &notification).await, receipt).await;
    }
    Ok(())
}

async fn parcel<'a>(
    server: &Shared,
    config: &'a Config,
    notification: &'a Notification,
) -> Parcel<'a> {
    Parcel {
        notification,
        recently_read: server.store.read(Db::recently_read).await.unwrap_or_default(),
        ntfy: config.notifications.ntfy.as_deref(),
        webhook: config.notifications.webhook.as_deref(),
    }
}

async fn is_read(server: &Shared, id: NotificationId) -> bool {
    let found = server.store.read(move |db| db.notification(id)).await;
    found.is_ok_and(|it| it.is_none_or(|it| it.read))
}

async fn until_read(server: &Shared, id: NotificationId) {
    let mut changes = server.store.changes();
    while !is_read(server, id).await {
        _ = changes.changed().await;
    }
}
