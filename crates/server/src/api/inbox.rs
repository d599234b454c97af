//! Notifications and events.

use rekindle_model::Notice;
use rekindle_protocol::methods::{Follow, Following, Inbox, MarkRead, Notify, Seen, SeenAll};
use rekindle_protocol::view::{Notification, PaneView};
use rekindle_protocol::{Code, Error};

use super::Then;
use crate::db::{Db, Durability};
use crate::server::Shared;
use crate::store::cursor_expired;
use crate::{Answer, hosts};

pub(super) async fn list(server: Shared, params: Inbox) -> Answer<Vec<Notification>> {
    server.store.read(move |db| db.inbox(params.all)).await
}

pub(super) async fn notify(server: Shared, params: Notify) -> Answer<Notification> {
    let notice = Notice::message(&params.title, &params.body);
    if notice.title.is_empty() {
        return Err(Error::new(
            Code::Usage,
            "the title is empty",
            "say in a few words what happened",
        ));
    }
    let pane = params.pane.map(|pane| server.find(&pane)).transpose()?;
    server.store.run(move |state| state.notify(pane, &notice)).await
}

pub(super) async fn seen(server: Shared, params: Seen) -> Answer<PaneView> {
    let id = server.find(&params.pane)?;
    server.store.run(move |state| state.mark_seen(id)).await?;
    server.view(id)
}

pub(super) async fn read(server: Shared, params: MarkRead) -> Answer<()> {
    server.store.commit(Durability::Synced, move |db| db.mark_read_without_pane(&params.ids)).await
}

pub(super) async fn seen_all(server: Shared, params: SeenAll) -> Answer<()> {
    if !params.own {
        hosts::ask_all(&server, SeenAll { own: true }).await;
    }
    server
        .store
        .run(|state| {
            state.ids().into_iter().try_for_each(|pane| state.mark_seen(pane))?;
            let abroad = state.panes_abroad().map(|pane| Some(pane.id));
            let others: Vec<_> = abroad.chain([None]).collect();
            state.commit(Durability::Synced, |db| {
                others.into_iter().try_for_each(|it| db.mark_read(it))
            })
        })
        .await
}

pub(super) async fn follow(server: Shared, params: Follow) -> Answer<(Following, Then)> {
    let kept = server.store.read(Db::cursors).await?;
    let after = match params.since {
        Some(cursor) => cursor
            .parse()
            .ok()
            .filter(|after| kept.contains(after))
            .ok_or_else(|| cursor_expired(&cursor))?,
        None => *kept.end(),
    };
    Ok((Following { cursor: after.to_string() }, Then::Events { after }))
}
