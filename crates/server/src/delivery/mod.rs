//! Takes notifications beyond the inbox: to the desktop, attached terminals, a command and phones.
//! Once one is read, it is withdrawn where that can be done.
//!
//! One is marked as dealt with only afterwards, so a server that dies meanwhile sends it again.

mod channels;
mod phones;

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use rekindle_model::{NotificationId, PaneId};
use rekindle_protocol::Error;
use rekindle_protocol::methods::AskAudience;
use rekindle_protocol::stream::{Audience, Control};
use rekindle_protocol::view::{Delivery, Notification, Topic};
use tokio::sync::Semaphore;

use self::channels::CHANNELS;
use crate::background::{in_background, log};
use crate::db::{Db, Durability, Place, Shown};
use crate::hosts;
use crate::server::Shared;

/// How many notifications are on their way at a time, on this machine and off it.
const AT_ONCE: usize = 8;
/// Only a keeper sees a viewer leave, so it is asked this often while a notification is held.
const RECHECK_PAUSE: Duration = Duration::from_secs(5);

/// A push service that hangs must not hold up the desktop, so each has a limit of its own.
struct Room {
    local: Semaphore,
    phones: Semaphore,
}

pub(crate) async fn keep_delivering(server: Shared) {
    let (mut changes, mut last) = (server.store.changes(), NotificationId::new(0));
    let room = Arc::new(Room { local: Semaphore::new(AT_ONCE), phones: Semaphore::new(AT_ONCE) });
    let mut withdrawing = HashSet::new();
    loop {
        let pending = server.store.read(move |db| db.undelivered_after(last)).await;
        for &id in pending.iter().flatten() {
            last = id;
            in_background(deliver(server.clone(), id, room.clone()));
        }
        log(pending);
        log(server.store.read(Db::to_withdraw).await.map(|due| {
            let begun = std::mem::replace(&mut withdrawing, due.iter().map(|it| it.id).collect());
            for shown in due.into_iter().filter(|it| !begun.contains(&it.id)) {
                in_background(withdraw(server.clone(), shown, room.clone()));
            }
        }));
        _ = changes.changed().await;
    }
}

/// While a person looks at its pane it waits. Their next key marks it read; if none comes, they
/// have gone, and it is sent after all.
async fn deliver(server: Shared, id: NotificationId, room: Arc<Room>) -> Result<(), Error> {
    loop {
        let turn = room.local.acquire().await;
        let Some(notification) = server.store.read(move |db| db.notification(id)).await? else {
            return Ok(());
        };
        if notification.read {
            let earlier = Some(notification.delivery.clone()).filter(|it| !it.is_empty());
            let outcome =
                earlier.unwrap_or_else(|| held_back("it had been seen or answered already"));
            return note(&server, &notification, outcome, true).await;
        }
        let Some(left) = time_until_away(&server, notification.pane).await else {
            let (local, phones) = tokio::join!(
                async {
                    let _turn = turn;
                    channels::send(&server, &notification).await
                },
                async {
                    let _turn = room.phones.acquire().await;
                    phones::send(&server, &notification).await
                },
            );
            return note(&server, &notification, [local, phones].concat(), true).await;
        };
        note(&server, &notification, held_back("someone was looking at the pane"), false).await?;
        drop(turn);
        tokio::time::sleep(left.min(RECHECK_PAUSE)).await;
    }
}

async fn withdraw(server: Shared, shown: Shown, room: Arc<Room>) -> Result<(), Error> {
    match &shown.place {
        Place::Desktop { number, daemon, variables } => {
            let _turn = room.local.acquire().await;
            channels::withdraw_from_desktop(*number, daemon, variables).await;
        }
        Place::Phones(receipt) => {
            let _turn = room.phones.acquire().await;
            phones::withdraw(&server, shown.notification, receipt).await?;
        }
    }
    server.store.commit(Durability::Replayable, move |db| db.delete_shown(shown.id)).await
}

async fn note_shown(server: &Shared, id: NotificationId, place: Place) {
    log(server.store.commit(Durability::Replayable, move |db| db.save_shown(id, &place)).await);
}

/// `None` unless someone is looking at the pane.
async fn time_until_away(server: &Shared, pane: Option<PaneId>) -> Option<Duration> {
    let idle = audience(server, pane?).await.idle_ms?;
    let away_after = server.config().notifications.away_after.0;
    away_after.checked_sub(Duration::from_millis(idle)).filter(|left| !left.is_zero())
}

pub(crate) async fn audience(server: &Shared, pane: PaneId) -> Audience {
    let params = AskAudience { pane: PaneId::new(pane.number).to_string() };
    match pane.host.and_then(|host| server.hosts.link(host)) {
        Some(link) => hosts::ask(link, params).await.unwrap_or_default(),
        None => channels::tell_keeper(server, pane, Control::AwaitLook).await,
    }
}

fn held_back(reason: &str) -> Vec<Delivery> {
    CHANNELS.map(|channel| Delivery::new(channel, Err(reason.to_owned()))).into()
}

async fn note(
    server: &Shared,
    notification: &Notification,
    outcome: Vec<Delivery>,
    is_last: bool,
) -> Result<(), Error> {
    if outcome == notification.delivery && !is_last {
        return Ok(());
    }
    if outcome != notification.delivery {
        let Notification { id, pane, notice, .. } = notification;
        // After the colon come a program's own words, which may quote the message.
        let outcome =
            Delivery::summary(&outcome, |reason| reason.split(':').next().unwrap_or(reason));
        let lengths =
            format!("title of {} bytes, body of {}", notice.title.len(), notice.body.len());
        server.files.trace(Topic::Delivery, *pane, format!("{id} ({lengths}): {outcome}"));
    }
    let id = notification.id;
    server
        .store
        .commit(Durability::Replayable, move |db| db.save_delivery(id, &outcome, is_last))
        .await
}
